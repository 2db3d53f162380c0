// Keeps the reader's place. A live update asks for the page's address again, so what has to
// outlast one goes into the address: where the messages start, and the rows that the reader touched.

import { render } from "./live.js";

const MOST_KEPT = 60;

function changeAddress(change) {
  const address = new URL(location.href);
  change(address.searchParams);
  history.replaceState(null, "", address);
}

// The server then sends this row whole, and even if it no longer fits the list's filter.
function keep(row) {
  changeAddress((query) => {
    const kept = new Set([...(query.get("kept")?.split(",") ?? []), row.id]);
    query.set("kept", [...kept].slice(-MOST_KEPT).join(","));
    // The message that the page was opened at may be about to be forgotten.
    const { start } = row.closest("section").dataset;
    if (start) query.set("messages", start);
  });
}

document.addEventListener("submit", ({ target }) => {
  const row = target.closest("[data-keeps]");
  if (row) keep(row);
}, true);

document.addEventListener("toggle", ({ target }) => {
  if (!target.open || !("partial" in target.dataset)) return;
  keep(target.closest("[data-keeps]"));
  render();
}, true);

// Shows the message that a link leads to, or its first marked word if that is far down in it.
addEventListener("load", () => {
  const [{ type }] = performance.getEntriesByType("navigation");
  const wanted = document.querySelector(".message[aria-current]");
  if (!wanted || type !== "navigate" || location.hash) return;
  wanted.scrollIntoView();
  const mark = wanted.querySelector("mark");
  if (mark?.getBoundingClientRect().top > innerHeight * 0.8) mark.scrollIntoView({ block: "center" });
});
