// Reading a pair's messages: the board in any round, and what was said about one cell.

import { findCell, sidesOf, without } from "pair/choice";

const LIKELY = 0.4; // Before any draft, the board shows the cells that have this much support.

const messageOf = (pair, post) => pair.messages.find((message) => message.id === post.id);
const postOf = (posts, message) => posts.find((post) => post.id === message.id);
const verdictsOf = (pair) => pair.opinions.filter((opinion) => opinion.accepted);

// List the cells that the Arbiter weighed in its decision, as [i, j, confidence].
export const weighedCells = (pair) => verdictsOf(pair).at(-1).cells;

// List for each of the Arbiter's verdicts the links that it added to the last one, and dropped.
export function changesOf(pair) {
  return verdictsOf(pair).map((verdict, number, verdicts) => {
    const before = verdicts[number - 1]?.accepted ?? [];
    const { round, topic } = messageOf(pair, verdict);
    return {
      round,
      name: topic === "draft" ? `draft ${number + 1}` : "the decision",
      isFirst: number === 0,
      added: without(verdict.accepted, before),
      dropped: without(before, verdict.accepted),
    };
  });
}

// Return the Arbiter's latest links, or before there are any, the latest that an agent proposed.
// `marks` has the cells that are in dispute, and those that this round has changed.
export function boardInRound(pair, round) {
  const isPosted = (post) => messageOf(pair, post).round <= round;
  const latest = verdictsOf(pair).findLast(isPosted) ?? pair.opinions.findLast(isPosted);
  if (!latest) return { title: "no links yet", links: [], marks: [] };
  const links = latest.cells
    .filter((cell) => (latest.accepted ? findCell(latest.accepted, cell) : cell[2] >= LIKELY))
    .map(([i, j, strength]) => [i, j, strength]);
  const disputes = pair.disputes.findLast((asked) => isPosted(asked) && asked.id > latest.id);
  const change = changesOf(pair).find((made) => made.round === round && !made.isFirst);
  const marks = [
    ...(disputes?.cells ?? []).map(([i, j, objector]) => [i, j, objector ? "objected" : "doubted"]),
    ...(change?.added ?? []).map((cell) => [...cell, "added"]),
    ...(change?.dropped ?? []).map((cell) => [...cell, "dropped"]),
  ];
  const { sender, topic } = messageOf(pair, latest);
  return { title: `${sender}: ${topic}`, links, marks };
}

// Return what an opinion says of a cell as {value, reason}, or nothing if it abstains.
function opinionOn(opinion, cell) {
  const [, , value, reason] = findCell(opinion.cells, cell) ?? [];
  if (value === undefined) return opinion.complete ? { value: 0, reason: "" } : undefined;
  if (!opinion.accepted) return { value, reason };
  return { value, reason: findCell(opinion.accepted, cell) ? "linked" : "not linked" };
}

// List the messages that give a cell a support or a confidence.
export const opinionsOn = (pair, cell) =>
  pair.opinions.flatMap((opinion) => {
    const said = opinionOn(opinion, cell);
    return said ? [{ ...messageOf(pair, opinion), ...said }] : [];
  });

// Return a pattern for either word of a cell, as messages name it: a word that its sentence has
// twice may be followed by its position. Punctuation is left out, since every message has some.
function mentionOf(pair, cell, { atStart }) {
  const names = sidesOf(pair)
    .map((side, number) => [side.tokens[cell[number]], cell[number]])
    .filter(([word]) => /[\p{L}\p{N}]/u.test(word))
    .map(
      ([word, position]) => `${word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(\\[${position}\\])?`,
    );
  const before = atStart ? "^" : "(?<![\\p{L}\\p{N}])";
  return new RegExp(`${before}(${names.join("|") || "(?!)"})(?![\\p{L}\\p{N}[])`, "u");
}

function itemsAbout(pair, message, cell) {
  const [opinion, disputes] = [postOf(pair.opinions, message), postOf(pair.disputes, message)];
  if (opinion) {
    const said = opinionOn(opinion, cell);
    if (!said) return [];
    const amount = `${opinion.accepted ? "confidence" : "support"} ${said.value.toFixed(2)}`;
    return [said.reason ? `${amount}: ${said.reason}` : amount];
  }
  if (disputes) {
    const [, , objector] = findCell(disputes.cells, cell) ?? [];
    if (objector === undefined) return [];
    return [`asks about it, because ${objector ? `${objector} objects` : "it is in doubt"}`];
  }
  // An item of a parse is about its first word, and only names that word's head.
  const mention = mentionOf(pair, cell, { atStart: message.topic === "parse" });
  return message.items.filter((item) => mention.test(item));
}

// List the messages that speak of a cell or of its words, each with only those items.
export const messagesAbout = (pair, cell) =>
  pair.messages
    .map((message) => ({ ...message, items: itemsAbout(pair, message, cell) }))
    .filter((message) => message.items.length);
