"""Which words follow which in a memory. A lost or stray word often leaves an odd sequence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log

BREAK = ""  # This stands for either end of a segment, and for punctuation, numbers and code.
_SMOOTHING = 0.2  # This is added to a sequence's count, and to the count that chance would give it.


class WordSequences:
    """In how many segments each stem occurs, and each stem follows each other."""

    def __init__(self, segments: Iterable[Sequence[str]]) -> None:
        self.pairs: Counter[tuple[str, str]] = Counter()
        for stems in segments:
            self.pairs.update(set(pairwise(stems)))
        self.as_first: Counter[str] = Counter()
        self.as_second: Counter[str] = Counter()
        for (first, second), count in self.pairs.items():
            self.as_first[first] += count
            self.as_second[second] += count
        self.total = self.pairs.total()


class Joins:
    """How usual the sequences of one of the counted segments are in all the others."""

    def __init__(self, sequences: WordSequences, stems: Sequence[str]) -> None:
        self._sequences, self._stems, self._here = sequences, stems, set(pairwise(stems))
        self._places = [place for place, stem in enumerate(stems) if stem != BREAK]
        self.strengths = [self._strength(*pair) for pair in pairwise(stems)]

    def _strength(self, first: str, second: str) -> float:
        """Return how much more often than by chance one stem follows another, as a log."""
        known = self._sequences
        count = known.pairs[first, second] - ((first, second) in self._here)
        by_chance = known.as_first[first] * known.as_second[second] / known.total
        return log((count + _SMOOTHING) / (by_chance + _SMOOTHING))

    def around(self, word: int) -> tuple[float, float, float]:
        """Return the strength of a word's two joins, and of the join that its loss would leave."""
        place = self._places[word]
        without = self._strength(self._stems[place - 1], self._stems[place + 1])
        return self.strengths[place - 1], self.strengths[place], without

    def gain_by_insertion(self, stem: str) -> float:
        """Return how much stronger the joins would be with a stem at its best place."""
        joins = zip(pairwise(self._stems), self.strengths, strict=True)
        return max(self._between(left, stem, right) - now for (left, right), now in joins)

    def gain_by_replacement(self, word: int, stem: str) -> float:
        """Return how much stronger the joins would be with a stem in place of a word."""
        place = self._places[word]
        now = self.strengths[place - 1] + self.strengths[place]
        return self._between(self._stems[place - 1], stem, self._stems[place + 1]) - now

    def _between(self, left: str, stem: str, right: str) -> float:
        return self._strength(left, stem) + self._strength(stem, right) if stem else 0
