"""The monotone search for an alignment of two texts' sentences.

An alignment is a path through the grid of sentence boundaries, where the point (i, j) comes after
i source and j target sentences. Each step is a bead: some sentences and their translation. A path
is an array of the points that it passes. Only a band of the grid is searched, and a table of scores
has a row for each point of the band and a column for each shape of bead that can end there.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, starts_of
from somagent.corpus.compiled import inlined, kernel

MOST_SENTENCES = 5  # on one side of a bead
# A bead's shape is its number of source and target sentences. The commonest come first, and a table
# may leave out the last columns.
SHAPES = np.array(
    [
        *[(1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3)],
        *[(3, 2), (2, 3), (4, 1), (1, 4), (3, 3), (5, 1), (1, 5), (4, 2), (2, 4)],
    ]
)
IS_PAIRED = SHAPES.min(axis=1) > 0
ONE_TO_ONE, SOURCE_ONLY, TARGET_ONLY = range(3)
# A point is reached by a bead with both sides, with a source sentence only, or with a target one.
_STATES, _PAIRED = 3, 0
_STATE_OF_SHAPE = (SHAPES[:, 1] == 0) + 2 * (SHAPES[:, 0] == 0)
_OMISSION_GOES_ON = -0.5  # After one sentence has been left out, the next one often is too.
_NEGLIGIBLE = 1e-7  # Paths with a smaller share of a point's weight are not worth adding.
_LOG_NEGLIGIBLE = np.log(_NEGLIGIBLE)


class Band(NamedTuple):
    """A part of the grid, in which row i has the points from `low[i]` to `high[i]`."""

    low: Ints
    high: Ints
    starts: Ints  # Row i has the points starts[i]:starts[i + 1] of a table.

    @classmethod
    def around(cls, path: Ints, widths: Ints | int) -> Band:
        """Return the points within each row's width of a path, whose steps may have any size."""
        i, j = path.T
        rows = np.arange(i[-1] + 1)
        # A row that a step skips reaches from the column before that step to the one after it.
        first = j[np.minimum(i.searchsorted(rows), i.searchsorted(rows, "right") - 1)]
        last = j[np.maximum(i.searchsorted(rows), i.searchsorted(rows, "right") - 1)]
        low = np.minimum.accumulate(np.maximum(first - widths, 0)[::-1])[::-1].copy()
        high = np.maximum.accumulate(np.minimum(last + widths, j[-1]))
        return cls(low, high, starts_of(high - low + 1))

    def points(self, first: int = 0, end: int | None = None) -> tuple[Ints, Ints]:
        """Return the row and the column of each of the points `first:end`."""
        points = np.arange(first, self.starts[-1] if end is None else min(end, self.starts[-1]))
        i = self.starts.searchsorted(points, "right") - 1
        return i, points - self.starts[i] + self.low[i]

    def table_rows(self, i: Ints, j: Ints) -> Ints:
        """Return the row that each of these points has in a table."""
        rows: Ints = self.starts[i] + j - self.low[i]
        return rows

    def along(self, path: Ints, table: Floats) -> Floats:
        """Return a table's entry for each bead of a path."""
        return table[self.table_rows(*path[1:].T), shapes_of(path)]

    def transposed(self) -> Band:
        """Return the same points with source and target swapped."""
        columns = np.arange(self.high[-1] + 1)
        low, high = self.high.searchsorted(columns), self.low.searchsorted(columns, "right") - 1
        return Band(low, high, starts_of(high - low + 1))


def shapes_of(path: Ints) -> Ints:
    """Return the number in `SHAPES` of each bead of a path."""
    shapes: Ints = (np.diff(path, axis=0)[:, None] == SHAPES).all(axis=2).argmax(axis=1)
    return shapes


@inlined
def _point_before(band: Band, i: int, j: int, shape: int) -> int:
    """Return the point at which a bead that ends at (i, j) begins, or -1 if the band lacks it."""
    from_i, from_j = i - SHAPES[shape, 0], j - SHAPES[shape, 1]
    if from_i < 0 or from_j < band.low[from_i] or from_j > band.high[from_i]:
        return -1
    return int(band.starts[from_i] + from_j - band.low[from_i])


def best_path(band: Band, tables: Iterable[Floats]) -> tuple[Ints, float]:
    """Return the path with the highest sum of scores, and that sum. The table may come in parts.

    An omission is cheaper where the best path to its start ends in one on the same side.
    """
    best, last_shape = np.full(band.starts[-1], -np.inf), np.zeros(band.starts[-1], np.int8)
    best[0], first_point = 0, 0
    for table in tables:
        _extend_paths(band, table, first_point, best, last_shape)
        first_point += len(table)
    return _trace_back(band, last_shape), float(best[-1])


@kernel
def _extend_paths(
    band: Band, table: Floats, first_point: int, best: Floats, last_shape: Ints
) -> None:
    """Note the score and the last bead of the best path to each point that the table covers."""
    i = 0
    for point in range(first_point, first_point + len(table)):
        while band.starts[i + 1] <= point:
            i += 1
        for shape in range(table.shape[1]):
            before = _point_before(band, i, band.low[i] + point - band.starts[i], shape)
            if before < 0:
                continue
            score = table[point - first_point, shape]
            if not IS_PAIRED[shape] and last_shape[before] == shape:
                score = max(score, _OMISSION_GOES_ON)
            if best[before] + score > best[point]:
                best[point], last_shape[point] = best[before] + score, shape


@kernel
def _trace_back(band: Band, last_shape: Ints) -> Ints:
    i, j = len(band.low) - 1, band.high[-1]
    path, points = np.zeros((i + j + 1, 2), np.int64), 1
    while i > 0 or j > 0:
        path[-points, 0], path[-points, 1] = i, j
        shape = last_shape[band.starts[i] + j - band.low[i]]
        i, j, points = i - SHAPES[shape, 0], j - SHAPES[shape, 1], points + 1
    return path[-points:]


@kernel
def bead_probabilities(band: Band, scores: Floats) -> tuple[Floats, float]:
    """Return each bead's probability by the forward-backward algorithm, as a table.

    The scores are logarithms. So is the second result, which is the summed weight of all paths.
    """
    forward = _forward(band, scores)
    total = np.logaddexp(np.logaddexp(forward[-1, 0], forward[-1, 1]), forward[-1, 2])
    # This is the probability that the path reaches a point, by the state in which it does so.
    reached = np.zeros(forward.shape)
    reached[-1] = np.exp(forward[-1] - total)
    probabilities = np.zeros(scores.shape, np.float32)
    for i in range(len(band.low) - 1, -1, -1):
        for j in range(band.high[i], band.low[i] - 1, -1):
            point = band.starts[i] + j - band.low[i]
            for shape in range(scores.shape[1]):
                before, state = _point_before(band, i, j, shape), _STATE_OF_SHAPE[shape]
                if before < 0 or reached[point, state] < _NEGLIGIBLE:
                    continue
                for previous in range(_STATES):
                    score = forward[before, previous] + _step(scores[point, shape], previous, state)
                    share = reached[point, state] * np.exp(score - forward[point, state])
                    reached[before, previous] += share
                    probabilities[point, shape] += share
    return probabilities, total


@kernel
def _forward(band: Band, scores: Floats) -> Floats:
    """Return the logarithm of the summed weight of the paths to each point, by their last state."""
    forward = np.full((len(scores), _STATES), -np.inf)
    forward[0, _PAIRED] = 0
    for i in range(len(band.low)):
        for j in range(band.low[i], band.high[i] + 1):
            point = band.starts[i] + j - band.low[i]
            for shape in range(scores.shape[1]):
                before, state = _point_before(band, i, j, shape), _STATE_OF_SHAPE[shape]
                if before < 0:
                    continue
                for previous in range(_STATES):
                    score = forward[before, previous] + _step(scores[point, shape], previous, state)
                    if score > forward[point, state] + _LOG_NEGLIGIBLE:
                        forward[point, state] = np.logaddexp(forward[point, state], score)
    return forward


@inlined
def _step(score: float, previous: int, state: int) -> float:
    """Return a bead's score, given the state before it."""
    if state == previous and state != _PAIRED:
        return _OMISSION_GOES_ON
    return score
