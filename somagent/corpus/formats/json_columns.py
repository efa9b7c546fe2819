"""JSON for many records at once, put together a column at a time and mostly without the GIL.

Each function returns a `Field` that has one JSON value a row.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import orjson

from somagent.corpus.columns import Ints
from somagent.corpus.compiled import inner_step, kernel
from somagent.corpus.formats import fields
from somagent.corpus.formats.fields import Field
from somagent.corpus.text import Labels


def values(items: Iterable[object]) -> Field:
    """Encode plain Python values. JSON escapes their line feeds, so one can end each."""
    dumped = [orjson.dumps(item, option=orjson.OPT_APPEND_NEWLINE) for item in items]
    return fields.split(b"".join(dumped), "\n")


def strings(labels: Labels) -> Field:
    """Encode each token's label. A name is encoded once, however many tokens have it."""
    if len(labels.ids) < len(labels.names):
        return texts([labels.names[name] for name in labels.ids.tolist()])
    return texts(labels.names).at(labels.ids)


def texts(items: Sequence[str]) -> Field:
    """Encode strings in one call. Indented, each has a line with two spaces and a comma."""
    lines = fields.split(orjson.dumps([*items, None], option=orjson.OPT_INDENT_2), "\n")
    text, begins, ends = lines.at(slice(1, -1))  # These have the bracket, and the final null.
    return Field(text, begins + len("  "), ends - len(","))


def integers(numbers: Ints, scale: int | None = None) -> Field:
    """Encode small integers, such as positions, or else their quotients by `scale`."""
    least, most = int(numbers.min(initial=0)), int(numbers.max(initial=0))
    every = np.arange(least, most + 1)
    return fields.numbers(every / scale if scale else every).at(numbers.astype(np.intp) - least)


def arrays(items: Field, starts: Ints) -> Field:
    """Make row n the array of the items `starts[n]:starts[n + 1]`."""
    text, ends = _arrays(_read_only(items.text), items.begins, items.ends, starts.astype(np.intp))
    return _end_to_end(text, ends)


def objects(members: Mapping[str, Field], after: bytes = b"") -> Field:
    """Make each row an object with these members, and let `after` follow it."""
    keys = [orjson.dumps(key) + b":" for key in members]
    openings = [b"{" + keys[0], *(b"," + key for key in keys[1:])]
    closings = [*(b"" for _ in keys[1:]), b"}" + after]
    sizes = np.sum([member.ends - member.begins for member in members.values()], axis=0)
    sizes += sum(map(len, openings + closings))
    ends = sizes.cumsum()
    text, places = np.empty(sizes.sum(), np.uint8), ends - sizes
    for opening, member, closing in zip(openings, members.values(), closings, strict=True):
        around = np.frombuffer(opening, np.uint8), np.frombuffer(closing, np.uint8)
        _write_member(_read_only(member.text), member.begins, member.ends, *around, text, places)
    return _end_to_end(text, ends)


def _end_to_end(text: Ints, ends: Ints) -> Field:
    return Field(text, np.append(0, ends)[:-1], ends)


def _read_only(text: Ints) -> Ints:
    """A kernel would be compiled twice, for arrays that can be written to and for others."""
    view = text.view()
    view.setflags(write=False)
    return view


@inner_step
def _copy(source: Ints, begin: int, end: int, target: Ints, place: int) -> int:
    """Copy some bytes to a place, and return the place after them.

    Unsigned indices need no check for counting from the end, so that the loop is vectorised.
    """
    for offset in range(end - begin):
        target[np.uintp(place + offset)] = source[np.uintp(begin + offset)]
    return place + end - begin


@kernel
def _write_member(
    values: Ints, begins: Ints, ends: Ints, opening: Ints, closing: Ints, text: Ints, places: Ints
) -> None:
    """Write one member into every object, and move `places` past it."""
    for row in range(len(places)):
        place = _copy(opening, 0, len(opening), text, places[row])
        place = _copy(values, begins[row], ends[row], text, place)
        places[row] = _copy(closing, 0, len(closing), text, place)


@kernel
def _arrays(items: Ints, begins: Ints, ends: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """Return the text of all arrays, and where each ends."""
    rows = len(starts) - 1
    # Each item may need a comma, and each row needs two brackets.
    text = np.empty(ends.sum() - begins.sum() + len(begins) + 2 * rows, np.uint8)
    row_ends, place = np.empty(rows, np.intp), 0
    for row in range(rows):
        text[place] = ord("[")
        place += 1
        for item in range(starts[row], starts[row + 1]):
            if item > starts[row]:
                text[place] = ord(",")
                place += 1
            place = _copy(items, begins[item], ends[item], text, place)
        text[place] = ord("]")
        place += 1
        row_ends[row] = place
    return text[:place], row_ends
