// A conversation as a sequence diagram, with a lane for each agent.

import { choose } from "address";
import { svg } from "dom";

// These sizes are in pixels.
const FIRST_LANE = 80;
const LANE_WIDTH = 76;
const FIRST_ROW = 48;
const ROW_HEIGHT = 27;

const agentOf = (sender) => sender.split(".")[0];
// "Reject objections" would say the opposite of what happens.
const verbOf = (performative) =>
  performative === "reject-proposal" ? "raise" : performative.split("-")[0];

function arrow(message, y, laneOf, lastLane) {
  const from = laneOf(agentOf(message.sender));
  const ends = message.receivers.map(laneOf).filter((end) => end !== from);
  const [shift, anchor] = from === lastLane ? [-7, "end"] : [7, "start"];
  return [
    svg("line", { x1: Math.min(from, ...ends), x2: Math.max(from, ...ends), y1: y, y2: y }),
    svg("circle", { cx: from, cy: y, r: 4 }),
    ends.map((end) => svg("path", { d: `M${end} ${y}l${8 * Math.sign(from - end)} -4v8z` })),
    svg(
      "text",
      { class: "tag halo", x: from + shift, y: y - 6, "text-anchor": anchor },
      `${verbOf(message.performative)} ${message.topic}`,
    ),
  ];
}

// Of the messages, those that are not among the `relevant` ones are dashed.
export function sequenceDiagram(messages, relevant, round) {
  const agents = [
    ...new Set(messages.flatMap(({ sender, receivers }) => [agentOf(sender), ...receivers])),
  ];
  const laneOf = (agent) => FIRST_LANE + LANE_WIDTH * agents.indexOf(agent);
  const [width, height] = [
    laneOf(agents.at(-1)) + LANE_WIDTH / 2,
    FIRST_ROW + ROW_HEIGHT * messages.length,
  ];
  const row = (message, number) => {
    const y = FIRST_ROW + ROW_HEIGHT * number;
    const beginsRound = message.round !== messages[number - 1]?.round;
    return svg(
      "g",
      {
        class: [
          "message",
          message.round === round && "now",
          message.round > round && "later",
          !relevant.some(({ id }) => id === message.id) && "quiet",
        ],
        "data-reveal": beginsRound && message.round === round && round,
        onclick: () => choose({ round: message.round }),
      },
      beginsRound && svg("text", { class: "tag", y: y + 4 }, `round ${message.round}`),
      arrow(message, y, laneOf, laneOf(agents.at(-1))),
    );
  };
  return svg(
    "svg",
    {
      class: "sequence",
      width,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The messages",
    },
    agents.map((agent) => [
      svg("text", { x: laneOf(agent), y: 14, "text-anchor": "middle" }, agent),
      svg("line", { class: "lane", x1: laneOf(agent), x2: laneOf(agent), y1: 22, y2: height }),
    ]),
    messages.map(row),
  );
}
