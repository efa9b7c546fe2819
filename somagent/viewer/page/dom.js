"use strict";
// Building the page. Corpus text only ever becomes text nodes, never markup.

const builtIn = JSON.parse(document.getElementById("answers").textContent);

async function ask(question, query = "") {
  const answer = builtIn
    ? builtIn[`${question}/${query}`] ?? { error: "That is not in this exported file." }
    : await (await fetch(`api/${question}?q=${encodeURIComponent(query)}`)).json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const card = (title, ...children) =>
  html("section", { class: "card" }, title && html("h2", {}, title), children);
const scroll = (...children) => html("div", { class: "scroll" }, children);
const note = (...children) => html("p", { class: "soft" }, children);
const words = (text) => html("bdi", {}, text);
const address = (view, query = "") => `#${view}/${encodeURIComponent(query)}`;
const go = (view, query) => { location.hash = address(view, query); };
const meter = (share) =>
  html("div", { class: "meter" }, html("div", { style: { width: `${100 * share}%` } }));

function table(columns, rows) {
  const numeric = columns.map((_, n) => rows.some((row) => typeof row[n] === "number"));
  const fractional = columns.map((_, n) => numeric[n] && rows.some((row) => row[n] % 1));
  const shown = (value, n) => {
    if (typeof value !== "number") return value;
    return fractional[n] ? value.toFixed(2) : value.toLocaleString("en");
  };
  const cell = (tag) => (value, n) =>
    html(tag, numeric[n] ? { class: "number" } : { dir: "auto" }, shown(value, n));
  return html("table", {},
    html("thead", {}, html("tr", {}, columns.map(cell("th")))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell("td"))))));
}

// Buttons of which one at most is pressed.
function press(button) {
  const pressed = button.getAttribute("aria-pressed") !== "true";
  for (const other of button.parentNode.children) other.setAttribute("aria-pressed", false);
  button.setAttribute("aria-pressed", pressed);
  return pressed;
}
