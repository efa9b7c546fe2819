"""Compound splitting by frequency (Koehn and Knight 2003): of all ways to cover a word with known
words and fillers, take the one whose parts have the highest geometric mean count."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Columns, Ints
from somagent.corpus.text import Labels, fold
from somagent.corpus.trees import PART_SEPARATOR, Parse, Trees

_PART_TAGS = ("NOUN", "PROPN", "ADJ", "VERB")
_COMPOUND_TAGS = ("NOUN", "ADJ")
_MOST_PARTS = 4
_LONGEST = 64  # A string of more letters is no word, and would be slow to split.


@dataclass(frozen=True, eq=False)
class WordCounts(Columns):
    """How often each side has each content word's lemma. Function words would split anything."""

    sides: Ints
    words: tuple[str, ...]
    counts: Ints

    @classmethod
    def of(cls, counter: Counter[tuple[int, str]]) -> WordCounts:
        """Store what `count_parts` has counted."""
        sides = np.array([side for side, _ in counter], np.int8)
        return cls(sides, tuple(word for _, word in counter), np.array(list(counter.values())))

    def counter(self) -> Counter[tuple[int, str]]:
        """The counts as `of` takes them."""
        keys = zip(self.sides.tolist(), self.words, strict=True)
        return Counter(dict(zip(keys, self.counts.tolist(), strict=True)))

    @cached_property
    def by_side(self) -> tuple[dict[str, int], dict[str, int]]:
        """The source's and the target's counts by word."""
        both: tuple[dict[str, int], dict[str, int]] = {}, {}
        for side, word, count in zip(self.sides, self.words, self.counts.tolist(), strict=True):
            both[side][word] = count
        return both


def count_parts(parse: Parse) -> Counter[tuple[int, str]]:
    """Count the lemmas that may be parts of compounds, by side and folded lemma."""
    counter: Counter[tuple[int, str]] = Counter()
    for side, trees in enumerate(parse.sides):
        if trees:
            counts = np.bincount(trees.lemma.ids[trees.tagged(_PART_TAGS)])
            for lemma in np.flatnonzero(counts).tolist():
                counter[side, fold(trees.lemma.names[lemma])] += int(counts[lemma])
    return counter


def split(word: str, counts: Mapping[str, int], fillers: Sequence[str], shortest: int) -> list[str]:
    """The parts of a folded word, without fillers; the word itself if it is better left whole.

    Hyphens always split, unless they leave single letters or too many parts. Other parts are words
    of `counts` with at least `shortest` letters.
    """
    if len(word) > _LONGEST:
        return [word]
    pieces = word.split("-")
    if 1 < len(pieces) <= _MOST_PARTS and all(len(piece) > 1 for piece in pieces):
        return [part for piece in pieces for part in split(piece, counts, fillers, shortest)]

    def coverings(rest: str, most_parts: int) -> Iterator[list[str]]:
        """Each way to write `rest` as known words, perhaps with a filler between two."""
        if rest in counts:
            yield [rest]
        if most_parts == 1:
            return
        for end in range(shortest, len(rest) - shortest + 1):
            if rest[:end] in counts:
                for filler in ("", *fillers):
                    tail = rest[end + len(filler) :]
                    if len(tail) >= shortest and rest.startswith(filler, end):
                        for later_parts in coverings(tail, most_parts - 1):
                            yield [rest[:end], *later_parts]

    def mean_log_count(parts: list[str]) -> float:
        return sum(math.log(counts.get(part, 1)) for part in parts) / len(parts)

    return max([[word], *coverings(word, _MOST_PARTS)], key=mean_log_count)


def split_tokens(
    trees: Trees, counts: Mapping[str, int], fillers: Sequence[str], shortest: int
) -> Labels:
    """Label each compound with its joined parts, and every other token with the empty string."""
    splittable = trees.tagged(_COMPOUND_TAGS)
    names = [""] * (
        len(trees.lemma.names) + 1
    )  # The last is for the tokens that are not splittable.
    for lemma in np.unique(trees.lemma.ids[splittable]).tolist():
        word = fold(trees.lemma.names[lemma])
        if PART_SEPARATOR not in word:
            parts = split(word, counts, fillers, shortest)
            names[lemma] = PART_SEPARATOR.join(parts) if len(parts) > 1 else ""
    by_lemma = Labels.of(names)
    return Labels(by_lemma.names, by_lemma.ids[np.where(splittable, trees.lemma.ids, -1)])
