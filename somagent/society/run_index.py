"""Questions about a whole run, answered from its index."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from somagent.errors import InputError, suggest
from somagent.runs import run_folder
from somagent.runs.index import sense_units, text
from somagent.runs.index.answers import (
    PAGE_SIZE,
    Lemma,
    Page,
    Paging,
    RankedPair,
    Row,
    Translation,
    Use,
)
from somagent.runs.index.concordance import Occurrences, check_side
from somagent.runs.index.database import Database
from somagent.runs.index.lists import IndexedList
from somagent.runs.index.sense_units import Unit
from somagent.runs.run import Run
from somagent.runtime.workers import Progress
from somagent.society import catena_table, rules, run_cognates

_PARTS = (text.PART, sense_units.PART, run_cognates.PART, catena_table.PART, rules.PART)
PARTS = tuple(part.name for part in _PARTS)
LISTS = {listed.name: listed for listed in (*run_cognates.LISTS, *catena_table.LISTS, rules.RULES)}


class RunIndex:
    """Answers questions about all pairs of a run, a page at a time, from any thread.

    Each of the index's `PARTS` is built when a question first needs it, and is then kept in the
    user's cache folder. A `side` is 0 for the source or 1 for the target. With `limit=None`, a page
    has all rows.
    """

    def __init__(self, run: Run | str | Path, progress: Progress | None = None) -> None:
        self.run = run_folder.opened(run)
        self._databases = {part.name: Database(self.run, part, progress) for part in _PARTS}
        self._text, self._senses = self._database("text"), self._database("senses")

    def _database(self, part: str) -> Database:
        if part not in PARTS:
            raise InputError(f"An index has no part '{part}'. {suggest(part, PARTS)}")
        return self._databases[part]

    def _list(self, name: str) -> IndexedList:
        if name not in LISTS:
            raise InputError(f"A run has no list '{name}'. {suggest(name, LISTS)}")
        return IndexedList(self._database(LISTS[name].part), LISTS[name])

    def is_built(self, part: str) -> bool:
        """Tell whether the questions that need this part are answered at once."""
        return self._database(part).is_built

    def build(self, part: str, progress: Progress | None = None) -> None:
        """Build a part now, unless it exists."""
        self._database(part).build(progress)

    def rows(
        self,
        name: str,
        *,
        containing: str = "",
        kind: str | None = None,
        offset: int = 0,
        limit: int | None = PAGE_SIZE,
    ) -> Page[Row]:
        """List those rows of one of the `LISTS` whose words contain a text, in any case."""
        return self._list(name).rows(containing, kind, Paging(offset, limit))

    def all_rows(self, name: str) -> Iterator[list[Any]]:
        """Give the cells of every row of a list, without holding them all in memory."""
        return iter(self._list(name))

    def kinds(self, name: str, *, containing: str = "") -> dict[str, int]:
        """Count a list's rows by their kind, if it has kinds."""
        return self._list(name).kinds(containing)

    def row(self, name: str, row_id: int) -> Row:
        """Return one row of a list."""
        return self._list(name).row(row_id)

    def row_uses(
        self, name: str, row_id: int, *, offset: int = 0, limit: int | None = PAGE_SIZE
    ) -> Page[Use]:
        """List the sentences that show one row of a list."""
        return self._list(name).uses(row_id, self._text, Paging(offset, limit))

    def concordance(
        self,
        query: str,
        side: int,
        *,
        lemma: bool = False,
        translation: str | None = None,
        offset: int = 0,
        limit: int | None = PAGE_SIZE,
    ) -> Page[Use]:
        """List the uses of a word or phrase, or only those with one of its `translations`."""
        found = Occurrences.of(self._text, query, side, lemma=lemma)
        if translation is not None:
            found = found.translated_as(translation)
        return found.uses(Paging(offset, limit))

    def translations(
        self,
        query: str,
        side: int,
        *,
        lemma: bool = False,
        offset: int = 0,
        limit: int | None = PAGE_SIZE,
    ) -> Page[Translation]:
        """List the lemmas that a word or phrase is linked to, commonest first."""
        found = Occurrences.of(self._text, query, side, lemma=lemma)
        return found.translations(Paging(offset, limit))

    def occurrences(self, query: str, side: int, *, lemma: bool = False) -> int:
        """Count the uses of a word or phrase."""
        return len(Occurrences.of(self._text, query, side, lemma=lemma))

    def senses(self, query: str, side: int, *, lemma: bool = False) -> dict[str, int]:
        """Count the senses of a word's tokens, commonest first."""
        return Occurrences.of(self._text, query, side, lemma=lemma).senses()

    def lemmas(self, form: str, side: int) -> list[Lemma]:
        """List the lemmas that a form has in the run, commonest first. They need a parse."""
        return Occurrences.of(self._text, form, side, lemma=False).lemmas()

    def unit_counts(self, word: str, side: int = 0) -> dict[Unit, int]:
        """Count the tokens on each unit of a word's sense map, by the unit's row and column."""
        check_side(side)
        return sense_units.unit_counts(self._senses, word, side)

    def unit_uses(
        self,
        word: str,
        unit: Unit,
        side: int = 0,
        *,
        offset: int = 0,
        limit: int | None = PAGE_SIZE,
    ) -> Page[Use]:
        """List the uses of a word whose contexts fall on one unit of its sense map."""
        check_side(side)
        tokens = sense_units.tokens_on_unit(self._senses, word, side, (unit[0], unit[1]))
        return Occurrences(self._text, side, tokens, tokens + 1).uses(Paging(offset, limit))

    def pairs(
        self, order: str = "need", *, offset: int = 0, limit: int | None = PAGE_SIZE
    ) -> Page[RankedPair]:
        """List the pairs by `need` of a look, by `teaching`, by lowest `score` or by `number`."""
        return text.ranked_pairs(self._text, order, Paging(offset, limit))
