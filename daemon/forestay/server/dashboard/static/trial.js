// Shows what a rule's patterns would have hit, inside its form.

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function showTrial(form, { hits, total, calls, complete }) {
  const place = form.querySelector(".trial");
  const looked = `${complete ? "" : "the latest "}${counted(calls, "captured call")}`;
  const shown = hits.length < total ? ` These are the latest ${hits.length}.` : "";
  const list = make("ul", { className: "bullets" });
  for (const { messageId, target, ts } of hits) {
    const href = `${place.dataset.base}/messages/${encodeURIComponent(messageId)}`;
    const row = list.appendChild(make("li"));
    row.append(make("code", { textContent: target }), " ", make("a", { href, textContent: new Date(ts).toLocaleString() }));
  }
  place.replaceChildren(make("p", { textContent: `${counted(total, "hit")} in ${looked}.${shown}` }), list);
  place.scrollIntoView({ block: "nearest" });
}

// The result is of the patterns as they were, so it goes when they change.
export const clearTrial = (form) => form?.querySelector(".trial")?.replaceChildren();

document.addEventListener("input", ({ target }) => {
  if (/^(forbids|within|requires)/.test(target.name)) clearTrial(target.form);
});
