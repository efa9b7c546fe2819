"""The scores of phrase pairs (Koehn, Och and Marcu 2003), and of rules with gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Aligned
from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.links import CellArrays
from somagent.methods.kernels.keys import combine, string_keys
from somagent.methods.phrases.phrase_pairs import consistent, span_keys

MONOTONE, SWAP, DISCONTINUOUS = range(3)
_SMOOTHING = 0.5  # of the orientations' counts


class Lexicon(NamedTuple):
    """The linked word pairs. An unlinked word is paired with -1."""

    words: tuple[Ints, Ints]
    counts: Ints
    given_other: tuple[Floats, Floats]  # p(f|e), p(e|f)
    sums: tuple[Floats, Floats]  # by side: the log weights of all the tokens before each


class Scored(NamedTuple):
    """A row for each distinct pair among the occurrences."""

    row_of: Ints  # by occurrence
    example: Ints  # the occurrence whose links give the highest lexical weights
    scores: Floats  # (rows, 4): the logarithms of p(f|e), lex(f|e), p(e|f), lex(e|f)
    counts: Ints  # (rows, 3): c(e), c(f), c(f,e)


@dataclass(frozen=True)
class Phrases:
    """The phrase pairs of a corpus, scored."""

    corpus: Aligned
    words: Lexicon
    spans: Ints

    @classmethod
    def of(cls, corpus: Aligned, longest: int, pairs: int | None = None) -> "Phrases":
        """Past the first `pairs`, each sentence pair is one phrase pair."""
        end = None if pairs is None else pairs + 1
        starts = corpus.source.starts[:end], corpus.target.starts[:end]
        spans = consistent(*starts, corpus.links.arrays, longest, True)
        whole = corpus.whole_spans(len(starts[0]) - 1)
        spans = np.vstack([spans, whole[whole[:, 2] - whole[:, 1] <= longest]])
        return cls(corpus, lexicon(corpus), spans)

    @cached_property
    def keys(self) -> tuple[Keys, Keys]:
        return phrase_keys(self.corpus, self.spans)

    @cached_property
    def weights(self) -> Floats:
        return lexical_weights(self.words, self.spans)

    @cached_property
    def scored(self) -> Scored:
        return score(*self.keys, self.weights)

    @cached_property
    def orientations(self) -> Floats:
        return reordering(self.corpus, self.spans, self.scored)


def lexicon(corpus: Aligned) -> Lexicon:
    sides = corpus.source.words.ids, corpus.target.words.ids
    alone = [
        np.flatnonzero(np.bincount(e, minlength=len(s)) == 0)
        for e, s in zip(corpus.ends, sides, strict=True)
    ]
    none = [np.full(len(own), -1) for own in alone]
    tokens = (
        np.concatenate([corpus.ends[0], alone[0], none[1]]),
        np.concatenate([corpus.ends[1], none[0], alone[1]]),
    )
    source, target = (np.append(s, -1)[own] for s, own in zip(sides, tokens, strict=True))
    row_of, first = number(combine(source + 1, target + 1))
    counts, words = np.bincount(row_of), (source[first], target[first])
    given = [counts / np.bincount(other + 1, counts)[other + 1] for other in words[::-1]]
    sums = []
    for own, shares in zip(tokens, given, strict=True):
        mean = np.bincount(own + 1, shares[row_of])[1:] / np.bincount(own + 1)[1:]
        sums.append(np.append(0, np.cumsum(np.log(mean))))
    return Lexicon(words, counts, (given[0], given[1]), (sums[0], sums[1]))


def lexical_weights(words: Lexicon, spans: Ints) -> Floats:
    """(spans, 2). No link leaves a phrase pair, so a word's weight is as in its sentence."""
    sides = [
        own[spans[:, n + 1]] - own[spans[:, n]] for own, n in zip(words.sums, (1, 3), strict=True)
    ]
    return np.stack(sides, axis=1).astype(np.float32)


def phrase_keys(corpus: Aligned, spans: Ints) -> tuple[Keys, Keys]:
    """The source's go by its spelling, so that new text has the same; the target's by its ids."""
    source, columns = corpus.source.words, np.ascontiguousarray(spans[:, 1:].T)
    return (
        span_keys(string_keys(source.names)[source.ids], *columns[:2]),
        span_keys(corpus.target.words.ids.astype(np.uint64), *columns[2:]),
    )


def score(source: Keys, target: Keys, weights: Floats, totals: Sequence[Ints] = ()) -> Scored:
    """From the keys and the lexical weights of the occurrences. Where rare pairs have been dropped,
    `totals` says how often the target and the source of each occurred before that."""
    row_of, example = number(combine(source, target))
    _choose(row_of, weights[:, 0] + weights[:, 1], example)
    together = np.bincount(row_of, minlength=len(example))
    counts = [own[example] for own in totals or map(occurrences, (target, source))]
    shares = [np.log(together / own, dtype=np.float32) for own in counts]
    scores = np.stack([shares[0], weights[example, 0], shares[1], weights[example, 1]], axis=1)
    return Scored(row_of, example, scores, np.stack([*counts, together.astype(np.int32)], axis=1))


def reordering(corpus: Aligned, spans: Ints, scored: Scored) -> Floats:
    """(rows, 6): Moses's `wbe-msd-bidirectional-fe`, smoothed towards the corpus's own shares."""
    seen = _orientations(corpus.source.starts, corpus.target.starts, corpus.links.arrays, spans)
    rows, halves = len(scored.example), []
    for own in seen:
        counts = np.bincount(3 * scored.row_of.astype(np.int64) + own, minlength=3 * rows)
        prior = 3 * _SMOOTHING * (np.bincount(own, minlength=3) + 1) / (len(own) + 3)
        smoothed = counts.reshape(rows, 3).astype(np.float32) + prior.astype(np.float32)
        halves.append(smoothed / smoothed.sum(axis=1, keepdims=True))
    return np.hstack(halves)


@kernel
def number(keys: Keys) -> tuple[Ints, Ints]:
    """Numbers well-mixed keys in order of appearance. Also returns where each first occurs."""
    size = 16
    while size < 3 * len(keys) // 2:
        size *= 2
    slots, mask = np.full(size, -1, np.int32), np.uint64(size - 1)
    numbers, firsts, found = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32), 0
    for n in range(len(keys)):
        at = keys[n] & mask
        while slots[at] >= 0 and keys[slots[at]] != keys[n]:
            at = (at + np.uint64(1)) & mask
        if slots[at] < 0:
            slots[at], numbers[n], firsts[found] = n, found, n
            found += 1
        else:
            numbers[n] = numbers[slots[at]]
    return numbers, firsts[:found].copy()


def occurrences(keys: Keys) -> Ints:
    """How often each of the keys occurs among them."""
    return _tally(*number(keys))


@kernel
def _tally(numbers: Ints, firsts: Ints) -> Ints:
    firsts[:] = 0
    for own in numbers:
        firsts[own] += 1
    for n in range(len(numbers)):
        numbers[n] = firsts[numbers[n]]
    return numbers


def commonest(row_of: Ints, values: Ints, rows: int) -> tuple[Ints, Floats]:
    """Each row's most frequent value, and its share."""
    kind, first = number(combine(row_of, values))
    counts = np.bincount(kind, minlength=len(first)).astype(np.float32)
    best = np.zeros(rows, np.int32)
    best[row_of[first]] = np.arange(len(first))
    _choose(row_of[first], counts, best)
    return values[first[best]], counts[best] / np.bincount(row_of, minlength=rows)


@kernel
def _choose(row_of: Ints, merits: Floats, best: Ints) -> None:
    for n in range(len(row_of)):
        if merits[n] > merits[best[row_of[n]]]:
            best[row_of[n]] = n


@kernel
def _orientations(src_starts: Ints, tgt_starts: Ints, links: CellArrays, spans: Ints) -> Ints:
    """(2, spans): by the links at the corners of each pair, before it and after it."""
    seen, pair, grid = np.empty((2, len(spans)), np.int8), -1, np.zeros((0, 0), np.bool_)
    for n in range(len(spans)):
        if spans[n, 0] != pair:
            pair = spans[n, 0]
            rows, columns = (
                src_starts[pair + 1] - src_starts[pair],
                tgt_starts[pair + 1] - tgt_starts[pair],
            )
            grid = np.zeros((rows + 2, columns + 2), np.bool_)
            grid[0, 0] = grid[-1, -1] = True
            for link in range(links[0][pair], links[0][pair + 1]):
                grid[links[1][link] + 1, links[2][link] + 1] = True
        left, right = spans[n, 1] - src_starts[pair], spans[n, 2] - src_starts[pair] + 1
        before, after = spans[n, 3] - tgt_starts[pair], spans[n, 4] - tgt_starts[pair] + 1
        for way, (near, far, column) in enumerate(((left, right, before), (right, left, after))):
            straight, swapped = grid[near, column], grid[far, column]
            seen[way, n] = DISCONTINUOUS if straight == swapped else MONOTONE if straight else SWAP
    return seen
