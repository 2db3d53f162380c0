// Written by `forestay setup`, removed by `forestay uninstall`.
//
// OpenCode has no command hooks, so this plugin hands its events to Forestay's hook command, in
// the shape that Claude Code uses. The calls are synchronous: that keeps them in order, and lets
// the last ones finish while OpenCode exits.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { request } from "node:http";

const LAUNCHER = "@LAUNCHER@";
const TIMEOUT_MS = 5000;

function runHook(payload) {
  try {
    const { stdout } = spawnSync("/bin/sh", [LAUNCHER, "opencode"], {
      input: JSON.stringify(payload),
      encoding: "utf8",
      timeout: TIMEOUT_MS,
    });
    return JSON.parse(stdout).hookSpecificOutput ?? {};
  } catch {
    return {}; // Nothing to say, or Forestay is gone: either way the editor carries on.
  }
}

const typedIn = (parts) =>
  parts
    .filter((part) => part.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n");

// A fork does not name its original. But its copies of that session's messages keep their times,
// and so are older than the fork itself.
async function lastCopiedPrompt(client, id) {
  try {
    const { data: session } = await client.session.get({ path: { id } });
    const { data: messages } = await client.session.messages({ path: { id } });
    const isCopy = ({ info }) => info.role === "user" && info.time.created < session.time.created;
    const last = messages.filter(isCopy).findLast(({ parts }) => typedIn(parts));
    return last && { text: typedIn(last.parts), time: last.info.time.created };
  } catch {
    return undefined;
  }
}

export const ForestayHooks = async ({ client, directory }) => {
  const sessions = new Map();
  const parents = new Map();
  const undone = new Map();

  const topmost = (id) => (parents.has(id) ? topmost(parents.get(id)) : id);

  function send(session, name, fields = {}) {
    return runHook({
      hook_event_name: name,
      cwd: directory,
      session_id: topmost(session.id),
      agent_id: parents.has(session.id) ? session.id : undefined,
      turn_id: session.turn,
      ...fields,
    });
  }

  // A resumed session has no event of its own, so each session starts when it is first seen.
  async function sessionOf(id) {
    const copied_prompt = sessions.has(id) ? undefined : await lastCopiedPrompt(client, id);
    if (!sessions.has(id)) {
      const session = { id, notes: new Map(), calls: new Map(), summary: null };
      const agent_id = parents.has(id) ? id : "";
      session.window = new LiveWindow({ client: "opencode", session_id: topmost(id), agent_id });
      sessions.set(id, session);
      const start = parents.has(id) ? "SubagentStart" : "SessionStart";
      session.brief = send(session, start, { source: "startup", copied_prompt }).additionalContext;
    }
    return sessions.get(id);
  }

  function finishCompaction(session) {
    if (session.summary === null) return;
    send(session, "PostCompact", { compact_summary: session.summary });
    session.summary = null;
    const brief = send(session, "SessionStart", { source: "compact" }).additionalContext;
    session.brief = brief ?? session.brief;
    session.compacted = true;
  }

  // A tool that throws never reaches "tool.execute.after".
  function reportFailure({ sessionID, callID, tool, state }) {
    const session = sessions.get(sessionID);
    if (!session?.calls.delete(callID)) return;
    const call = { tool_name: tool, tool_use_id: callID, tool_input: state.input };
    send(session, "PostToolUseFailure", { ...call, error: state.error });
  }

  return {
    dispose: async () => {
      for (const session of sessions.values()) {
        await session.window.report();
        if (!parents.has(session.id)) send(session, "SessionEnd");
      }
    },

    event: async ({ event: { type, properties } }) => {
      const session = sessions.get(properties?.sessionID);
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "message.part.updated" && properties.part.state?.status === "error") {
        reportFailure(properties.part);
      } else if (type === "message.removed") {
        const { sessionID, messageID } = properties;
        undone.set(sessionID, [...(undone.get(sessionID) ?? []), messageID]);
      } else if (type === "session.compacted" && session) {
        finishCompaction(session);
      } else if (type === "session.idle" && session) {
        session.summary = null; // A compaction that has not finished by now has failed.
        send(session, parents.has(session.id) ? "SubagentStop" : "Stop");
        await session.window.report();
      }
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = await sessionOf(sessionID);
      session.turn = message.id;
      const said = { prompt: typedIn(parts), undone_turns: undone.get(sessionID) };
      undone.delete(sessionID);
      const note = send(session, "UserPromptSubmit", said).additionalContext;
      if (note) session.notes.set(message.id, note);
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const session = await sessionOf(sessionID);
      if (session.summary === null) send(session, "AssistantMessage", { text });
      else session.summary += text;
    },

    "experimental.session.compacting": async ({ sessionID }, { context }) => {
      const session = await sessionOf(sessionID);
      session.summary = "";
      const wanted = send(session, "PreCompact").additionalContext;
      if (wanted) context.push(wanted);
    },

    // Runs before each request, so it cannot lose a race with the "session.compacted" event.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const session = sessions.get(messages[0]?.info.sessionID);
      if (!session) return;
      if (session.summary) finishCompaction(session);
      await session.window.recall(session);
      for (const { info, parts } of messages) {
        const text = session.notes.get(info.id);
        if (text && !parts.some((part) => part.text === text)) {
          parts.push({ type: "text", text, synthetic: true });
        }
      }
      await session.window.cut(session, messages);
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const session = sessions.get(sessionID);
      if (session?.brief && session.summary === null) system.push(session.brief);
    },

    "tool.execute.before": async ({ sessionID, callID, tool }, { args }) => {
      const session = await sessionOf(sessionID);
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args };
      const reply = send(session, "PreToolUse", call);
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason);
      session.calls.set(callID, reply.additionalContext);
    },

    "tool.execute.after": async ({ sessionID, callID, tool, args }, result) => {
      if (!result) return;
      const session = await sessionOf(sessionID);
      const warning = session.calls.get(callID);
      session.calls.delete(callID);
      const reply = send(session, "PostToolUse", {
        tool_name: tool,
        tool_use_id: callID,
        tool_input: args,
        tool_response: { content: result.output ?? result.content, isError: result.isError },
        exit_code: result.metadata?.exit,
      });
      const text = [warning, reply.additionalContext].filter(Boolean).join("\n");
      if (!text) return;
      if (typeof result.output === "string") result.output += `\n\n${text}`;
      else result.content?.push({ type: "text", text });
    },
  };
};
