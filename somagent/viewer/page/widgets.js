// The building blocks that the views share.

import { choose, href, place } from "address";
import { overview } from "api";
import { directionOf } from "bidi";
import { html } from "dom";

export const card = (title, ...children) =>
  html("section", { class: "card" }, title && html("h2", {}, title), children);
export const bar = (...children) => html("div", { class: "bar" }, children);
export const chips = (...children) => html("div", { class: "chips" }, children);
export const note = (...children) => html("p", { class: "soft" }, children);
export const soft = (...children) => html("span", { class: "soft" }, children);
export const warning = (...children) => html("p", { role: "alert" }, children);
export const link = (destination, ...children) => html("a", { href: href(destination) }, children);
export const meter = (share) =>
  html("div", { class: "meter" }, html("div", { style: { width: `${100 * share}%` } }));

// The address keeps the scroll position of a box under its id.
export const scrollBox = (id, ...children) => html("div", { id, class: "scroll" }, children);

export const whole = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const separated = (items, separator) =>
  items.map((item, position) => [position > 0 && separator, item]);

// A button that can be switched on, usually as one of several.
export const chip = (isPressed, onclick, ...children) =>
  html("button", { type: "button", "aria-pressed": String(isPressed), onclick }, children);

// A button that `key` presses too.
export const command = (key, attributes, ...children) =>
  html("button", { type: "button", "aria-keyshortcuts": key, ...attributes }, children);

// A field and its button. `onSubmit` gets the field's text.
export const field = (attributes, buttonText, onSubmit) =>
  html(
    "form",
    {
      novalidate: true,
      onsubmit(event) {
        event.preventDefault();
        onSubmit(event.currentTarget.elements[0].value.trim());
      },
    },
    html("input", attributes),
    html("button", {}, buttonText),
  );

// A box whose text is the address's `filter`.
export const filterBox = (label, ...resets) =>
  html("input", {
    id: "filter",
    type: "search",
    dir: "auto",
    placeholder: label,
    "aria-label": label,
    value: place.filter ?? "",
    oninput: (event) =>
      choose({
        filter: event.target.value || undefined,
        ...Object.fromEntries(resets.map((name) => [name, undefined])),
      }),
  });

// On a narrow screen, a table of the kind "stacked" shows each row as a block.
export function table(columns, rows, kind) {
  const isNumeric = columns.map((_, n) => rows.some((row) => typeof row[n] === "number"));
  const hasFractions = columns.map((_, n) => isNumeric[n] && rows.some((row) => row[n] % 1));
  const shown = (value, n) => {
    if (typeof value !== "number") return value;
    return hasFractions[n] ? value.toFixed(2) : whole(value);
  };
  const cell = (tag) => (value, n) =>
    html(tag, { class: isNumeric[n] && "number", "data-column": columns[n] }, shown(value, n));
  return html(
    "table",
    { class: kind },
    html("thead", {}, html("tr", {}, columns.map(cell("th")))),
    html(
      "tbody",
      {},
      rows.map((row) => html("tr", {}, row.map(cell("td")))),
    ),
  );
}

// Say which rows of how many are shown, and turn the page, whose number is the address's `name`.
export function pager({ rows, total, offset }, name = "page") {
  const pages = Math.max(1, Math.ceil(total / overview.page_size));
  const current = () => Number(place[name]) || 1;
  const turner = (label, key, text, pageAfter) =>
    command(
      name === "page" && key,
      {
        "aria-label": `The ${label} page`,
        disabled: pageAfter() === current(),
        onclick(event) {
          const list = event.currentTarget.closest(".card");
          if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
          choose({ [name]: pageAfter() });
        },
      },
      text,
    );
  const range = rows.length ? `${whole(offset + 1)}–${whole(offset + rows.length)}` : "0";
  return html(
    "div",
    { class: "bar pager" },
    (pages > 1 || offset > 0) && [
      turner("first", false, "«", () => 1),
      turner("previous", "ArrowLeft", "←", () => Math.max(1, Math.min(pages, current() - 1))),
      turner("next", "ArrowRight", "→", () => Math.min(pages, current() + 1)),
      turner("last", false, "»", () => pages),
    ],
    soft(`${range} of ${whole(total)}`),
  );
}

// A page of a table, with the pager above it, and again below a long one.
export const pagedTable = (page, columns, cellsOf) => [
  pager(page),
  page.rows.length > 0 && table(columns, page.rows.map(cellsOf), "stacked"),
  page.total > overview.page_size && pager(page),
];

// A sentence of one side. `marks` are spans of code points, as Python counts them.
export function sentence(text, side, marks = []) {
  const letters = [...text];
  const parts = [];
  let end = 0;
  for (const [from, to] of marks) {
    parts.push(letters.slice(end, from).join(""));
    parts.push(html("mark", {}, letters.slice(Math.max(from, end), to).join("")));
    end = to;
  }
  return html("div", { dir: directionOf(text, side) }, parts, letters.slice(end).join(""));
}

// A page of sentence pairs, each of which opens with its marked words chosen.
export const usesTable = (uses) =>
  pagedTable(uses, ["Pair", "Source", "Target"], (use) => {
    const group = `${use.source.tokens.join(".")}-${use.target.tokens.join(".")}`;
    return [
      link({ view: "pair", subject: use.pair, group }, use.pair),
      [use.source, use.target].map(({ text, marks }, side) => sentence(text, side, marks)),
    ].flat();
  });
