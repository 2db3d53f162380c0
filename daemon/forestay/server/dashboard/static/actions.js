// Sends each form that has a `data-operation` to /api/, as an agent's tool call would be sent.
// templates/forms.html lists the attributes that a form can have.

import { discard, draftOf, reconcile } from "./drafts.js";
import { argumentsOf, differences, fieldsOf, inWordsOf, isChanged, labelOf, showAtField, valuesOf } from "./fields.js";
import { refresh, render } from "./live.js";
import { toast } from "./toast.js";
import { clearTrial, showTrial } from "./trial.js";

const SLOW_MS = 3_000;
const SIGNED_OUT = "You are signed out, so nothing was saved. Run `forestay open`, then try again.";

const byId = (id) => document.getElementById(id);
const isIdle = (button) => button?.matches("[aria-pressed=true], [aria-disabled=true]");
const settingsOf = (form, button) => ({ ...form.dataset, ...button?.dataset });
const stakesIn = ({ subject, consequence }) => `${subject}\n${consequence}`;

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.operation) return;
  event.preventDefault();
  if (form.ariaBusy || isIdle(submitter)) return;
  form.ariaBusy = "true";
  // Here, so that a reason outlasts a question that is asked again.
  byId("confirm").querySelector("form").reset();
  try {
    await (submitter?.matches("[data-tries]") ? tryOut(form) : submit(form, submitter));
  } finally {
    form.ariaBusy = null;
  }
});

// By the second click of a double click, another button may lie under the pointer. The same goes
// for a key that is held down.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, .editor > summary")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("button")) event.preventDefault();
});

// A refusal may be mended in another field than the one that it was shown at.
document.addEventListener("input", ({ target }) => clearRefusals(target.form));

document.addEventListener("reset", (event) => {
  if (!event.target.matches(".fields")) return;
  toast("");
  close(event.target);
});

byId("confirm-no").addEventListener("click", () => byId("confirm").close());

async function submit(form, submitter, { notices = [], triesLeft = 3, again = false } = {}) {
  const edits = "edits" in form.dataset;
  const fresh = edits || "fresh" in form.dataset;
  if (fresh && !(await updated(form, submitter))) return;
  if (edits) {
    const { merged, clashing } = reconcile(form);
    if (clashing.length) {
      return fail(`${clashing.join(" and ")} changed while you typed. Compare, then save again to keep yours.`);
    }
    if (merged.length) notices.push(`${merged.join(" and ")} changed while you typed. Both changes are kept.`);
    if (!fieldsOf(form).some((field) => field.name !== "reason" && isChanged(field))) return form.reset();
  }

  // Read now: a live update may change the form while the question is being asked.
  const settings = settingsOf(form, submitter);
  const values = argumentsOf(form, submitter);
  const sent = draftOf(form);
  if (fresh && settings.operation === "amend_plan") values.unchangedSince = byId("records").dataset.revision;
  toast("");
  if (settings.question) {
    if (!(await confirmed(settings, submitter.textContent, values, again))) return;
    // Agents went on working while the question was open, so the answer may be to an old one.
    if (fresh && !(await updated(form, submitter))) return;
    if (stakesIn(settingsOf(form, submitter)) !== stakesIn(settings)) return submit(form, submitter, { notices, again: true });
  }
  const result = await waitFor(run(settings.operation, values));
  // Another editor got in between the update above and this save.
  if (result.code === "changed" && triesLeft) return submit(form, submitter, { notices, triesLeft: triesLeft - 1, again: true });
  if (result.error) return refused(form, result);

  notices.push(...noticesIn(result, form));
  if (draftOf(form) && draftOf(form) !== sent) notices.push("What you typed since then is not saved yet.");
  else if (form.matches(".fields")) close(form);
  if (settings.then && !notices.length) return location.assign(settings.then);
  const announce = () => toast([settings.done || result.message, ...new Set(notices)].join(" "), notices.length ? "notice" : "");
  announce();
  if ((await render()) !== "live" || !result[settings.shows]) return;
  await reveal(result[settings.shows]);
  const altered = differences(values, byId(`form-edit-${result[settings.shows]}`));
  notices.push(...altered);
  if (altered.length) announce();
}

// Brings the page up to date. If the form can no longer be sent, says why and returns false.
async function updated(form, submitter) {
  const state = await waitFor(render());
  if (state === "signed-out") fail(SIGNED_OUT, "outage");
  else if (state !== "live") fail("The daemon did not answer, so nothing was saved.", "outage");
  else if (!form.isConnected || isIdle(submitter)) fail("That was changed or removed elsewhere, so nothing was saved.");
  else return true;
  return false;
}

async function tryOut(form) {
  const result = await waitFor(run("try_rule", valuesOf(fieldsOf(form))));
  if (result.error) return refused(form, result);
  toast("");
  showTrial(form, result);
}

function refused(form, { error, tone }) {
  if (showAtField(form, error)) toast("");
  else fail(inWordsOf(form, error), tone);
}

function fail(text, tone = "") {
  toast(text, `error ${tone}`);
  if (tone) refresh();
}

function clearRefusals(form) {
  for (const field of fieldsOf(form)) field.setCustomValidity("");
}

function close(sent) {
  // A live update may have made the form anew, with the draft in it, before the reply came.
  const form = byId(sent.getAttribute("id")) ?? sent;
  clearRefusals(form);
  discard(form.getAttribute("id"));
  clearTrial(form);
  const editor = form.closest("details");
  editor.open = false;
  editor.querySelector("summary").focus({ preventScroll: true });
}

async function waitFor(work) {
  toast("Working…", "busy");
  const slow = setTimeout(() => toast("Still waiting for the daemon…", "busy"), SLOW_MS);
  try {
    return await work;
  } finally {
    clearTimeout(slow);
  }
}

async function confirmed({ question, subject, consequence }, verb, values, again) {
  const dialog = byId("confirm");
  const reason = dialog.querySelector("input");
  byId("confirm-title").textContent = question;
  byId("confirm-subject").textContent = subject;
  byId("confirm-text").textContent = again ? `This has changed meanwhile. ${consequence}` : consequence;
  byId("confirm-yes").textContent = verb;
  byId("confirm-reason").hidden = !("reason" in values);
  reason.placeholder = values.reason ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  if (reason.value.trim()) values.reason = reason.value;
  return dialog.returnValue === "yes";
}

async function run(operation, values) {
  try {
    const response = await fetch(`/api/${operation}`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-forestay-client": "dashboard" },
      body: JSON.stringify({ project: byId("page").dataset.checkout, ...values }),
    });
    return response.status === 401 ? { error: SIGNED_OUT, tone: "outage" } : await response.json();
  } catch {
    return { error: "The daemon did not answer. Once it is back, check whether this was saved.", tone: "outage" };
  }
}

// What the daemon did otherwise than it was asked, or wants the user to know.
function noticesIn(result, form) {
  const named = (name) => {
    const field = fieldsOf(form).find((field) => field.name === name);
    return field ? labelOf(field) : name;
  };
  const unwritten = ["unwritable", "root_missing"].includes(result.context_file_state);
  return [
    ...(result.redacted ?? []).map((name) => `${named(name)} held what looks like a secret, which was redacted.`),
    ...(result.warnings ?? []),
    ...(result.conflicts ?? []),
    ...(unwritten ? [result.context_file_notice] : []),
  ];
}

// Shows a record that was just saved, turning to the page of its list that holds it.
async function reveal(id) {
  if (!byId(id)) {
    const query = new URLSearchParams({ show: id });
    if (byId("suggestions")) query.set("suggest", 1);
    history.replaceState(null, "", `?${query}`);
    await render();
  }
  byId(id)?.scrollIntoView({ block: "nearest" });
  byId(id)?.animate({ backgroundColor: ["var(--accent-soft)", "transparent"] }, 1_500);
}
