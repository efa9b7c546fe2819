"""What follows from the confidences: which cells become links, and each pair's score."""

import numpy as np

from somagent.corpus.columns import Flags, Floats, lengths_of
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext, Side
from somagent.methods.kernels.keys import name_keys
from somagent.methods.kernels.shapes import shapes

_LOWEST, _MARGIN = 0.3, 0.05
_CUT_SHORT, _BY_PLACE, _GROUNDED = 0.75, 0.7, 0.4


def thresholds(text: Bitext, cells: Cells, confidence: Floats) -> Floats:
    """The confidence that each cell needs: one half, or less in a pair with few sure links.

    A link lowers the expected error rate if its probability exceeds half the F-score (Lipton et al.
    2014). The pair's F-score is estimated as if each token of its shorter side had one true link.
    """
    pair, sure = cells.pair, confidence >= 0.5
    right, found = (np.bincount(pair, values, len(text)) for values in (confidence * sure, sure))
    true = np.minimum(*(side.lengths for side in text.sides))
    needed: Floats = np.clip(right / np.maximum(found + true, 1) + _MARGIN, _LOWEST, 0.5)[pair]
    return needed


def pair_scores(text: Bitext, links: Cells, confidence: Floats, grounds: Floats) -> Floats:
    """How much of each pair is a translation: the share of its less well linked side that is
    linked, reduced where the links mostly join copies of the same word or have no `grounds` but
    their place, and where only one side ends in punctuation."""
    ends, shares, pair = links.tokens(text), [], links.pair
    for side, own, other in zip(text.sides, ends, ends[::-1], strict=True):
        sharing = np.bincount(other)[other]  # one word cannot translate ten
        credit = largest(confidence * np.minimum(2 / sharing, 1), own, side.size)
        linked = np.bincount(side.sentence_of, credit, len(text))
        shares.append(linked / np.maximum(side.lengths, 1))
    source, target = text.source.words, text.target.words
    shape, src_words = shapes(source), source.ids[ends[0]]
    lettered = ~(shape.punctuation | shape.digit)[src_words]
    copied = lettered & (name_keys(source)[src_words] == name_keys(target)[target.ids[ends[1]]])
    copies, words = (np.bincount(pair, flags, len(text)) for flags in (copied, lettered))
    doubt = np.bincount(pair, np.maximum(1 - grounds / _GROUNDED, 0), len(text))
    grounded = 1 - _BY_PLACE * doubt / np.maximum(lengths_of(links.starts), 1)
    names = np.bincount(pair, copied & shape.capital[src_words], len(text))
    copies = np.where(copies < words, copies - names / 2, copies)  # names are rightly copied
    translated = np.clip((0.9 - copies / (words + 0.5)) / 0.4, 0.05, 1)
    closed = [_ends_in_a_mark(side) for side in text.sides]
    whole = np.where(closed[0] == closed[1], 1, _CUT_SHORT)
    scores: Floats = (np.minimum(*shares) * translated * whole * grounded).astype(np.float32)
    return scores


def _ends_in_a_mark(side: Side) -> Flags:
    marks = np.append(shapes(side.words).punctuation[side.words.ids], False)
    return marks[side.starts[1:] - 1]
