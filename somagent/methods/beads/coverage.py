"""How well the words on each side of a bead are explained by those on its other side.

A word's affinity to the tokens across the bead is compared with its affinity to all the tokens
nearby, as in IBM model 1 against a local background. So a word that matches nothing is no evidence,
and neither is one that matches something in every sentence.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import kernel
from somagent.methods.beads.search import MOST_SENTENCES, SHAPES, Band

_MIRRORED = (SHAPES[:, None] == SHAPES[:, ::-1]).all(axis=2).argmax(axis=1)
_EXPLAINED = 0.85  # This share of a translation's words is expected to find a partner.
_LARGEST_PRODUCT = 1e99  # A product is moved into its slow logarithm only before it could overflow.


class Affinity(NamedTuple):
    """One way to tell how strongly the words of two texts suggest each other."""

    starts: tuple[Ints, Ints]  # On each side, sentence n has the tokens starts[n]:starts[n + 1].
    # Given a side, one of its sentences, and the first and the end of some sentences of the other
    # side, this sums each token's affinities by those sentences, as (other sentences, tokens).
    sums: Callable[[int, int, int, int], Floats]
    floor: float  # This is added to every mean affinity, so that faint ones count for little.


def coverage_scores(band: Band, affinity: Affinity) -> Floats:
    """Return the table of the log odds of each bead's words, summed over both directions."""
    i, j = band.points()
    transposed = band.transposed()
    of_target = _one_direction(transposed, affinity, 1)[transposed.table_rows(j, i)][:, _MIRRORED]
    return _one_direction(band, affinity, 0) + of_target


def _one_direction(band: Band, affinity: Affinity, side: int) -> Floats:
    """Score the words of the side whose sentences are the band's rows."""
    scores = np.zeros((band.starts[-1], len(SHAPES)), np.float32)
    sentences = len(band.low) - 1
    firsts = band.low[np.maximum(np.arange(sentences) + 1 - MOST_SENTENCES, 0)]
    ends = band.high[np.minimum(np.arange(sentences) + MOST_SENTENCES, sentences)]
    for sentence, (first, end) in enumerate(zip(firsts.tolist(), ends.tolist(), strict=True)):
        sums = affinity.sums(side, sentence, first, end)
        other_starts = affinity.starts[1 - side][first : end + 1]
        windows = _window_scores(sums, other_starts, affinity.floor)
        _add_to_beads(band, sentence, first, windows, scores)
    return scores


@kernel
def _window_scores(sums: Floats, other_starts: Ints, floor: float) -> Floats:
    """Score one sentence against each run of other sentences, by the run's end and its size.

    Words are not independent, so the sum over them is divided by the root of their number.
    """
    others, tokens = sums.shape
    nearby_tokens = max(other_starts[-1] - other_starts[0], 1)
    scales = _EXPLAINED / (sums.sum(axis=0) / nearby_tokens + floor)
    scores = np.zeros((others + 1, MOST_SENTENCES + 1), np.float32)
    in_window = np.zeros(tokens)
    for end in range(1, others + 1):
        in_window[:] = 0
        for size in range(1, min(end, MOST_SENTENCES) + 1):
            # A partner is sought near its place, so a long run dilutes it by a root only.
            run_tokens = max(other_starts[end] - other_starts[end - size], 1)
            per_token = 1 / np.sqrt(run_tokens * nearby_tokens / others)
            logarithm, product = 0.0, 1.0
            for token in range(tokens):
                in_window[token] += sums[end - size, token]
                product *= 1 - _EXPLAINED + scales[token] * (in_window[token] * per_token + floor)
                if not 1 / _LARGEST_PRODUCT < product < _LARGEST_PRODUCT:
                    logarithm, product = logarithm + np.log(product), 1.0
            scores[end, size] = logarithm + np.log(product)
    return scores / np.float32(np.sqrt(max(tokens, 1)))


@kernel
def _add_to_beads(band: Band, sentence: int, first: int, windows: Floats, scores: Floats) -> None:
    """Add a sentence's scores to all the beads that hold it. Its windows begin at `first`."""
    for i in range(sentence + 1, min(sentence + MOST_SENTENCES + 1, len(band.low))):
        for j in range(band.low[i], band.high[i] + 1):
            point = band.starts[i] + j - band.low[i]
            for shape in range(len(SHAPES)):
                if i - SHAPES[shape, 0] <= sentence:
                    scores[point, shape] += windows[j - first, SHAPES[shape, 1]]
