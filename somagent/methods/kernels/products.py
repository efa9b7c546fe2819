"""The layers of a small network, with results for each row that depend on no other row.

NumPy's BLAS is as fast, but rounds a row differently by its place in the matrix.
"""

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.methods.kernels.simd import WIDTH, load, multiply_add, spread, store

_TILE_ROWS = 6  # So many rows share each load of the weights. Their sums just fit AVX2's registers.


def product(rows: Floats, weights: Floats) -> Floats:
    """Compute `rows @ weights.T` in float32."""
    units, inputs = weights.shape
    if rows.shape[1] != inputs:
        raise ValueError(f"rows of {rows.shape[1]} numbers do not fit weights for {inputs}")
    padded = np.pad(weights, ((0, -units % WIDTH), (0, 0))) if units % WIDTH else weights
    panels = np.array(padded.reshape(-1, WIDTH, inputs).transpose(0, 2, 1), np.float32, order="C")
    out = np.empty((len(rows), len(padded)), np.float32)
    _write_product(np.require(rows, np.float32, ["C", "W"]), panels, out)
    return np.ascontiguousarray(out[:, :units])


def largest_pieces(pieces: Floats) -> Floats:
    """Compute a maxout layer's `pieces.max(axis=2)`, for which NumPy is slow."""
    out = np.empty(pieces.shape[:2], np.float32)
    _write_largest(np.require(pieces, np.float32, ["C", "W"]), out)
    return out


@in_place_kernel
def _write_product(rows: Floats, panels: Floats, out: Floats) -> None:
    """`panels` has the weights as (units / WIDTH, inputs, WIDTH)."""
    for row in range(0, len(rows), _TILE_ROWS):
        for panel in range(len(panels)):
            _write_tile(rows, row, panels, panel, out)


@inner_step
def _write_tile(rows: Floats, row: int, panels: Floats, panel: int, out: Floats) -> None:
    """Write one panel's units for the rows from `row` on. Past the end, the last row repeats."""
    inputs, last = rows.shape[1], len(rows) - 1
    r0, r1, r2 = np.uint64(row), np.uint64(min(row + 1, last)), np.uint64(min(row + 2, last))
    r3, r4 = np.uint64(min(row + 3, last)), np.uint64(min(row + 4, last))
    r5 = np.uint64(min(row + 5, last))
    s0 = s1 = s2 = s3 = s4 = s5 = spread(0.0)
    for n in range(inputs):
        weights, column = load(panels, (panel * inputs + n) * WIDTH), np.uint64(n)
        s0 = multiply_add(spread(rows[r0, column]), weights, s0)
        s1 = multiply_add(spread(rows[r1, column]), weights, s1)
        s2 = multiply_add(spread(rows[r2, column]), weights, s2)
        s3 = multiply_add(spread(rows[r3, column]), weights, s3)
        s4 = multiply_add(spread(rows[r4, column]), weights, s4)
        s5 = multiply_add(spread(rows[r5, column]), weights, s5)
    for offset, sums in enumerate((s0, s1, s2, s3, s4, s5)):
        store(out, min(row + offset, last) * out.shape[1] + panel * WIDTH, sums)


@in_place_kernel
def _write_largest(pieces: Floats, out: Floats) -> None:
    for row in range(len(out)):
        for unit in range(out.shape[1]):
            best = pieces[row, unit, 0]
            for piece in range(1, pieces.shape[2]):
                best = max(best, pieces[row, unit, piece])
            out[row, unit] = best
