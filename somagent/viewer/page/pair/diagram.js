// The two sentences on one line each, with their links between them and their trees outside.

import { directionOf } from "bidi";
import { html, svg } from "dom";
import { chosenCell, findCell, isSameCell, sidesOf } from "pair/choice";
import { runningText, tokenAttributes } from "pair/tokens";

// These sizes are in pixels.
const TOKEN_MARGIN = 4;
const TOKEN_FONT = 15;
const LABEL_FONT = 11;
const LABEL_HEIGHT = 14;
const LINE_HEIGHT = 24;
const ARC_HEIGHT = 17;
const ARC_CORNER = 14;
const LEAST_GAP = 90;
// Links that cross a wide diagram need this share of its width as height, or they merge.
const GAP_BY_WIDTH = 0.13;
const OPPOSED_GAP_BY_WIDTH = 0.35;

const canvas = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  canvas.font = `${font}px system-ui, sans-serif`;
  return canvas.measureText(text).width;
}

// List the rows of labels beside a sentence: its tags, its senses, and agents' annotations.
export const labelRows = (sentence) => [
  { name: "part of speech", kind: "tag", labels: sentence.upos },
  { name: "sense", kind: "sense", labels: sentence.sense },
  ...Object.entries(sentence.annotations ?? {})
    .map(([name, labels]) => ({ name, kind: "annotation", labels })),
].filter(({ labels }) => labels?.some(Boolean));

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
  const centres = [...line.children].map((token) => token.getBoundingClientRect())
    .map((box) => box.left - left + box.width / 2);
  line.remove();
  return { width, styles, centres };
}

// If the two sentences run in opposite directions, nearly all links cross.
export const isOpposed = (pair) => directionOf(pair.source.text, 0) !== directionOf(pair.target.text, 1);

const widthsOf = (pair) => sidesOf(pair).map((sentence, side) => measure(sentence, side).width);
export const diagramWidth = (pair) => Math.ceil(Math.max(...widthsOf(pair)));

// Return the level of the arc to each token. An arc rises above all those that it spans.
function arcLevels(heads, centres) {
  const arcs = heads.map((head, token) => ({ token, ends: [centres[token], centres[head]] }))
    .filter(({ token }) => heads[token] >= 0)
    .map(({ token, ends }) => ({ token, left: Math.min(...ends), right: Math.max(...ends) }))
    .sort((one, other) => (one.right - one.left) - (other.right - other.left));
  const levels = heads.map(() => 0);
  for (const arc of arcs) {
    const below = arcs.filter(({ left, right }) => left < arc.right && right > arc.left);
    levels[arc.token] = 1 + Math.max(...below.map(({ token }) => levels[token]));
  }
  return levels;
}

const label = (text, x, y, kind) =>
  text && svg("text", { x, y: y + LABEL_FONT / 3, class: kind, "text-anchor": "middle" }, text);

// Draw an arrow from a head to its dependent. `away` is -1 if it rises, and 1 if it hangs.
function arc(from, to, base, top, away) {
  const bend = Math.sign(to - from) * Math.min(ARC_CORNER, Math.abs(to - from) / 2);
  const start = from + bend / 3;
  return svg("path", {
    class: "arc",
    d: `M${start} ${base}Q${start} ${top} ${from + bend} ${top}H${to - bend}`
      + `Q${to} ${top} ${to} ${base}m-3 ${away * 5}l3 ${-away * 5}l3 ${away * 5}`,
  });
}

// Draw the labels and the tree of a sentence, outwards from the `edge` of its line.
function outside(sentence, { centres, levels }, edge, away) {
  const rows = labelRows(sentence);
  const base = edge + away * (LABEL_HEIGHT * rows.length + 2);
  const dependents = [...levels.keys()].filter((token) => levels[token]);
  const headOf = (token) => centres[sentence.head[token]];
  const topOf = (token) => base + away * ARC_HEIGHT * levels[token];
  return svg("g", {},
    rows.map(({ kind, labels }, row) => labels.map((text, token) =>
      label(text, centres[token], edge + away * LABEL_HEIGHT * (row + 0.5), kind))),
    dependents.map((token) => arc(headOf(token), centres[token], base, topOf(token), away)),
    dependents.map((token) =>
      label(sentence.relation[token], (headOf(token) + centres[token]) / 2, topOf(token), "tag halo")));
}

// Set both sentences to one width, and find the room that their labels and trees need.
function layOut(pair, hasTrees) {
  const widths = widthsOf(pair);
  return sidesOf(pair).map((sentence, side) => {
    const extra = (Math.max(...widths) - widths[side]) / (2 * sentence.tokens.length);
    const line = measure(sentence, side, extra);
    const levels = arcLevels((hasTrees && sentence.head) || [], line.centres);
    const labels = LABEL_HEIGHT * labelRows(sentence).length;
    return { ...line, levels, room: labels + ARC_HEIGHT * (Math.max(0, ...levels) + 0.5) };
  });
}

// `board` is as `sentences` takes it.
export function diagram(pair, board) {
  const lines = layOut(pair, board.hasTrees);
  const width = Math.ceil(Math.max(...lines.map((line) => line.width)));
  const gap = Math.max(LEAST_GAP, width * (isOpposed(pair) ? OPPOSED_GAP_BY_WIDTH : GAP_BY_WIDTH));
  const tops = [lines[0].room, lines[0].room + LINE_HEIGHT + gap];
  const stroke = ([i, j], attributes) => svg("line", {
    x1: lines[0].centres[i], y1: tops[0] + LINE_HEIGHT, x2: lines[1].centres[j], y2: tops[1],
    ...attributes,
  });
  const chosen = chosenCell(pair);
  const drawing = svg("svg", {
    width, height: tops[1] + LINE_HEIGHT + lines[1].room, role: "img", "aria-label": "The links",
  },
  svg("g", {}, chosen && stroke(chosen, {
    class: ["chosen", !findCell(board.links, chosen) && "unlinked"],
  })),
  svg("g", {}, board.links.map((link) => stroke(link, {
    class: ["link", link[3]], opacity: isSameCell(chosen, link) ? 1 : 0.15 + 0.85 * link[2] ** 2,
  }))),
  svg("g", {}, board.marks.map((mark) => stroke(mark, { class: mark[2] }))),
  svg("g", {}, [...board.marks, ...board.links].map((cell) =>
    stroke(cell, { class: "target", onclick: (event) => board.onCell(cell.slice(0, 2), event) }))),
  outside(pair.source, lines[0], tops[0], -1),
  outside(pair.target, lines[1], tops[1] + LINE_HEIGHT, 1));
  const texts = sidesOf(pair).map((sentence, side) => {
    const attributesOf = tokenAttributes(pair, side, board);
    // Only the source's chosen word is scrolled to, since one box holds both lines.
    const placed = (position) => ({
      ...attributesOf(position), style: lines[side].styles[position],
      ...(side && { "data-reveal": false }),
    });
    return html("div", { class: "line", style: { top: `${tops[side]}px` } },
      runningText(sentence, side, placed));
  });
  return html("div", { class: "diagram", style: { width: `${width}px` } }, drawing, texts);
}
