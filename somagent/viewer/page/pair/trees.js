// What the diagram draws outside a sentence: its rows of labels, and its dependency tree.

import { svg } from "dom";

// These sizes are in pixels.
export const LABEL_FONT = 11;
const LABEL_HEIGHT = 14;
const ARC_HEIGHT = 17;
const ARC_CORNER = 14;

// List the rows of labels beside a sentence: its tags, its senses, and agents' annotations.
export const labelRows = (sentence) =>
  [
    { name: "part of speech", kind: "tag", labels: sentence.upos },
    { name: "sense", kind: "sense", labels: sentence.sense },
    ...Object.entries(sentence.annotations ?? {}).map(([name, labels]) => ({
      name,
      kind: "annotation",
      labels,
    })),
  ].filter(({ labels }) => labels?.some(Boolean));

// Return the level of the arc to each token. An arc rises above all those that it spans.
export function arcLevels(heads, centres) {
  const arcs = heads
    .map((head, token) => ({ token, ends: [centres[token], centres[head]] }))
    .filter(({ token }) => heads[token] >= 0)
    .map(({ token, ends }) => ({ token, left: Math.min(...ends), right: Math.max(...ends) }))
    .sort((one, other) => one.right - one.left - (other.right - other.left));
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
function arrow(from, to, base, top, away) {
  const bend = Math.sign(to - from) * Math.min(ARC_CORNER, Math.abs(to - from) / 2);
  const start = from + bend / 3;
  return svg("path", {
    class: "arc",
    d:
      `M${start} ${base}Q${start} ${top} ${from + bend} ${top}H${to - bend}` +
      `Q${to} ${top} ${to} ${base}m-3 ${away * 5}l3 ${-away * 5}l3 ${away * 5}`,
  });
}

// Draw the labels and the tree of a sentence, outwards from the `edge` of its line.
export function outside(sentence, { centres, levels }, edge, away) {
  const rows = labelRows(sentence);
  const base = edge + away * (LABEL_HEIGHT * rows.length + 2);
  const dependents = [...levels.keys()].filter((token) => levels[token]);
  const headOf = (token) => centres[sentence.head[token]];
  const topOf = (token) => base + away * ARC_HEIGHT * levels[token];
  return svg(
    "g",
    {},
    rows.map(({ kind, labels }, row) =>
      labels.map((text, token) =>
        label(text, centres[token], edge + away * LABEL_HEIGHT * (row + 0.5), kind),
      ),
    ),
    dependents.map((token) => arrow(headOf(token), centres[token], base, topOf(token), away)),
    dependents.map((token) =>
      label(
        sentence.relation[token],
        (headOf(token) + centres[token]) / 2,
        topOf(token),
        "tag halo",
      ),
    ),
  );
}

// Return the height that `outside` needs, with half a level for the topmost arc's label.
export const heightOutside = (sentence, levels) =>
  LABEL_HEIGHT * labelRows(sentence).length + ARC_HEIGHT * (Math.max(0, ...levels) + 0.5);
