// One pair: its links, trees and catenae, and each agent's evidence on a chosen cell.

// The previous and next pair, and a box for any other. The arrow keys press the buttons.
function pairBar(view, pair, overview, ...more) {
  const among = overview.exported, place = among?.indexOf(pair.pair);
  const button = (step, label, text) => {
    const number = among ? among[place + step] : pair.pair + step;
    return html("button", {
      id: label, "aria-label": `The ${label} pair`, onclick: () => go(view, number),
      disabled: !(number >= 1 && number <= overview.pairs) && "" }, text);
  };
  return html("div", { class: "bar" },
    button(-1, "previous", "←"),
    html("input", { id: "number", type: "number", min: 1, max: overview.pairs, value: pair.pair,
      "aria-label": "Pair", onchange: (event) => go(view, event.target.value) }),
    button(1, "next", "→"),
    html("span", { class: "soft" }, `of ${overview.pairs.toLocaleString("en")} · score ${pair.score.toFixed(2)}`),
    more);
}

// Gold counts the user's own tokens. Within two of them, it is drawn where the run has links.
function goldCells(pair) {
  const inside = (side, index) => [...side.index.keys()].filter((n) => side.index[n] === index);
  return (pair.gold ?? []).flatMap(([i, j, sure]) => {
    const [source, target] = [inside(pair.source, i), inside(pair.target, j)];
    const found = pair.links.filter((link) => source.includes(link.source) && target.includes(link.target));
    if (found.length) return found.map((link) => [link.source, link.target, sure]);
    return source.length && target.length ? [[source[0], target[0], sure]] : [];
  });
}

function evidence(pair, [i, j]) {
  const link = pair.links.find((candidate) => candidate.source === i && candidate.target === j);
  const rows = pair.opinions.map((opinion) => {
    const { round, sender, topic } = pair.messages.find((message) => message.id === opinion.id);
    const value = opinion.cells.find((cell) => cell[0] === i && cell[1] === j)?.[2] ?? (opinion.complete ? 0 : null);
    const silence = html("span", { class: "soft" }, opinion.accepted ? "not considered" : "no opinion");
    return [round, sender, topic, value === null ? silence : meter(value), value?.toFixed(2) ?? ""];
  });
  return [
    html("p", {}, html("b", {}, words(pair.source.tokens[i]), " – ", words(pair.target.tokens[j])),
      link ? ` is linked, backed by ${link.agents.join(", ")}.` : " is not linked."),
    table(["Round", "Agent", "Topic", "Support", ""], rows)];
}

const phrase = (side, positions) => positions
  .map((n, k) => (k && n > positions[k - 1] + 1 ? "… " : "") + side.tokens[n]).join(" ");

async function pairView(number, overview) {
  const pair = await ask("pair", number), gold = goldCells(pair);
  const links = pair.links.map((link) => [link.source, link.target, link.confidence]);
  const state = { links, gold, trees: true, onChoose };
  const diagram = scroll(), panel = html("div", { id: "evidence", "aria-live": "polite" },
    note("Click a link or any cell, or move through the matrix with the arrow keys."));
  const [grid, moveCursor] = matrix(pair, { cells: pair.opinions.at(-1).cells, links, gold, onChoose });

  function draw(change) {
    const left = diagram.scrollLeft;
    diagram.replaceChildren(linkDiagram(pair, Object.assign(state, change)));
    diagram.scrollLeft = left;
  }
  function onChoose(cell) {
    draw({ chosen: cell });
    moveCursor(cell);
    panel.replaceChildren(...evidence(pair, cell));
  }
  const chips = (title, groups = []) => {
    const larger = groups.filter((group) => group.source.length + group.target.length > 2);
    return larger.length > 0 && card(title, html("div", { class: "chips" }, larger.map((group) =>
      html("button", { "aria-pressed": "false", title: `${group.kind}, ${group.confidence}`,
        onclick: (event) => draw({ group: press(event.currentTarget) ? group : null }) },
      words(phrase(pair.source, group.source)), " ↔ ", words(phrase(pair.target, group.target))))));
  };
  draw();
  const trees = (pair.source.head || pair.target.head) && html("label", {},
    html("input", { type: "checkbox", checked: "", onchange: (event) => draw({ trees: event.target.checked }) }), " trees");
  return [
    pairBar("pair", pair, overview, trees),
    card("", diagram, html("div", { class: "legend" },
      html("span", {}, "A stronger line is a surer link"), html("span", { class: "cognate" }, "cognate"),
      pair.source.sense && html("i", { class: "sense" }, "sense"), pair.gold && html("span", { class: "gold" }, "gold"))),
    html("div", { class: "columns" },
      card("Matrix", scroll(grid)),
      html("div", {}, card("Evidence", panel), chips("Catenae", pair.catenae), chips("Transfer rules", pair.rules)))];
}
