"""Which cells the Arbiter considers for its draft."""

from collections.abc import Iterable

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import inlined, kernel, most_cells
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import CellArrays, Cells
from somagent.corpus.text import Bitext
from somagent.methods.kernels import hmm

_PROPOSED = 0.15  # An agent proposes the cells that it supports more than this.
_SHAREABLE = 0.3  # A cell with more support offers its partner to the adjacent tokens.
_TAKEN = 0.85  # A token whose best cell has this much support needs no neighbour's partner.


def candidates(text: Bitext, evidence: Iterable[Evidence]) -> Cells:
    """The cells that this evidence proposes for the draft."""
    cells = Cells.none(len(text))
    for opinion in evidence:
        if opinion.complete is None:
            cells |= opinion.cells.select(opinion.support > _PROPOSED)
        else:
            starts = text.source.starts, text.target.starts
            cells |= Cells(*_with_neighbours(*starts, opinion.cells.arrays, opinion.support))
    return cells


@kernel
def _with_neighbours(
    src_starts: Ints, tgt_starts: Ints, cells: CellArrays, support: Floats
) -> CellArrays:
    """Add the cells by which a token without a secure link could share a neighbour's."""
    starts, cell_i, cell_j = cells
    room = most_cells(src_starts, tgt_starts)
    out_i, out_j = np.empty(room, np.int16), np.empty(room, np.int16)
    out_starts, found = np.zeros(len(starts), np.int32), 0
    marks = np.zeros(hmm.scratch_size(src_starts, tgt_starts), np.uint8)  # One pair's matrix.
    for pair in range(len(starts) - 1):
        rows = src_starts[pair + 1] - src_starts[pair]
        columns = tgt_starts[pair + 1] - tgt_starts[pair]
        span = slice(starts[pair], starts[pair + 1])
        _mark(cell_i[span], cell_j[span], support[span], rows, columns, marks)
        for i in range(rows):
            for j in range(columns):
                # Every cell is written, and only a marked one is kept: a branch would be slower.
                at = np.uint64(found)
                out_i[at], out_j[at] = i, j
                found += marks[np.uint64(i * columns + j)]
        marks[: rows * columns] = 0
        out_starts[pair + 1] = found
    return out_starts, out_i[:found].copy(), out_j[:found].copy()


@inlined
def _mark(cell_i: Ints, cell_j: Ints, support: Floats, rows: int, columns: int, out: Ints) -> None:
    """Mark one pair's cells in its matrix, and the cells beside them whose token is free."""
    best = np.zeros(rows + columns, np.float32)  # The source tokens come first.
    for cell in range(len(support)):
        i, j = cell_i[cell], cell_j[cell]
        best[i] = max(best[i], support[cell])
        best[rows + j] = max(best[rows + j], support[cell])
    for cell in range(len(support)):
        i, j = cell_i[cell], cell_j[cell]
        out[i * columns + j] = 1
        if support[cell] <= _SHAREABLE:
            continue
        for step in (-1, 1):
            if 0 <= i + step < rows and best[i + step] < _TAKEN:
                out[(i + step) * columns + j] = 1
            if 0 <= j + step < columns and best[rows + j + step] < _TAKEN:
                out[i * columns + j + step] = 1
