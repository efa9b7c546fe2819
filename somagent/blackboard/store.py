"""Payloads sit behind handles, so that a large corpus spills to disk unnoticed."""

import itertools
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path

from somagent.corpus import columns
from somagent.corpus.columns import Columns


@dataclass(frozen=True, eq=False)
class Handle:
    held: Columns | Path

    def get(self) -> Columns:
        return columns.load(self.held) if isinstance(self.held, Path) else self.held


class Store:
    """Keeps payloads in memory up to `budget` bytes. Each is freed with its last handle."""

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._names = itertools.count()

    def put(self, payload: Columns) -> Handle:
        size = payload.nbytes
        if size <= self._room:
            self._room -= size
            handle = Handle(payload)
            weakref.finalize(handle, self._release, size)
            return handle
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="somagent-")
        path = Path(self._folder.name, f"{next(self._names)}.npz")
        handle = Handle(path)
        weakref.finalize(handle, self._delete, path)
        columns.save(payload, path)
        return handle

    def _release(self, size: int) -> None:
        self._room += size

    def _delete(self, path: Path) -> None:
        """A method, so that every handle keeps the store and its folder alive."""
        path.unlink(missing_ok=True)
