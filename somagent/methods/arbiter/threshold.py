"""The confidence that a cell needs to become a link."""

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext

_LOWEST, _HIGHEST = 0.3, 0.5
_MARGIN = 0.05  # The estimate of the F-score runs low, since some tokens have no true link.
# Between these ratios of its sides' lengths, a pair goes from a translation to a fragment.
_LOPSIDED, _IN_A_FRAGMENT = (4, 8), 0.75


def thresholds(text: Bitext, cells: Cells, confidence: Floats) -> Floats:
    """Each pair's threshold: one half, or less in a pair with few sure links.

    A link lowers the expected error rate if its probability exceeds half the F-score (Lipton et al.
    2014). The gold has no lopsided pairs. In those the few words of one side are chosen for want of
    others, so their links need more.
    """
    needed = np.clip(expected_f_score(text, cells, confidence) / 2 + _MARGIN, _LOWEST, _HIGHEST)
    shorter, longer = np.sort([text.source.lengths, text.target.lengths], axis=0)
    lopsidedness = np.interp(longer / np.maximum(shorter, 1), _LOPSIDED, (0, 1))
    needed += lopsidedness * (_IN_A_FRAGMENT - needed)
    return needed.astype(np.float32)


def expected_f_score(text: Bitext, cells: Cells, confidence: Floats) -> Floats:
    """Each pair's F-score, estimated as if each token of its shorter side had one true link."""
    pair, is_likely = cells.pair, confidence >= _HIGHEST
    expected_right = np.bincount(pair, confidence * is_likely, len(text))
    likely_links = np.bincount(pair, is_likely, len(text))
    true_links = np.minimum(text.source.lengths, text.target.lengths)
    f_score: Floats = 2 * expected_right / np.maximum(likely_links + true_links, 1)
    return f_score
