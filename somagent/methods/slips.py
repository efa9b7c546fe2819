"""Where two files that should be parallel have slipped apart."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats

_LEAST = 20  # pairs that have to be good, and that have to stay low
_FALLEN = 0.45  # of the usual score


class Slip(NamedTuple):
    first: int  # pairs, counted from 0
    end: int | None  # where the scores recover
    usual: float
    low: float


def find_slip(scores: Floats) -> Slip | None:
    """The first long stretch of low scores. One that says nothing, as of an empty pair, is NaN."""
    pairs = np.flatnonzero(~np.isnan(scores))
    if len(pairs) < 2 * _LEAST:
        return None
    sums = np.append(0, np.cumsum(scores := scores[pairs], dtype=np.float64))
    means = (sums[_LEAST:] - sums[:-_LEAST]) / _LEAST
    usual = float(np.median(means[means >= 0.7 * means.max()]))
    if not (fallen := np.flatnonzero(means < _FALLEN * usual)).size:
        return None
    inside = int(fallen[0])
    recovered = inside + np.flatnonzero(means[inside:] > 0.8 * usual)
    stop = int(recovered[0]) + _LEAST if recovered.size else len(scores)
    # The stretch's edges are where the running sum, less the middle level, turns.
    level = (usual + np.median(scores[inside:stop])) / 2
    excess = sums[: stop + 1] - level * np.arange(stop + 1)
    first = int(np.argmax(excess[: inside + _LEAST]))
    end = first + int(np.argmin(excess[first:])) if recovered.size else stop
    if end - first < _LEAST or (low := float(scores[first:end].mean())) > _FALLEN * usual:
        return None
    return Slip(int(pairs[first]), int(pairs[end]) if end < len(pairs) else None, usual, low)
