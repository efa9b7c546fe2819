// The two drawings of a pair: sentences joined by links, and the matrix.

const ruler = document.createElement("canvas").getContext("2d");
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu;

function textWidth(text, size) {
  ruler.font = `${size}px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

const isRightToLeft = (text) =>
  2 * (text.match(RIGHT_TO_LEFT) ?? []).length > (text.match(/\p{L}/gu) ?? []).length;

// The rows of labels beside a sentence: its senses, and the fields that agents have annotated.
const labelRows = (side) => [["sense", side.sense], ...Object.entries(side.annotations ?? {})]
  .filter(([, labels]) => labels?.some(Boolean)).map(([name, labels]) => ({ name, labels }));
const rowClass = (name) => (name === "sense" ? "sense" : "annotation");
const ROW_HEIGHT = 14;

// Each token's centre and width, with the sentence stretched to `least`.
function layOut(side, least = 0) {
  const rows = labelRows(side);
  const widths = side.tokens.map((token, n) => 14 + Math.max(
    textWidth(token, 15), textWidth(side.upos?.[n] ?? "", 11), ...rows.map((row) => textWidth(row.labels[n], 12))));
  const natural = widths.reduce((sum, width) => sum + width, 0);
  const width = Math.max(natural, least), mirrored = isRightToLeft(side.text);
  let end = 0;
  const centres = widths.map((wordWidth) => {
    end += wordWidth;
    const centre = (end - wordWidth / 2) * width / natural;
    return mirrored ? width - centre : centre;
  });
  return { centres, widths, width };
}

// An arc rises above all those that it spans.
function arcLevels(heads = []) {
  const levels = heads.map(() => 0), tallest = heads.map(() => 0);
  const byLength = [...heads.keys()].filter((n) => heads[n] >= 0)
    .sort((a, b) => Math.abs(heads[a] - a) - Math.abs(heads[b] - b));
  for (const n of byLength) {
    const [first, last] = [Math.min(n, heads[n]), Math.max(n, heads[n])];
    levels[n] = 1 + Math.max(...tallest.slice(first, last));
    tallest.fill(levels[n], first, last);
  }
  return levels;
}

// `away` is -1 for the sentence on top, whose tree grows upwards, and 1 for the other.
function sentence(side, layout, y, away, { levels, marked, cognates }) {
  const rows = labelRows(side), base = y - 4 + away * (27 + ROW_HEIGHT * rows.length);
  const label = (text, x, at, kind) =>
    text && svg("text", { x, y: at, class: kind, "text-anchor": "middle" }, text);
  const arcs = [], labels = [];
  side.tokens.forEach((token, n) => {
    const x = layout.centres[n], width = layout.widths[n] - 4;
    if (levels[n]) {
      const from = layout.centres[side.head[n]], top = base + away * 17 * levels[n];
      const bend = Math.sign(x - from) * Math.min(14, Math.abs(x - from) / 2);
      arcs.push(svg("path", { class: "arc", d:
        `M${from + bend / 3} ${base}Q${from + bend / 3} ${top} ${from + bend} ${top}H${x - bend}` +
        `Q${x} ${top} ${x} ${base}m-3 ${away * 5}l3 ${-away * 5}l3 ${away * 5}` }));
      labels.push(label(side.relation[n], (x + from) / 2, top + 3, "small halo"));
    }
    labels.push(
      marked.includes(n) && svg("rect", { class: "wash", x: x - width / 2, y: y - 16, width, height: 23, rx: 4 }),
      label(token, x, y, cognates.has(n) ? "cognate" : "token"),
      label(side.upos?.[n], x, y + away * 17 - (away > 0), "small"),
      rows.map((row, k) => label(row.labels[n], x, y + away * (31 + ROW_HEIGHT * k), rowClass(row.name))));
  });
  return [arcs, labels];
}

// `links` and `gold` are rows of [i, j, confidence or sureness], and `marks` of [i, j, class].
function linkDiagram(pair, { links, gold = [], marks = [], chosen, group, trees, onChoose }) {
  const sides = [pair.source, pair.target];
  const width = Math.max(...sides.map((side) => layOut(side).width), 1);
  const layouts = sides.map((side) => layOut(side, width));
  const levels = sides.map((side) => arcLevels(trees ? side.head : []));
  const room = levels.map((arcLevels, n) =>
    38 + ROW_HEIGHT * labelRows(sides[n]).length + 17 * Math.max(0, ...arcLevels));
  const [top, bottom] = [room[0] + 6, room[0] + 116];
  const line = ([i, j], attributes) => svg("line", {
    x1: layouts[0].centres[i], y1: top + 9, x2: layouts[1].centres[j], y2: bottom - 18, ...attributes });
  const cognates = pair.links.filter((link) => link.cognate);
  const drawn = (name, n) => sentence(sides[n], layouts[n], [top, bottom][n], 2 * n - 1, {
    levels: levels[n], marked: group?.[name] ?? [], cognates: new Set(cognates.map((link) => link[name])) });
  return svg("svg", { width, height: bottom + room[1] - 8, role: "img", "aria-label": "The links" },
    gold.map((link) => line(link, { class: link[2] ? "gold" : "gold possible" })),
    links.map((link) => {
      const isChosen = chosen?.[0] === link[0] && chosen?.[1] === link[1];
      return [
        line(link, { class: isChosen ? "link chosen" : "link", opacity: isChosen ? 1 : 0.1 + 0.9 * link[2] ** 2 }),
        onChoose && line(link, { class: "target", onclick: () => onChoose(link.slice(0, 2)) })];
    }),
    marks.map((mark) => line(mark, { class: mark[2] })),
    ["source", "target"].map(drawn));
}

// Returns the drawing, and a function that moves its cursor.
function matrix(pair, { cells, links, gold, onChoose }) {
  const rows = pair.source.tokens, columns = pair.target.tokens, size = 22;
  const widest = (tokens) => Math.min(160, Math.max(0, ...tokens.map((token) => textWidth(token, 13))));
  const left = widest(rows) + 12, top = widest(columns) * 0.82 + 20;
  const [right, bottom] = [left + size * columns.length, top + size * rows.length];
  const square = ([i, j], inset, attributes) => svg("rect", {
    x: left + size * j + inset, y: top + size * i + inset,
    width: size - 2 * inset, height: size - 2 * inset, rx: 3, ...attributes });
  const cursor = svg("g");
  let at = [0, 0];
  const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  const choose = (i, j) => rows[i] !== undefined && columns[j] !== undefined && onChoose([i, j]);
  const drawing = svg("svg", {
    class: "matrix", width: right + top * 0.7, height: bottom + 4, tabindex: 0, role: "application",
    "aria-label": "The matrix. The arrow keys choose a cell.",
    onclick(event) {
      const box = drawing.getBoundingClientRect();
      choose(Math.floor((event.clientY - box.top - top) / size), Math.floor((event.clientX - box.left - left) / size));
    },
    onkeydown(event) {
      if (!steps[event.key]) return;
      event.preventDefault();
      event.stopPropagation();
      choose(at[0] + steps[event.key][0], at[1] + steps[event.key][1]);
    },
  },
  [...rows, ""].map((token, i) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: top + size * i, y2: top + size * i }),
    svg("text", { x: left - 7, y: top + size * i + 16, "text-anchor": "end" }, token)]),
  [...columns, ""].map((token, j) => [
    svg("line", { class: "grid", y1: top, y2: bottom, x1: left + size * j, x2: left + size * j }),
    svg("text", { transform: `translate(${left + size * j + 13} ${top - 6}) rotate(-55)` }, token)]),
  cells.filter(([i, j]) => !links.some((link) => link[0] === i && link[1] === j))
    .map((cell) => square(cell, 7, { class: "cell", opacity: cell[2] })),
  links.map((link) => square(link, 2, { class: "cell", opacity: link[2] })),
  gold.map((link) => square(link, 1, { class: link[2] ? "gold" : "gold possible" })),
  cursor);
  return [drawing, (cell) => cursor.replaceChildren(square(at = cell, -1, { class: "cursor" }))];
}
