"""Which pairs an expensive agent is best spent on."""

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.evidence import Verdict
from somagent.corpus.text import Bitext

ALWAYS, NEVER = -1.0, 1e30  # The thresholds of doubt that every pair exceeds, and that none does.
_PER_HUNDRED = 100


def doubt(draft: Verdict) -> Floats:
    """The expected number of wrong decisions in each pair."""
    errors = np.minimum(draft.confidence, 1 - draft.confidence)
    return np.bincount(draft.cells.pair, errors, draft.cells.pairs).astype(np.float32)


def doubt_rate(draft: Verdict, text: Bitext) -> Floats:
    """The doubt of each pair for every hundred tokens, since an expert's time goes by the token."""
    tokens = text.source.lengths + text.target.lengths
    rate: Floats = (_PER_HUNDRED * doubt(draft) / np.maximum(tokens, 1)).astype(np.float32)
    return rate


def threshold_for(doubts: Floats, budget: float) -> float:
    """The doubt that at most the share `budget` of the pairs exceeds.

    A budget of 0 or 1 holds for whatever text a saved model meets later.
    """
    if budget == 0:
        return NEVER
    if budget == 1:
        return ALWAYS
    return float(np.sort(doubts)[-1 - int(budget * len(doubts))])
