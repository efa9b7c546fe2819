"""Learned spelling correspondences as evidence for links."""

from collections import Counter

import numpy as np

from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, fold
from somagent.methods.cognates import edit_model
from somagent.methods.cognates.edit_model import EditModel
from somagent.methods.kernels.shapes import shapes

_SHORTEST, _SURE = 4, 0.8
_TYPICAL, _SPREAD = -1.3, 0.25  # of the log score a letter at which words begin to look related


def _between_words(text: Bitext, cells: Cells) -> Cells:
    """Only the cells between words that are long enough to show a relationship."""
    keep = np.ones(len(cells), np.bool_)
    for side, tokens in zip(text.sides, cells.tokens(text), strict=True):
        shape = shapes(side.words)
        keep &= ((shape.length >= _SHORTEST) & ~shape.digit)[side.words.ids[tokens]]
    return cells.select(keep)


def linked_words(text: Bitext, verdict: Verdict) -> Counter[tuple[str, str]]:
    ends = _between_words(text, verdict.cells.select(verdict.confidence > _SURE)).tokens(text)
    words = (side.words.folded_at(tokens) for side, tokens in zip(text.sides, ends, strict=True))
    return Counter(zip(*words, strict=True))


def weigh(text: Bitext, cells: Cells, model: EditModel) -> Evidence:
    cells = _between_words(text, cells)
    words = [
        side.words.ids[tokens] for side, tokens in zip(text.sides, cells.tokens(text), strict=True)
    ]
    source, target = (edit_model.marked(list(map(fold, side.words.names))) for side in text.sides)
    length = np.maximum(np.diff(source.starts)[words[0]], np.diff(target.starts)[words[1]])
    a_letter = edit_model.log_scores(model, source, target, words[0], words[1]) / length
    support = 1 / (1 + np.exp((_TYPICAL - a_letter) / _SPREAD))
    speaks = support > 0.1
    return Evidence.on(cells.select(speaks), {"support": support[speaks]}, advocates=True)
