// Making elements, and bringing the page up to date. Text only ever becomes text nodes.

// An attribute that is false or undefined is left out, and so is such a child.
function fill(node, attributes, children) {
  node.handlers = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;
    if (name.startsWith("on")) node[name] = node.handlers[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else if (name === "class") node.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Make these the children of a node. Elements that stand in the same place are updated and not
// replaced, so they keep their focus, their scroll position, and a click that has begun on them.
export function show(parent, ...children) {
  updateChildren(parent, html("div", {}, children));
}

function updateChildren(present, wanted) {
  const children = [...wanted.childNodes];
  while (present.childNodes.length > children.length) present.lastChild.remove();
  children.forEach((child, place) => {
    const old = present.childNodes[place];
    if (!old) present.append(child);
    else if (old.nodeName !== child.nodeName || old.id !== child.id) old.replaceWith(child);
    else if (old.nodeType === Node.TEXT_NODE) old.data = child.data;
    else update(old, child);
  });
}

function update(present, wanted) {
  // What a person is typing stays until the page has another value for the field.
  if (present.getAttribute("value") !== wanted.getAttribute("value")) present.value = wanted.value;
  for (const name of present.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (present.getAttribute(name) === value) continue;
    // The content security policy forbids setting a style as an attribute.
    if (name === "style") present.style.cssText = value;
    else present.setAttribute(name, value);
  }
  for (const name in present.handlers) present[name] = null;
  present.handlers = wanted.handlers;
  Object.assign(present, wanted.handlers);
  updateChildren(present, wanted);
}
