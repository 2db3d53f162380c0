// Keeps the page up to date. A browser allows only six connections to one host, so a stream for
// each tab would stall the seventh. The tab that holds a lock listens, and tells the others.

import { hasDrafts } from "./drafts.js";
import { morph } from "./morph.js";

const PAUSE_MS = 250; // Between two renderings, however fast the changes come.
const RETRY_MS = 500;
const AGEING_MS = 15_000; // Claims expire and "2 minutes ago" grows old with no event.

const CONNECTION = { live: "Live", lost: "Reconnecting…", "signed-out": "Signed out: run forestay open" };

const page = document.getElementById("page");
const tabs = new BroadcastChannel("forestay");
let behind = false;
let refreshing = false;
let commits = null;
let requested = 0;
let shown = 0;

export async function refresh() {
  behind = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (behind && !document.hidden) {
      behind = false;
      const reached = (await render()) === "live";
      behind ||= !reached;
      await new Promise((resume) => setTimeout(resume, reached ? PAUSE_MS : RETRY_MS));
    }
  } finally {
    refreshing = false;
  }
}

// Shows the page as it is now, and returns the state of the connection.
export async function render() {
  const state = await fetchAndShow();
  showConnection(state);
  return state;
}

async function fetchAndShow() {
  const turn = ++requested;
  let response, html;
  try {
    response = await fetch(location.href, {
      headers: { accept: "text/html" },
      signal: AbortSignal.timeout(10_000),
    });
    html = await response.text();
  } catch {
    return turn < shown ? "live" : "lost";
  }
  if (turn < shown) return "live"; // A later request has been answered already.
  if (response.status === 401) {
    // With text that is not saved, the page stays, and carries on after the next sign-in.
    if (!hasDrafts()) location.reload();
    return "signed-out";
  }
  // What is on the page, half-typed text included, is worth more than a passing fault.
  if (!response.ok && response.status !== 404) return "lost";
  shown = turn;
  const fresh = new DOMParser().parseFromString(html, "text/html");
  keepingFocus(() => morph(page, fresh.getElementById("page")));
  document.title = fresh.title;
  document.dispatchEvent(new Event("rendered"));
  return "live";
}

// An element loses the focus when its row moves, and is made anew when it moves to another list.
function keepingFocus(change) {
  const focused = document.activeElement;
  change();
  if (document.activeElement === focused) return;
  const again = focused.isConnected ? focused : document.getElementById(focused.id);
  again?.closest("form")?.closest("details")?.setAttribute("open", "");
  again?.focus({ preventScroll: true });
}

function showConnection(state) {
  const indicator = document.getElementById("connection");
  const before = indicator.dataset.state;
  if (before === state) return;
  indicator.dataset.state = state;
  indicator.textContent = CONNECTION[state];
  // The listening tab may be hidden, where its timer to retry can be held back for a minute.
  if (before && state === "live") tell({ daemonIsBack: true });
}

function tell(news) {
  tabs.postMessage(news);
  hear(news);
}

function hear({ project, daemonIsBack }) {
  if (daemonIsBack) reconnect();
  else if (!project || !page.dataset.project || project === page.dataset.project) refresh();
}

function listen() {
  commits = new EventSource("/events");
  const files = new EventSource("/events/files");
  // Anything may have changed while nobody was listening.
  commits.onopen = () => tell({});
  commits.onmessage = files.onmessage = (event) => tell(JSON.parse(event.data));
  commits.onerror = files.onerror = () => {
    commits.close();
    files.close();
    tell({});
    setTimeout(reconnect, 4 * RETRY_MS);
  };
}

function reconnect() {
  if (commits?.readyState === EventSource.CLOSED) listen();
}

tabs.onmessage = (event) => hear(event.data);
// The promise never settles, so the lock passes on only when this tab closes or navigates.
navigator.locks.request("forestay-events", () => new Promise(listen));
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, AGEING_MS);
refresh();
