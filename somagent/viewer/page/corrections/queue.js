// The pairs whose correction would teach the society most.

import { go, place } from "address";
import { askAfresh, overview } from "api";
import { html } from "dom";
import { card, counted, link, note, pagedTable, sentence } from "widgets";

export const howToStart = () =>
  card(
    "Corrections",
    html("p", {}, "To correct links and senses, name a file for them when you start the viewer:"),
    html("code", {}, "somagent view RUN --corrections corrections.tsv"),
  );

// Open the next pair of the queue that is not corrected yet. The address's `rank` is the present
// pair's place in the queue. If there is no next pair, or no index yet, the queue shows why.
export async function openNext() {
  const next = await askAfresh("next_in_queue", { after: place.rank }).catch(() => ({}));
  go({ view: "correct", subject: next.pair, rank: next.rank, layout: place.layout });
}

export async function queue() {
  const { pairs, done, saved } = await askAfresh("queue", { page: place.page });
  const [links, sourceSenses, targetSenses] = overview.saved_to.map((path) =>
    html("code", {}, path),
  );
  return card(
    "The pairs where a correction teaches most",
    note(
      links,
      ` has ${counted(saved, "corrected pair")}. Senses go to `,
      sourceSenses,
      " and ",
      targetSenses,
      ". The run itself never changes.",
    ),
    pagedTable(pairs, ["Pair", "Source", "Target", "Saved"], (row, number) => [
      link({ view: "correct", subject: row.pair, rank: pairs.offset + number + 1 }, row.pair),
      sentence(row.source, 0),
      sentence(row.target, 1),
      done.includes(row.pair) && html("b", { class: "raises" }, "✓"),
    ]),
  );
}
