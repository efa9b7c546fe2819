"""JSON Lines, a pair a line: Hugging Face's `{"translation": {"de": …, "es": …}}`, or flat objects
whose keys are like the headings of a table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from somagent.corpus.formats import bilingual_table
from somagent.corpus.segments import Marked, Unit, codes_of
from somagent.errors import InputError

SUFFIXES = (".jsonl", ".ndjson")


def fits(lines: Sequence[str]) -> bool:
    """Whether a file that begins with these lines has a JSON object a line."""
    return _parsed(next(filter(str.strip, lines), "")) is not None


def read(lines: Iterable[str], file: str, names: Sequence[str] = ()) -> Iterator[Unit]:
    """A unit a line, so a blank line is an empty one. `names` are the keys of source and target.
    A unit's id is its `id`, or else its line."""
    flat_fields: dict[str, str] = {}  # each key's language; the first flat object decides them
    for number, line in enumerate(lines, 1):
        if (row := _parsed(line)) is None:
            yield Unit(number, (), (), "not a JSON object" if line.strip() else "")
            continue
        translation = row.get("translation")
        texts = translation if isinstance(translation, dict) else row
        if texts is translation and not names:
            fields = dict(zip(texts, codes_of(texts), strict=True))
        else:
            fields = flat_fields = flat_fields or _text_fields(list(texts), names, file, number)
        values = ["" if texts.get(key) is None else texts[key] for key in fields]
        if not all(isinstance(value, str) for value in values):
            yield Unit(number, (), (), f"{' and '.join(fields)} have to be strings")
            continue
        id = str(number if "id" in fields else row.get("id", number))
        yield Unit(number, tuple(fields.values()), [Marked(value, id) for value in values])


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
