"""Lists in the index, such as a run's cognates, with the places that show each of their rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import orjson

from somagent.corpus.columns import Flags, Ints
from somagent.corpus.compiled import inner_step, kernel
from somagent.corpus.text import fold
from somagent.errors import InputError
from somagent.runs.index.answers import Page, Paging, Row, Use
from somagent.runs.index.database import Database, Part, Writer
from somagent.runs.index.text import use_in
from somagent.runs.run import Run

_BATCH = 20_000  # So many rows of a list are written or read at a time.
_WORD_SEPARATOR = "\t"  # A query has no tab, so it cannot match across two cells.
_SCHEMA = """
CREATE TABLE rows (list TEXT, id INTEGER, key INTEGER, cells TEXT, PRIMARY KEY (list, id))
    WITHOUT ROWID;
CREATE TABLE kinds (list TEXT, id INTEGER, kind TEXT);
CREATE TABLE places (list TEXT, key INTEGER, pair INTEGER, positions TEXT);
"""


@dataclass(frozen=True)
class ListKind:
    """A list that a run can have, and the part of the index that holds it."""

    name: str
    part: str
    title: str
    columns: tuple[str, ...]
    searched: tuple[int, ...] = (0, 1)  # These columns hold the row's words.
    kind_column: int | None = None  # This column sorts the rows into a few kinds.


class Place(NamedTuple):
    """Some tokens of one pair that show a row. All places of a row have the same `key`."""

    key: int
    pair: int  # Pairs count from 1.
    source: Sequence[int]
    target: Sequence[int]


class ListWriter:
    """Fills a part of the index that holds lists. Use it in a `with` statement."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        writer.connection.executescript(_SCHEMA)

    def __enter__(self) -> ListWriter:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self._writer.connection.execute("CREATE INDEX places_by_row ON places (list, key)")

    def add_places(self, listed: ListKind, places: Iterable[Place]) -> None:
        """Add places in the order of the corpus. Those whose key no row gets are never shown."""
        rows = ((listed.name, key, pair, orjson.dumps(sides)) for key, pair, *sides in places)
        self._writer.insert("INSERT INTO places VALUES (?, ?, ?, ?)", rows)

    def add_rows(self, listed: ListKind, rows: Iterable[tuple[int, Sequence[Any]]]) -> None:
        """Write a whole list in its order, from the key and the cells of each row."""
        numbered = enumerate(rows, 1)
        kinds: dict[str, int] = {}
        while batch := list(islice(numbered, _BATCH)):
            self._writer.insert(
                "INSERT INTO rows VALUES (?, ?, ?, ?)",
                ((listed.name, number, key, orjson.dumps(cells)) for number, (key, cells) in batch),
            )
            self._add_searched_columns(listed, [cells for _, (_, cells) in batch], kinds)
        named_kinds = ((listed.name, number, kind) for kind, number in kinds.items())
        self._writer.insert("INSERT INTO kinds VALUES (?, ?, ?)", named_kinds)

    def _add_searched_columns(
        self, listed: ListKind, rows: Sequence[Sequence[Any]], kinds: dict[str, int]
    ) -> None:
        """Add the rows' folded words and their kinds to the arrays that filters scan."""
        words = [
            fold(_WORD_SEPARATOR.join([cells[column] for column in listed.searched])).encode()
            for cells in rows
        ]
        self._writer.extend(f"{listed.name}.letters", np.frombuffer(b"".join(words), np.uint8))
        self._writer.extend(f"{listed.name}.lengths", np.fromiter(map(len, words), np.int32))
        if listed.kind_column is not None:
            ids = [kinds.setdefault(cells[listed.kind_column], len(kinds)) for cells in rows]
            self._writer.extend(f"{listed.name}.kinds", np.array(ids, np.int8))


class IndexedList:
    """Reads one list from the part of the index that holds it."""

    def __init__(self, database: Database, listed: ListKind) -> None:
        self._database, self._name = database, listed.name

    def __len__(self) -> int:
        return len(self._database.array(f"{self._name}.lengths"))

    def __iter__(self) -> Iterator[list[Any]]:
        """Give the cells of every row."""
        for before in range(0, len(self), _BATCH):
            rows = self._database.select(
                "SELECT cells FROM rows WHERE list = ? AND id > ? ORDER BY id LIMIT ?",
                *(self._name, before, _BATCH),
            )
            yield from (orjson.loads(cells) for (cells,) in rows)

    def rows(self, containing: str, kind: str | None, paging: Paging) -> Page[Row]:
        """Page through the rows whose words contain a text, and that are of a kind."""
        matches = self._containing(containing)
        if kind is not None:
            wanted = [number for number, name in enumerate(self._kind_names()) if name == kind]
            if wanted:
                matches &= self._database.array(f"{self._name}.kinds") == wanted[0]
            else:
                matches[:] = False
        ids = np.flatnonzero(matches) + 1
        rows = self._database.select(
            "SELECT id, cells FROM rows WHERE list = ? AND id IN (SELECT value FROM json_each(?)) "
            "ORDER BY id",
            self._name,
            orjson.dumps(ids[paging.among(len(ids))].tolist()).decode(),
        )
        found = [Row(number, tuple(orjson.loads(cells))) for number, cells in rows]
        return Page(found, len(ids), paging.offset)

    def kinds(self, containing: str) -> dict[str, int]:
        """Count by their kind the rows whose words contain a text, commonest kind first."""
        if not (names := self._kind_names()):
            return {}
        kinds = self._database.array(f"{self._name}.kinds")[self._containing(containing)]
        counts = zip(names, np.bincount(kinds, minlength=len(names)).tolist(), strict=True)
        return {name: count for name, count in sorted(counts, key=lambda c: -c[1]) if count}

    def row(self, number: int) -> Row:
        return Row(number, tuple(orjson.loads(self._stored(number)[1])))

    def uses(self, number: int, text: Database, paging: Paging) -> Page[Use]:
        """Page through the places that show a row."""
        of_row = self._name, self._stored(number)[0]
        [(total,)] = self._database.select(
            "SELECT count(*) FROM places WHERE list = ? AND key = ?", *of_row
        )
        wanted = paging.among(total)
        places = self._database.select(
            "SELECT pair, positions FROM places WHERE list = ? AND key = ? "
            "ORDER BY rowid LIMIT ? OFFSET ?",
            *(*of_row, len(wanted), wanted.start),
        )
        uses = [use_in(text, pair, *orjson.loads(positions)) for pair, positions in places]
        return Page(uses, total, paging.offset)

    def _stored(self, number: int) -> tuple[int, bytes]:
        """Return the key and the cells of a row."""
        if not 1 <= number <= len(self):
            raise InputError(f"The list '{self._name}' has no row {number}: it has {len(self):,}.")
        [(key, cells)] = self._database.select(
            "SELECT key, cells FROM rows WHERE list = ? AND id = ?", self._name, number
        )
        return key, cells

    def _kind_names(self) -> list[str]:
        rows = self._database.select(
            "SELECT kind FROM kinds WHERE list = ? ORDER BY id", self._name
        )
        return [kind for (kind,) in rows]

    def _containing(self, text: str) -> Flags:
        """Flag the rows whose words contain a text, in any case."""
        wanted = " ".join(fold(text).split()).encode(errors="backslashreplace")
        if not (wanted and len(self)):
            return np.ones(len(self), np.bool_)
        letters = self._database.array(f"{self._name}.letters")
        lengths = self._database.array(f"{self._name}.lengths")
        return _rows_containing(letters, lengths, np.frombuffer(wanted, np.uint8))


def read_list(run: Run, part: Part, listed: ListKind) -> IndexedList:
    """Open a list of a run, whose part of the index is built when the list is first read."""
    return IndexedList(Database(run, part), listed)


@inner_step
def _contains(letters: Ints, begin: int, end: int, wanted: Ints) -> bool:
    for first in range(begin, end - len(wanted) + 1):
        if letters[first] == wanted[0] and letters[first + len(wanted) - 1] == wanted[-1]:
            matched = 1
            while matched < len(wanted) and letters[first + matched] == wanted[matched]:
                matched += 1
            if matched == len(wanted):
                return True
    return False


@kernel
def _rows_containing(letters: Ints, lengths: Ints, wanted: Ints) -> Flags:
    """Flag the rows that contain the wanted bytes. The rows lie end to end in `letters`."""
    found, begin = np.empty(len(lengths), np.bool_), 0
    for row, length in enumerate(lengths):
        found[row] = _contains(letters, begin, begin + length, wanted)
        begin += length
    return found
