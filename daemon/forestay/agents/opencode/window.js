
// The live window. Before each request the daemon says which old tool results to leave out.

const SOCKET = "@SOCKET@";
const PATIENCE_MS = 1000;
const IS_OFF = !/^(|0|false|no)$/i.test(process.env.FORESTAY_OFF ?? "");
const PRUNING_TOOL = /^forestay_context_(prune|checkpoint)$/;

const tokensIn = (text) => Math.ceil(Buffer.byteLength(text ?? "") / 4);

// Gives nothing if the daemon is down or slow.
function askDaemon(fields) {
  return new Promise((resolve) => {
    const body = JSON.stringify(fields);
    const headers = { "content-length": Buffer.byteLength(body) };
    const options = { socketPath: SOCKET, path: "/api/live_window", method: "POST", headers };
    const asking = request(options, (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk));
      response.on("error", () => resolve());
      response.on("end", () => resolve(response.statusCode === 200 && Buffer.concat(chunks)));
    });
    asking.on("error", () => resolve());
    asking.end(body);
    setTimeout(() => {
      resolve();
      asking.destroy();
    }, PATIENCE_MS).unref();
  })
    .then((reply) => (reply ? JSON.parse(reply) : undefined))
    .catch(() => undefined);
}

class LiveWindow {
  #name;
  #cuts = {}; // The last that the daemon gave, by call id.
  #stored = null; // The added texts that the daemon has, by turn. Null until it has been asked.
  #run = randomUUID();
  #saved = 0;

  constructor(name) {
    this.#name = name;
  }

  // A restarted editor must send the bytes that it sent before, or the provider's cache is lost.
  // So the old brief keeps its place, and the new one goes with the new prompt.
  async recall(session) {
    if (IS_OFF || this.#stored) return;
    this.#stored = (await askDaemon({ ...this.#name, recall: true }))?.texts ?? {};
    const { "": brief, ...notes } = this.#stored;
    for (const [turn, text] of Object.entries(notes)) session.notes.set(turn, text);
    if (brief === undefined || !session.turn || session.compacted) return;
    const added = [session.brief, session.notes.get(session.turn)].filter(Boolean).join("\n\n");
    if (added) session.notes.set(session.turn, added);
    session.brief = brief;
  }

  async cut(session, messages) {
    if (IS_OFF) return;
    // The summarizer's request is no reason for a new batch.
    if (session.summary === null) {
      const all = { ...Object.fromEntries(session.notes), "": session.brief ?? "" };
      const unsent = Object.entries(all).filter(([turn, text]) => this.#stored[turn] !== text);
      const texts = Object.fromEntries(unsent);
      const reply = await askDaemon({ ...this.#totals(), ...describe(messages), texts });
      if (reply) {
        this.#cuts = reply.notes;
        Object.assign(this.#stored, texts);
      }
    }
    const cuttable = cuttableIn(messages);
    for (const message of messages) {
      // A copy, so that OpenCode's own record keeps the text.
      message.parts = message.parts.map((part) => {
        const note = cuttable.has(part) && this.#cuts[part.callID];
        if (!note) return part;
        this.#saved += Math.max(tokensIn(part.state.output) - tokensIn(note), 0);
        return { ...part, state: { ...part.state, output: note } };
      });
    }
  }

  async report() {
    if (this.#saved) await askDaemon(this.#totals());
  }

  #totals() {
    return { ...this.#name, run: this.#run, saved: this.#saved };
  }
}

const resultsIn = (messages) =>
  messages.flatMap(({ parts }) => parts.filter((part) => part.type === "tool"));

// Not the results that the model has yet to see, nor any that holds instructions or an image.
function cuttableIn(messages) {
  const results = resultsIn(messages);
  const uses = new Map();
  for (const { callID } of results) uses.set(callID, (uses.get(callID) ?? 0) + 1);
  const unseen = new Set(resultsIn(messages.slice(-1)));
  const isPlain = ({ tool, state }) =>
    state.status === "completed" &&
    tool !== "skill" &&
    !state.time?.compacted &&
    !state.metadata?.loaded?.length &&
    !state.attachments?.length;
  return new Set(results.filter((p) => isPlain(p) && !unseen.has(p) && uses.get(p.callID) === 1));
}

function describe(messages) {
  const cuttable = cuttableIn(messages);
  const sizeOf = ({ text, state }) =>
    tokensIn(text) +
    tokensIn(JSON.stringify(state?.input)) +
    (state?.time?.compacted ? 0 : tokensIn(state?.output));
  return {
    results: resultsIn(messages).map((part) =>
      cuttable.has(part) ? [part.callID, tokensIn(part.state.output)] : ["", 0],
    ),
    tokens: messages.flatMap(({ parts }) => parts).reduce((sum, part) => sum + sizeOf(part), 0),
    asked: resultsIn(messages.slice(-1)).some((part) => PRUNING_TOOL.test(part.tool)),
  };
}
