"""The weighted vote. It has no trained weights."""

from collections.abc import Mapping

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.evidence import DECISIVE, Evidence
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext

_DECISIVE_WEIGHT = 2
_STEEPNESS, _RIVALRY = 1.35, 0.35


def vote(
    text: Bitext,
    cells: Cells,
    opinions: Mapping[str, Evidence],
    weights: Mapping[str, float],
    row: str = "",
) -> Floats:
    """The weighted mean, set against the best rival cells, and then raised by the advocates."""
    judging = {agent: said for agent, said in opinions.items() if not said.advocates}
    confidence = (
        weighted_mean(cells, judging, weights, row) if judging else np.zeros(len(cells), "f")
    )
    rivals = [
        largest(confidence, tokens, side.size)[tokens]
        for side, tokens in zip(text.sides, cells.tokens(text), strict=True)
    ]
    confidence = confidence**_STEEPNESS / (np.sqrt(rivals[0] * rivals[1]) + 0.05) ** _RIVALRY
    for agent, said in opinions.items():
        if said.advocates:
            weight = min(weights[agent], 1) if judging else 1
            confidence += (1 - confidence) * weight * said.cells.values_at(said.support, cells)
    return confidence


def weighted_mean(
    cells: Cells, opinions: Mapping[str, Evidence], weights: Mapping[str, float], row: str = ""
) -> Floats:
    """Of the agents that do not abstain. One that has a `row` of that name votes with it."""
    total, weight = np.zeros(len(cells), np.float32), np.zeros(len(cells), np.float32)
    for agent, evidence in opinions.items():
        found = evidence.cells.find(cells)
        speaks = found >= 0
        if evidence.complete is not None:
            speaks |= evidence.complete[cells.pair]
        support = evidence[row] if row in evidence.names else evidence.support
        say = np.float32(weights[agent]) * speaks
        if DECISIVE in evidence.names:
            say += _DECISIVE_WEIGHT * np.append(evidence[DECISIVE], np.float32(0))[found]
        total += say * np.append(support, np.float32(0))[found]
        weight += say
    return np.clip(total / np.maximum(weight, 1e-9), 0, 1)
