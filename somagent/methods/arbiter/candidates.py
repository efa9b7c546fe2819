"""Which cells the Arbiter considers."""

from collections.abc import Iterable

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import kernel, most_cells
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.links import CellArrays, Cells
from somagent.corpus.text import Bitext
from somagent.methods.kernels import hmm

_STILL_OPEN = 0.02  # the confidence below which a cell is dropped from later hearings
_PROPOSED = 0.15  # the support from which an agent's cell is considered
_SECURE, _WEAK = 0.3, 0.85


def candidates(text: Bitext, opinions: Iterable[Evidence], last: Verdict | None) -> Cells:
    """`opinions` are those that are new since the `last` hearing."""
    cells = last.cells.select(last.confidence > _STILL_OPEN) if last else Cells.none(len(text))
    for evidence in opinions:
        if evidence.complete is None:
            cells |= evidence.cells.select(evidence.support > _PROPOSED)
        else:
            starts = text.source.starts, text.target.starts
            cells |= Cells(*_with_neighbours(*starts, evidence.cells.arrays, evidence.support))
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
    marks = np.zeros(hmm.scratch_size(src_starts, tgt_starts), np.uint8)
    for pair in range(len(starts) - 1):
        rows = src_starts[pair + 1] - src_starts[pair]
        columns = tgt_starts[pair + 1] - tgt_starts[pair]
        best = np.zeros(rows + columns, np.float32)
        for cell in range(starts[pair], starts[pair + 1]):
            for token in (cell_i[cell] + 0, rows + cell_j[cell]):
                best[token] = max(best[token], support[cell])
        for cell in range(starts[pair], starts[pair + 1]):
            i, j = cell_i[cell], cell_j[cell]
            marks[i * columns + j] = 1
            for step in range(-1, 2 if support[cell] > _SECURE else -1, 2):
                if 0 <= i + step < rows and best[i + step] < _WEAK:
                    marks[(i + step) * columns + j] = 1
                if 0 <= j + step < columns and best[rows + j + step] < _WEAK:
                    marks[i * columns + j + step] = 1
        for i in range(rows):
            for j in range(columns):
                at = np.uint64(found)
                out_i[at], out_j[at] = i, j
                found += marks[np.uint64(i * columns + j)]
        marks[: rows * columns] = 0
        out_starts[pair + 1] = found
    return out_starts, out_i[:found].copy(), out_j[:found].copy()
