// Going from pair to pair.

import { go, place } from "address";
import { ask, overview } from "api";
import { html } from "dom";
import { bar, command, field, soft, whole } from "widgets";

let lastChoice = {};

const pairNumber = () => place.subject || String(overview.exported?.[0] ?? 1);

export async function askForPair() {
  if (overview.exported && !overview.exported.includes(Number(pairNumber()))) {
    throw new Error(`This file does not hold pair ${pairNumber()}. It has ${exportedRanges()}.`);
  }
  return ask("pair", { q: pairNumber() });
}

// The tabs of the other views of a pair open the pair that was last shown, with its choices.
export function carriedOver() {
  const { view, cell, word, layout } = place;
  if (["pair", "conversation"].includes(view) || (view === "correct" && place.subject)) {
    lastChoice = { subject: pairNumber(), cell, word, layout };
  }
  return lastChoice;
}

// Return the nearest pair in a direction, which is 1 or -1, even from a number that is no pair.
function neighbour(direction) {
  const number = Number.parseInt(pairNumber(), 10) || 0;
  if (overview.exported) {
    const beyond = overview.exported.filter((other) => Math.sign(other - number) === direction);
    return beyond.at(direction > 0 ? 0 : -1);
  }
  const nearest = Math.max(1, Math.min(overview.pairs, number + direction));
  return Math.sign(nearest - number) === direction ? nearest : undefined;
}

export function pairControls(...more) {
  const open = (subject) =>
    go({ view: place.view, subject, layout: place.layout, trees: place.trees });
  const turner = (direction, label, key, text) =>
    command(
      key,
      {
        id: label,
        "aria-label": `The ${label} pair`,
        disabled: !neighbour(direction),
        onclick: () => open(neighbour(direction)),
      },
      text,
    );
  const number = { id: "number", inputmode: "numeric", value: pairNumber(), "aria-label": "Pair" };
  return bar(
    turner(-1, "previous", "ArrowLeft", "←"),
    turner(1, "next", "ArrowRight", "→"),
    field(number, "Go", open),
    soft(`of ${whole(overview.pairs)}`),
    more,
  );
}

function exportedRanges() {
  const ranges = [];
  for (const number of overview.exported) {
    if (ranges.at(-1)?.last === number - 1) ranges.at(-1).last = number;
    else ranges.push({ first: number, last: number });
  }
  const named = ranges.map(({ first, last }) => (first === last ? first : `${first}–${last}`));
  return `${overview.exported.length === 1 ? "pair" : "pairs"} ${named.join(", ")}`;
}

export const exportNotice = () =>
  overview.exported &&
  html(
    "p",
    { id: "exported", class: "soft" },
    `This file holds only ${exportedRanges()} of the run's ${whole(overview.pairs)}. `,
    "“…” stands for a word that an agent took from another pair.",
  );
