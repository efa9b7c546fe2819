"""Frequency lists, word pairs and word vectors."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from pathlib import Path

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.formats import table
from somagent.corpus.lines import UTF_8, name_of, read_lines
from somagent.corpus.text import fold
from somagent.corpus.tokenise import split_word
from somagent.errors import InputError

_NUMBER = r"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|\d{1,3}(?:[,.'’ \xa0\u202f]\d{3})+"
_GROUPED = re.compile(r"[1-9]\d{0,2}(\D\d{3})+")
_FRACTION = re.compile(r'(\b0\.\d+|\d\.\d{1,2}|\d\.\d{4,}|\d{4}\.\d+)["\s;,]*$')
_COUNTED = re.compile(rf'\s*"?([^\t]+?)"?\s*[\t;, ]\s*"?({_NUMBER})"?[\s;,]*')
_SNIFFED = 100  # lines that tell a frequency list from running text
_HEADINGS = {"source", "target", "src", "tgt", "word", "translation"}


def read_frequencies(path: Path, encoding: str = UTF_8) -> dict[str, float]:
    """Folded words by falling count, from `word<TAB>count` lines or else from running text."""
    lines = [
        (n, fold(line))
        for n, line in enumerate(read_lines(path, encoding), 1)
        if line.strip(" \t;,")
    ]
    head = [_COUNTED.fullmatch(line) for _, line in lines[:_SNIFFED]]
    listed = [match for match in head if match and ("\t" in match[0] or " " not in match[1])]
    if listed and 2 * len(listed) >= len(head):
        below_header = next(place for place, match in enumerate(head) if match)
        counts = _listed_counts(lines, below_header, name_of(path))
    else:
        counts = _counts_in_text(line for _, line in lines)
    if not (found := {word: count for word, count in counts.most_common() if count > 0 and word}):
        raise InputError(f"{name_of(path)} holds no words. Give `word<TAB>count` lines, or text.")
    return dict(found)


def _counts_in_text(lines: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, count in Counter(word for line in lines for word in line.split()).items():
        for token in split_word(word):
            if any(map(str.isalpha, token)):
                counts[token] += count
    return counts


def _listed_counts(lines: list[tuple[int, str]], first: int, file: str) -> Counter[str]:
    """The counts in the numbered lines from `first` on."""
    counts: Counter[str] = Counter()
    # 1.200 is twelve hundred, unless other counts show that the point is a decimal one.
    has_fractions = any(_FRACTION.search(line) for _, line in lines if "." in line)
    for number, line in lines[first:]:
        word, _, count = line.partition("\t")
        if not count.isdecimal():
            if not (match := _COUNTED.fullmatch(line)):
                raise InputError(f"{file}, line {number}: expected a word, a tab and a count.")
            word, count = match[1], match[2]
            if _GROUPED.fullmatch(count) and not (has_fractions and count.count(".") == 1):
                count = re.sub(r"\D", "", count)
        counts[table.plain(word.strip())] += float(count)  # type: ignore[assignment]
    return counts


def read_pairs(path: Path, encoding: str = UTF_8) -> list[tuple[str, str]]:
    """A source and a target word a line. Further columns are left unread."""
    pairs: list[tuple[str, str]] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        separator = next((mark for mark in ("\t", "|||", ";", ",") if mark in line), None)
        cells = [fold(table.plain(cell.strip().strip('"'))) for cell in line.split(separator)]
        if not any(cells) or (not pairs and _HEADINGS.issuperset(cells[:2])):
            continue
        if len(cells) < 2 or not all(cells[:2]):
            raise InputError(
                f"{name_of(path)}, line {number}: expected two words with a tab between."
            )
        pairs.append((cells[0], cells[1]))
    return pairs


def read_vectors(path: Path, wanted: Container[str], encoding: str = UTF_8) -> dict[str, Floats]:
    """word2vec's text format, with or without its first line of sizes."""
    vectors: dict[str, Floats] = {}
    size = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        word, _, numbers = line.strip().partition(" ")
        word, is_size_line = fold(word), number == 1 and " " not in numbers
        if word in wanted and word not in vectors and not is_size_line:
            try:
                vectors[word] = np.array(numbers.split(), np.float32).reshape(size or -1)
            except ValueError:
                cause = f"expected a word and {size or 'its'} numbers, with spaces between"
                raise InputError(f"{name_of(path)}, line {number}: {cause}.") from None
            size = len(vectors[word])
    if not vectors:
        raise InputError(
            f"{name_of(path)} has a vector for none of the words. Is it their language?"
        )
    return vectors
