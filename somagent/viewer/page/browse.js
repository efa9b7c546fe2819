// Views of the whole run.

const SENSE_HUES = [200, 30, 140, 340, 270, 60];
const pairLink = (number) => html("a", { href: address("pair", number) }, number);

// Offsets count code points, as Python's do.
function marked({ text, marks }) {
  const letters = [...text], parts = [];
  let end = 0;
  for (const [from, to] of marks) {
    parts.push(letters.slice(end, from).join(""), html("mark", {}, letters.slice(from, end = to).join("")));
  }
  return [parts, letters.slice(end).join("")];
}

const usesTable = (uses) => (uses.length
  ? table(["Pair", "Source", "Target"], uses.map((use) => [pairLink(use.pair), ...use.sides.map(marked)]))
  : note("No sentence landed on this unit. It takes its label from those around it."));

async function concordanceView(word) {
  const box = html("input", { id: "word", type: "search", value: word, dir: "auto",
    placeholder: "A word of either language", "aria-label": "Word" });
  const form = html("form", { class: "bar", onsubmit(event) { event.preventDefault(); go("concordance", box.value); } },
    box, html("button", {}, "Search"));
  if (!word) return form;
  const found = await ask("word", word), uses = scroll();
  if (!found.count) return [form, note("The run has no such word.")];
  const show = (translation) => uses.replaceChildren(usesTable(translation.uses));
  show(found.translations[0]);
  const translations = found.translations.map((translation, n) => html("button", {
    "aria-pressed": String(!n), onclick(event) { press(event.currentTarget); show(translation); } },
  words(translation.word || "(no link)"), html("span", { class: "soft" }, ` ${translation.count}`)));
  return [form,
    card(`Translations of ${found.count.toLocaleString("en")} uses`, html("div", { class: "chips" }, translations),
      found.senses.length > 0 && note("Senses, from the map: ",
        found.senses.map(([sense, count], n) => [n ? ", " : "", words(sense), ` ${count}`]))),
    card("Uses", uses)];
}

async function doubtView(query) {
  const [order, page] = (query || "doubt:1").split(":"), found = await ask("doubt", `${order}:${page}`);
  const turn = (step, id, text) => html("button", { id, "aria-label": `The ${id} page`,
    disabled: !(+page + step >= 1 && +page + step <= found.pages) && "", onclick: () => go("doubt", `${order}:${+page + step}`) }, text);
  const option = (value, text) => html("option", { value, selected: value === order && "" }, text);
  return [
    html("div", { class: "bar" }, turn(-1, "previous", "←"), `page ${page} of ${found.pages}`, turn(1, "next", "→"),
      html("select", { id: "order", "aria-label": "Order", onchange: (event) => go("doubt", `${event.target.value}:1`) },
        option("doubt", "Most wrong decisions expected"), option("score", "Lowest pair score"))),
    card("", table(["Pair", "Doubt", "Score", "Source", "Target"], found.rows.map(([n, ...rest]) => [pairLink(n), ...rest])))];
}

async function mapView(chosen) {
  const { words: known } = await ask("maps");
  if (!known.length) return note("No word of this run has several senses.");
  const word = chosen || known[0][0], map = await ask("map", word), width = map.sense.length;
  const colour = (sense, strength) => (sense < 0 ? "var(--page)"
    : `hsl(${SENSE_HUES[sense % SENSE_HUES.length]} 60% 55% / ${0.1 + 0.5 * strength ** 3})`);
  const uses = html("div", { id: "uses" }, table(["Sense", "Examples", "For instance"], map.senses.map((sense) =>
    [words([sense.name, ...sense.translations.slice(1, 4)].join(", ")), sense.seen, sense.examples[0]])),
  note("Click a unit for the sentences that landed on it."));
  const grid = (cells) => html("div", { class: "map", style: { gridTemplateColumns: `repeat(${width}, 1fr)` } }, cells);
  const units = map.sense.map((row, down) => row.map((sense, along) => html("button", {
    "aria-pressed": "false", "aria-label": `Unit ${down}, ${along}: ${map.senses[sense]?.name ?? "unlabelled"}`,
    style: { background: colour(sense, map.purity[down][along]) },
    async onclick(event) {
      press(event.currentTarget);
      uses.replaceChildren(scroll(usesTable((await ask("unit", `${down}:${along}:${word}`)).uses)));
    } },
  width <= 8 && [html("b", { dir: "auto" }, map.senses[sense]?.name), html("small", { dir: "auto" }, map.near[down * width + along])])));
  const ridges = map.ridges.flat().map((ridge) => html("div", { style: { background: "var(--ink)", opacity: 0.05 + 0.75 * ridge } }));
  return [
    html("div", { class: "bar" }, html("select", { id: "lemma", "aria-label": "Word", onchange: (event) => go("map", event.target.value) },
      known.map(([lemma, senses]) => html("option", { value: lemma, selected: lemma === word && "" }, `${lemma}: ${senses.join(", ")}`)))),
    html("div", { class: "columns" }, card("The labelled map", grid(units)), card("Sentences", uses),
      card("U-matrix: distance to neighbours", grid(ridges)))];
}

// Cognates, catenae and rules: tables that one box filters.
const listView = (question) => async (_, overview) => {
  const found = await ask(question), tables = html("div", { class: "columns" });
  const linked = (columns) => ([first, ...rest]) =>
    [columns[0] === "Source" && !first.includes(" ") ? html("a", { href: address("concordance", first) }, first) : first, ...rest];
  function show(filter) {
    tables.replaceChildren(...found.tables.map(({ title, columns, rows }) => {
      const shown = rows.filter((row) => row.join(" ").toLowerCase().includes(filter.toLowerCase()));
      return card(title, shown.length ? scroll(table(columns, shown.map(linked(columns)))) : note("None."));
    }));
  }
  show("");
  return [
    html("div", { class: "bar" },
      html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: (event) => show(event.target.value) }),
      found.pairs < overview.pairs && note(`From the first ${found.pairs.toLocaleString("en")} pairs.`)),
    tables];
};

async function agentsView() {
  const agents = (await ask("agents")).agents.map((agent) =>
    ({ ...agent, seconds: Object.values(agent.steps).reduce((sum, seconds) => sum + seconds, 0) }));
  const most = (key) => Math.max(...agents.map((agent) => agent[key]));
  const steps = (agent) => Object.entries(agent.steps).sort((a, b) => b[1] - a[1])
    .map(([step, seconds]) => `${step.replace("_", " ")} ${seconds.toFixed(2)}`).join(", ");
  return card("Time and messages, through all conversations", table(
    ["Agent", "Seconds", "", "Messages", "", "Seconds by step"],
    agents.map((agent) => [agent.name, agent.seconds, meter(agent.seconds / most("seconds")),
      agent.messages, meter(agent.messages / most("messages")), steps(agent)])));
}
