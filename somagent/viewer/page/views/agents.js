// Each agent's time and messages.

import { ask } from "api";
import { card, meter, table } from "widgets";

const secondsOf = (agent) => Object.values(agent.steps).reduce((sum, seconds) => sum + seconds, 0);

const stepsOf = (agent) =>
  Object.entries(agent.steps)
    .sort(([, one], [, other]) => other - one)
    .map(([step, seconds]) => `${step.replaceAll("_", " ")} ${seconds.toFixed(2)}`)
    .join(", ");

async function content() {
  const { agents } = await ask("agents");
  const mostSeconds = Math.max(...agents.map(secondsOf));
  const mostMessages = Math.max(...agents.map((agent) => agent.messages));
  return card(
    "Time and messages, through all conversations",
    table(
      ["Agent", "Seconds", "", "Messages", "", "Seconds by step"],
      agents.map((agent) => [
        agent.name,
        secondsOf(agent),
        meter(secondsOf(agent) / mostSeconds),
        agent.messages,
        meter(agent.messages / mostMessages),
        stepsOf(agent),
      ]),
      "stacked",
    ),
  );
}

export default { title: "Agents", worksOffline: true, content };
