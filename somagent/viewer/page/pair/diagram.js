// The two sentences on one line each, with their links between them and their trees outside.

import { directionOf } from "bidi";
import { html, svg } from "dom";
import { chosenCell, findCell, isSameCell, sidesOf } from "pair/choice";
import { runningText, tokenAttributes } from "pair/tokens";
import { arcLevels, heightOutside, LABEL_FONT, labelRows, outside } from "pair/trees";

// These sizes are in pixels.
const TOKEN_MARGIN = 4;
const TOKEN_FONT = 15;
const LINE_HEIGHT = 24;
const LEAST_GAP = 90;
// Links that cross a wide diagram need this share of its width as height, or they merge.
const GAP_BY_WIDTH = 0.13;
const OPPOSED_GAP_BY_WIDTH = 0.35;

const canvas = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  canvas.font = `${font}px system-ui, sans-serif`;
  return canvas.measureText(text).width;
}

// Let the browser set a sentence on one line, with room for its labels and `extra` room around
// each token. Return the line's width, and each token's style and centre.
function measure(sentence, side, extra = 0) {
  const rows = labelRows(sentence);
  const styles = sentence.tokens.map((token, position) => {
    const label = Math.max(0, ...rows.map(({ labels }) => textWidth(labels[position], LABEL_FONT)));
    const overhang = Math.max(0, label - textWidth(token, TOKEN_FONT)) / 2;
    return { marginInline: `${TOKEN_MARGIN + overhang + extra}px` };
  });
  const line = runningText(sentence, side, (position) => ({ style: styles[position] }));
  document.getElementById("ruler").replaceChildren(line);
  const { left, width } = line.getBoundingClientRect();
  const centres = [...line.children]
    .map((token) => token.getBoundingClientRect())
    .map((box) => box.left - left + box.width / 2);
  line.remove();
  return { width, styles, centres };
}

// If the two sentences run in opposite directions, nearly all links cross.
export const isOpposed = (pair) =>
  directionOf(pair.source.text, 0) !== directionOf(pair.target.text, 1);

const widthsOf = (pair) => sidesOf(pair).map((sentence, side) => measure(sentence, side).width);
export const diagramWidth = (pair) => Math.ceil(Math.max(...widthsOf(pair)));

// Set both sentences to one width, and find the room that their labels and trees need.
function layOut(pair, hasTrees) {
  const widths = widthsOf(pair);
  return sidesOf(pair).map((sentence, side) => {
    const extra = (Math.max(...widths) - widths[side]) / (2 * sentence.tokens.length);
    const line = measure(sentence, side, extra);
    const levels = arcLevels((hasTrees && sentence.head) || [], line.centres);
    return { ...line, levels, room: heightOutside(sentence, levels) };
  });
}

// Squaring spreads the high confidences, which most links have. Even the weakest stays visible.
const opacityOf = (strength) => 0.15 + 0.85 * strength ** 2;

// Draw the chosen cell, the links, the marks, and over them all wide strokes that take the clicks.
function strokes(pair, { links, marks, onCell }, [source, target], [y1, y2]) {
  const stroke = ([i, j], attributes) =>
    svg("line", { x1: source.centres[i], y1, x2: target.centres[j], y2, ...attributes });
  const chosen = chosenCell(pair);
  const layers = [
    chosen && stroke(chosen, { class: ["chosen", !findCell(links, chosen) && "unlinked"] }),
    links.map((link) => {
      const [, , strength, kind] = link;
      const opacity = isSameCell(chosen, link) ? 1 : opacityOf(strength);
      return stroke(link, { class: ["link", kind], opacity });
    }),
    marks.map(([i, j, kind]) => stroke([i, j], { class: kind })),
    [...marks, ...links].map(([i, j]) =>
      stroke([i, j], { class: "target", onclick: (event) => onCell([i, j], event) }),
    ),
  ];
  return layers.map((layer) => svg("g", {}, layer));
}

function textLine(pair, board, side, { styles }, top) {
  const attributesOf = tokenAttributes(pair, side, board);
  const placed = (position) => {
    const attributes = { ...attributesOf(position), style: styles[position] };
    // One box scrolls both lines, so it follows only the source's chosen word.
    return side === 0 ? attributes : { ...attributes, "data-reveal": false };
  };
  const text = runningText(sidesOf(pair)[side], side, placed);
  return html("div", { class: "line", style: { top: `${top}px` } }, text);
}

// `board` is as `sentences` takes it.
export function diagram(pair, board) {
  const lines = layOut(pair, board.hasTrees);
  const width = Math.ceil(Math.max(...lines.map((line) => line.width)));
  const gap = Math.max(LEAST_GAP, width * (isOpposed(pair) ? OPPOSED_GAP_BY_WIDTH : GAP_BY_WIDTH));
  const tops = [lines[0].room, lines[0].room + LINE_HEIGHT + gap];
  const height = tops[1] + LINE_HEIGHT + lines[1].room;
  const drawing = svg(
    "svg",
    { width, height, role: "img", "aria-label": "The links" },
    strokes(pair, board, lines, [tops[0] + LINE_HEIGHT, tops[1]]),
    outside(pair.source, lines[0], tops[0], -1),
    outside(pair.target, lines[1], tops[1] + LINE_HEIGHT, 1),
  );
  const texts = lines.map((line, side) => textLine(pair, board, side, line, tops[side]));
  return html("div", { class: "diagram", style: { width: `${width}px` } }, drawing, texts);
}
