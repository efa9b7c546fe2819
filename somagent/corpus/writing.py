"""Sentence pairs as files that can be read back."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path

from somagent.corpus.formats import table, triple_bar, tsv
from somagent.corpus.languages import Languages
from somagent.corpus.lines import UTF_8, suffix_of
from somagent.errors import ConfigError

_COLUMN_WIDTHS = (70, 70, 20)  # in characters: source, target, id
_BILINGUAL_SUFFIXES = (".tmx", ".xlsx", ".csv", ".tsv")
_READ_ONLY_SUFFIXES = (".po", ".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff", ".jsonl")


def named(languages: Languages, format: str) -> tuple[str, str]:
    """Both languages, for a format that has to name them. Raises ConfigError if one is unknown."""
    if not (languages[0] and languages[1]):
        raise ConfigError(f"{format} has to name both languages. Give --src-lang and --tgt-lang.")
    return languages[0], languages[1]


def contents(
    pairs: Iterable[tuple[str, str]], paths: Sequence[Path], languages: Languages
) -> list[Iterable[bytes]]:
    """The bytes of each of two parallel files, or of one file in the format of its suffix. Without
    a path, the format is `source ||| target`."""
    if len(paths) > 2 or len({path.resolve() for path in paths}) < len(paths):
        raise ConfigError(
            "Give --out once for a file with both sides, or twice for two parallel files."
        )
    if len(paths) == 2:
        for path in paths:
            if suffix_of(path) in (*_BILINGUAL_SUFFIXES, *_READ_ONLY_SUFFIXES):
                raise ConfigError(
                    f"Two --out files hold a language each, as plain lines, so {path} cannot be "
                    "one of them. Give it alone."
                )
        first, second = tee(pairs)
        return [_lines(source for source, _ in first), _lines(target for _, target in second)]
    return [_one_file(pairs, suffix_of(paths[0]) if paths else "", languages)]


def _one_file(
    pairs: Iterable[tuple[str, str]], suffix: str, languages: Languages
) -> Iterable[bytes]:
    if suffix == ".tmx":
        from somagent.corpus.formats import tmx

        return [tmx.write(pairs, named(languages, "TMX"))]
    if suffix == ".xlsx":
        from somagent.corpus.formats import xlsx

        header, *rows = _table(pairs, languages)
        return [xlsx.write(header, rows, _COLUMN_WIDTHS)]
    if suffix == ".csv":
        text = io.StringIO()
        csv.writer(text).writerows(map(table.inert, row) for row in _table(pairs, languages))
        return [text.getvalue().encode(UTF_8)]  # Excel needs the byte order mark
    if suffix in _READ_ONLY_SUFFIXES:
        raise ConfigError(
            f"Pairs cannot be written as {suffix}. Name a tmx, xlsx, csv, tsv or txt."
        )
    join = tsv.join if suffix == ".tsv" else triple_bar.join
    return _lines(join(source, target) for source, target in pairs)


def _table(pairs: Iterable[tuple[str, str]], languages: Languages) -> list[Sequence[str]]:
    """A header and the pairs, with a column of ids if the segments have any."""
    source, target = languages
    if not source or not target or source == target:
        source, target = "source", "target"
    rows = [(*pair, getattr(pair[0], "id", "")) for pair in pairs]
    width = 3 if any(id for _, _, id in rows) else 2
    return [row[:width] for row in ((source, target, "id"), *rows)]


def _lines(texts: Iterable[str]) -> Iterator[bytes]:
    return ((text.replace("\n", " ").replace("\r", " ") + "\n").encode() for text in texts)
