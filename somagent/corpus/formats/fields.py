"""Millions of lines of words and numbers, put together without a Python object for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from somagent.corpus.columns import Array, Ints
from somagent.corpus.compiled import kernel


class Field(NamedTuple):
    """A column of a file: line n has the bytes text[begins[n]:ends[n]]."""

    text: Ints
    begins: Ints
    ends: Ints

    def at(self, rows: Ints | slice) -> Field:
        return Field(self.text, self.begins[rows], self.ends[rows])


def split(text: bytes, mark: str) -> Field:
    """The pieces of a text, each of which ends in `mark`."""
    ends = np.flatnonzero((array := np.frombuffer(text, np.uint8)) == ord(mark))
    return Field(array, np.append(0, ends + 1)[:-1], ends)


def words(names: Sequence[str], ids: Ints | None = None) -> Field:
    """A field a token, in one text with a space after each, so that phrases are pieces of it."""
    field = split(" ".join((*names, "")).encode(), " ")
    return field if ids is None else split(join([field.at(ids)], [" "]), " ")


def phrases(tokens: Field, begins: Ints, ends: Ints) -> Field:
    """The phrases from each begin up to each end, in a field that `words` made."""
    return Field(tokens.text, tokens.begins[begins], tokens.ends[ends - 1])


def numbers(values: Array) -> Field:
    """The numbers, each in the shortest form that reads back the same."""
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    listed = text[1:-1]  # without JSON's brackets
    return split(listed + b"," if listed else b"", ",")


def join(fields: Sequence[Field], afters: Sequence[str]) -> bytes:
    """The lines of the file. Each field is followed by its separator in `afters`."""
    marks = [np.frombuffer(after.encode(), np.uint8) for after in afters]
    sizes = sum(
        (field.ends - field.begins + len(mark) for field, mark in zip(fields, marks, strict=True)),
        np.int64(0),
    )
    places, out = np.cumsum(sizes) - sizes, np.empty(int(np.sum(sizes)), np.uint8)
    for field, mark in zip(fields, marks, strict=True):
        _copy(*field, mark, places, out)
    return out.tobytes()


@kernel
def _copy(text: Ints, begins: Ints, ends: Ints, mark: Ints, places: Ints, out: Ints) -> None:
    """Writes one field and its separator into every line, and moves `places` past them."""
    for line in range(len(places)):
        place = places[line]
        for at in range(begins[line], ends[line]):
            out[place] = text[at]
            place += 1
        for byte in mark:
            out[place] = byte
            place += 1
        places[line] = place
