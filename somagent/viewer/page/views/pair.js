// One pair: its links, trees, groups of words and gold, and the account of a chosen cell.

import { choose, place } from "address";
import { overview } from "api";
import { linkName, words } from "bidi";
import { html } from "dom";
import { chooseCell, chooseWord, chosenCell, findCell, groupKey } from "pair/choice";
import { askForPair, carriedOver, pairControls } from "pair/controls";
import { weighedCells } from "pair/debate";
import { cellAccount, wordAccount } from "pair/evidence";
import { isWrapped } from "pair/sentences";
import { workspace } from "pair/workspace";
import { definitions } from "terms";
import { card, chip, chips, link, note, scrollBox, soft } from "widgets";

// Join some words of a sentence, with an ellipsis for each gap between them.
const phrase = (sentence, positions) =>
  positions
    .map((position, n) => (position > positions[n - 1] + 1 ? "… " : "") + sentence.tokens[position])
    .join(" ");

function groupChip(pair, group) {
  const isChosen = place.group === groupKey(group);
  return chip(
    isChosen,
    () => choose({ group: isChosen ? undefined : groupKey(group) }),
    words(phrase(pair.source, group.source), 0),
    group.source.length > 0 && group.target.length > 0 && " ↔ ",
    words(phrase(pair.target, group.target), 1),
    group.label && [" = ", words(group.label)],
  );
}

function groupCards(pair) {
  const groupCard = (title, groups, ...more) =>
    groups.length > 0 && card(title, chips(groups.map((group) => groupChip(pair, group))), more);
  // A group of one word on each side would only repeat a link.
  const larger = (groups = []) =>
    groups.filter(({ source, target }) => source.length + target.length > 2);
  return [
    [...Map.groupBy(pair.spans ?? [], (span) => span.name)].map(([name, spans]) =>
      groupCard(name, spans),
    ),
    groupCard("Catenae", larger(pair.catenae), definitions("Catena")),
    groupCard("Transfer rules", larger(pair.rules), definitions("Transfer rule")),
  ];
}

function goldMarks(gold) {
  const marked = (cells, kind) => cells.map((cell) => [...cell, kind]);
  const cellsOf = (errors) => errors.flatMap((error) => error.cells);
  return gold
    ? [
        ...marked(gold.possible, "allowed"),
        ...marked(cellsOf(gold.wrong), "wrong"),
        ...marked(cellsOf(gold.missed), "missed"),
      ]
    : [];
}

function goldAccount(pair) {
  if (!pair.gold) return overview.has_gold && note("The gold does not have this pair.");
  const errorChip = ({ cells, words: [source, target] }) =>
    chip(
      Boolean(findCell(cells, chosenCell(pair))),
      () => chooseCell(cells[0]),
      linkName(source, target),
    );
  return scrollBox(
    "gold",
    ["wrong", "missed"].map((kind) =>
      chips(
        html("b", { class: kind }, `${pair.gold[kind].length} ${kind}`),
        pair.gold[kind].map(errorChip),
      ),
    ),
  );
}

const controls = () =>
  pairControls(
    overview.saved_to && link({ view: "correct", ...carriedOver() }, "Correct this pair"),
  );

const introduction = (pair) => [
  note("Click a word, a link or any cell, or move through the matrix with the arrow keys."),
  html("p", {}, soft("Score "), pair.score.toFixed(2)),
  definitions("Score", ...(pair.gold ? ["Wrong", "Missed"] : [])),
];

async function content() {
  const pair = await askForPair();
  const links = pair.links.map(({ source, target, confidence }) => [source, target, confidence]);
  const cell = chosenCell(pair);
  const account = cell && (await cellAccount(pair, cell));
  const board = {
    links,
    marks: goldMarks(pair.gold),
    weighed: weighedCells(pair),
    isWrapped: isWrapped(pair),
    hasTrees: place.trees !== "off",
    onCell: chooseCell,
    onWord: (word) => chooseWord(word, [...links, ...weighedCells(pair)]),
  };
  return workspace(pair, board, {
    title: "Why",
    panel: [goldAccount(pair), wordAccount(pair, links), account ?? introduction(pair)],
    below: groupCards(pair),
  });
}

export default { title: "Pair", isOfPair: true, worksOffline: true, controls, content };
