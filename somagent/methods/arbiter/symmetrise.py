"""The classic ways to merge two one-directional alignments (Koehn, Och and Marcu 2003)."""

from typing import Literal

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.links import CellArrays, Cells, largest, partners
from somagent.corpus.text import MAX_TOKENS, Bitext

Heuristic = Literal[
    "intersection", "union", "grow", "grow-diag", "grow-diag-final", "grow-diag-final-and"
]
_UNLINKED = 0.3  # A token whose best cell scores less than this chooses no partner.
# The final step adds a link if so many of its two tokens are unlinked; three turns the step off.
_FREE_ENDS = {"grow": 3, "grow-diag": 3, "grow-diag-final": 1, "grow-diag-final-and": 2}


def choices(text: Bitext, cells: Cells, scores: Floats, side: int) -> Flags:
    """The cell that each token of one side (0 source, 1 target) scores best."""
    tokens, size = cells.tokens(text)[side], text.sides[side].size
    best, _ = partners(tokens, np.arange(len(cells)), scores, size)
    chosen = np.zeros(len(cells), np.bool_)
    chosen[best[largest(scores, tokens, size) > _UNLINKED]] = True
    return chosen


def symmetrise(cells: Cells, forward: Flags, backward: Flags, heuristic: Heuristic) -> Flags:
    """Which cells are links, given those that each direction has chosen."""
    if heuristic == "union":
        return forward | backward
    if heuristic == "intersection":
        return forward & backward
    return _grow_final(cells.arrays, forward, backward, "diag" in heuristic, _FREE_ENDS[heuristic])


@kernel
def _grow_final(
    cells: CellArrays, forward: Flags, backward: Flags, diagonal: bool, free_ends: int
) -> Flags:
    """Grow the intersection into the union, and then add the links of tokens that are left."""
    starts, i, j = cells
    linked = forward & backward
    taken = np.zeros((2, MAX_TOKENS), np.int8)  # By side and position: 1 if the token has a link.
    for pair in range(len(starts) - 1):
        span = slice(starts[pair], starts[pair + 1])
        union = starts[pair] + np.flatnonzero(forward[span] | backward[span])
        for row in union[linked[union]]:
            taken[0, i[row]] = taken[1, j[row]] = 1
        growing = True
        while growing:
            growing = False
            for row in union:
                has_free_end = not (taken[0, i[row]] and taken[1, j[row]])
                if has_free_end and _touches_a_link(cells, row, union, linked, diagonal):
                    linked[row] = growing = True
                    taken[0, i[row]] = taken[1, j[row]] = 1
        for direction in (forward, backward):
            for row in union:
                if direction[row] and 2 - taken[0, i[row]] - taken[1, j[row]] >= free_ends:
                    linked[row] = True
                    taken[0, i[row]] = taken[1, j[row]] = 1
        for row in union:
            taken[0, i[row]] = taken[1, j[row]] = 0
    return linked


@inlined
def _touches_a_link(
    cells: CellArrays, row: int, union: Ints, linked: Flags, diagonal: bool
) -> bool:
    _, i, j = cells
    for other in union:
        down, along = abs(i[other] - i[row]), abs(j[other] - j[row])
        if linked[other] and max(down, along) == 1 and (diagonal or down + along == 1):
            return True
    return False
