// Sending changes to the server, which saves each at once and keeps the undo.

import { choose, go, place } from "address";
import { sendChange } from "api";
import { html } from "dom";
import { warning } from "widgets";

let failure; // It says why the last change was not saved, until it is dismissed.
let shownPair; // It is the subject of the last drawing.

// Save a change, draw the page again, and return the server's answer if all went well.
export async function change(values) {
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

export const changeCell = (action, cell) => cell && change({ action, i: cell[0], j: cell[1] });

export async function undo() {
  const undone = await change({ action: "undo" });
  if (undone && undone.pair !== Number(place.subject))
    go({ view: "correct", subject: undone.pair });
}

export function failureNotice() {
  if (!failure) return undefined;
  function dismiss() {
    failure = undefined;
    choose();
  }
  return html(
    "div",
    { id: "failure", class: "card" },
    html("button", { class: "close", "aria-label": "Dismiss", onclick: dismiss }, "×"),
    warning(failure),
  );
}

// Note which pair is on the screen, and give its matrix the keyboard if it is a new one.
export function afterDrawing() {
  if (shownPair !== place.subject) document.getElementById("cells")?.focus({ preventScroll: true });
  shownPair = place.subject;
}
