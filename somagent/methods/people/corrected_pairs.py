"""Pairs whose links a person has corrected, and how they are found in a shard."""

import operator
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Columns
from somagent.corpus.links import Cells, Link
from somagent.corpus.pins import Pins
from somagent.corpus.text import Bitext, Labels

Key = tuple[str, str]  # A pair's two sides, as `spelling` gives them.
_LEFT_OPEN = 0.5  # As a pin, this support leaves a cell to the society.


def spelling(text: str) -> str:
    """Text without what tokenisers change: white space, case and composed accents."""
    return unicodedata.normalize("NFD", "".join(text.split()).casefold())


class Correction(NamedTuple):
    """A person's links between the tokens of one pair."""

    source: Sequence[str]
    target: Sequence[str]
    sure: frozenset[Link]
    possible: frozenset[Link]  # These include the sure links.

    @property
    def key(self) -> Key:
        return spelling("".join(self.source)), spelling("".join(self.target))

    def over(self, source: Sequence[str], target: Sequence[str]) -> Correction:
        """The same links over another tokenisation of the same text.

        Where a linked token falls into pieces, as `Welt!` does, its main piece is surely linked and
        the others possibly.
        """
        in_source, in_target = _pieces(self.source, source), _pieces(self.target, target)
        sure = (product(in_source[i].main, in_target[j].main) for i, j in self.sure)
        possible = (product(in_source[i].all, in_target[j].all) for i, j in self.possible)
        return Correction(source, target, frozenset().union(*sure), frozenset().union(*possible))


class _Pieces(NamedTuple):
    """The positions of the tokens that one token of another tokenisation overlaps."""

    all: list[int]
    main: list[int]  # Those with which it shares the most letters and digits.


def _pieces(tokens: Sequence[str], others: Sequence[str]) -> list[_Pieces]:
    other_of_character = (n for n, other in enumerate(others) for _ in spelling(other))
    found = []
    for token in tokens:
        shared: dict[int, int] = {}
        for character, other in zip(spelling(token), other_of_character, strict=False):
            shared[other] = shared.get(other, 0) + character.isalnum()
        most = max(shared.values(), default=0)
        found.append(_Pieces(list(shared), [other for other in shared if shared[other] == most]))
    return found


@dataclass(frozen=True, eq=False)
class CorrectedPairs(Columns):
    """Corrections as a memory stores them, with at most one for each text."""

    source: tuple[str, ...]  # Tabs stand between the tokens, since one in CoNLL-U may hold a space.
    target: tuple[str, ...]
    sure: Cells
    possible: Cells

    @classmethod
    def of(cls, corrections: Iterable[Correction]) -> CorrectedPairs:
        """A later correction replaces an earlier one of the same text."""
        kept = {correction.key: correction for correction in corrections}.values()
        return cls(
            tuple("\t".join(correction.source) for correction in kept),
            tuple("\t".join(correction.target) for correction in kept),
            Cells.of([correction.sure for correction in kept]),
            Cells.of([correction.possible for correction in kept]),
        )

    def __iter__(self) -> Iterator[Correction]:
        for pair, (source, target) in enumerate(zip(self.source, self.target, strict=True)):
            sure, possible = (frozenset(cells.links(pair)) for cells in (self.sure, self.possible))
            yield Correction(source.split("\t"), target.split("\t"), sure, possible)

    @cached_property
    def by_key(self) -> dict[Key, Correction]:
        return {correction.key: correction for correction in self}

    def found_in(self, text: Bitext) -> dict[int, Correction]:
        """The corrections of a shard's pairs, over the shard's own tokens.

        A token that holds a space may be corrected with `_` in its place, as a run's files have it.
        """
        as_written = [side.words for side in text.sides]
        unspaced = [words.unspaced() for words in as_written]
        found = self._found(text, as_written)
        if any(map(operator.is_not, unspaced, as_written, strict=True)):
            found |= self._found(text, unspaced)
        return dict(sorted(found.items()))

    def _found(self, text: Bitext, words: Sequence[Labels]) -> dict[int, Correction]:
        found = {}
        sentences = text.source.split(words[0].tolist()), text.target.split(words[1].tolist())
        for pair, (source, target) in enumerate(zip(*sentences, strict=True)):
            correction = self.by_key.get((spelling("".join(source)), spelling("".join(target))))
            if correction:
                found[pair] = correction.over(source, target)
        return found


def pins(corrections: Mapping[int, Correction], pairs: int) -> Pins:
    """Pin the sure links of the corrected pairs, and rule out all others but the possible ones."""
    is_corrected = np.zeros(pairs, np.bool_)
    is_corrected[list(corrections)] = True
    of_pair = [corrections.get(pair) for pair in range(pairs)]
    cells = Cells.of([correction.possible if correction else () for correction in of_pair])
    sure = Cells.of([correction.sure if correction else () for correction in of_pair])
    support = np.where(sure.find(cells) >= 0, 1, _LEFT_OPEN).astype(np.float32)
    return Pins(cells, ("support",), support[None], complete=is_corrected, authority="a person")
