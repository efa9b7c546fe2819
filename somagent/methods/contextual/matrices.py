"""Kernels for the small matrices of one pair.

NumPy would hand the GIL over at each of its many calls for a pair, which leaves most cores and any
GPU waiting. All arrays here are float32 and contiguous.
"""

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import in_place_kernel, inner_step, kernel
from somagent.methods.kernels.simd import WIDTH, load, multiply_add, spread, total
from somagent.methods.kernels.vectors import SHORTEST

INVERSE_TEMPERATURE = 25.0  # Cosines lie close together, so their softmax must be sharp.
_TILE = 4  # So many products share each load of a row.


def pooled(subwords: Floats, starts: Ints) -> Floats:
    """Return the sum of each token's subwords, scaled to length one."""
    return unit_sums(np.require(subwords, np.float32, ["C", "W"]), starts.astype(np.intp))


@kernel
def unit_sums(subwords: Floats, starts: Ints) -> Floats:
    """Do as `pooled` does, within another kernel."""
    sums = np.zeros((len(starts) - 1, subwords.shape[1]), np.float32)
    for token in range(len(sums)):
        for subword in range(starts[token], starts[token + 1]):
            for n in range(sums.shape[1]):
                sums[token, n] += subwords[subword, n]
    scale_to_unit_length(sums)
    return sums


@in_place_kernel
def scale_to_unit_length(rows: Floats) -> None:
    for row in range(len(rows)):
        squares = _four_products(rows, row, rows, (row, row, row, row))[0]
        scale = np.float32(1 / max(np.sqrt(squares), SHORTEST))
        for n in range(rows.shape[1]):
            rows[row, n] *= scale


@kernel
def rows_at(table: Floats, rows: Ints) -> Floats:
    """Compute `table[rows]`, which Numba is slow to compile."""
    out = np.empty((len(rows), table.shape[1]), np.float32)
    for row in range(len(rows)):
        for n in range(table.shape[1]):
            out[row, n] = table[rows[row], n]
    return out


@kernel
def products(rows: Floats, columns: Floats) -> Floats:
    """Compute `rows @ columns.T`."""
    out, last = np.empty((len(rows), len(columns)), np.float32), len(columns) - 1
    for first in range(0, len(columns), _TILE):
        tile = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        for row in range(len(rows)):
            sums = _four_products(rows, row, columns, tile)
            for n in range(_TILE):
                out[row, tile[n]] = sums[n]
    return out


@inner_step
def _four_products(
    rows: Floats, row: int, columns: Floats, tile: tuple[int, int, int, int]
) -> tuple[float, float, float, float]:
    """Multiply one row by four of the `columns`."""
    size = rows.shape[1]
    whole = size - size % WIDTH
    s0 = s1 = s2 = s3 = spread(0.0)
    for at in range(0, whole, WIDTH):
        values = load(rows, row * size + at)
        s0 = multiply_add(values, load(columns, tile[0] * size + at), s0)
        s1 = multiply_add(values, load(columns, tile[1] * size + at), s1)
        s2 = multiply_add(values, load(columns, tile[2] * size + at), s2)
        s3 = multiply_add(values, load(columns, tile[3] * size + at), s3)
    t0, t1, t2, t3 = total(s0), total(s1), total(s2), total(s3)
    for at in range(whole, size):
        t0 += rows[row, at] * columns[tile[0], at]
        t1 += rows[row, at] * columns[tile[1], at]
        t2 += rows[row, at] * columns[tile[2], at]
        t3 += rows[row, at] * columns[tile[3], at]
    return t0, t1, t2, t3


@kernel
def choices(cosines: Floats) -> tuple[Floats, Floats]:
    """Return the softmax over each row, and that over each column."""
    rows, columns = cosines.shape
    by_row, by_column = np.empty_like(cosines), np.empty_like(cosines)
    row_sums, column_sums = np.zeros(rows, np.float32), np.zeros(columns, np.float32)
    for i in range(rows):
        for j in range(columns):
            # No cosine passes 1, so none overflows.
            by_row[i, j] = np.exp(np.float32(INVERSE_TEMPERATURE * (cosines[i, j] - 1)))
            row_sums[i] += by_row[i, j]
            column_sums[j] += by_row[i, j]
    for i in range(rows):
        for j in range(columns):
            by_column[i, j] = by_row[i, j] / column_sums[j]
            by_row[i, j] /= row_sums[i]
    return by_row, by_column


@in_place_kernel
def write_best_of_subwords(scores: Floats, rows: Ints, columns: Ints, out: Floats) -> None:
    """Give each cell of two tokens the highest score among their subwords.

    `rows` and `columns` have the first subword of each token.
    """
    for i in range(len(rows) - 1):
        for j in range(len(columns) - 1):
            best = scores[rows[i], columns[j]]
            for row in range(rows[i], rows[i + 1]):
                for column in range(columns[j], columns[j + 1]):
                    best = max(best, scores[row, column])
            out[i, j] = best
