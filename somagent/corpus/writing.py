"""Sentence pairs as files that can be read back."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from operator import itemgetter
from pathlib import Path

from somagent.corpus.formats import table
from somagent.corpus.languages import Languages
from somagent.corpus.lines import suffix_of
from somagent.errors import ConfigError

_ONE_LINE = str.maketrans("\n\r", "  ")


def named(languages: Languages, format: str) -> tuple[str, str]:
    if not (languages[0] and languages[1]):
        raise ConfigError(f"{format} has to name both languages. Give --src-lang and --tgt-lang.")
    return languages[0], languages[1]


def contents(
    pairs: Iterable[tuple[str, str]], paths: Sequence[Path], languages: Languages
) -> list[Iterable[bytes]]:
    """For two parallel files, or for one whose suffix says its format. Without a path: `|||`."""
    if len(paths) > 2 or len({path.resolve() for path in paths}) < len(paths):
        raise ConfigError(
            "Give --out once for a file with both sides, or twice for two parallel files."
        )
    if len(paths) == 2:
        return [_lines(map(itemgetter(side), own)) for side, own in enumerate(tee(pairs))]
    suffix = suffix_of(paths[0]) if paths else ""
    if suffix == ".tmx":
        from somagent.corpus.formats import tmx

        return [[tmx.write(pairs, named(languages, "TMX"))]]
    if suffix == ".xlsx":
        from somagent.corpus.formats import xlsx

        header, *rows = _table(pairs, languages)
        return [[xlsx.write(header, rows, (70, 70, 20))]]
    if suffix == ".csv":
        csv.writer(text := io.StringIO()).writerows(
            map(table.inert, row) for row in _table(pairs, languages)
        )
        return [[text.getvalue().encode("utf-8-sig")]]
    if suffix in (".po", ".xlf", ".xliff", ".sdlxliff"):
        raise ConfigError(
            f"Pairs cannot be written as {suffix}. Name a tmx, xlsx, csv, tsv or txt."
        )
    if suffix == ".tsv":
        return [_lines("\t".join(side.replace("\t", " ") for side in pair) for pair in pairs)]
    return [_lines(" ||| ".join(side.replace("|||", "¦¦¦") for side in pair) for pair in pairs)]


def _table(pairs: Iterable[tuple[str, str]], languages: Languages) -> list[Sequence[str]]:
    """With a header, and a column of ids if the segments have any."""
    header = map(
        str, languages if all(languages) and len(set(languages)) == 2 else ("source", "target")
    )
    rows = [(*header, "id"), *((*pair, getattr(pair[0], "id", "")) for pair in pairs)]
    width = 2 + any(row[2] for row in rows[1:])
    return [row[:width] for row in rows]


def _lines(texts: Iterable[str]) -> Iterator[bytes]:
    return ((text.translate(_ONE_LINE) + "\n").encode() for text in texts)
