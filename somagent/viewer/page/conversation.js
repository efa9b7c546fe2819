// The conversation about a pair as a sequence diagram, and the board as it stood in any round.

const agentOf = (sender) => sender.split(".")[0];

function sequenceDiagram(messages, round, onChoose) {
  const agents = [...new Set(messages.flatMap((message) => [agentOf(message.sender), ...message.receivers]))];
  const x = (agent) => 70 + 78 * agents.indexOf(agent), height = 44 + 27 * messages.length;
  const arrow = (message, n) => {
    const y = 52 + 27 * n, from = x(agentOf(message.sender));
    const ends = message.receivers.map(x).filter((end) => end !== from);
    const when = message.round === round ? "now" : message.round > round ? "later" : "earlier";
    const leftwards = from > x(agents.at(-1)) - 100;
    return svg("g", { class: `message ${when}`, onclick: () => onChoose(message.round) },
      message.round !== messages[n - 1]?.round && svg("text", { class: "small", x: 0, y: y + 4 }, `round ${message.round}`),
      svg("line", { x1: Math.min(from, ...ends), x2: Math.max(from, ...ends), y1: y, y2: y }),
      svg("circle", { cx: from, cy: y, r: 4 }),
      ends.map((end) => svg("path", { d: `M${end} ${y}l${8 * Math.sign(from - end)} -4v8z` })),
      svg("text", { class: "small halo", x: from + (leftwards ? -7 : 7), y: y - 6, "text-anchor": leftwards ? "end" : "start" },
        `${message.performative.split("-")[0]} ${message.topic}`));
  };
  return svg("svg", { width: x(agents.at(-1)) + 40, height, role: "img", "aria-label": "The messages" },
    agents.map((agent) => [
      svg("text", { x: x(agent), y: 14, "text-anchor": "middle", "font-size": 13 }, agent),
      svg("line", { class: "lane", x1: x(agent), x2: x(agent), y1: 22, y2: height })]),
    messages.map(arrow));
}

// The Arbiter's latest links; before there are any, the latest that an agent has proposed.
function linksInRound(pair, round) {
  const message = (opinion) => pair.messages.find((sent) => sent.id === opinion.id);
  const said = pair.opinions.filter((opinion) => message(opinion).round <= round);
  const latest = said.findLast((opinion) => opinion.accepted) ?? said.at(-1);
  if (!latest) return ["No links yet", []];
  const accepted = new Set(latest.accepted?.map(String));
  const links = latest.cells.filter(([i, j, value]) => (latest.accepted ? accepted.has(`${i},${j}`) : value >= 0.4));
  return [`${message(latest).sender}: ${message(latest).topic}`, links];
}

async function conversationView(number, overview) {
  const pair = await ask("pair", number), last = pair.messages.at(-1).round;
  const board = html("div"), sequence = scroll(), said = html("div", { id: "said", "aria-live": "polite" });
  const caption = html("output"), slider = html("input", {
    id: "round", type: "range", min: 1, max: last, "aria-label": "Round", oninput: () => replay(Number(slider.value)) });

  function replay(round) {
    const [title, links] = linksInRound(pair, round);
    const posted = (topic) => pair.messages.some((message) => message.topic === topic && message.round <= round);
    const source = { ...pair.source, sense: posted("senses") ? pair.source.sense : undefined };
    slider.value = round;
    caption.value = `round ${round} of ${last}`;
    board.replaceChildren(card(`The board · ${title}`, scroll(linkDiagram({ ...pair, source }, { links }))));
    sequence.replaceChildren(sequenceDiagram(pair.messages, round, replay));
    said.replaceChildren(...pair.messages.filter((message) => message.round === round).map((message) =>
      html("p", {}, html("b", {}, `${message.sender} · ${message.topic} `),
        message.items.length ? message.items.map((item, n) => [n ? "; " : "", words(item)])
          : html("span", { class: "soft" }, "nothing of note for this pair"))));
  }
  replay(last);
  return [
    pairBar("conversation", pair, overview, slider, caption),
    board,
    html("div", { class: "columns" }, card("Messages", sequence), card("Said in this round", said))];
}
