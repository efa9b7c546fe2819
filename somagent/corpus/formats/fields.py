"""Millions of lines of words and numbers, put together without a Python object for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from somagent.corpus.columns import Array, Ints
from somagent.corpus.compiled import kernel


class Field(NamedTuple):
    """One piece of `text` (bytes) a line."""

    text: Ints
    begins: Ints
    ends: Ints

    def at(self, rows: Ints | slice) -> "Field":
        return Field(self.text, self.begins[rows], self.ends[rows])


def split(text: bytes, mark: str) -> Field:
    """The pieces, each of which ends in `mark`."""
    ends = np.flatnonzero((array := np.frombuffer(text, np.uint8)) == ord(mark))
    return Field(array, np.append(0, ends + 1)[:-1], ends)


def words(names: Sequence[str], ids: Ints | None = None) -> Field:
    """A field a token, in one text with a space after each, so that phrases are pieces of it."""
    field = split("".join(f"{name} " for name in names).encode(), " ")
    return field if ids is None else split(join([field.at(ids)], [" "]), " ")


def phrases(tokens: Field, begins: Ints, ends: Ints) -> Field:
    return Field(tokens.text, tokens.begins[begins], tokens.ends[ends - 1])


def numbers(values: Array) -> Field:
    """In the shortest form that reads back the same."""
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    return split(text[1:-1] + b"," * bool(len(values)), ",")


def join(fields: Sequence[Field], afters: Sequence[str]) -> bytes:
    """Each field is followed by its one of `afters`."""
    marks = [np.frombuffer(after.encode(), np.uint8) for after in afters]
    sizes = sum(
        (f.ends - f.begins + len(m) for f, m in zip(fields, marks, strict=True)), np.int64(0)
    )
    places, out = np.cumsum(sizes) - sizes, np.empty(int(np.sum(sizes)), np.uint8)
    for field, mark in zip(fields, marks, strict=True):
        _copy(*field, mark, places, out)
    return out.tobytes()


@kernel
def _copy(text: Ints, begins: Ints, ends: Ints, mark: Ints, places: Ints, out: Ints) -> None:
    for line in range(len(places)):
        place = places[line]
        for at in range(begins[line], ends[line]):
            out[place] = text[at]
            place += 1
        for byte in mark:
            out[place] = byte
            place += 1
        places[line] = place
