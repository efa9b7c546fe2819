"""The search and its tables, against enumerating every path of a small grid."""

import numpy as np
import pytest

from somagent.methods.beads import search
from somagent.methods.beads.coverage import Affinity, coverage_scores
from somagent.methods.beads.search import SHAPES, Band, bead_probabilities, best_path


def paths(band, i, j):
    """Yield each path to a point, as the table's row and column of each of its beads."""
    if (i, j) == (0, 0):
        yield []
    for shape, (from_i, from_j) in enumerate(((i, j) - SHAPES).tolist()):
        if from_i >= 0 and band.low[from_i] <= from_j <= band.high[from_i]:
            for before in paths(band, from_i, from_j):
                yield [*before, (band.table_rows(i, j), shape)]


@pytest.mark.parametrize("seed", range(3))
def test_the_search_agrees_with_all_paths(seed):
    band = Band.around(np.array([(0, 0), (1, 1), (3, 2), (3, 3), (4, 4)]), 1)
    scores = np.random.default_rng(seed).normal(size=(band.starts[-1], len(SHAPES))).astype("f")
    every = list(paths(band, 4, 4))
    scores[:, ~search.IS_PAIRED] = abs(scores[:, ~search.IS_PAIRED])
    path, score = best_path(band, [scores[:5], scores[5:]])
    assert score == pytest.approx(max(sum(scores[bead] for bead in beads) for beads in every))
    assert band.along(path, scores).sum() == pytest.approx(score)

    expected, total = np.zeros(scores.shape), 0.0
    for beads in every:
        score, previous = 0.0, None
        for point, shape in beads:
            goes_on = shape == previous and not search.IS_PAIRED[shape]
            score += search._OMISSION_GOES_ON if goes_on else scores[point, shape]
            previous = shape
        expected[tuple(zip(*beads, strict=True))] += np.exp(score)
        total += np.exp(score)
    probabilities, log_total = bead_probabilities(band, scores)
    assert probabilities == pytest.approx(expected / total, abs=1e-5)
    assert log_total == pytest.approx(np.log(total), abs=1e-5)


def test_coverage_is_highest_for_the_bead_that_holds_the_partners():
    texts = ["ab", "cd", "ef", "gh"], ["ba", "dcfe", "hg"]

    def sums(side, sentence, first, end):
        counts = [
            [other.count(word) for word in texts[side][sentence]] for other in texts[1 - side]
        ]
        return np.array(counts[first:end], np.float32)

    starts = tuple(np.cumsum([0, *map(len, text)], dtype=np.int32) for text in texts)
    band = Band.around(np.array([(0, 0), (4, 3)]), 0)
    path, _ = best_path(band, [coverage_scores(band, Affinity(starts, sums, 0.001))])
    assert path.tolist() == [[0, 0], [1, 1], [3, 2], [4, 3]]
