// Correcting a pair's links and senses. The server saves each change at once, and keeps the undo.

import { choose, go, place } from "address";
import { askAfresh, overview, sendChange } from "api";
import { words } from "bidi";
import { html } from "dom";
import {
  cellKey, cellName, chooseCell, chosenCell, chosenWord, findCell, SIDE_NAMES, sidesOf, without, wordKey,
} from "pair/choice";
import { askForPair, pairControls } from "pair/controls";
import { weighedCells } from "pair/debate";
import { cellAccount, wordAccount } from "pair/evidence";
import { isWrapped } from "pair/sentences";
import { workspace } from "pair/workspace";
import { howToStart, openNext, queue } from "views/queue";
import { bar, chip, chips, command, field, link, note, soft, warning } from "widgets";

let failure; // It says why the last change was not saved, until it is dismissed.
let shownPair; // It is the subject of the last drawing.

// Save a change, draw the page again, and return the server's answer if all went well.
async function change(values) {
  // While another pair is loading, a click or a key is not meant for it.
  if (values.action !== "undo" && place.subject !== shownPair) return undefined;
  const sent = sendChange({ q: place.subject, ...values });
  choose();
  const answer = await sent.catch((error) => {
    failure = `Nothing was saved. ${error.message}`;
  });
  choose();
  return answer;
}

const changeCell = (action, cell) => cell && change({ action, i: cell[0], j: cell[1] });

async function undo() {
  const undone = await change({ action: "undo" });
  if (undone && undone.pair !== Number(place.subject)) go({ view: "correct", subject: undone.pair });
}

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

function linkEditor(pair, correction, cell) {
  const [isSure, isPossible] = [findCell(correction.sure, cell), findCell(correction.possible, cell)];
  const state = (isSure && "a sure link") || (isPossible && "a possible link") || "no link";
  return html("div", { id: "link" },
    html("p", {}, html("b", {}, cellName(pair, cell)), `: ${state}`),
    chips(
      command("L", { onclick: () => changeCell("link", chosenCell(pair)) },
        isSure || isPossible ? "Remove" : "Add", html("kbd", {}, "L")),
      command("P", { onclick: () => changeCell("possible", chosenCell(pair)) },
        isPossible ? "Mark sure" : "Mark possible", html("kbd", {}, "P"))));
}

function senseEditor(pair, correction, { side, position }) {
  const sideName = SIDE_NAMES[side];
  const { word, sense, choices } = correction[sideName][position];
  const current = sense ?? pair[sideName].sense?.[position];
  const save = (name) => change({ action: "sense", side: sideName, token: position, sense: name });
  const key = sideName[0].toUpperCase();
  // The field is a new one for each token and sense, so it never keeps what was typed for another.
  const id = `sense-${sideName}-${position}-${choices.indexOf(sense)}`;
  const focusField = command(key, { onclick: () => document.getElementById(id).focus() },
    "Sense of ", words(word), html("kbd", {}, key));
  return html("div", { id: `${sideName}-sense`, class: "chips" },
    focusField,
    choices.map((name) => chip(name === current, () => save(name), words(name))),
    field({ id, dir: "auto", placeholder: "Another sense", "aria-label": `Another sense of ${word}` },
      "Save", (name) => {
        document.getElementById("cells").focus({ preventScroll: true });
        if (name) save(name);
      }),
    sense && html("button", { onclick: () => save("") }, "Forget mine"));
}

function wordsInHand(pair) {
  const [word, cell] = [chosenWord(pair), chosenCell(pair)];
  return cell?.map((position, side) => ({ side, position })) ?? (word ? [word] : []);
}

const INSTRUCTIONS = "Click a cell, a line, or a word of each sentence, to add or remove a link. "
  + "Hold Shift to mark it possible. In the matrix, the arrow keys move and Space clicks. "
  + "A saved pair counts as right in all its links, so check the whole of it.";

function state(correction) {
  const forget = html("button", { onclick: () => change({ action: "forget" }) }, "Forget this pair");
  return html("div", { id: "saved", class: "chips" }, correction.is_saved
    ? [html("b", { class: "raises" }, "Saved"), soft(`in ${overview.saved_to[0]}`), forget]
    : soft("These links are the run's, and are not saved yet."));
}

// Return the pair with the person's senses in place of the run's.
function withSenses(pair, correction) {
  const [source, target] = sidesOf(pair).map((sentence, side) => ({
    ...sentence,
    sense: correction[SIDE_NAMES[side]].map(({ sense }, token) => sense ?? sentence.sense?.[token] ?? ""),
  }));
  return { ...pair, source, target };
}

function boardOf(pair, { sure, possible }) {
  const ofRun = pair.links.map(({ source, target }) => [source, target]);
  const corrected = [...sure, ...possible];
  return {
    links: [...sure.map((cell) => [...cell, 1]), ...possible.map((cell) => [...cell, 1, "possible"])],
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
  const account = cell && await cellAccount(pair, cell);
  const board = boardOf(pair, correction);
  const panel = [
    state(correction),
    wordAccount(pair, board.links),
    html("div", {}, cell ? linkEditor(pair, correction, cell) : note(INSTRUCTIONS)),
    wordsInHand(pair).map((word) => senseEditor(pair, correction, word)),
    cell && [html("h3", {}, "In the run"), account],
  ];
  return workspace(pair, board, { title: "Correct", panel });
}

function failureNotice() {
  function dismiss() {
    failure = undefined;
    choose();
  }
  return html("div", { id: "failure", class: "card" },
    html("button", { class: "close", "aria-label": "Dismiss", onclick: dismiss }, "×"), warning(failure));
}

function controls() {
  if (!overview.saved_to) return undefined;
  const undoButton = command("U Control+Z", { onclick: undo }, "Undo", html("kbd", {}, "U"));
  const nextButton = (text) => command("N", { onclick: openNext }, text, html("kbd", {}, "N"));
  return [
    place.subject
      ? pairControls(
        command("A", { onclick: acceptAndGoOn }, "Accept and go on", html("kbd", {}, "A")),
        nextButton("Skip"), undoButton, link({ view: "correct" }, "The pairs that teach most"))
      : bar(nextButton("Start with the first open pair"), undoButton),
    failure && failureNotice(),
  ];
}

// Give the matrix the keyboard in each pair that is opened.
function afterDrawing() {
  if (shownPair !== place.subject) document.getElementById("cells")?.focus({ preventScroll: true });
  shownPair = place.subject;
}

export default { title: "Corrections", controls, content, afterDrawing };
