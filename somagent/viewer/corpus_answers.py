"""The page's questions about the whole run, which its index answers."""

from functools import cached_property
from typing import TYPE_CHECKING

from somagent.corpus.text import fold
from somagent.errors import InputError, suggest
from somagent.runs.run import Run
from somagent.viewer.building import BackgroundIndex
from somagent.viewer.query import Answer, Query

if TYPE_CHECKING:
    from somagent.methods.senses.sense_memory import Sense
    from somagent.society.run_index import RunIndex
    from somagent.society.senses import SenseTagger


class CorpusAnswers:
    """Every list comes a page at a time, with the number of all its rows."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.index = BackgroundIndex(run)

    def ranking(self, query: Query) -> Answer:
        """List the pairs in the order `q`."""
        return {"pairs": self.index.with_parts().pairs(query.text("q"), **query.window())}

    def concordance(self, query: Query) -> Answer:
        """Give the translations, senses and uses of a word or phrase in one language.

        Unless a `side` is given, it is the one that has more uses.
        """
        index, words, lemma = self.index.with_parts(), query.text("q"), query.has("lemma")
        counts = [index.occurrences(words, side, lemma=lemma) for side in (0, 1)]
        side = query.side if query.has("side") else counts.index(max(counts))
        translation = query.text("translation") if query.has("translation") else None
        return {
            "side": side,
            "counts": counts,
            "lemmas": index.lemmas(words, side),
            "senses": list(index.senses(words, side, lemma=lemma).items()),
            "translations": index.translations(
                words, side, lemma=lemma, **query.window("translations")
            ),
            "uses": index.concordance(
                words, side, lemma=lemma, translation=translation, **query.window()
            ),
        }

    def rows(self, query: Query) -> Answer:
        """Give the rows of the list `q` that pass a filter, and count those of its sister lists."""
        from somagent.society.run_index import LISTS

        name, containing = query.text("q"), query.text("filter")
        index = self._index_with_list(name)
        sisters = [
            {
                "name": sister,
                "title": kind.title,
                "total": index.rows(sister, containing=containing, limit=1).total,
            }
            for sister, kind in LISTS.items()
            if kind.part == LISTS[name].part
        ]
        return {
            "lists": sisters,
            "columns": LISTS[name].columns,
            "kinds": list(index.kinds(name, containing=containing).items()),
            "rows": index.rows(
                name, containing=containing, kind=query.text("kind") or None, **query.window()
            ),
        }

    def row(self, query: Query) -> Answer:
        """Give one row of the list `q`, and the sentences that show it."""
        from somagent.society.run_index import LISTS

        name, row = query.text("q"), query.number("row")
        index = self._index_with_list(name)
        return {
            "title": LISTS[name].title,
            "columns": LISTS[name].columns,
            "row": index.row(name, row),
            "uses": index.row_uses(name, row, **query.window()),
        }

    def _index_with_list(self, name: str) -> "RunIndex":
        from somagent.society.run_index import LISTS

        if name not in LISTS:
            raise InputError(f"There is no such list. {suggest(name, LISTS)}")
        return self.index.with_parts(LISTS[name].part)

    @cached_property
    def _tagger(self) -> "SenseTagger":
        from somagent.society.senses import SenseTagger

        return SenseTagger(self._run)

    def senses_of_words(self, side: int) -> dict[str, list["Sense"]]:
        """Return the senses of every word of one side that has a map."""
        return {
            word: part.senses_of(number)
            for part in self._tagger.parts(target=side == 1)
            for number, word in enumerate(part.words)
        }

    def mapped_words(self, query: Query) -> Answer:
        """List the words with a map, if they or a sense pass the filter."""
        senses_of = self.senses_of_words(query.side)
        names_of = {word: [sense.name for sense in senses_of[word]] for word in senses_of}
        wanted = fold(query.text("filter"))

        def uses_of_further_senses(word: str) -> int:
            return sum(sense.seen for sense in senses_of[word][1:])

        return {
            "words": [
                (word, names)
                for word, names in names_of.items()
                if any(wanted in fold(name) for name in (word, *names))
            ],
            "total": len(senses_of),
            "most_ambiguous": max(senses_of, key=uses_of_further_senses, default=None),
        }

    def map(self, query: Query) -> Answer:
        """Give a word's self-organising map as rows of units, each with its sense and uses."""
        from somagent.society.map_picture import MapPicture

        picture = MapPicture.of(*self._tagger.look_up(query.text("q"), target=query.side == 1))
        counts = self.index.with_parts("senses").unit_counts(picture.word, query.side)
        width = len(picture.sense)
        units = [
            {
                "row": row,
                "column": column,
                "sense": int(picture.sense[row, column]),
                "purity": float(picture.purity[row, column]),
                "ridge": float(picture.ridges[row, column]),
                "near": picture.near[row * width + column],
                "uses": counts.get((row, column), 0),
            }
            for row in range(width)
            for column in range(width)
        ]
        senses = [sense._asdict() for sense in picture.senses]
        return {"word": picture.word, "width": width, "units": units, "senses": senses}

    def unit(self, query: Query) -> Answer:
        """Give the uses that fall on one unit of a word's map."""
        index, unit = self.index.with_parts("senses"), (query.number("row"), query.number("column"))
        return {"uses": index.unit_uses(fold(query.text("q")), unit, query.side, **query.window())}
