"""Which pairs a person should look at first, and which are best corrected first.

Both go by the risk of each cell: the probability that the Arbiter has decided it wrongly.
"""

import heapq

import numpy as np

from somagent.corpus.columns import Floats, Ints, starts_of
from somagent.corpus.evidence import Verdict
from somagent.corpus.text import Bitext

# These were chosen on open gold, where they rank pairs best by their error rate.
_SMOOTHING = 4  # This is added to a pair's size, so that a tiny pair does not come first.
_SCORE_WEIGHT = 1 / 3  # A low pair score counts this much beside the expected error rate.

_DOUBTFUL = 0.05  # A cell is in doubt from this risk on.
_MOST_RISK = 0.5  # A correction of one pair says no more than this about its repeated words.
_TOKENS_TO_OPEN = 10  # Turning to another pair takes as long as correcting so many tokens.
_LEFT_AFTER_CORRECTION = 0.5  # Each correction of two words leaves this share of the doubt.
_PLANNED_PAIRS = 2000  # So many pairs, more than anybody corrects, are chosen to differ in words.


def need_of_a_look(text: Bitext, verdict: Verdict) -> Floats:
    """Return for each pair of a shard, from 0 to 1, how likely its links are to be bad.

    That is its expected error rate, which does not grow with its length, and its low score.
    """
    pairs, tokens = verdict.cells.pair, text.source.lengths + text.target.lengths
    errors = np.bincount(pairs, _risks(verdict), len(text))
    made_and_true_links = np.bincount(pairs, verdict.accepted + verdict.confidence, len(text))
    error_rate = errors / (made_and_true_links + _SMOOTHING)
    untranslated = (1 - verdict.scores) * tokens / (tokens + _SMOOTHING)
    need: Floats = (1 - _SCORE_WEIGHT) * error_rate + _SCORE_WEIGHT * untranslated
    return need


def _risks(verdict: Verdict) -> Floats:
    return np.where(verdict.accepted, 1 - verdict.confidence, verdict.confidence)


class Doubts:
    """The word pairs that each pair of a run is in doubt about, gathered shard after shard."""

    def __init__(self) -> None:
        self._efforts: list[Ints] = [np.zeros(0, np.int32)]
        # These three have an entry for each word pair of each pair, in the order of the pairs.
        self._pairs: list[Ints] = [np.zeros(0, np.int32)]
        self._word_pairs: list[Ints] = [np.zeros(0, np.int64)]
        self._risks: list[Floats] = [np.zeros(0, np.float32)]

    def add(self, text: Bitext, verdict: Verdict, source_words: Ints, target_words: Ints) -> None:
        """Add a shard, whose tokens have these ids among the words of the whole run."""
        self._efforts.append(text.source.lengths + text.target.lengths + _TOKENS_TO_OPEN)
        risks = _risks(verdict)
        doubtful = verdict.cells.select(risks >= _DOUBTFUL)
        source, target = doubtful.tokens(text)
        keys = source_words[source].astype(np.int64) << 32 | target_words[target]
        word_pairs, of_cell = np.unique(keys, return_inverse=True)
        entries, entry_of_cell = np.unique(
            doubtful.pair.astype(np.int64) << 32 | of_cell, return_inverse=True
        )
        self._pairs.append((entries >> 32).astype(np.int32) + text.first_pair)
        self._word_pairs.append(word_pairs[entries.astype(np.int32)])
        self._risks.append(np.bincount(entry_of_cell, risks[risks >= _DOUBTFUL]).astype(np.float32))

    def teaching(self) -> Floats:
        """Return for each pair how much its correction would teach, for the effort that it takes.

        A correction teaches about the same word pairs elsewhere, as far as they are in doubt both
        here and there. What the pairs that rank higher have taught counts less.
        """
        pairs, efforts = np.concatenate(self._pairs), np.concatenate(self._efforts)
        risks = np.concatenate(self._risks)
        _, word_pairs = np.unique(np.concatenate(self._word_pairs), return_inverse=True)
        doubt_here = np.minimum(risks, _MOST_RISK)
        most_in_one_pair = np.zeros(word_pairs.max(initial=-1) + 1, np.float32)
        np.maximum.at(most_in_one_pair, word_pairs, doubt_here)
        doubt_elsewhere = np.bincount(word_pairs, risks).astype(np.float64) - most_in_one_pair
        return _greedy_gains(
            pairs, word_pairs, doubt_here / efforts[pairs], doubt_elsewhere, len(efforts)
        )


def _greedy_gains(
    pairs: Ints, word_pairs: Ints, shares: Floats, doubt: Floats, size: int
) -> Floats:
    """Choose the pair that gains most, lower the `doubt` about its word pairs, and so on.

    A pair gains its `shares` of the doubt about its word pairs. The result has each pair's gain
    when it was chosen, or else after the last choice. Gains only fall, so a pair is weighed again
    only when it comes to the top of the heap.
    """
    starts = starts_of(np.bincount(pairs, minlength=size))
    first_gains = np.bincount(pairs, shares * doubt[word_pairs], size)
    heap = list(zip((-first_gains).tolist(), range(size), strict=True))
    heapq.heapify(heap)
    chosen: dict[int, float] = {}
    while heap and len(chosen) < _PLANNED_PAIRS:
        _, pair = heapq.heappop(heap)
        rows = slice(starts[pair], starts[pair + 1])
        gain = float(shares[rows] @ doubt[word_pairs[rows]])
        if heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-gain, pair))
        else:
            chosen[pair] = gain
            doubt[word_pairs[rows]] *= _LEFT_AFTER_CORRECTION
    gains: Floats = np.bincount(pairs, shares * doubt[word_pairs], size).astype(np.float64)
    gains[list(chosen)] = list(chosen.values())
    return gains
