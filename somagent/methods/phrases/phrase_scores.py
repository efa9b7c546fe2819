"""The scores of phrase pairs (Koehn, Och and Marcu 2003), and of rules with gaps.

As in Moses, f is the source and e the target. `spans` are the occurrences of phrase pairs, as
`phrase_pairs.consistent` gives them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Aligned
from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.links import CellArrays
from somagent.methods.kernels.keys import combine, string_keys
from somagent.methods.phrases.phrase_pairs import (
    PAIR,
    SRC_BEGIN,
    SRC_END,
    TGT_BEGIN,
    TGT_END,
    consistent,
    span_keys,
)

_ORIENTATIONS = 3
MONOTONE, SWAP, DISCONTINUOUS = range(_ORIENTATIONS)
_SMOOTHING = 0.5  # On average, this is added to a phrase pair's count of each orientation.


class Lexicon(NamedTuple):
    """The linked word pairs. An unlinked word is paired with -1."""

    words: tuple[Ints, Ints]
    counts: Ints
    given_other: tuple[Floats, Floats]  # p(f|e), p(e|f)
    sums: tuple[Floats, Floats]  # These are running sums of each side's log token weights.


class Scored(NamedTuple):
    """A row for each distinct pair among the occurrences."""

    row_of: Ints  # Each occurrence belongs to this row.
    example: Ints  # This occurrence's links give the row its highest lexical weights.
    scores: Floats  # (rows, 4): the logarithms of p(f|e), lex(f|e), p(e|f), lex(e|f)
    counts: Ints  # (rows, 3): c(e), c(f), c(f,e)


@dataclass(frozen=True)
class Phrases:
    """The phrase pairs of a corpus, scored."""

    corpus: Aligned
    words: Lexicon
    spans: Ints

    @classmethod
    def of(cls, corpus: Aligned, longest: int, pairs: int | None = None) -> Phrases:
        """Extract from the first `pairs` sentence pairs. Each later one is one phrase pair."""
        end = None if pairs is None else pairs + 1
        starts = corpus.source.starts[:end], corpus.target.starts[:end]
        spans = consistent(*starts, corpus.links.arrays, longest, True)
        whole = corpus.whole_spans(len(starts[0]) - 1)
        short_enough = whole[:, SRC_END] - whole[:, SRC_BEGIN] <= longest
        spans = np.vstack([spans, whole[short_enough]])
        return cls(corpus, lexicon(corpus), spans)

    @cached_property
    def keys(self) -> tuple[Keys, Keys]:
        """The source and the target key of each occurrence."""
        return phrase_keys(self.corpus, self.spans)

    @cached_property
    def weights(self) -> Floats:
        """The two log lexical weights of each occurrence."""
        return lexical_weights(self.words, self.spans)

    @cached_property
    def scored(self) -> Scored:
        """The distinct phrase pairs and their scores."""
        return score(*self.keys, self.weights)

    @cached_property
    def orientations(self) -> Floats:
        """The reordering probabilities of each distinct phrase pair."""
        return reordering(self.corpus, self.spans, self.scored)


def lexicon(corpus: Aligned) -> Lexicon:
    """Count the linked word pairs, and weigh each token by the mean probability of its links."""
    src_words, tgt_words = corpus.source.words.ids, corpus.target.words.ids
    src_linked, tgt_linked = corpus.ends
    src_unlinked = np.flatnonzero(np.bincount(src_linked, minlength=len(src_words)) == 0)
    tgt_unlinked = np.flatnonzero(np.bincount(tgt_linked, minlength=len(tgt_words)) == 0)
    # Each unlinked token gets a link to the null token -1, whose word is -1 too.
    src_tokens = np.concatenate([src_linked, src_unlinked, np.full(len(tgt_unlinked), -1)])
    tgt_tokens = np.concatenate([tgt_linked, np.full(len(src_unlinked), -1), tgt_unlinked])
    source, target = np.append(src_words, -1)[src_tokens], np.append(tgt_words, -1)[tgt_tokens]

    row_of_link, first_link = number(combine(source + 1, target + 1))
    counts = np.bincount(row_of_link)
    source, target = source[first_link], target[first_link]
    source_given_target = counts / np.bincount(target + 1, counts)[target + 1]
    target_given_source = counts / np.bincount(source + 1, counts)[source + 1]
    sums = (
        _running_log_weights(src_tokens, source_given_target[row_of_link]),
        _running_log_weights(tgt_tokens, target_given_source[row_of_link]),
    )
    return Lexicon((source, target), counts, (source_given_target, target_given_source), sums)


def _running_log_weights(tokens: Ints, probabilities: Floats) -> Floats:
    """From each link's token and probability, the sum of the log weights before each token."""
    weights = np.bincount(tokens + 1, probabilities)[1:] / np.bincount(tokens + 1)[1:]
    return np.append(0, np.cumsum(np.log(weights)))


def lexical_weights(words: Lexicon, spans: Ints) -> Floats:
    """The logarithms of lex(f|e) and lex(e|f), as (spans, 2).

    No link leaves a phrase pair, so a word has the same weight there as in its sentence.
    """
    src_sums, tgt_sums = words.sums
    source = src_sums[spans[:, SRC_END]] - src_sums[spans[:, SRC_BEGIN]]
    target = tgt_sums[spans[:, TGT_END]] - tgt_sums[spans[:, TGT_BEGIN]]
    return np.stack([source, target], axis=1).astype(np.float32)


def phrase_keys(corpus: Aligned, spans: Ints) -> tuple[Keys, Keys]:
    """A key for each span's source phrase, and one for its target phrase.

    Source keys go by spelling, so that new text has the same ones. Target keys go by word ids.
    """
    source, target = corpus.source.words, corpus.target.words
    src_begins, src_ends, tgt_begins, tgt_ends = np.ascontiguousarray(spans[:, SRC_BEGIN:].T)
    return (
        span_keys(string_keys(source.names)[source.ids], src_begins, src_ends),
        span_keys(target.ids.astype(np.uint64), tgt_begins, tgt_ends),
    )


def score(source: Keys, target: Keys, weights: Floats, totals: Sequence[Ints] = ()) -> Scored:
    """Score the distinct pairs, from the keys and the lexical weights of their occurrences.

    Where rare pairs have been dropped, `totals` says how often the target and the source of each
    occurrence were seen before that.
    """
    row_of, example = number(combine(source, target))
    _choose_best(row_of, weights[:, 0] + weights[:, 1], example)
    together = np.bincount(row_of, minlength=len(example))
    by_occurrence = totals or map(occurrences, (target, source))
    target_counts, source_counts = (counts[example] for counts in by_occurrence)
    scores = [
        np.log(together / target_counts, dtype=np.float32),
        weights[example, 0],
        np.log(together / source_counts, dtype=np.float32),
        weights[example, 1],
    ]
    counts = [target_counts, source_counts, together.astype(np.int32)]
    return Scored(row_of, example, np.stack(scores, axis=1), np.stack(counts, axis=1))


def reordering(corpus: Aligned, spans: Ints, scored: Scored) -> Floats:
    """Each row's probability of each orientation to the previous phrase, and then to the next.

    This is Moses's `wbe-msd-bidirectional-fe`, smoothed towards the shares in the whole corpus.
    """
    seen = _orientations(corpus.source.starts, corpus.target.starts, corpus.links.arrays, spans)
    rows, directions = len(scored.example), []
    for orientation in seen:
        row_and_orientation = _ORIENTATIONS * scored.row_of.astype(np.int64) + orientation
        counts = np.bincount(row_and_orientation, minlength=_ORIENTATIONS * rows)
        in_corpus = np.bincount(orientation, minlength=_ORIENTATIONS) + 1
        prior = _ORIENTATIONS * _SMOOTHING * in_corpus / in_corpus.sum()
        smoothed = counts.reshape(rows, _ORIENTATIONS).astype(np.float32) + prior.astype(np.float32)
        directions.append(smoothed / smoothed.sum(axis=1, keepdims=True))
    return np.hstack(directions)


@kernel
def number(keys: Keys) -> tuple[Ints, Ints]:
    """Number well-mixed keys in order of appearance. Also return where each first occurs."""
    size = 16
    while size < 3 * len(keys) // 2:  # The hash table stays at most two thirds full.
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
    return _replace_by_counts(*number(keys))


@kernel
def _replace_by_counts(numbers: Ints, counts: Ints) -> Ints:
    """Replace each number by how often it occurs. Both arrays are overwritten, to save memory."""
    counts[:] = 0
    for n in range(len(numbers)):
        counts[numbers[n]] += 1
    for n in range(len(numbers)):
        numbers[n] = counts[numbers[n]]
    return numbers


def commonest(row_of: Ints, values: Ints, rows: int) -> tuple[Ints, Floats]:
    """Each row's most frequent value among its occurrences, and the share that have it."""
    group_of, first = number(combine(row_of, values))  # A group is one value in one row.
    group_sizes = np.bincount(group_of, minlength=len(first)).astype(np.float32)
    row_of_group = row_of[first]
    best = np.zeros(rows, np.int32)
    best[row_of_group] = np.arange(len(first))
    _choose_best(row_of_group, group_sizes, best)
    return values[first[best]], group_sizes[best] / np.bincount(row_of, minlength=rows)


@kernel
def _choose_best(row_of: Ints, merits: Floats, best: Ints) -> None:
    """`best` comes with one item of each row, and leaves with its item of the highest merit."""
    for n in range(len(row_of)):
        if merits[n] > merits[best[row_of[n]]]:
            best[row_of[n]] = n


@kernel
def _orientations(src_starts: Ints, tgt_starts: Ints, links: CellArrays, spans: Ints) -> Ints:
    """Each span's orientation to what is before it and after it in the target, as (2, spans)."""
    seen = np.empty((2, len(spans)), np.int8)
    pair, grid = -1, np.zeros((0, 0), np.bool_)
    for n in range(len(spans)):
        if spans[n, PAIR] != pair:
            pair = spans[n, PAIR]
            grid = _bordered_grid(src_starts, tgt_starts, links, pair)
        # These are the grid's rows and columns just outside the phrase pair.
        src_before = spans[n, SRC_BEGIN] - src_starts[pair]
        src_after = spans[n, SRC_END] - src_starts[pair] + 1
        tgt_before = spans[n, TGT_BEGIN] - tgt_starts[pair]
        tgt_after = spans[n, TGT_END] - tgt_starts[pair] + 1
        seen[0, n] = _orientation(grid[src_before, tgt_before], grid[src_after, tgt_before])
        seen[1, n] = _orientation(grid[src_after, tgt_after], grid[src_before, tgt_after])
    return seen


@kernel
def _bordered_grid(src_starts: Ints, tgt_starts: Ints, links: CellArrays, pair: int) -> Flags:
    """A pair's links as a matrix, with a border that links the sentences' starts and their ends."""
    starts, i, j = links
    rows = src_starts[pair + 1] - src_starts[pair]
    columns = tgt_starts[pair + 1] - tgt_starts[pair]
    grid = np.zeros((rows + 2, columns + 2), np.bool_)
    grid[0, 0] = grid[-1, -1] = True
    for link in range(starts[pair], starts[pair + 1]):
        grid[i[link] + 1, j[link] + 1] = True
    return grid


@kernel
def _orientation(straight_corner_linked: bool, swapped_corner_linked: bool) -> int:
    if straight_corner_linked == swapped_corner_linked:
        return DISCONTINUOUS
    return MONOTONE if straight_corner_linked else SWAP
