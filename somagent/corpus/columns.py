"""Immutable records of arrays, and the runs that their arrays are cut into."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from somagent.corpus.caching import UNREAD

type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.floating[Any]]
type Flags = NDArray[np.bool_]
type Keys = NDArray[np.uint64]
type Array = NDArray[Any]

STRING_BYTES = 100  # A rough size for each string of a tuple, with the overhead of its object.
USER_MODULES = "somagent_user_"  # A user's file is imported under this prefix and its own name.


def is_shipped(kind: type) -> bool:
    """Whether a class is SOMAgent's own, and not the user's."""
    return kind.__module__.startswith("somagent.")


@dataclass(frozen=True, eq=False)
class Columns:
    """Base of every payload and memory.

    A field holds an array, another `Columns`, a tuple of one of these, or a plain Python value.
    Files name each record's class and fields, so one that is renamed keeps its first name with
    `stored_as`: a keyword of the class, or the metadata of the field. The name of a user's class
    includes its module, so that it cannot displace another.
    """

    kinds: ClassVar[dict[str, type[Columns]]] = {}  # Every subclass, by its stored name.
    stored_name: ClassVar[str]

    def __init_subclass__(cls, stored_as: str | None = None) -> None:
        cls.stored_name = stored_as or cls.__name__
        if not is_shipped(cls):
            cls.stored_name = f"{cls.__module__.removeprefix(USER_MODULES)}:{cls.stored_name}"
        Columns.kinds[cls.stored_name] = cls

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    if not TYPE_CHECKING:  # A type checker would take any misspelled name for a field.

        def __getattr__(self, name):
            """Read a field of a record that has spilled to disk, when it is first used."""
            if read := vars(self).get(UNREAD, {}).get(name):
                return vars(self).setdefault(name, read())
            return object.__getattribute__(self, name)

    def holds(self, name: str) -> bool:
        """Whether a field or a cached array is there, in memory or spilled, and is not yet to be
        computed."""
        return name in vars(self) or name in vars(self).get(UNREAD, ())

    def _values(self) -> list[Any]:
        return [getattr(self, name) for name in field_names(type(self))]

    def __reduce__(self) -> tuple[Any, ...]:
        """A record travels between processes without its cached properties."""
        return type(self), tuple(self._values())

    def same_as(self, other: Columns) -> bool:
        return type(self) is type(other) and all(
            map(_same, self._values(), other._values(), strict=True)
        )

    @property
    def nbytes(self) -> int:
        """Roughly how much memory the record holds."""
        return sum(map(_size, self._values()))


def field_names(kind: type[Columns]) -> tuple[str, ...]:
    return _cached_field_names(cast(type, kind))


@cache
def _cached_field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def stored_as(name: str) -> dict[str, str]:
    """The metadata of a field that files know by another name."""
    return {"stored_as": name}


def is_nested(value: object) -> bool:
    """Whether a field holds a tuple of records or arrays."""
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], Columns | np.ndarray)


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, Columns):
        return left.same_as(right)
    if isinstance(left, np.ndarray):
        return np.array_equal(left, right)
    if is_nested(left):
        return len(left) == len(right) and all(map(_same, left, right, strict=True))
    return bool(left == right)


def _size(value: Any) -> int:
    if isinstance(value, Columns | np.ndarray):
        return value.nbytes
    if is_nested(value):
        return sum(map(_size, value))
    return STRING_BYTES * len(value) if isinstance(value, tuple) else 0


def bytes_of(array: Array) -> memoryview:
    """An array's bytes, which are copied only if they do not lie in a row."""
    return array.ravel().view(np.uint8).data


def with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    """A JSON object with its lists as tuples, which is how immutable records hold them."""
    return {key: tuple(v) if isinstance(v, list) else v for key, v in record.items()}


def starts_of(lengths: Ints | list[int]) -> Ints:
    """Offsets of consecutive runs: run `n` is `starts[n]:starts[n + 1]`."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.add.accumulate(lengths, out=starts[1:], dtype=np.int32)
    return starts


def lengths_of(starts: Ints) -> Ints:
    """The length of each run. For a single pair, `np.diff` would take five times as long."""
    lengths: Ints = starts[1:] - starts[:-1]
    return lengths


def join_starts(parts: Sequence[Ints]) -> Ints:
    """The offsets of the runs of several arrays, once those are concatenated."""
    return starts_of(np.concatenate([lengths_of(starts) for starts in parts]))


def owners_of(starts: Ints) -> Ints:
    """For each item, the run that it is in."""
    return np.arange(len(starts) - 1, dtype=np.int32).repeat(lengths_of(starts))


def gather_runs(starts: Ints, runs: Ints) -> Ints:
    """The items of the given runs, one run after another."""
    lengths = starts[runs + 1] - starts[runs]
    gathered = starts_of(lengths)
    items: Ints = np.repeat(starts[runs] - gathered[:-1], lengths) + np.arange(gathered[-1])
    return items
