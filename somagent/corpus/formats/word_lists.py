"""Frequency lists, word pairs and word vectors."""

import re
from collections import Counter
from collections.abc import Container
from pathlib import Path

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.lines import name_of, read_lines
from somagent.corpus.text import fold
from somagent.corpus.tokenise import split_word
from somagent.errors import InputError

_NUMBER = r"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|\d{1,3}(?:[,.'’ \xa0\u202f]\d{3})+"
_GROUPED = re.compile(r"[1-9]\d{0,2}(\D\d{3})+")
_FRACTION = re.compile(r'(\b0\.\d+|\d\.\d{1,2}|\d\.\d{4,}|\d{4}\.\d+)["\s;,]*$')
_COUNTED = re.compile(rf'\s*"?([^\t]+?)"?\s*[\t;, ]\s*"?({_NUMBER})"?[\s;,]*')
_HEADINGS = {"source", "target", "src", "tgt", "word", "translation"}


def read_frequencies(path: Path, encoding: str = "utf-8-sig") -> dict[str, float]:
    """Folded words by falling count, from `word<TAB>count` lines or else from running text."""
    lines = [
        (n, fold(line))
        for n, line in enumerate(read_lines(path, encoding), 1)
        if line.strip(" \t;,")
    ]
    head = [_COUNTED.fullmatch(line) for _, line in lines[:100]]
    counts: Counter[str] = Counter()
    if 2 * sum(bool(m and ("\t" in m[0] or " " not in m[1])) for m in head) < max(len(head), 1):
        for word, count in Counter(word for _, line in lines for word in line.split()).items():
            for token in split_word(word):
                counts[token] += count * any(map(str.isalpha, token))
    else:
        # 1.200 is twelve hundred, unless other counts show that the point is a decimal one.
        fractions = any(_FRACTION.search(line) for _, line in lines if "." in line)
        for number, line in lines[next(n for n, match in enumerate(head) if match) :]:
            word, _, count_text = line.partition("\t")
            if not count_text.isdecimal():
                if not (match := _COUNTED.fullmatch(line)):
                    raise InputError(
                        f"{name_of(path)}, line {number}: expected a word, a tab and a count."
                    )
                word, count_text = match[1], match[2]
                if _GROUPED.fullmatch(count_text) and not (
                    fractions and count_text.count(".") == 1
                ):
                    count_text = re.sub(r"\D", "", count_text)
            counts[word.strip()] += float(count_text)  # type: ignore[assignment]
    if not (found := {word: count for word, count in counts.most_common() if count > 0 and word}):
        raise InputError(f"{name_of(path)} holds no words. Give `word<TAB>count` lines, or text.")
    return dict(found)


def read_pairs(path: Path, encoding: str = "utf-8-sig") -> list[tuple[str, str]]:
    """A source and a target word a line. Further columns are left unread."""
    pairs: list[tuple[str, str]] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        separator = next((mark for mark in ("\t", "|||", ";", ",") if mark in line), None)
        cells = [fold(cell.strip().strip('"')) for cell in line.split(separator)]
        if not any(cells) or (not pairs and _HEADINGS.issuperset(cells[:2])):
            continue
        if len(cells) < 2 or not all(cells[:2]):
            raise InputError(
                f"{name_of(path)}, line {number}: expected two words with a tab between."
            )
        pairs.append((cells[0], cells[1]))
    return pairs


def read_vectors(
    path: Path, wanted: Container[str], encoding: str = "utf-8-sig"
) -> dict[str, Floats]:
    """word2vec's text format, with or without its first line of sizes."""
    vectors: dict[str, Floats] = {}
    size = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        word, _, numbers = line.strip().partition(" ")
        if (
            (word := fold(word)) in wanted
            and word not in vectors
            and (number > 1 or " " in numbers)
        ):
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
