// Correcting a pair's links and senses.

import { choose, place } from "address";
import { askAfresh, overview } from "api";
import { afterDrawing, change, changeCell, failureNotice, undo } from "corrections/changes";
import { linkEditor, senseEditor } from "corrections/editors";
import { howToStart, openNext, queue } from "corrections/queue";
import { html } from "dom";
import {
  cellKey,
  chooseCell,
  chosenCell,
  chosenWord,
  SIDE_NAMES,
  sidesOf,
  without,
  wordKey,
} from "pair/choice";
import { askForPair, pairControls } from "pair/controls";
import { weighedCells } from "pair/debate";
import { cellAccount, wordAccount } from "pair/evidence";
import { isWrapped } from "pair/sentences";
import { workspace } from "pair/workspace";
import { bar, command, link, note, soft } from "widgets";

async function acceptAndGoOn() {
  if (await change({ action: "accept" })) openNext();
}

// A click adds or removes a link. With Shift, it makes the link possible, or sure again.
function clickCell(cell, event) {
  chooseCell(cell);
  changeCell(event.shiftKey ? "possible" : "link", cell);
}

// After a word of one sentence, a click on a word of the other counts as one on their cell.
// That ends the choice, so the next click starts another link.
function clickWord(pair, word, event) {
  const first = chosenWord(pair);
  if (first?.side !== 1 - word.side) return choose({ word: wordKey(word), cell: undefined });
  const cell = word.side ? [first.position, word.position] : [word.position, first.position];
  choose({ word: undefined, cell: cellKey(cell) });
  return changeCell(event.shiftKey ? "possible" : "link", cell);
}

// List the two words of the chosen cell, or else the chosen word.
function chosenWords(pair) {
  const [word, cell] = [chosenWord(pair), chosenCell(pair)];
  return cell?.map((position, side) => ({ side, position })) ?? (word ? [word] : []);
}

const INSTRUCTIONS =
  "Click a cell, a line, or a word of each sentence, to add or remove a link. " +
  "Hold Shift to mark it possible. In the matrix, the arrow keys move and Space clicks. " +
  "A saved pair counts as right in all its links, so check the whole of it.";

function savedState(correction) {
  const forget = html(
    "button",
    { onclick: () => change({ action: "forget" }) },
    "Forget this pair",
  );
  return html(
    "div",
    { id: "saved", class: "chips" },
    correction.is_saved
      ? [html("b", { class: "raises" }, "Saved"), soft(`in ${overview.saved_to[0]}`), forget]
      : soft("These links are the run's, and are not saved yet."),
  );
}

// Return the pair with the person's senses in place of the run's.
function withSenses(pair, correction) {
  const [source, target] = sidesOf(pair).map((sentence, side) => ({
    ...sentence,
    sense: correction[SIDE_NAMES[side]].map(
      ({ sense }, token) => sense ?? sentence.sense?.[token] ?? "",
    ),
  }));
  return { ...pair, source, target };
}

function boardOf(pair, { sure, possible }) {
  const ofRun = pair.links.map(({ source, target }) => [source, target]);
  const corrected = [...sure, ...possible];
  return {
    links: [
      ...sure.map((cell) => [...cell, 1]),
      ...possible.map((cell) => [...cell, 1, "possible"]),
    ],
    marks: [
      ...without(sure, ofRun).map((cell) => [...cell, "added"]),
      ...without(ofRun, corrected).map((cell) => [...cell, "dropped"]),
    ],
    weighed: weighedCells(pair),
    isWrapped: isWrapped(pair),
    onCell: clickCell,
    onWord: (word, event) => clickWord(pair, word, event),
  };
}

async function content() {
  if (!overview.saved_to) return howToStart();
  if (!place.subject) return queue();
  const asAligned = await askForPair();
  const correction = await askAfresh("correction", { q: asAligned.pair });
  const pair = withSenses(asAligned, correction);
  const cell = chosenCell(pair);
  const account = cell && (await cellAccount(pair, cell));
  const board = boardOf(pair, correction);
  const panel = [
    savedState(correction),
    wordAccount(pair, board.links),
    html("div", {}, cell ? linkEditor(pair, correction, cell) : note(INSTRUCTIONS)),
    chosenWords(pair).map((word) => senseEditor(pair, correction, word)),
    cell && [html("h3", {}, "In the run"), account],
  ];
  return workspace(pair, board, { title: "Correct", panel });
}

function controls() {
  if (!overview.saved_to) return undefined;
  const undoButton = command("U Control+Z", { onclick: undo }, "Undo", html("kbd", {}, "U"));
  const nextButton = (text) => command("N", { onclick: openNext }, text, html("kbd", {}, "N"));
  return [
    place.subject
      ? pairControls(
          command("A", { onclick: acceptAndGoOn }, "Accept and go on", html("kbd", {}, "A")),
          nextButton("Skip"),
          undoButton,
          link({ view: "correct" }, "The pairs that teach most"),
        )
      : bar(nextButton("Start with the first open pair"), undoButton),
    failureNotice(),
  ];
}

export default { title: "Corrections", controls, content, afterDrawing };
