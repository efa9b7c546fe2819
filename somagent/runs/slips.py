"""Where two files that should be parallel have slipped apart."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints

_LEAST = 20  # pairs that have to be good, and that have to stay low
_FALLEN, _RECOVERED = 0.68, 0.87  # of the usual score
_ALL_LOW = 0.45
_UNRELATED = 0.45  # the correlation of lengths; loose translations have more


class Slip(NamedTuple):
    first: int  # pairs, counted from 0; it is 0 if the scores are low all over
    end: int | None  # where the scores recover
    usual: float
    low: float


def find_slip(scores: Floats, lengths: Ints) -> Slip | None:
    """The first long stretch of low scores in which `lengths` (pairs, 2) do not match either. A
    score that says nothing, as of an empty pair, is NaN."""
    pairs = np.flatnonzero(~np.isnan(scores))
    if len(pairs) < 2 * _LEAST:
        return None
    sums = np.append(0, np.cumsum(scores := scores[pairs], dtype=np.float64))
    means = (sums[_LEAST:] - sums[:-_LEAST]) / _LEAST
    usual, stop = float(np.median(means[means >= 0.75 * means.max()])), 0
    good = np.append(np.flatnonzero(means > _RECOVERED * usual), len(scores))
    for inside in np.flatnonzero(means < _FALLEN * usual).tolist():
        if inside < stop:
            continue
        after = np.searchsorted(good, inside)
        start, stop = good[after - 1] * bool(after), min(good[after] + _LEAST, len(scores))
        # The stretch's edges are where the running sum, less the middle level, turns.
        level = (usual + np.median(scores[inside:stop])) / 2
        excess = sums[start : stop + 1] - level * np.arange(start, stop + 1)
        first = start + int(np.argmax(excess[: inside + _LEAST - start]))
        end = first + int(np.argmin(excess[first - start :]))
        if (
            first < _LEAST // 4
            or end - first < _LEAST
            or (low := float(scores[first:end].mean())) > _FALLEN * usual
        ):
            continue
        if _unrelated(lengths[pairs[first:end]]) or low < _FALLEN * usual / 2:
            recovers = end <= len(pairs) - _LEAST
            return Slip(int(pairs[first]), int(pairs[end]) if recovers else None, usual, low)
    low = float(scores.mean())
    return Slip(0, None, usual, low) if low < _ALL_LOW and _unrelated(lengths[pairs]) else None


def _unrelated(lengths: Ints) -> bool:
    with np.errstate(all="ignore"):  # lengths may all be equal
        return bool(np.corrcoef(np.log(lengths.T))[0, 1] < _UNRELATED)
