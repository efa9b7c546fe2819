"""Unlinking a sentence that only one side of a pair has.

Such a sentence picks up stray links: its full stop, an article, a word that merely stands in the
right place. It is known by how few of its words have a link that rests on the words themselves.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, groupby, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, lengths_of
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import Cells, largest
from somagent.corpus.sentences import sentence_starts, stops_of
from somagent.corpus.text import Bitext, Side
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.kernels.shapes import shapes

_WELL_GROUNDED = 0.4  # From this lexical support on, a link rests fully on its words.
# A word's credit is the confidence of its best link, as far as that rests on the words. An extra
# sentence has at most this share of the mean credit of the other sentences on its side.
_MOST_CREDIT = 0.3
_LEAST_CREDIT_ELSEWHERE = 0.25  # Below this, the links are too poor to tell anything.
_SURE = 0.5  # A link with more credit than this shows where its sentence lies on the other side.
_NEAR_LINKS = 7  # So many such links are heeded on each side of a sentence.
# Where its translation would be, the other side has at most this share of its length to spare.
_MOST_ROOM = 0.5


def without_extra_sentences(verdict: Verdict, hearing: Hearing) -> Verdict:
    """Give the confidence 0 to every cell of a sentence that has no translation in its pair."""
    text = hearing.text
    inner_stops = [_inner_stops(side) for side in text.sides]
    if not any(map(len, inner_stops)):
        return verdict
    has_stop = np.zeros(len(text), np.bool_)
    for side, stops in zip(text.sides, inner_stops, strict=True):
        has_stop[_pairs_of(side, stops)] = True
    wanted = verdict.accepted & has_stop.repeat(lengths_of(verdict.cells.starts))
    links, confidence = verdict.cells.select(wanted), verdict.confidence[wanted]
    credit = confidence * np.minimum(hearing.word_support(links) / _WELL_GROUNDED, 1)
    for number, (side, stops) in enumerate(zip(text.sides, inner_stops, strict=True)):
        words = _LinkedWords(text.sides, number, links, credit)
        if extra := list(words.extra_sentences(words.pairs_with_a_poor_stretch(stops).tolist())):
            is_extra = np.zeros(side.size, np.bool_)
            for tokens in extra:
                is_extra[tokens] = True
            verdict = _unlinked(verdict, text, number, is_extra)
    return verdict


def _inner_stops(side: Side) -> Ints:
    """Return the tokens that may end a sentence, other than the last token of a pair.

    Splitting is slow, so this leaves out what it would refuse: in text that has capitals, a stop
    before a small letter.
    """
    tokens = np.flatnonzero(stops_of(side.words))
    tokens = tokens[tokens + 1 < side.starts[_pairs_of(side, tokens) + 1]]
    if not len(tokens):
        return tokens
    shape, ids, pairs = shapes(side.words), side.words.ids, _pairs_of(side, tokens)
    capitals_before = np.flatnonzero(shape.capital.take(ids)).searchsorted(side.starts)
    has_capitals = lengths_of(capitals_before)[pairs] > 0
    inner: Ints = tokens[~(has_capitals & shape.small[ids[tokens + 1]])]
    return inner


def _pairs_of(side: Side, tokens: Ints) -> Ints:
    return side.starts.searchsorted(tokens, "right") - 1


class _Sentence(NamedTuple):
    pair: int
    start: int  # These are positions in the pair.
    end: int


class _LinkedWords:
    """How well the words of one side of a shard are linked. Punctuation does not count."""

    def __init__(self, sides: tuple[Side, Side], number: int, links: Cells, credit: Floats) -> None:
        self._side, self._other, self._links = sides[number], sides[1 - number], links
        self._positions, self._partners = (links.i, links.j) if number == 0 else (links.j, links.i)
        tokens = links.indices(sides[0].starts, sides[1].starts)[number]
        is_word = ~shapes(self._side.words).punctuation[self._side.words.ids]
        credit = credit * is_word[tokens]
        self._is_sure = credit > _SURE
        # These two are running totals, with an entry for the boundary before each token.
        self._words = np.append(0, np.cumsum(is_word))
        self._credit = np.append(0, np.cumsum(largest(credit, tokens, len(is_word)), dtype=float))

    def _is_poor(self, starts: Ints, ends: Ints) -> Flags:
        """Tell which stretches of tokens are linked far worse than the rest of their pair."""
        pairs = _pairs_of(self._side, starts)
        first, last = self._side.starts[pairs], self._side.starts[pairs + 1]
        words, credit = (total[ends] - total[starts] for total in (self._words, self._credit))
        other_words = self._words[last] - self._words[first] - words
        elsewhere = (self._credit[last] - self._credit[first] - credit) / np.maximum(other_words, 1)
        is_poor: Flags = credit < _MOST_CREDIT * elsewhere * words
        is_poor &= elsewhere > _LEAST_CREDIT_ELSEWHERE
        return is_poor

    def pairs_with_a_poor_stretch(self, stops: Ints) -> Ints:
        """Find the pairs that are worth splitting, by the stretches of tokens between stops."""
        pairs = _pairs_of(self._side, stops)
        cuts = np.unique([self._side.starts[pairs], stops + 1, self._side.starts[pairs + 1]])
        return np.unique(_pairs_of(self._side, cuts[:-1][self._is_poor(cuts[:-1], cuts[1:])]))

    def extra_sentences(self, pairs: list[int]) -> Iterator[slice]:
        """Yield the tokens of each run of poorly linked sentences that has no room opposite.

        Each call of NumPy hands the GIL over, so single pairs are worked on in plain Python.
        """
        sentences = [
            _Sentence(pair, start, end)
            for pair in pairs
            for start, end in pairwise(sentence_starts(self._side, pair))
        ]
        owners, starts, ends = np.array(sentences, np.intp).reshape(-1, 3).T
        firsts = self._side.starts[owners]
        judged = zip(sentences, self._is_poor(firsts + starts, firsts + ends).tolist(), strict=True)
        for (pair, is_poor), alike in groupby(judged, lambda both: (both[0].pair, both[1])):
            run = [sentence for sentence, _ in alike]
            first, start, end = self._side.starts[pair], run[0].start, run[-1].end
            if is_poor and self._room(pair, start, end) <= _MOST_ROOM * (end - start):
                yield slice(first + start, first + end)

    def _room(self, pair: int, start: int, end: int) -> float:
        """Estimate how many tokens the other side has in the place of the positions `start:end`.

        A link's shift is its partner's position less its word's. With no tokens opposite, the
        shifts after the stretch are lower than those before it by the whole of its length. The gap
        between the nearest partners is a second estimate, and the larger one counts.
        """
        rows = slice(*self._links.starts[pair : pair + 2].tolist())
        links = zip(self._positions[rows].tolist(), self._partners[rows].tolist(), strict=True)
        sure = sorted(compress(links, self._is_sure[rows].tolist()))
        before = [(position, partner) for position, partner in sure if position < start]
        after = [(position, partner) for position, partner in sure if position >= end]
        length, other_length = int(self._side.lengths[pair]), int(self._other.lengths[pair])
        shift_before = _median_shift(before[-_NEAR_LINKS:]) if before else 0
        shift_after = _median_shift(after[:_NEAR_LINKS]) if after else other_length - length
        last_partner = max((partner for _, partner in before), default=-1)
        next_partner = min((partner for _, partner in after), default=other_length)
        by_shifts = end - start + shift_after - shift_before
        return float(max(by_shifts, next_partner - last_partner - 1))


def _median_shift(links: list[tuple[int, int]]) -> float:
    return median(partner - position for position, partner in links)


def _unlinked(verdict: Verdict, text: Bitext, number: int, is_extra: Flags) -> Verdict:
    """Take away the links of the flagged tokens of one side."""
    is_lost = is_extra[verdict.cells.tokens(text)[number]]
    confidence = np.where(is_lost, np.float32(0), verdict.confidence)
    return replace(verdict, confidence=confidence, accepted=verdict.accepted & ~is_lost)
