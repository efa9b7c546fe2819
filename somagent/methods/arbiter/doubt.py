"""Which pairs an expensive agent is best spent on."""

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.evidence import Verdict

_NEVER = 1e30


def doubt(draft: Verdict) -> Floats:
    """The expected number of wrong decisions in each pair."""
    errors = np.minimum(draft.confidence, 1 - draft.confidence)
    return np.bincount(draft.cells.pair, errors, draft.cells.pairs).astype(np.float32)


def threshold_for(doubts: Floats, budget: float) -> float:
    """The doubt that at most the share `budget` of the pairs exceeds."""
    if budget in (0, 1):  # whatever text the model meets later
        return -1.0 if budget else _NEVER
    return float(np.sort(doubts)[-1 - int(budget * len(doubts))])
