// Text in two directions. The browser orders it, and this module says what belongs together.

import { overview } from "api";
import { html } from "dom";

const LETTER = "[\\p{sc=Arabic}\\p{sc=Hebrew}\\p{sc=Syriac}\\p{sc=Thaana}\\p{sc=Nko}\\p{sc=Adlam}]";
// A word ends before the marks that the agents' messages put around words.
const WORD = `${LETTER}(?:[^\\s–[,;:()]*[\\p{L}\\p{M}\\p{N}])?`;
const RIGHT_TO_LEFT_LETTER = new RegExp(LETTER, "gu");
const RIGHT_TO_LEFT_PHRASE = new RegExp(`(${WORD}(?: (?:… )?${WORD})*)`, "u");

// A text runs from the right if most of its letters do. One such letter is enough on a side that
// is mostly written so, where a sentence may well begin with a long Latin name.
export function directionOf(text, side) {
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  const needed = overview.right_to_left[side] ? 0 : count(/\p{L}/gu) / 2;
  return count(RIGHT_TO_LEFT_LETTER) > needed ? "rtl" : "ltr";
}

// Isolate words of the corpus from the text around them. `side` is 0 or 1, where it is known.
export const words = (text, side) => html("bdi", { dir: directionOf(text, side) }, text);

export const linkName = (source, target) => [words(source, 0), "–", words(target, 1)];

// Show an English message that quotes the corpus, with each right-to-left phrase isolated.
export const prose = (text) =>
  text
    .split(RIGHT_TO_LEFT_PHRASE)
    .map((part, place) => (place % 2 ? html("bdi", { dir: "rtl" }, part) : part));
