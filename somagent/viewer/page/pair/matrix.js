// A pair as a grid with a row for each source word. Its labels stay in view while it scrolls.

import { words } from "bidi";
import { html, svg } from "dom";
import { cellKey, chooseCell, chosenCell, chosenWord, sidesOf, without } from "pair/choice";
import { scrollBox } from "widgets";

const SIZE = 22; // A cell is so many pixels wide and high.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const square = ([i, j], inset, attributes) =>
  svg("rect", {
    x: SIZE * j + inset,
    y: SIZE * i + inset,
    width: SIZE - 2 * inset,
    height: SIZE - 2 * inset,
    rx: 3,
    ...attributes,
  });

function labels(pair, side, onWord) {
  const [cell, word] = [chosenCell(pair), chosenWord(pair)];
  const chosen = word?.side === side ? word.position : cell?.[side];
  return html(
    "div",
    { class: ["rows", "columns"][side] },
    sidesOf(pair)[side].tokens.map((token, position) =>
      html(
        "div",
        {
          class: position === chosen && "chosen",
          title: token,
          onclick: (event) => onWord({ side, position }, event),
        },
        words(token),
      ),
    ),
  );
}

// An arrow key moves the chosen cell. The first one chooses the first cell, unless one is chosen.
function moveCursor(pair, key) {
  const from = chosenCell(pair);
  const to = from ? from.map((position, side) => position + STEPS[key][side]) : [0, 0];
  if (sidesOf(pair).every(({ tokens }, side) => to[side] in tokens)) chooseCell(to);
}

// Besides what `sentences` takes, the board has the `weighed` cells, which are drawn as dots.
// Space and Enter count as a click on the chosen cell.
export function matrix(pair, { links, marks, weighed, onCell, onWord }) {
  const [height, width] = sidesOf(pair).map(({ tokens }) => SIZE * tokens.length);
  const chosen = chosenCell(pair);
  const grid = svg(
    "svg",
    {
      id: "cells",
      width,
      height,
      tabindex: 0,
      role: "application",
      "aria-label": "The matrix. The arrow keys choose a cell.",
      style: { backgroundSize: `${SIZE}px ${SIZE}px` },
      onclick(event) {
        const { top, left } = event.currentTarget.getBoundingClientRect();
        const offsets = [event.clientY - top, event.clientX - left];
        onCell(
          offsets.map((offset) => Math.max(0, Math.floor(offset / SIZE))),
          event,
        );
      },
      onkeydown(event) {
        if (event.altKey || event.ctrlKey || event.metaKey) return;
        if (event.key in STEPS) moveCursor(pair, event.key);
        else if ([" ", "Enter"].includes(event.key) && chosenCell(pair))
          onCell(chosenCell(pair), event);
        else return;
        event.preventDefault();
      },
    },
    svg(
      "g",
      {},
      without(weighed, links).map((cell) => square(cell, 7, { class: "dot", opacity: cell[2] })),
    ),
    svg(
      "g",
      {},
      links.map((link) => square(link, 3, { class: ["link", link[3]], opacity: link[2] })),
    ),
    svg(
      "g",
      {},
      marks.map((mark) => square(mark, 1.5, { class: mark[2] })),
    ),
    chosen && square(chosen, 0.5, { class: "cursor", "data-reveal": cellKey(chosen) }),
  );
  return scrollBox(
    "matrix",
    html(
      "div",
      { class: "matrix", style: { lineHeight: `${SIZE}px` } },
      html("div", { class: "corner" }),
      labels(pair, 1, onWord),
      labels(pair, 0, onWord),
      grid,
    ),
  );
}
