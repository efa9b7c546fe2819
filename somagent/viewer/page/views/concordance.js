// The translations and uses of a word, lemma or phrase, in one language at a time.

import { choose, go, place } from "address";
import { ask, overview } from "api";
import { words } from "bidi";
import { SIDE_NAMES } from "pair/choice";
import {
  bar,
  card,
  chip,
  chips,
  counted,
  field,
  link,
  note,
  pager,
  separated,
  soft,
  usesTable,
  whole,
} from "widgets";

const FROM_THE_START = { translation: undefined, translations: undefined, page: undefined };

function controls() {
  const label = "A word or phrase of either language";
  const box = {
    id: "search",
    type: "search",
    dir: "auto",
    value: place.subject,
    placeholder: label,
    "aria-label": label,
  };
  const matching = (lemma, text) =>
    chip(place.lemma === lemma, () => choose({ ...FROM_THE_START, lemma }), text);
  return bar(
    field(box, "Search", (subject) => go({ view: "concordance", subject, lemma: place.lemma })),
    chips(matching(undefined, "As written"), matching("yes", "As lemma")),
  );
}

const languageChips = (found) =>
  chips(
    SIDE_NAMES.map((side, number) => {
      const language = overview.languages[number];
      return chip(
        number === found.side,
        () => choose({ ...FROM_THE_START, side }),
        `In the ${side}`,
        language && ` (${language})`,
        soft(` ${whole(found.counts[number])}`),
      );
    }),
  );

function lemmaLinks({ lemmas, side }) {
  const linkTo = ({ lemma, upos, count }) => [
    link(
      { view: "concordance", subject: lemma, lemma: "yes", side: SIDE_NAMES[side] },
      words(lemma),
    ),
    ` (${upos}, ${whole(count)})`,
  ];
  return lemmas.length > 0 && note("All forms of its lemma: ", separated(lemmas.map(linkTo), ", "));
}

function senseCounts({ senses, side }) {
  const toMap = link({ view: "map", subject: place.subject, side: SIDE_NAMES[side] }, "Its map");
  return (
    senses.length > 0 &&
    note(
      "Senses: ",
      separated(
        senses.map(([sense, count]) => [words(sense), ` ${whole(count)}`]),
        ", ",
      ),
      place.lemma && [". ", toMap],
    )
  );
}

function translationChips({ translations, counts, side }) {
  const offer = (translation, name, count) =>
    chip(
      place.translation === translation,
      () => choose({ translation, page: undefined }),
      name,
      soft(` ${whole(count)}`),
    );
  return [
    chips(
      offer(undefined, "All", counts[side]),
      translations.rows.map(({ text, count }) =>
        offer(text, text ? words(text, 1 - side) : "(no link)", count),
      ),
    ),
    translations.total > overview.page_size && pager(translations, "translations"),
  ];
}

async function content() {
  const { subject, side, lemma, translation, translations, page } = place;
  if (!subject) return note("Search every pair of the run for a word, a lemma or a phrase.");
  const found = await ask("concordance", {
    q: subject,
    side,
    lemma,
    translation,
    translations,
    page,
  });
  const hasUses = found.counts[found.side] > 0;
  return [
    card(
      "",
      languageChips(found),
      lemmaLinks(found),
      senseCounts(found),
      !hasUses &&
        note(
          `No ${SIDE_NAMES[found.side]} sentence has “`,
          words(subject),
          lemma ? "” as a lemma." : "”.",
        ),
    ),
    hasUses && [
      card(counted(found.translations.total, "translation"), translationChips(found)),
      card(counted(found.uses.total, "use"), usesTable(found.uses)),
    ],
  ];
}

export default { title: "Concordance", controls, content };
