// Makes an element match a fresh copy with as few changes as possible. Nodes that stay keep what
// the browser holds for them: focus, scroll position, selection and text that is being typed.

// The server knows neither which folds the reader opened nor which form is being sent.
const KEPT_ATTRIBUTES = ["open", "aria-busy"];

export function morph(current, fresh) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(current, fresh);
  if ("scripted" in current.dataset) return; // A script fills it, and the server leaves it empty.

  const unmatched = new Map();
  for (const node of current.childNodes) {
    const key = keyOf(node);
    if (!unmatched.has(key)) unmatched.set(key, []);
    unmatched.get(key).push(node);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const match = unmatched.get(keyOf(node))?.shift();
    if (match) morph(match, node);
    return match ?? node;
  });
  for (const node of [...unmatched.values()].flat()) node.remove();

  let position = current.firstChild;
  for (const node of wanted) {
    // Moving an element would blur it, so text that is in its way steps aside instead.
    while (node.parentNode === current && position !== node && position instanceof Text) {
      position = position.nextSibling;
      position.previousSibling.remove();
    }
    if (node === position) position = position.nextSibling;
    else current.insertBefore(node, position);
  }
}

function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const id = node.getAttribute("id");
  // By operation too, or a focused Pin button would turn into its neighbour, Forget.
  const kind = node.dataset.operation ?? node.classList[0] ?? "";
  return id ? `${node.nodeName}#${id}` : `${node.nodeName}.${kind}`;
}

function copyAttributes(current, fresh) {
  for (const { name, value } of fresh.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  for (const { name } of [...current.attributes]) {
    if (!KEPT_ATTRIBUTES.includes(name) && !fresh.hasAttribute(name)) current.removeAttribute(name);
  }
}
