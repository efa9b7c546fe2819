// A pair's two sentences with their links: as a diagram if that fits, and else as wrapped text.

import { choose, place } from "address";
import { html } from "dom";
import { SIDE_NAMES, sidesOf } from "pair/choice";
import { diagram, diagramWidth, isOpposed } from "pair/diagram";
import { runningText, tokenAttributes } from "pair/tokens";
import { labelRows } from "pair/trees";
import { chip, scrollBox } from "widgets";

const CARD_PADDING = 34; // A card's padding and border take so many pixels of its width.
const MOST_CROSSING_LINKS = 12; // More links that all cross merge into a band.
const MARKS = {
  doubted: "in doubt",
  objected: "objected to",
  added: "added",
  dropped: "dropped",
  wrong: "wrong",
  missed: "missed",
  allowed: "possible in the gold",
};

// Return by how many pixels the page is wider than a pair's diagram in its card.
export const spareWidth = (pair) =>
  document.getElementById("content").clientWidth - CARD_PADDING - diagramWidth(pair);

export function isWrapped(pair) {
  if (place.layout) return place.layout === "text";
  return spareWidth(pair) < 0 || (isOpposed(pair) && pair.links.length > MOST_CROSSING_LINKS);
}

const wrappedText = (pair, board) =>
  sidesOf(pair).map((sentence, side) =>
    scrollBox(SIDE_NAMES[side], runningText(sentence, side, tokenAttributes(pair, side, board))),
  );

function legend(pair, { marks, isWrapped: wrapped }) {
  const entry = (kind, text) => html("span", { class: kind }, text);
  const rows = sidesOf(pair)
    .flatMap(labelRows)
    .filter(({ kind }) => kind !== "tag");
  return html(
    "div",
    { class: "legend" },
    wrapped
      ? [entry("", "Click a word for its links"), entry("token unlinked", "no link")]
      : entry("", "A stronger line is a surer link"),
    pair.links.some((link) => link.cognate) && entry("token cognate", "cognate"),
    wrapped
      ? rows.some(({ kind }) => kind === "sense") && entry("token has-sense", "has a sense")
      : [...new Map(rows.map((row) => [row.name, row.kind]))].map(([name, kind]) =>
          entry(kind, name),
        ),
    Object.keys(MARKS)
      .filter((kind) => marks.some((mark) => mark[2] === kind))
      .map((kind) => entry(`token ${kind}`, MARKS[kind])),
    SIDE_NAMES.map((side) => pair[side].projected && entry("", `The ${side}'s tree is projected`)),
  );
}

function switches(pair, { isWrapped: wrapped, hasTrees }) {
  const offersTrees = !wrapped && hasTrees !== undefined && (pair.source.head || pair.target.head);
  return html(
    "div",
    { class: "switches" },
    offersTrees && chip(hasTrees, () => choose({ trees: hasTrees ? "off" : undefined }), "Trees"),
    chip(!wrapped, () => choose({ layout: "lines" }), "Lines"),
    chip(wrapped, () => choose({ layout: "text" }), "Text"),
  );
}

// A board has `links` as [i, j, strength, optional class], `marks` as [i, j, a key of MARKS], the
// handlers `onCell` and `onWord`, and the flags `isWrapped` and, where trees are offered, `hasTrees`.
export const sentences = (pair, board) =>
  html(
    "section",
    { class: ["card sentences", board.isWrapped && "wrapped"] },
    html(
      "div",
      {},
      board.isWrapped ? wrappedText(pair, board) : scrollBox("lines", diagram(pair, board)),
    ),
    html("div", { class: "bar foot" }, legend(pair, board), switches(pair, board)),
  );
