"""Payloads sit behind handles, so that a large corpus spills to disk unnoticed."""

import itertools
import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from somagent.corpus import columns
from somagent.corpus.columns import Columns
from somagent.errors import RunError


class Deferred:
    """A payload that is computed when it is first read, by whichever thread comes first."""

    def __init__(self, compute: Callable[[], "Handle"]) -> None:
        self._result: Callable[[], Handle] | Handle = compute
        self._lock = threading.Lock()

    def get(self) -> Columns:
        with self._lock:
            if not isinstance(self._result, Handle):
                self._result = self._result()
        return self._result.get()


@dataclass(frozen=True, eq=False)
class Handle:
    """A payload, wherever it is."""

    held: Columns | Path | Deferred
    copy: Path | None = None  # on disk, of a payload that is held in memory

    def __reduce__(self) -> tuple[type["Handle"], tuple[Columns]]:
        """Another machine cannot read this one's files."""
        return Handle, (self.get(),)

    def get(self) -> Columns:
        if isinstance(self.held, Deferred):
            return self.held.get()
        return columns.load(self.held) if isinstance(self.held, Path) else self.held


class Store:
    """Keeps payloads in memory up to `budget` bytes. Each is freed with its last handle."""

    def __init__(self, budget: int, scratch: Path | None = None) -> None:
        self._room, self._scratch = budget, scratch
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._names, self._lock = itertools.count(), threading.Lock()

    def put(self, payload: Columns, copy: Path | None = None) -> Handle:
        """`copy` is a file that holds the payload already."""
        size = payload.nbytes
        if size <= self._room:
            self._room -= size
            handle = Handle(payload, copy)
            weakref.finalize(handle, self._release, size)
            return handle
        if copy:
            return Handle(copy)
        try:
            with self._lock:
                self._folder = self._folder or tempfile.TemporaryDirectory(
                    prefix="somagent-", dir=self._scratch
                )
            handle = Handle(path := Path(self._folder.name, f"{next(self._names)}.npz"))
            weakref.finalize(handle, self._delete, path)
            columns.save(payload, path)
        except OSError as error:
            raise RunError(
                f"Cannot write to {self._scratch or tempfile.gettempdir()}: {error.strerror}. A "
                "large corpus needs room there: beside --out, or else in TMPDIR."
            ) from None
        return handle

    def _release(self, size: int) -> None:
        self._room += size

    def _delete(self, path: Path) -> None:
        """A method, so that every handle keeps the store and its folder alive."""
        path.unlink(missing_ok=True)
