// The buttons that change the chosen link, and the sense of a chosen word.

import { words } from "bidi";
import { change, changeCell } from "corrections/changes";
import { html } from "dom";
import { cellName, chosenCell, findCell, SIDE_NAMES } from "pair/choice";
import { chip, chips, command, field } from "widgets";

export function linkEditor(pair, correction, cell) {
  const [isSure, isPossible] = [
    findCell(correction.sure, cell),
    findCell(correction.possible, cell),
  ];
  const state = (isSure && "a sure link") || (isPossible && "a possible link") || "no link";
  return html(
    "div",
    { id: "link" },
    html("p", {}, html("b", {}, cellName(pair, cell)), `: ${state}`),
    chips(
      command(
        "L",
        { onclick: () => changeCell("link", chosenCell(pair)) },
        isSure || isPossible ? "Remove" : "Add",
        html("kbd", {}, "L"),
      ),
      command(
        "P",
        { onclick: () => changeCell("possible", chosenCell(pair)) },
        isPossible ? "Mark sure" : "Mark possible",
        html("kbd", {}, "P"),
      ),
    ),
  );
}

export function senseEditor(pair, correction, { side, position }) {
  const sideName = SIDE_NAMES[side];
  const { word, sense, choices } = correction[sideName][position];
  const current = sense ?? pair[sideName].sense?.[position];
  const save = (name) => change({ action: "sense", side: sideName, token: position, sense: name });
  const key = sideName[0].toUpperCase();
  // The field is a new one for each token and sense, so it never keeps what was typed for another.
  const id = `sense-${sideName}-${position}-${choices.indexOf(sense)}`;
  const focusField = command(
    key,
    { onclick: () => document.getElementById(id).focus() },
    "Sense of ",
    words(word),
    html("kbd", {}, key),
  );
  return html(
    "div",
    { id: `${sideName}-sense`, class: "chips" },
    focusField,
    choices.map((name) => chip(name === current, () => save(name), words(name))),
    field(
      { id, dir: "auto", placeholder: "Another sense", "aria-label": `Another sense of ${word}` },
      "Save",
      (name) => {
        document.getElementById("cells").focus({ preventScroll: true });
        if (name) save(name);
      },
    ),
    sense && html("button", { onclick: () => save("") }, "Forget mine"),
  );
}
