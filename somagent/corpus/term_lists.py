"""Dictionaries and term lists: TBX, word pairs, or any file of pairs that a corpus may be."""

import re
from collections.abc import Iterable
from contextlib import closing
from itertools import islice, product
from pathlib import Path

from somagent.corpus.formats import tbx, xml
from somagent.corpus.lines import name_of, opened, read_lines, suffix_of
from somagent.corpus.reading import Reader
from somagent.errors import InputError

_SYNONYMS = re.compile(r"[;|\n]| / ")
_NOTE = re.compile(r"\s[(\[{].*?[)\]}]|^[(\[{].*?[)\]}]\s|\(\w{1,3}\)")  # Bank (f.), file(s)
_QUOTED = re.compile(r'^"([^"]*)"$')  # A spreadsheet may quote every cell of a TSV file.
_TWO_WORDS = re.compile(r"[^\s,;|\"]+ [^\s,;|\"]+")
_SNIFFED_LINES = 50


def read(path: Path, reader: Reader) -> list[tuple[str, str]]:
    """Each source term with each of its translations, without the notes in brackets."""
    try:
        entries = _entries(path, reader)
    except InputError as error:  # The reader's advice names the options for a corpus.
        raise InputError(re.sub("--(columns|sheet)", r"--terms-\1", str(error))) from None
    terms = [
        pair for source, target in entries for pair in product(_synonyms(source), _synonyms(target))
    ]
    if not terms:
        raise InputError(f"{name_of(path)} holds no term with a translation. Give both languages.")
    return terms


def _entries(path: Path, reader: Reader) -> list[tuple[str, str]]:
    if suffix_of(path) in tbx.SUFFIXES:
        with opened(path) as file:
            document = xml.Document(file, name_of(path), reader.encoding, False, reader.skip_bad)
            units = list(tbx.read(document))
        return list(reader.choose(iter(units), path).pairs()) if units else []
    if _has_two_words_a_line(path, reader.encoding):
        parts = (line.strip().partition(" ") for line in read_lines(path, reader.encoding))
        return [(source, target) for source, _, target in parts]
    return [(str(source), str(target)) for source, target in reader.pairs(path)]


def _has_two_words_a_line(path: Path, encoding: str) -> bool:
    """Whether only a space separates source from target, as in the MUSE dictionaries."""
    if not path.is_file() or suffix_of(path) not in ("", ".txt", ".dict"):
        return False
    with closing(read_lines(path, encoding)) as lines:
        head = [line.strip() for line in islice(lines, _SNIFFED_LINES)]
    return all(map(_TWO_WORDS.fullmatch, filter(None, head)))


def _synonyms(cell: str) -> Iterable[str]:
    cell = _QUOTED.sub(r"\1", cell)
    return filter(None, (" ".join(term.split()) for term in _SYNONYMS.split(_NOTE.sub("", cell))))
