// One pair: its links, trees and catenae, and the account of a chosen cell.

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

// What decided a cell, each agent's effect on it, and all that was said about it.
async function cellAccount(pair, [i, j]) {
  const query = `${pair.pair}:${i}:${j}`;
  if (builtIn && !builtIn[`cell/${query}`]) {
    return html("p", {}, words(pair.source.tokens[i]), "–", words(pair.target.tokens[j]),
      " is not linked: no agent proposed it firmly enough for the Arbiter to weigh it.");
  }
  const { summary, effects, said } = await ask("cell", query);
  const effect = (change) => (Math.abs(change) < 0.005 ? html("span", { class: "soft" }, "none")
    : html("span", { class: change > 0 ? "raises" : "lowers" }, `${change > 0 ? "+" : "−"}${Math.abs(change).toFixed(2)}`));
  return [
    html("p", {}, summary),
    effects.length > 0 && [html("h3", {}, "Each agent's effect on the confidence"),
      table(["Agent", "Effect", "Without it"], effects.map((row) => [row.agent, effect(row.change), row.without.toFixed(2)]))],
    said.length > 0 && [html("h3", {}, "What was said about it"),
      table(["Round", "Agent", "Topic", "Support", "", "Reason"], said.map((row) =>
        [row.round, row.sender, row.topic, meter(row.value), row.value.toFixed(2), row.reason]))]];
}

const phrase = (side, positions) => positions
  .map((n, k) => (k && n > positions[k - 1] + 1 ? "… " : "") + side.tokens[n]).join(" ");

async function pairView(number, overview) {
  const pair = await ask("pair", number), gold = goldCells(pair);
  const links = pair.links.map((link) => [link.source, link.target, link.confidence]);
  const state = { links, gold, trees: true, onChoose };
  const diagram = scroll(), panel = html("div", { id: "evidence", "aria-live": "polite" },
    note("Click a link or any cell, or move through the matrix with the arrow keys."));
  const decision = pair.opinions.findLast((opinion) => opinion.accepted);
  const [grid, moveCursor] = matrix(pair, { cells: decision.cells, links, gold, onChoose });

  function draw(change) {
    const left = diagram.scrollLeft;
    diagram.replaceChildren(linkDiagram(pair, Object.assign(state, change)));
    diagram.scrollLeft = left;
  }
  async function onChoose(cell) {
    draw({ chosen: cell });
    moveCursor(cell);
    const account = await cellAccount(pair, cell).catch((error) => html("p", { role: "alert" }, error.message));
    if (state.chosen === cell) panel.replaceChildren(html("div", {}, account));
  }
  const chip = (group) => html("button", {
    "aria-pressed": "false", title: `${group.kind ?? group.name}, ${group.confidence}`,
    onclick: (event) => draw({ group: press(event.currentTarget) ? group : null }) },
  words(phrase(pair.source, group.source)), group.source.length > 0 && group.target.length > 0 && " ↔ ",
  words(phrase(pair.target, group.target)), group.label && [" = ", words(group.label)]);
  const chips = (title, groups) => groups.length > 0 && card(title, html("div", { class: "chips" }, groups.map(chip)));
  const larger = (groups = []) => groups.filter((group) => group.source.length + group.target.length > 2);
  const spans = [...new Set(pair.spans?.map((span) => span.name))]
    .map((name) => chips(name, pair.spans.filter((span) => span.name === name)));
  const fields = new Set([pair.source, pair.target].flatMap(labelRows).map((row) => row.name));
  draw();
  const trees = (pair.source.head || pair.target.head) && html("label", {},
    html("input", { type: "checkbox", checked: "", onchange: (event) => draw({ trees: event.target.checked }) }), " trees");
  return [
    pairBar("pair", pair, overview, trees),
    card("", diagram, html("div", { class: "legend" },
      html("span", {}, "A stronger line is a surer link"), html("span", { class: "cognate" }, "cognate"),
      [...fields].map((name) => html("i", { class: rowClass(name) }, name)),
      ["source", "target"].map((side) => pair[side].projected && html("span", {}, `The ${side}'s tree is projected`)),
      pair.gold && html("span", { class: "gold" }, "gold"))),
    html("div", { class: "columns" },
      card("Matrix", scroll(grid)),
      html("div", {}, card("Why", panel), spans,
        chips("Catenae", larger(pair.catenae)), chips("Transfer rules", larger(pair.rules))))];
}
