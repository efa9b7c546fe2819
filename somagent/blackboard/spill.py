"""A payload that has made room in memory: its arrays and strings lie raw in a temporary file.

Only the record's outline stays behind. Most turns need few of a payload's fields, so each is read
back when it is first used. The file means nothing to another process.
"""

import weakref
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import orjson

from somagent.corpus.caching import UNREAD, cached_property
from somagent.corpus.columns import Columns, bytes_of, field_names
from somagent.errors import RunError


class _Array(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class _Strings(NamedTuple):
    json: _Array


class _Record(NamedTuple):
    kind: type[Columns]
    fields: dict[str, Any]


class _Tuple(NamedTuple):
    items: list[Any]


class Spilled:
    """A payload in a file, which is deleted when neither this nor a record from it is left."""

    def __init__(self, payload: Columns, path: Path, folder: object) -> None:
        """`folder` is whatever must stay alive for the file's folder to last."""
        self._path = path
        weakref.finalize(self, _delete, path, folder)
        with path.open("wb") as file:
            self._outline = _write(payload, file)

    def get(self) -> Columns:
        record: Columns = self._restore(self._outline)
        return record

    def _restore(self, node: Any) -> Any:
        match node:
            case _Array():
                return self._read(node)
            case _Strings(json):
                return tuple(orjson.loads(self._read(json).data))
            case _Tuple(items):
                return tuple(map(self._restore, items))
            case _Record(kind, fields):
                record, unread = object.__new__(kind), {}
                for name, value in fields.items():
                    # Python would find the class's default, and never ask for such a field.
                    if hasattr(kind, name) and not isinstance(getattr(kind, name), cached_property):
                        vars(record)[name] = self._restore(value)
                    else:
                        unread[name] = partial(self._restore, value)
                vars(record)[UNREAD] = unread
                return record
        return node

    def _read(self, stored: _Array) -> Any:
        array = np.empty(stored.shape, stored.dtype)
        try:
            with self._path.open("rb") as file:
                file.seek(stored.offset)
                if file.readinto(bytes_of(array)) != array.nbytes:
                    raise OSError(0, "it is cut short")
        except OSError as error:
            raise RunError(
                f"Cannot read the temporary file {self._path}: {error.strerror}. Run again."
            ) from None
        array.setflags(write=False)
        return array


def _write(value: Any, file: IO[bytes]) -> Any:
    """Write the bulk of a value, and return its outline.

    A record's cached arrays go with it, since reading them is quicker than computing them again.
    """
    if isinstance(value, Columns):
        cached = [name for name, a in vars(value).copy().items() if isinstance(a, np.ndarray)]
        names = [*cached, *vars(value).get(UNREAD, ()), *field_names(type(value))]
        held = {name: getattr(value, name) for name in names if value.holds(name)}
        return _Record(type(value), {name: _write(item, file) for name, item in held.items()})
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        stored = _Array(file.tell(), value.shape, value.dtype)
        file.write(bytes_of(value))
        return stored
    if type(value) is tuple and value:
        if isinstance(value[0], Columns | np.ndarray):
            return _Tuple([_write(item, file) for item in value])
        if set(map(type, value)) == {str}:
            return _Strings(_write(np.frombuffer(orjson.dumps(value), np.uint8), file))
    return value


def _delete(path: Path, folder: object) -> None:
    path.unlink(missing_ok=True)
