// All pairs, those that need a look first.

import { choose, place } from "address";
import { ask } from "api";
import { definitions } from "terms";
import { bar, card, chip, link, note, pagedTable, sentence } from "widgets";

const ORDERS = {
  need: {
    title: "Needs a look",
    meaning: "The pairs whose links are least sure for their length come first.",
  },
  score: {
    title: "Lowest score",
    meaning: "The pairs that may be no translation at all come first.",
  },
  number: { title: "In order", meaning: "The pairs stand as they do in the corpus." },
};

const chosenOrder = () => (Object.hasOwn(ORDERS, place.subject) ? place.subject : "need");

const controls = () =>
  bar(
    Object.entries(ORDERS).map(([order, { title }]) =>
      chip(order === chosenOrder(), () => choose({ subject: order, page: undefined }), title),
    ),
  );

async function content() {
  const { pairs } = await ask("ranking", { q: chosenOrder(), page: place.page });
  return card(
    "",
    note(ORDERS[chosenOrder()].meaning),
    definitions("Doubt", "Score"),
    pagedTable(pairs, ["Pair", "Doubt", "Score", "Source", "Target"], (row) => [
      link({ view: "pair", subject: row.pair }, row.pair),
      row.need,
      row.score,
      sentence(row.source, 0),
      sentence(row.target, 1),
    ]),
  );
}

export default { title: "Doubt", controls, content };
