// A word's self-organising map, with its senses and the sentences of each unit.

import { choose, go, href, place } from "address";
import { ask } from "api";
import { words } from "bidi";
import { html } from "dom";
import { SIDE_NAMES } from "pair/choice";
import { definitions } from "terms";
import {
  bar,
  card,
  chip,
  chips,
  counted,
  filterBox,
  note,
  scrollBox,
  sentence,
  separated,
  soft,
  usesTable,
  whole,
} from "widgets";

const SENSE_HUES = [200, 30, 140, 340, 270, 60];
const WIDEST_WITH_WORDS = 6; // The units of a wider map have room only for their colour.
const OTHER_TRANSLATIONS = 3; // The legend lists so many after the name of a sense.

const chosenSide = () => place.side ?? SIDE_NAMES[0];
const unitKey = ({ row, column }) => `${row}-${column}`;

// The purer a unit is, the stronger its colour.
function colourOf(sense, purity = 1) {
  if (sense < 0) return "var(--page)";
  return `hsl(${SENSE_HUES[sense % SENSE_HUES.length]} 60% 55% / ${0.1 + 0.5 * purity ** 3})`;
}

const controls = () =>
  bar(
    filterBox("Find a word or sense"),
    chips(
      SIDE_NAMES.map((side) =>
        chip(side === chosenSide(), () => go({ view: "map", side }), `Words of the ${side}`),
      ),
    ),
  );

function wordList(known, chosen) {
  const entry = ([word, senses]) =>
    html(
      "a",
      {
        href: href({ view: "map", subject: word, side: place.side, filter: place.filter }),
        "aria-current": word === chosen && "true",
        "data-reveal": word === chosen && word,
      },
      words(word),
      " ",
      html(
        "span",
        { class: "small" },
        separated(
          senses.map((name) => words(name)),
          ", ",
        ),
      ),
    );
  const count = place.filter ? `${whole(known.words.length)} of ` : "";
  const sorted = known.words.toSorted(([one], [other]) => one.localeCompare(other));
  return card(count + counted(known.total, "word"), scrollBox("words", sorted.map(entry)));
}

const grid = (map, cellOf) =>
  html(
    "div",
    { class: "map", style: { gridTemplateColumns: `repeat(${map.width}, 1fr)` } },
    map.units.map(cellOf),
  );

function unitButton(map, unit) {
  const sense = map.senses[unit.sense]?.name ?? "no sense";
  const description = `Unit ${unit.row}, ${unit.column}: ${sense}, ${counted(unit.uses, "use")}`;
  return html(
    "button",
    {
      "aria-pressed": String(place.unit === unitKey(unit)),
      "aria-label": description,
      title: unit.near ? `${description}, near ${unit.near}` : description,
      style: { background: colourOf(unit.sense, unit.purity) },
      onclick: () => choose({ subject: map.word, unit: unitKey(unit), page: undefined }),
    },
    map.width <= WIDEST_WITH_WORDS && [
      html("b", {}, words(sense)),
      html("small", {}, words(unit.near)),
      html("small", {}, counted(unit.uses, "use")),
    ],
  );
}

function legend(map) {
  const entry = (sense, number) =>
    html(
      "li",
      {},
      html("span", { class: "swatch", style: { background: colourOf(number) } }),
      html("b", {}, words(sense.name)),
      sense.translations.slice(1, 1 + OTHER_TRANSLATIONS).map((other) => [", ", words(other)]),
      soft(` · learned from ${counted(sense.seen, "example")}`),
    );
  return html("ul", { id: "legend" }, map.senses.map(entry));
}

const examples = (map) => [
  note("Click a unit for the sentences that landed on it."),
  map.senses.map((sense) => [
    html("h3", {}, words(sense.name)),
    sense.examples.map((text) => sentence(text, SIDE_NAMES.indexOf(chosenSide()))),
  ]),
];

async function sentencesCard(map) {
  const unit = map.units.find((candidate) => unitKey(candidate) === place.unit);
  if (!unit) return card("Examples", examples(map));
  const { row, column } = unit;
  const { uses } = await ask("unit", {
    q: map.word,
    side: place.side,
    row,
    column,
    page: place.page,
  });
  return card(
    `Unit ${row}, ${column} · ${counted(uses.total, "use")}`,
    html(
      "div",
      { id: "uses" },
      uses.total
        ? usesTable(uses)
        : note("No sentence landed here. The unit has the sense of those around it."),
    ),
  );
}

async function mapCards(word) {
  const map = await ask("map", { q: word, side: place.side });
  const ridge = (unit) =>
    html("div", { class: "ridge", style: { opacity: 0.05 + 0.75 * unit.ridge } });
  return html(
    "div",
    { class: "maps" },
    card(
      ["The map of ", html("span", { class: "quoted" }, words(map.word))],
      grid(map, (unit) => unitButton(map, unit)),
      legend(map),
      definitions("Unit"),
    ),
    await sentencesCard(map),
    card("U-matrix", grid(map, ridge), definitions("U-matrix")),
  );
}

async function content() {
  const known = await ask("mapped_words", { side: place.side, filter: place.filter });
  if (!known.total) return note("No word of this side has several senses.");
  const word = place.subject || known.most_ambiguous;
  return html("div", { class: "atlas" }, wordList(known, word), await mapCards(word));
}

export default { title: "Semantic map", controls, content };
