"""Where two files that should be parallel have slipped apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints

_WINDOW = 20  # pairs whose scores are averaged; a slip lasts at least so long
_NEAR_BEST = 0.75  # of the best window's mean; the windows above that give the usual score
_FALLEN, _RECOVERED = 0.68, 0.87  # of the usual score
_EARLIEST = 5  # good pairs that must come before a slip
_ALL_LOW = 0.55  # a mean score under which the whole corpus is in doubt
_UNRELATED = 0.45  # the correlation of lengths; loose translations have more


class Slip(NamedTuple):
    """A stretch of pairs whose mean score is `low`, in a corpus whose good pairs score `usual`."""

    first: int  # pairs, counted from 0; it is 0 if the scores are low all over
    end: int | None  # where the scores recover
    usual: float
    low: float


def find_slip(scores: Floats, lengths: Ints) -> Slip | None:
    """The first long stretch of low scores in which `lengths` (pairs, 2) do not match either. A
    score that says nothing, as of an empty pair, is NaN."""
    pairs = np.flatnonzero(~np.isnan(scores))
    if len(pairs) < 2 * _WINDOW:
        return None
    scores = scores[pairs]
    sums = np.append(0, np.cumsum(scores, dtype=np.float64))
    means = (sums[_WINDOW:] - sums[:-_WINDOW]) / _WINDOW
    usual = float(np.median(means[means >= _NEAR_BEST * means.max()]))
    for first, end in _low_stretches(scores, sums, means, usual):
        if first < _EARLIEST or end - first < _WINDOW:
            continue
        low = float(scores[first:end].mean())
        if low > _FALLEN * usual:
            continue
        if _unrelated(lengths[pairs[first:end]]) or low < _FALLEN * usual / 2:
            recovers = end <= len(pairs) - _WINDOW
            return Slip(int(pairs[first]), int(pairs[end]) if recovers else None, usual, low)
    low = float(scores.mean())
    return Slip(0, None, usual, low) if low < _ALL_LOW and _unrelated(lengths[pairs]) else None


def _low_stretches(
    scores: Floats, sums: Floats, means: Floats, usual: float
) -> Iterator[tuple[int, int]]:
    """The begin and end of each stretch around a fallen window. `sums` are the running sums of the
    scores, and `means` those of each window."""
    good_windows = np.append(np.flatnonzero(means > _RECOVERED * usual), len(scores))
    stop = 0
    for fallen in np.flatnonzero(means < _FALLEN * usual).tolist():
        if fallen < stop:
            continue
        next_good = np.searchsorted(good_windows, fallen)
        start = good_windows[next_good - 1] if next_good else 0
        stop = min(good_windows[next_good] + _WINDOW, len(scores))
        # The stretch's edges are where the running sum, less the middle level, turns.
        level = (usual + np.median(scores[fallen:stop])) / 2
        excess = sums[start : stop + 1] - level * np.arange(start, stop + 1)
        first = start + int(np.argmax(excess[: fallen + _WINDOW - start]))
        yield first, first + int(np.argmin(excess[first - start :]))


def _unrelated(lengths: Ints) -> bool:
    with np.errstate(all="ignore"):  # lengths may all be equal
        return bool(np.corrcoef(np.log(lengths.T))[0, 1] < _UNRELATED)
