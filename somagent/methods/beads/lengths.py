"""The evidence of sentence lengths (Gale and Church 1993), and a first, rough path by it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.methods.beads.search import (
    IS_PAIRED,
    MOST_SENTENCES,
    ONE_TO_ONE,
    SHAPES,
    Band,
    best_path,
)

# A translation's length follows Student's t, since loose translations are common.
_DEGREES_OF_FREEDOM, _PEAK_DENSITY, _MEDIAN_SQUARE = 5, 0.38, 0.53
USUAL_SPREAD = 2.0  # the variance for each character, between European languages
_LEAST_LENGTH = 3  # These characters are added, so that the shortest sentences may differ too.
_LARGER_BEAD_WEIGHT = 0.2  # Such a bead may hide an omission, so it says less about the ratio.
_PRIOR_BEADS = 20  # The usual spread counts as much as this many beads of the text.

# The rough path has only the first few shapes, which occur about this often.
_LOG_PRIORS = np.log([0.88, 0.015, 0.015, 0.045, 0.045]).astype(np.float32)
_ANCHOR_BONUS = 6.0  # One anchor pays for the omission of a sentence or two.
# Its band is wide, and doubles while the path strays beyond a share of it.
_FIRST_WIDTH, _STRAYING = 40, 0.7
_MOST_POINTS = 60_000_000  # This bounds the memory that the band takes.
_POINTS_AT_ONCE = 20_000  # So many are scored at a time, to stay in the processor's cache.
_SAME_RATIO = 0.03  # Two ratios of lengths that differ by less need not both be tried.


def window_sums(values: Floats) -> Floats:
    """Sum the values of the sentences before each boundary, as (boundaries, shapes of a side)."""
    totals = np.append(0, np.cumsum(values, dtype=np.float64))
    firsts = np.arange(len(totals))[:, None] - np.arange(MOST_SENTENCES + 1)
    sums: Floats = (totals[:, None] - totals[np.maximum(firsts, 0)]).astype(np.float32)
    return sums


class LengthModel(NamedTuple):
    """How the lengths of two texts' sentences relate."""

    ratio: float  # A source is this many times as long as its translation.
    spread: float = USUAL_SPREAD

    @classmethod
    def of_path(cls, source: Floats, target: Floats, path: Ints) -> LengthModel:
        """Estimate the model from the lengths of the sentences that a path pairs."""
        is_paired = np.diff(path, axis=0).all(axis=1)
        if not is_paired.any():
            return cls(float(source.sum() / target.sum()))
        of_source, of_target = (
            np.diff(np.append(0, np.cumsum(lengths))[ends])[is_paired]
            for lengths, ends in zip((source, target), path.T, strict=True)
        )
        is_one_to_one = (np.diff(path, axis=0)[is_paired] == 1).all(axis=1)
        weights = np.where(is_one_to_one, 1, _LARGER_BEAD_WEIGHT)
        model = cls(float(weights @ of_source / (weights @ of_target)))
        squares, _ = model.deviations(of_source, of_target)
        trust = len(squares) / (len(squares) + _PRIOR_BEADS)
        factor = trust * np.median(squares) / _MEDIAN_SQUARE + 1 - trust
        return model._replace(spread=float(USUAL_SPREAD * factor))

    def deviations(self, source: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Return each difference of lengths in variances, and the mean of the two lengths.

        Lengths are counted in the characters of the text that needs more of them.
        """
        source, target = source * max(1 / self.ratio, 1), target * max(self.ratio, 1)
        mean = (source + target) / 2 + _LEAST_LENGTH
        return (source - target) ** 2 / (self.spread * mean), mean

    def misfit(self, source: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Return how unlikely these lengths are, as a negative logarithm, and their mean.

        Equal lengths have the misfit zero at the usual spread.
        """
        squares, mean = self.deviations(source, target)
        tail = (_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(squares / _DEGREES_OF_FREEDOM)
        return tail + np.float32(np.log(self.spread / USUAL_SPREAD) / 2), mean


def rough_path(source: Floats, target: Floats, anchors: Ints) -> Ints:
    """Align two texts by the lengths of their sentences, and by some likely pairs of sentences.

    Merged sentences distort the ratio of the mean lengths, and omitted ones that of the totals. So
    where the two differ, both are tried.
    """
    of_totals = float(source.sum() / target.sum())
    of_means = float(source.mean() / target.mean())
    ratios = [of_totals] if abs(of_means / of_totals - 1) < _SAME_RATIO else [of_totals, of_means]
    found = (_search_around_diagonal(source, target, LengthModel(r), anchors) for r in ratios)
    return max(found, key=lambda path_and_score: path_and_score[1])[0]


def _search_around_diagonal(
    source: Floats, target: Floats, model: LengthModel, anchors: Ints
) -> tuple[Ints, float]:
    """Widen the band around the diagonal until the path keeps away from its edges."""
    rows, columns = len(source), len(target)
    diagonal = np.arange(rows + 1) * columns // rows
    width = _FIRST_WIDTH + abs(rows - columns)
    while True:
        band = Band.around(np.column_stack([np.arange(rows + 1), diagonal]), width)
        path, score = best_path(band, _rough_scores(band, source, target, model, anchors))
        i, j = path.T
        strays = abs(j - diagonal[i]).max() > _STRAYING * width
        points_if_doubled = 4 * width * rows
        if not strays or width >= columns or points_if_doubled > _MOST_POINTS:
            return path, score
        width *= 2


def _rough_scores(
    band: Band, source: Floats, target: Floats, model: LengthModel, anchors: Ints
) -> Iterator[Floats]:
    """Yield the table of each bead's log odds against unrelated sentences, in parts."""
    shapes, is_paired = SHAPES[: len(_LOG_PRIORS)], IS_PAIRED[: len(_LOG_PRIORS)]
    of_source, of_target = (
        window_sums(source)[:, shapes[:, 0]],
        window_sums(target)[:, shapes[:, 1]],
    )
    extra_sentences = (shapes.sum(axis=1) - 2).astype(np.float32)
    usual_length = float(source.mean()) * max(1 / model.ratio, 1)
    i, j = anchors.T + 1
    anchored = band.table_rows(i, j)[(band.low[i] <= j) & (j <= band.high[i])]
    for first in range(0, band.starts[-1], _POINTS_AT_ONCE):
        i, j = band.points(first, first + _POINTS_AT_ONCE)
        misfit, mean = model.misfit(of_source[i], of_target[j])
        as_translation = np.log(_PEAK_DENSITY / np.sqrt(model.spread * mean)) - misfit
        # By chance, lengths are exponential, and a long text is likelier if it has more sentences.
        relative = mean / usual_length
        by_chance = extra_sentences * np.log1p(relative) - relative - float(np.log(usual_length))
        table = _LOG_PRIORS + is_paired * (as_translation - by_chance)
        here = anchored[(first <= anchored) & (anchored < first + len(table))]
        table[here - first, ONE_TO_ONE] += _ANCHOR_BONUS
        yield table
