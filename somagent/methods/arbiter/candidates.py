"""Which cells the Arbiter considers for its draft."""

from collections.abc import Iterable

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import CellArrays, Cells
from somagent.corpus.text import Bitext
from somagent.methods.kernels.simd import lowest_bit

_PROPOSED = 0.15  # An agent proposes the cells that it supports more than this.
_SHAREABLE = 0.3  # A cell with more support offers its partner to the adjacent tokens.
_TAKEN = 0.85  # A token whose best cell has this much support needs no neighbour's partner.
_NEIGHBOURS = 4  # A cell has so many beside it.
_BITS = 64  # A pair's matrix of marks has a bit a cell, in words of this size.


def candidates(text: Bitext, evidence: Iterable[Evidence]) -> Cells:
    """The cells that this evidence proposes for the draft."""
    cells = Cells.none(len(text))
    for opinion in evidence:
        if opinion.complete is None:
            cells |= opinion.cells.select(opinion.support > _PROPOSED)
        else:
            cells |= _with_neighbours(text, opinion.cells, opinion.support)
    return cells


def _with_neighbours(text: Bitext, cells: Cells, support: Floats) -> Cells:
    """Add the cells by which a token without a secure link could share a neighbour's."""
    longest = max(int(side.lengths.max(initial=0)) for side in text.sides)
    best, marks = (
        np.zeros((2, longest), np.float32),
        np.zeros(longest**2 // _BITS + longest + 1, "u8"),
    )
    starts = np.zeros(len(text) + 1, np.int32)
    i, j = np.empty((2, (1 + _NEIGHBOURS) * len(cells)), np.int16)
    lengths = text.source.lengths, text.target.lengths
    _widen(lengths, cells.arrays, support, best, marks, (starts, i, j))
    return Cells(starts, i[: starts[-1]].copy(), j[: starts[-1]].copy())


@in_place_kernel
def _widen(
    lengths: tuple[Ints, Ints],
    cells: CellArrays,
    support: Floats,
    best: Floats,
    marks: Keys,
    out: CellArrays,
) -> None:
    """Mark each pair's cells and their neighbours, and then list the marks in order."""
    (starts, cell_i, cell_j), (out_starts, out_i, out_j), found = cells, out, 0
    for pair in range(len(starts) - 1):
        rows, columns = lengths[0][pair], lengths[1][pair]
        span = slice(starts[pair], starts[pair + 1])
        _mark(cell_i[span], cell_j[span], support[span], rows, columns, best, marks)
        for word in range((rows * columns + _BITS - 1) // _BITS):
            bits, marks[word] = marks[word], 0
            while bits:
                cell = np.uint32(word * _BITS + lowest_bit(bits))
                out_i[found], out_j[found] = cell // np.uint32(columns), cell % np.uint32(columns)
                found, bits = found + 1, bits & (bits - np.uint64(1))
        out_starts[pair + 1] = found


@inner_step
def _mark(
    cell_i: Ints, cell_j: Ints, support: Floats, rows: int, columns: int, best: Floats, marks: Keys
) -> None:
    """Mark one pair's cells in its matrix, and the cells beside them whose token is free."""
    for token in range(max(rows, columns)):
        best[0, token] = best[1, token] = 0
    for cell in range(len(support)):
        i, j = cell_i[cell], cell_j[cell]
        best[0, i], best[1, j] = max(best[0, i], support[cell]), max(best[1, j], support[cell])
    for cell in range(len(support)):
        i, j = cell_i[cell], cell_j[cell]
        _set_bit(marks, i * columns + j, True)
        if support[cell] <= _SHAREABLE:
            continue
        for step in (-1, 1):
            if 0 <= i + step < rows:
                _set_bit(marks, (i + step) * columns + j, best[0, i + step] < _TAKEN)
            if 0 <= j + step < columns:
                _set_bit(marks, i * columns + j + step, best[1, j + step] < _TAKEN)


@inner_step
def _set_bit(marks: Keys, cell: int, is_marked: bool) -> None:
    marks[np.uint64(cell // _BITS)] |= np.uint64(is_marked) << np.uint64(cell % _BITS)
