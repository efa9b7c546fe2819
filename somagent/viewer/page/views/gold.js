// The run's errors against gold: the totals, and the pairs with the most first.

import { place } from "address";
import { ask } from "api";
import { linkName } from "bidi";
import { html } from "dom";
import { definitions } from "terms";
import { card, counted, link, note, pagedTable, sentence, separated, whole } from "widgets";

const named = (kind, links) =>
  links.length > 0 && [
    html("b", { class: kind }, `${links.length} `),
    separated(
      links.map((ends) => html("span", { class: "unbroken" }, linkName(...ends))),
      ", ",
    ),
  ];

async function content() {
  const { rates, wrong, missed, absent, pairs } = await ask("errors", { page: place.page });
  const percent = (name) => rates[name].toFixed(2);
  return card(
    "Against the gold",
    html(
      "p",
      { id: "totals" },
      `${whole(wrong)} wrong and ${whole(missed)} missed links in ${counted(pairs.total, "pair")}. `,
      `AER ${percent("aer")}, precision ${percent("precision")}, recall ${percent("recall")}.`,
    ),
    absent > 0 && note(`The run lacks ${counted(absent, "further pair")} of the gold.`),
    definitions("Wrong", "Missed", "AER"),
    pagedTable(pairs, ["Pair", "Source", "Wrong", "Missed"], (row) => [
      link({ view: "pair", subject: row.pair }, row.pair),
      sentence(row.source, 0),
      named("wrong", row.wrong),
      named("missed", row.missed),
    ]),
  );
}

export default { title: "Gold", content };
