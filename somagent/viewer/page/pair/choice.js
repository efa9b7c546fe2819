// What is chosen in a pair. The address has a `cell` as "3-4", a `word` as "s3" or "t4", and a
// `group` of words as "1.2-3.4". A cell is an array that begins with its positions i and j.

import { choose, place } from "address";
import { linkName } from "bidi";

const SIDE_LETTERS = ["s", "t"];
export const SIDE_NAMES = ["source", "target"];

export const sidesOf = (pair) => [pair.source, pair.target];
export const cellKey = ([i, j]) => `${i}-${j}`;
export const isSameCell = (one, other) => one?.[0] === other[0] && one?.[1] === other[1];
export const findCell = (cells, cell) => cells.find((other) => isSameCell(cell, other));
export const without = (cells, others) => cells.filter((cell) => !findCell(others, cell));
export const cellName = (pair, [i, j]) => linkName(pair.source.tokens[i], pair.target.tokens[j]);
export const wordKey = ({ side, position }) => `${SIDE_LETTERS[side]}${position}`;
export const groupKey = (group) => `${group.source.join(".")}-${group.target.join(".")}`;

const hasToken = (pair, side, position) => sidesOf(pair)[side]?.tokens[position] !== undefined;

// A choice that the pair does not have counts as none.
export function chosenCell(pair) {
  const [i, j] = (place.cell ?? "").split("-").map(Number);
  return hasToken(pair, 0, i) && hasToken(pair, 1, j) ? [i, j] : undefined;
}

export function chosenWord(pair) {
  const side = SIDE_LETTERS.indexOf(place.word?.[0]);
  const position = Number(place.word?.slice(1));
  return hasToken(pair, side, position) ? { side, position } : undefined;
}

// Return the positions of the chosen group on each side.
export function chosenGroup() {
  const sides = (place.group ?? "").split("-");
  return [0, 1].map((side) => (sides[side] ? sides[side].split(".").map(Number) : []));
}

// Choose a cell. The chosen word stays if it is one of the cell's two.
export function chooseCell(cell) {
  const itsWords = [0, 1].map((side) => wordKey({ side, position: cell[side] }));
  choose({ cell: cellKey(cell), word: itsWords.includes(place.word) ? place.word : undefined });
}

// List a word's cells among rows of [i, j, strength], the strongest first.
export const cellsOfWord = (cells, { side, position }) =>
  cells.filter((cell) => cell[side] === position).sort((one, other) => other[2] - one[2]);

// Choose a word, and with it the strongest of its cells.
export function chooseWord(word, cells) {
  const [strongest] = cellsOfWord(cells, word);
  choose({ word: wordKey(word), cell: strongest && cellKey(strongest) });
}
