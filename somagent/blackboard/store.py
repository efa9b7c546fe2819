"""Payloads sit behind handles, so that a large corpus spills to disk unnoticed."""

import itertools
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from somagent.blackboard.spill import Spilled
from somagent.corpus import column_files
from somagent.corpus.columns import Columns
from somagent.errors import RunError


class Deferred:
    """A payload that is computed when it is first read, by whichever thread comes first."""

    def __init__(self, compute: Callable[[], Handle]) -> None:
        self._result: Callable[[], Handle] | Handle = compute
        self._lock = threading.Lock()

    def get(self) -> Columns:
        with self._lock:
            if not isinstance(self._result, Handle):
                self._result = self._result()
        return self._result.get()


class Remote(ABC):
    """A payload on a worker of a cluster, which is fetched each time that it is read."""

    @abstractmethod
    def get(self) -> Columns: ...


@dataclass(frozen=True, eq=False)
class Handle:
    """A payload, wherever it is."""

    held: Columns | Path | Spilled | Deferred | Remote

    def __reduce__(self) -> tuple[type[Handle], tuple[Columns]]:
        """Another machine cannot read this one's files."""
        return Handle, (self.get(),)

    @property
    def is_on_disk(self) -> bool:
        return isinstance(self.held, Path | Spilled | Remote)

    def get(self) -> Columns:
        if isinstance(self.held, Spilled | Deferred | Remote):
            return self.held.get()
        return column_files.load(self.held) if isinstance(self.held, Path) else self.held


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
            handle = Handle(payload)
            weakref.finalize(handle, self._release, size)
            return handle
        if copy:
            return Handle(copy)
        try:
            with self._lock:
                self._folder = self._folder or tempfile.TemporaryDirectory(
                    prefix="somagent-", dir=self._scratch
                )
            path = Path(self._folder.name, str(next(self._names)))
            return Handle(Spilled(payload, path, self._folder))
        except OSError as error:
            raise RunError(
                f"Cannot write to {self._scratch or tempfile.gettempdir()}: {error.strerror}. A "
                "large corpus needs room there: beside --out, or else in TMPDIR."
            ) from None

    def _release(self, size: int) -> None:
        self._room += size
