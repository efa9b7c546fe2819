// What is known about the chosen word, and what decided the chosen cell.

import { ask, NotExported } from "api";
import { prose, words } from "bidi";
import { html } from "dom";
import {
  cellName,
  cellsOfWord,
  chooseCell,
  chosenCell,
  chosenWord,
  findCell,
  isSameCell,
  sidesOf,
  without,
} from "pair/choice";
import { opinionsOn, weighedCells } from "pair/debate";
import { definitions, topicInWords } from "terms";
import { chip, chips, link, separated, soft, table, warning } from "widgets";

const CONSIDERED = 0.05; // A cell with no more confidence than this is not worth offering.
const NOTICEABLE_EFFECT = 0.005; // A smaller effect would be printed as 0.00.

// A button that chooses a cell.
export const cellChip = (pair, cell, ...more) =>
  chip(isSameCell(chosenCell(pair), cell), () => chooseCell(cell), cellName(pair, cell), more);

function analysis(sentence, position) {
  const head = sentence.tokens[sentence.head?.[position]];
  const labels = Object.entries({ sense: sentence.sense, ...sentence.annotations })
    .filter(([, ofTokens]) => ofTokens?.[position])
    .map(([name, ofTokens]) => [`${name} `, words(ofTokens[position])]);
  const parse = sentence.upos
    ? [
        [`${sentence.upos[position]} `, words(sentence.lemma[position])],
        [sentence.relation[position], head && [" of ", words(head)]],
      ]
    : [];
  return separated([...parse, ...labels], ", ");
}

// Describe the chosen word, and offer its `links` and the cells that nearly became links.
export function wordAccount(pair, links) {
  const word = chosenWord(pair);
  if (!word) return undefined;
  const sentence = sidesOf(pair)[word.side];
  const linked = cellsOfWord(links, word);
  const nearly = without(cellsOfWord(weighedCells(pair), word), linked).filter(
    (cell) => cell[2] > CONSIDERED,
  );
  const offer = (cell) => {
    const confidence = findCell(weighedCells(pair), cell)?.[2];
    return cellChip(pair, cell, confidence && soft(` ${confidence.toFixed(2)}`));
  };
  return html(
    "div",
    { id: "word" },
    html(
      "p",
      {},
      html("b", {}, words(sentence.tokens[word.position])),
      " ",
      soft(analysis(sentence, word.position)),
    ),
    chips(soft(linked.length ? "Linked:" : "It has no link."), linked.map(offer)),
    nearly.length > 0 && chips(soft("Not linked:"), nearly.map(offer)),
  );
}

function signed(change) {
  if (Math.abs(change) < NOTICEABLE_EFFECT) return soft("none");
  const [kind, sign] = change > 0 ? ["raises", "+"] : ["lowers", "−"];
  return html("span", { class: kind }, `${sign}${Math.abs(change).toFixed(2)}`);
}

const effectsTable = (effects) =>
  effects.length > 0 && [
    html("h3", {}, "Each agent's effect on the confidence"),
    table(
      ["Agent", "Effect", "Confidence without it"],
      effects.map(({ agent, change, without: rest }) => [agent, signed(change), rest.toFixed(2)]),
    ),
    definitions("Effect"),
  ];

const opinionsTable = (opinions) =>
  opinions.length > 0 && [
    html("h3", {}, "What was said about it"),
    table(
      ["Round", "Agent", "Support", "Reason"],
      opinions.map((said) => [
        said.round,
        said.sender,
        said.value.toFixed(2),
        [prose(said.reason), html("div", { class: "small" }, topicInWords(said.topic))],
      ]),
    ),
    definitions("Support", "Round"),
  ];

// Say in sentences what decided a cell, and give the numbers behind them.
export async function cellAccount(pair, cell) {
  let account;
  try {
    account = await ask("cell", { q: pair.pair, i: cell[0], j: cell[1] });
  } catch (error) {
    if (!(error instanceof NotExported)) return warning(error.message);
    // An export has the accounts of only those cells that the Arbiter weighed.
    return html(
      "p",
      { id: "summary" },
      cellName(pair, cell),
      " is not linked: no agent proposed it firmly enough for the Arbiter to weigh it.",
    );
  }
  const used = ["Confidence", "Threshold", "Draft", "Rival"].filter((term) =>
    account.summary.includes(term.toLowerCase()),
  );
  return [
    html("p", { id: "summary" }, prose(account.summary)),
    definitions(...used),
    html(
      "p",
      {},
      link(
        { view: "conversation", subject: pair.pair, cell: cell.join("-") },
        "Follow it through the conversation",
      ),
    ),
    effectsTable(account.effects),
    opinionsTable(opinionsOn(pair, cell)),
  ];
}
