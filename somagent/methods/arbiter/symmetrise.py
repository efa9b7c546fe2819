"""The classic ways to merge two one-directional alignments (Koehn, Och and Marcu 2003)."""

from typing import Literal

import numpy as np

from somagent.corpus.columns import Flags, Floats
from somagent.corpus.compiled import kernel
from somagent.corpus.links import CellArrays, Cells, largest, partners
from somagent.corpus.text import MAX_TOKENS, Bitext

Heuristic = Literal[
    "intersection", "union", "grow", "grow-diag", "grow-diag-final", "grow-diag-final-and"
]
_UNLINKED = 0.3  # a token whose best cell scores less chooses none


def choices(text: Bitext, cells: Cells, scores: Floats, side: int) -> Flags:
    """The cell that each token of one side (0 source, 1 target) scores best."""
    own, size = cells.tokens(text)[side], text.sides[side].size
    best, _ = partners(own, np.arange(len(cells)), scores, size)
    chosen = np.zeros(len(cells), np.bool_)
    chosen[best[largest(scores, own, size) > _UNLINKED]] = True
    return chosen


def symmetrise(cells: Cells, forward: Flags, backward: Flags, heuristic: Heuristic) -> Flags:
    if heuristic == "union":
        return forward | backward
    if heuristic == "intersection":
        return forward & backward
    free_ends = 2 if heuristic.endswith("and") else 1 if heuristic.endswith("final") else 3
    return _grow(cells.arrays, forward, backward, 2 if "diag" in heuristic else 1, free_ends)


@kernel
def _grow(cells: CellArrays, forward: Flags, backward: Flags, reach: int, free_ends: int) -> Flags:
    """Neighbours are within `reach` steps; the final step needs `free_ends` unlinked tokens."""
    starts, i, j = cells
    linked = forward & backward
    sources, targets = np.zeros(MAX_TOKENS, np.int8), np.zeros(MAX_TOKENS, np.int8)  # 1: linked
    for pair in range(len(starts) - 1):
        own = slice(starts[pair], starts[pair + 1])
        rows = starts[pair] + np.flatnonzero(forward[own] | backward[own])
        for row in rows[linked[rows]]:
            sources[i[row]] = targets[j[row]] = 1
        growing = True
        while growing:
            growing = False
            for row in rows:
                if sources[i[row]] and targets[j[row]]:
                    continue
                for other in rows:
                    down, along = abs(i[other] - i[row]), abs(j[other] - j[row])
                    if linked[other] and max(down, along) == 1 and down + along <= reach:
                        linked[row] = growing = True
                        sources[i[row]] = targets[j[row]] = 1
        for direction in (forward, backward):
            for row in rows:
                if direction[row] and 2 - sources[i[row]] - targets[j[row]] >= free_ends:
                    linked[row] = True
                    sources[i[row]] = targets[j[row]] = 1
        for row in rows:
            sources[i[row]] = targets[j[row]] = 0
    return linked
