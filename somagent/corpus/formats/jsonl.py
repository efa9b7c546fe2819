"""JSON Lines, a pair a line: Hugging Face's `{"translation": {"de": …, "es": …}}`, or flat objects
whose keys are like the headings of a table. Rows from Python are read in the same way."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isnan
from typing import Any, TypeGuard

import orjson

from somagent.corpus.formats import bilingual_table
from somagent.corpus.segments import Marked, Unit, codes_of
from somagent.errors import InputError

SUFFIXES = (".jsonl", ".ndjson")
_SURROGATE = re.compile("[\ud800-\udfff]")


def fits(lines: Sequence[str]) -> bool:
    """Whether a file that begins with these lines has a JSON object a line."""
    return _parsed(next(filter(str.strip, lines), "")) is not None


def read(lines: Iterable[str], file: str, names: Sequence[str] = ()) -> Iterator[Unit]:
    """A unit a line, so a blank line is an empty one. `names` are the keys of source and target."""
    return units((_parsed(line) if line.strip() else {} for line in lines), file, names)


def units(rows: Iterable[object], file: str, names: Sequence[str] = ()) -> Iterator[Unit]:
    """A unit a row. Its id is its `id`, or else its number, and a missing cell is an empty side."""
    flat_fields: dict[str, str] = {}  # each key's language; the first flat object decides them
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping) or not row:
            yield Unit(number, (), (), "" if isinstance(row, Mapping) else "not a JSON object")
            continue
        translation = row.get("translation")
        texts = translation if isinstance(translation, Mapping) else row
        if texts is translation and not names:
            fields = dict(zip(texts, codes_of(texts), strict=True))
        elif "translation" in row and is_missing(translation) and not flat_fields and not names:
            fields = {}
        else:
            keys = list(map(str, texts))
            fields = flat_fields = flat_fields or _text_fields(keys, names, file, number)
        values = [as_text(texts.get(key)) for key in fields]
        if None in values:
            yield Unit(number, (), (), f"{' and '.join(fields)} have to be strings or token lists")
            continue
        id = str(number if "id" in fields else row.get("id", number))
        yield Unit(number, tuple(fields.values()), [Marked(value or "", id) for value in values])


def as_text(cell: object) -> str | None:
    """Return a cell as a segment, or None if it is neither valid text, nor tokens, nor missing.

    White space in a token becomes `_`, so that Pharaoh indices count the items of the list.
    """
    if isinstance(cell, str):
        return cell if cell.isascii() or not _SURROGATE.search(cell) else None
    if not is_token_list(cell):
        return "" if is_missing(cell) else None
    tokens = list(cell)
    if not all(isinstance(token, str) for token in tokens):
        return None
    return as_text(" ".join("_".join(token.split()) or "_" for token in tokens))


def is_token_list(cell: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(cell, Iterable) and not isinstance(cell, str | bytes | Mapping)


def is_missing(cell: object) -> bool:
    """Whether a cell is None, NaN or pandas' NA, which is told without importing pandas."""
    return cell is None or (isinstance(cell, float) and isnan(cell)) or repr(cell) == "<NA>"


def names_sides(keys: Sequence[str]) -> bool:
    """Whether a row's keys say where its source and its target are."""
    return "translation" in keys or bool(bilingual_table.as_header((1, list(keys)), [], ()))


def _parsed(line: str) -> dict[str, Any] | None:
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    return row if isinstance(row, dict) else None


def _text_fields(keys: list[str], names: Sequence[str], file: str, line: int) -> dict[str, str]:
    """The keys that hold text, the source's first, each with its language."""
    layout = bilingual_table.as_header((line, keys), [], names)
    if not layout or (not names and "id" in layout.codes):
        raise InputError(
            f"{file}, line {line}: cannot tell source and target among its keys "
            f"({', '.join(keys)}). Name them with --columns SOURCE TARGET."
        )
    return {keys[column]: code for column, code in zip(layout.columns, layout.codes, strict=True)}
