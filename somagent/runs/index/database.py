"""One part of a run's index: an SQLite file that is built on first use, whole or not at all.

Rows that are looked up lie in tables. Columns that a question scans whole, such as the word of
every token, lie in the table `arrays` as blobs, for NumPy to search.
"""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from somagent.blackboard.board import View
from somagent.corpus.columns import Array
from somagent.errors import RunError
from somagent.runs.index import cache
from somagent.runs.run import Run
from somagent.runtime.workers import Progress

# A file gets its name only once it is whole, so it needs no journal. Large pages suit the blobs.
_OPENING = """
PRAGMA page_size = 32768;
PRAGMA journal_mode = OFF;
CREATE TABLE arrays (name TEXT, dtype TEXT, piece BLOB);
CREATE INDEX arrays_by_name ON arrays (name);
"""


class Writer:
    """Fills a new part of a run's index."""

    def __init__(self, run: Run, connection: sqlite3.Connection, progress: Progress | None) -> None:
        self.run, self.connection, self._progress = run, connection, progress

    def views(self, step: str) -> Iterator[View]:
        """Give the run's shards, and report the progress of `step`."""
        shards = len(self.run.board.shards)
        for done, view in enumerate(self.run.views()):
            self.report(step, done, shards)
            yield view
        self.report(step, shards, shards)

    def report(self, step: str, done: int, total: int) -> None:
        if self._progress:
            self._progress(step, done, total)

    def insert(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self.connection.executemany(statement, rows)

    def extend(self, name: str, values: Array) -> None:
        """Add values to the end of the named array."""
        row = name, values.dtype.str, values.tobytes()
        self.connection.execute("INSERT INTO arrays VALUES (?, ?, ?)", row)


@dataclass(frozen=True)
class Part:
    """A part of the index, with the function that fills it."""

    name: str
    fill: Callable[[Writer], None]


@dataclass(frozen=True)
class _OpenIndex:
    """The folder of a run's index, and the arrays that have been read, by part and name."""

    folder: Path
    arrays: dict[tuple[str, str], Array] = field(default_factory=dict)


_open_indexes: weakref.WeakKeyDictionary[Run, _OpenIndex] = weakref.WeakKeyDictionary()
_opening = threading.Lock()


def _index_of(run: Run) -> _OpenIndex:
    with _opening:
        if run not in _open_indexes:
            _open_indexes[run] = _OpenIndex(cache.folder_for(run))
        return _open_indexes[run]


class Database:
    """Reads one part of a run's index, from any thread. A question builds it if it is missing."""

    def __init__(self, run: Run, part: Part, progress: Progress | None = None) -> None:
        self.run, self._part, self._progress = run, part, progress

    @property
    def _path(self) -> Path:
        return _index_of(self.run).folder / f"{self._part.name}.sqlite"

    @property
    def is_built(self) -> bool:
        return self._path.exists()

    def build(self, progress: Progress | None = None) -> None:
        """Build the part unless it exists. If another thread or command is doing so, wait."""
        if self.is_built:
            return
        from filelock import FileLock

        path = self._path
        try:
            cache.make_private(path.parent)
            with FileLock(path.with_suffix(".lock")):
                if not self.is_built:
                    self._write(path, progress or self._progress)
        except (OSError, sqlite3.OperationalError) as error:
            raise RunError(
                f"Cannot write the run's index in {path.parent}: "
                f"{getattr(error, 'strerror', None) or error}. Make room there, or name another "
                "folder in SOMAGENT_CACHE."
            ) from None

    def _write(self, path: Path, progress: Progress | None) -> None:
        unfinished = path.with_suffix(".part")
        unfinished.unlink(missing_ok=True)  # A killed command may have left it.
        try:
            with closing(sqlite3.connect(unfinished)) as connection:
                connection.executescript(_OPENING)
                self._part.fill(Writer(self.run, connection, progress))
                connection.commit()
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    def select(self, query: str, *parameters: object) -> list[Any]:
        """Return the rows of an SQL query. A damaged file is built anew."""
        try:
            return self._select(query, parameters)
        except sqlite3.DatabaseError:
            self._path.unlink(missing_ok=True)
            return self._select(query, parameters)

    def _select(self, query: str, parameters: Sequence[object]) -> list[Any]:
        self.build()
        with closing(sqlite3.connect(f"{self._path.as_uri()}?immutable=1", uri=True)) as connection:
            return connection.execute(query, list(map(_storable, parameters))).fetchall()

    def array(self, name: str) -> Array:
        """Return a whole array, which then stays in memory. One that was never filled is empty."""
        arrays, key = _index_of(self.run).arrays, (self._part.name, name)
        if key not in arrays:
            rows = self.select(
                "SELECT dtype, piece FROM arrays WHERE name = ? ORDER BY rowid", name
            )
            pieces = [np.frombuffer(piece, dtype) for dtype, piece in rows]
            arrays[key] = np.concatenate(pieces) if pieces else np.zeros(0, np.int32)
        return arrays[key]


def _storable(parameter: object) -> object:
    """Escape the lone surrogates that a command line may hold, which SQLite would refuse."""
    if isinstance(parameter, str):
        return parameter.encode(errors="backslashreplace").decode()
    return parameter
