// Turns a form's fields into an operation's arguments. templates/forms.html makes the fields.

export const fieldsOf = (form) => [...form.querySelectorAll(":is(input, select, textarea)[name]")];
export const labelOf = (field) => field.dataset.label;
export const isList = (field) => "list" in field.dataset;
export const lines = (text) => text.split("\n").filter((line) => line.trim());

// The value that the daemon holds, as of the latest live update.
export function storedValue(field) {
  if (!(field instanceof HTMLSelectElement)) return field.defaultValue;
  return [...field.options].find((option) => option.defaultSelected)?.value ?? "";
}

export const isChanged = (field) => field.value !== storedValue(field);

export function argumentsOf(form, submitter) {
  const values = JSON.parse(form.dataset.arguments);
  if (submitter?.name) values[submitter.name] = submitter.value;
  return { ...values, ...valuesOf(sentFields(form)) };
}

// An edit leaves out what was not touched, so that it cannot undo another editor's change.
// Fields such as `forbids.paths` make up one argument, which is sent whole.
function sentFields(form) {
  const fields = fieldsOf(form);
  if (!("edits" in form.dataset)) return fields;
  const argumentOf = (field) => field.name.split(".")[0];
  const changed = new Set(fields.filter(isChanged).map(argumentOf));
  return fields.filter((field) => changed.has(argumentOf(field)));
}

export function valuesOf(fields) {
  const values = {};
  for (const field of fields) {
    const [name, part] = field.name.split(".");
    const holder = part ? (values[name] ??= {}) : values;
    if (field.value.trim() || !("optional" in field.dataset)) holder[part ?? name] = valueOf(field);
  }
  return values;
}

// Compares what was sent with the record's form as it came back, such as a pattern that was mended.
export function differences(sent, form) {
  const plain = (text) => lines(text).map((line) => line.trim()).join("\n");
  return (form ? fieldsOf(form) : []).flatMap((field) => {
    const asked = field.name.split(".").reduce((values, name) => values?.[name], sent);
    const stored = plain(storedValue(field));
    if (asked === undefined || field.name === "reason" || plain([asked].flat().join("\n")) === stored) return [];
    return `${labelOf(field)} was saved as “${stored.slice(0, 200).replaceAll("\n", ", ")}”.`;
  });
}

function valueOf(field) {
  if (!isList(field)) return field.value;
  // A stored entry may hold a line break, so an untouched list is not split again.
  return isChanged(field) ? lines(field.value) : JSON.parse(field.dataset.list);
}

// An operation names a bad argument as an agent knows it. A person needs to see the field.
export function showAtField(form, error) {
  const [, name, problem] = error.match(/`([\w.]+)[^`]*` (.+?)(?:; `|\. Correct them)/s) ?? [];
  const field = fieldAtFault(fieldsOf(form).filter((field) => !field.hidden), name, problem);
  if (!field) return false;
  field.setCustomValidity(`${labelOf(field)}: ${inWordsOf(form, problem)}.`);
  field.reportValidity();
  return true;
}

// Where several fields make up the argument, the problem opens with the bad entry or a part is missing.
function fieldAtFault(fields, name, problem) {
  const bare = (text) => text.replace(/['"\\]/g, "");
  const parts = fields.filter((field) => field.name.startsWith(`${name}.`));
  return fields.find((field) => field.name === name)
    ?? parts.find((field) => lines(field.value).some((line) => bare(problem).startsWith(`${bare(line)} `)))
    ?? parts.find((field) => "optional" in field.dataset && !field.value.trim());
}

// Puts the form's labels in place of the names of arguments.
export function inWordsOf(form, text) {
  return text.replace(/`(\w+)`/g, (quoted, name) => {
    const field = fieldsOf(form).find((field) => field.name.split(".").at(-1) === name);
    return field ? `“${labelOf(field)}”` : quoted;
  });
}

// Draws the tick boxes of each open list that is chosen from a <datalist>. Drawing them all on
// the server would take a box for every pair of milestones.
export function drawChoices() {
  for (const box of document.querySelectorAll("details[open] .choices")) {
    const field = box.previousElementSibling;
    const options = [...document.getElementById(box.dataset.from).options]
      .filter((option) => option.value !== box.dataset.except);
    // A tick with no box could not be taken back, and the form could never be saved.
    const gone = lines(field.value).filter((line) => !options.some((option) => option.value === line));
    options.push(...gone.map((value) => ({ value, label: "One that was removed elsewhere" })));
    const drawn = JSON.stringify(options.map((option) => [option.value, option.label]));
    if (box.drawn !== drawn) box.replaceChildren(...options.map((option) => tickBox(field, option)));
    box.drawn = drawn;
    for (const tick of box.querySelectorAll("input")) tick.checked = lines(field.value).includes(tick.value);
  }
}

function tickBox(field, { value, label }) {
  const tick = Object.assign(document.createElement("input"), { type: "checkbox", value });
  tick.addEventListener("change", () => {
    const others = lines(field.value).filter((line) => line !== value);
    field.value = [...others, ...(tick.checked ? [value] : [])].join("\n");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
  const row = document.createElement("label");
  row.append(tick, label);
  return row;
}

document.addEventListener("toggle", drawChoices, true);
