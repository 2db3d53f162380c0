// Keeps what the user has typed and not saved, for as long as the tab lives.
//
// A draft belongs to one form, whose id names its record, and holds only the fields that were
// touched. Each has its `value`, and the `base` that was stored when the typing began. Every other
// field shows the stored value, whatever the browser remembers.

import { drawChoices, fieldsOf, isList, labelOf, lines, storedValue } from "./fields.js";

const STORAGE_KEY = `drafts ${document.getElementById("page").dataset.checkout ?? ""}`;

const drafts = new Map(load());
const seen = new WeakSet();
const idOf = (form) => form.getAttribute("id");

export const hasDrafts = () => drafts.size > 0;
// As text, to compare with an earlier one. It is undefined if nothing is typed.
export const draftOf = (form) => JSON.stringify(drafts.get(idOf(form)));

export function discard(id) {
  drafts.delete(id);
  store();
  show();
}

// Brings a draft up to date with what others saved meanwhile. Two changes to a list are merged.
// Two changes to a text are shown side by side, and only a second save replaces the other one.
export function reconcile(form) {
  const merged = [];
  const clashing = [];
  for (const field of fieldsOf(form)) {
    const typed = drafts.get(idOf(form))?.fields[field.name];
    const stored = storedValue(field);
    if (!typed || typed.base === stored) continue;
    if (isList(field)) {
      typed.value = mergeLists(typed.base, typed.value, stored);
      merged.push(labelOf(field));
    } else if (typed.value !== stored) {
      typed.clashes = true;
      clashing.push(labelOf(field));
    }
    typed.base = stored;
  }
  store();
  show();
  return { merged, clashing };
}

function mergeLists(...texts) {
  const [base, mine, theirs] = texts.map(lines);
  const kept = mine.filter((line) => theirs.includes(line) || !base.includes(line));
  const added = theirs.filter((line) => !base.includes(line) && !mine.includes(line));
  return [...kept, ...added].join("\n");
}

function remember(field) {
  const id = idOf(field.form);
  const { title, record, instead } = field.form.dataset;
  const draft = drafts.get(id) ?? { title, record, instead, fields: {} };
  const typed = draft.fields[field.name] ?? { label: labelOf(field), base: storedValue(field) };
  draft.fields[field.name] = { ...typed, value: field.value };
  if (field.value === typed.base && typed.base === storedValue(field)) delete draft.fields[field.name];
  draft.whole = Object.fromEntries(fieldsOf(field.form).map((each) => [each.name, each.value]));
  if (Object.keys(draft.fields).length) drafts.set(id, draft);
  else drafts.delete(id);
  store();
}

function show() {
  for (const form of document.querySelectorAll("form.fields")) {
    const draft = drafts.get(idOf(form));
    if (draft && !seen.has(form)) form.closest("details").open = true;
    seen.add(form);
    const clashes = [];
    for (const field of fieldsOf(form)) {
      const typed = draft?.fields[field.name];
      const wanted = typed?.value ?? storedValue(field);
      if (field.value !== wanted) field.value = wanted;
      if (typed?.clashes) clashes.push(`${typed.label} was changed elsewhere to: ${storedValue(field)}`);
    }
    const warning = form.querySelector(".clashes");
    if (warning.textContent !== clashes.join("\n")) warning.textContent = clashes.join("\n");
  }
  drawChoices();
  showOrphans();
}

// A draft whose form is not on the page gets a card of its own, so that its text can be reused.
function showOrphans() {
  const place = document.getElementById("unsaved");
  if (!place) return;
  const orphans = new Map([...drafts].filter(([id]) => !document.getElementById(id)));
  for (const card of [...place.children]) {
    if (!orphans.delete(card.dataset.draft)) card.remove();
  }
  for (const [id, draft] of orphans) place.append(orphanCard(id, draft));
  for (const card of place.children) {
    card.querySelector(".reuse").hidden = !document.getElementById(drafts.get(card.dataset.draft).instead);
  }
}

function orphanCard(id, draft) {
  const card = document.getElementById("unsaved-card").content.firstElementChild.cloneNode(true);
  card.dataset.draft = id;
  card.querySelector("h2").append(draft.title);
  card.querySelector("textarea").value = Object.values(draft.fields)
    .map(({ label, value }) => `${label}: ${value}`)
    .join("\n");
  card.querySelector("a").search = new URLSearchParams({ show: draft.record ?? "" });
  card.querySelector(".discard").onclick = () => discard(id);
  card.querySelector(".reuse").onclick = () => moveTo(document.getElementById(draft.instead), id);
  return card;
}

function moveTo(form, id) {
  form.closest("details").open = true;
  fieldsOf(form)[0].focus();
  // A half-typed new record is not written over. Both stay until that one is saved or cancelled.
  if (drafts.has(idOf(form))) return;
  for (const field of fieldsOf(form)) {
    field.value = drafts.get(id).whole[field.name] ?? field.value;
    remember(field);
  }
  discard(id);
}

function load() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? [];
  } catch {
    return [];
  }
}

function store() {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...drafts]));
  } catch {
    // Storage is full or switched off. The drafts then last until the page is left.
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.name && target.form?.matches(".fields")) remember(target);
});
document.addEventListener("rendered", show);
document.getElementById("sign-out").addEventListener("submit", () => sessionStorage.clear());
addEventListener("pageshow", ({ persisted }) => {
  // A page that the browser kept in memory has missed what was typed on later ones.
  if (persisted) {
    drafts.clear();
    for (const [id, draft] of load()) drafts.set(id, draft);
  }
  show();
});
show();
