"""The weighted vote. It has no trained weights."""

from collections.abc import Iterable, Sequence

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.evidence import DECISIVE, Evidence
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext

_DECISIVE_WEIGHT = 2  # A fully decisive answer adds this to the weight of its agent's vote.
# The mean support is sharpened, and divided by a power of the best rivals' support. The three
# constants were chosen on the XL-WA dev sets.
_SHARPNESS, _RIVALRY, _RIVAL_SMOOTHING = 1.35, 0.35, 0.05
_TINY = 1e-9  # Keeps a cell without any voter from dividing by zero.

Ballot = tuple[Evidence, float]  # An agent's evidence, and the weight of its vote.


def vote(text: Bitext, cells: Cells, ballots: Sequence[Ballot], row: str | None = None) -> Floats:
    """The weighted mean, set against the best rival cells, and then raised by the advocates."""
    voters = [(evidence, weight) for evidence, weight in ballots if not evidence.advocates]
    mean = weighted_mean(cells, voters, row)
    best_in_row, best_in_column = (
        largest(mean, tokens, side.size)[tokens]
        for side, tokens in zip(text.sides, cells.tokens(text), strict=True)
    )
    rivals = np.sqrt(best_in_row * best_in_column)
    confidence = mean**_SHARPNESS / (rivals + _RIVAL_SMOOTHING) ** _RIVALRY
    for evidence, weight in ballots:
        if evidence.advocates:
            share = min(weight, 1) if voters else 1
            support = evidence.cells.values_at(evidence.support, cells)
            confidence += (1 - confidence) * share * support
    return confidence


def weighted_mean(cells: Cells, ballots: Iterable[Ballot], row: str | None = None) -> Floats:
    """Each cell's mean support among the agents that do not abstain on it.

    Evidence that has a `row` of that name votes with that row in place of its support.
    """
    total, total_weight = np.zeros(len(cells), np.float32), np.zeros(len(cells), np.float32)
    for evidence, weight in ballots:
        found = evidence.cells.find(cells)  # Where this is -1, it picks the zero appended below.
        speaks = found >= 0
        if evidence.complete is not None:
            speaks |= evidence.complete[cells.pair]
        support = evidence[row] if row and row in evidence.names else evidence.support
        weights = np.where(speaks, np.float32(weight), np.float32(0))
        if DECISIVE in evidence.names:
            weights += _DECISIVE_WEIGHT * np.append(evidence[DECISIVE], np.float32(0))[found]
        total += weights * np.append(support, np.float32(0))[found]
        total_weight += weights
    return np.clip(total / np.maximum(total_weight, _TINY), 0, 1)
