// A sentence as running text in which each token can be clicked. The tokens are plain inline
// elements, so the browser gives them Unicode's bidirectional order and mirrors their brackets.

import { directionOf } from "bidi";
import { html } from "dom";
import { chosenCell, chosenGroup, chosenWord, sidesOf } from "pair/choice";

// Return the text before each token. Offsets count code points, as Python's do.
function gapsOf({ text, start, end }) {
  const letters = [...text];
  return [...start].map((from, position) => {
    const previousEnd = end[position - 1] ?? from;
    // The words of a contraction in CoNLL-U share one span.
    return from < previousEnd ? " " : letters.slice(previousEnd, from).join("");
  });
}

// `attributesOf` gives the attributes of the token at a position.
export function runningText(sentence, side, attributesOf) {
  const gaps = gapsOf(sentence);
  return html(
    "div",
    { class: "text", dir: directionOf(sentence.text, side) },
    sentence.tokens.map((token, position) => [
      gaps[position],
      html("span", attributesOf(position), token),
    ]),
  );
}

// Return the function that says how the tokens of one side look, and what a click on one does.
export function tokenAttributes(pair, side, { links, marks, onWord }) {
  const [word, cell, group] = [chosenWord(pair), chosenCell(pair), chosenGroup()];
  const [sentence, other] = [sidesOf(pair)[side], sidesOf(pair)[1 - side]];
  const cognates = pair.links
    .filter((link) => link.cognate)
    .map((link) => [link.source, link.target][side]);
  return (position) => {
    const partners = links.filter((link) => link[side] === position).map((link) => link[1 - side]);
    const isChosen = word?.side === side ? word.position === position : cell?.[side] === position;
    const isPartner = word?.side === 1 - side && partners.includes(word.position);
    return {
      class: [
        "token",
        isChosen && "chosen",
        isPartner && "partner",
        group[side].includes(position) && "grouped",
        !partners.length && "unlinked",
        cognates.includes(position) && "cognate",
        sentence.sense?.[position] && "has-sense",
        marks.findLast((mark) => mark[side] === position)?.[2],
      ],
      title: partners.map((partner) => other.tokens[partner]).join(" ") || "no link",
      "data-reveal": isChosen && position,
      onclick: (event) => onWord({ side, position }, event),
    };
  };
}
