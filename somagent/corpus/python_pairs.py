"""Pairs as Python programs hold them: strings, token lists, rows and pandas frames."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from somagent.corpus.formats import jsonl
from somagent.corpus.reading import Reader
from somagent.errors import InputError

_ROWS = Path("the rows")  # Messages name this in a file's place.


def read(given: Iterable[Any], reader: Reader) -> Iterator[tuple[str, str]]:
    """Give a pair for each item or row. Token lists make the reader split no further."""
    items = _frame_rows(given, reader) if hasattr(given, "itertuples") else iter(given)
    head = list(islice(items, 1))
    items = chain(head, items)
    if head and isinstance(head[0], Mapping):
        yield from reader.choose(jsonl.units(items, str(_ROWS), reader.columns), _ROWS).pairs()
        return
    if head and isinstance(head[0], list | tuple) and any(map(jsonl.is_token_list, head[0])):
        reader.tokenized = True
    yield from checked(items)


def checked(pairs: Iterable[Any]) -> Iterator[tuple[str, str]]:
    """Pass on pairs as two strings of valid Unicode each, and refuse any that cannot be that."""
    for number, pair in enumerate(pairs, 1):
        match list(map(jsonl.as_text, pair)) if jsonl.is_token_list(pair) else None:
            case [str(source), str(target)]:
                yield source, target
            case _:
                raise InputError(
                    f"Pair {number} is not (source, target), two valid strings or token lists: "
                    f"{pair!r:.80}. Use align_files() for files."
                )


def _frame_rows(frame: Any, reader: Reader) -> Iterator[Any]:
    """Give a frame's rows by their headings, or as pairs if two columns have no telling names."""
    headings = [str(heading) for heading in frame.columns]
    rows: Iterator[tuple[Any, ...]] = frame.itertuples(index=False, name=None)
    if len(headings) == 2 and not reader.columns and not jsonl.names_sides(headings):
        return rows
    return (dict(zip(headings, row, strict=True)) for row in rows)
