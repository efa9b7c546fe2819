// The conversation about a pair as a sequence diagram, and the board as it stood in any round.

const agentOf = (sender) => sender.split(".")[0];
const verbOf = (performative) => (performative === "reject-proposal" ? "raise" : performative.split("-")[0]);

function sequenceDiagram(messages, round, onChoose) {
  const agents = [...new Set(messages.flatMap((message) => [agentOf(message.sender), ...message.receivers]))];
  const x = (agent) => 70 + 78 * agents.indexOf(agent), height = 44 + 27 * messages.length;
  const arrow = (message, n) => {
    const y = 52 + 27 * n, from = x(agentOf(message.sender));
    const ends = message.receivers.map(x).filter((end) => end !== from);
    const when = message.round === round ? "now" : message.round > round ? "later" : "earlier";
    const leftwards = from > x(agents.at(-1)) - 100;
    return svg("g", { class: `message ${when}${message.items.length ? "" : " quiet"}`, onclick: () => onChoose(message.round) },
      message.round !== messages[n - 1]?.round && svg("text", { class: "small", x: 0, y: y + 4 }, `round ${message.round}`),
      svg("line", { x1: Math.min(from, ...ends), x2: Math.max(from, ...ends), y1: y, y2: y }),
      svg("circle", { cx: from, cy: y, r: 4 }),
      ends.map((end) => svg("path", { d: `M${end} ${y}l${8 * Math.sign(from - end)} -4v8z` })),
      svg("text", { class: "small halo", x: from + (leftwards ? -7 : 7), y: y - 6, "text-anchor": leftwards ? "end" : "start" },
        `${verbOf(message.performative)} ${message.topic}`));
  };
  return svg("svg", { width: x(agents.at(-1)) + 40, height, role: "img", "aria-label": "The messages" },
    agents.map((agent) => [
      svg("text", { x: x(agent), y: 14, "text-anchor": "middle", "font-size": 13 }, agent),
      svg("line", { class: "lane", x1: x(agent), x2: x(agent), y1: 22, y2: height })]),
    messages.map(arrow));
}

const MARKS = { doubted: "in doubt", objected: "objected to", added: "just added", dropped: "just dropped" };

// The Arbiter's latest links, or before there are any, the latest that an agent has proposed.
// `marks` has the cells that are in dispute, and those that this round's draft has changed.
function boardInRound(pair, round) {
  const message = (post) => pair.messages.find((sent) => sent.id === post.id);
  const said = pair.opinions.filter((opinion) => message(opinion).round <= round);
  const verdicts = said.filter((opinion) => opinion.accepted);
  const latest = verdicts.at(-1) ?? said.at(-1);
  if (!latest) return { title: "No links yet", links: [], marks: [] };
  const has = (verdict, [i, j]) => verdict.accepted.some((link) => link[0] === i && link[1] === j);
  const links = latest.cells.filter((cell) => (latest.accepted ? has(latest, cell) : cell[2] >= 0.4));
  const asked = pair.disputes.findLast((disputes) => message(disputes).round <= round);
  const marks = asked?.id > latest.id ? asked.cells.map(([i, j, objector]) => [i, j, objector ? "objected" : "doubted"]) : [];
  if (verdicts.length > 1 && message(latest).round === round) {
    const only = (one, other, kind) => one.accepted.filter((link) => !has(other, link)).map((link) => [...link, kind]);
    marks.push(...only(latest, verdicts.at(-2), "added"), ...only(verdicts.at(-2), latest, "dropped"));
  }
  const { sender, topic } = message(latest);
  return { title: `${sender}: ${topic}${topic === "draft" ? ` ${verdicts.length}` : ""}`, links, marks };
}

async function conversationView(number, overview) {
  const pair = await ask("pair", number), last = pair.messages.at(-1).round;
  const board = html("div"), sequence = scroll(), said = html("div", { id: "said", "aria-live": "polite" });
  const caption = html("output"), slider = html("input", {
    id: "round", type: "range", min: 1, max: last, "aria-label": "Round", oninput: () => replay(Number(slider.value)) });

  function replay(round) {
    const { title, links, marks } = boardInRound(pair, round);
    const posted = (topic) => pair.messages.some((message) => message.topic === topic && message.round <= round);
    const asPosted = (side) => ({ ...side, upos: posted("parse") ? side.upos : undefined,
      sense: posted("senses") ? side.sense : undefined, annotations: posted("annotations") ? side.annotations : undefined });
    const legend = Object.entries(MARKS).filter(([kind]) => marks.some((mark) => mark[2] === kind))
      .map(([kind, meaning]) => html("span", { class: kind }, meaning));
    slider.value = round;
    caption.value = `round ${round} of ${last}`;
    board.replaceChildren(card(`The board · ${title}`,
      scroll(linkDiagram({ ...pair, source: asPosted(pair.source), target: asPosted(pair.target) }, { links, marks })),
      html("div", { class: "legend" }, html("span", {}, "A stronger line is a surer link"), legend)));
    sequence.replaceChildren(sequenceDiagram(pair.messages, round, replay));
    const now = sequence.querySelector(".now");
    if (now && sequence.isConnected) sequence.scrollTop = now.getBBox().y - sequence.clientHeight / 2;
    said.replaceChildren(...pair.messages.filter((message) => message.round === round).map((message) =>
      html("p", {}, html("b", {}, `${message.sender} · ${message.topic} `),
        message.items.length ? message.items.map((item, n) => [n ? "; " : "", words(item)])
          : html("span", { class: "soft" }, "nothing of note for this pair"))));
  }
  replay(last);
  return [
    pairBar("conversation", pair, overview, slider, caption),
    board,
    html("div", { class: "columns" }, card("Messages", sequence,
      html("div", { class: "legend" }, "A dotted message has nothing of note for this pair")), card("Said in this round", said))];
}
