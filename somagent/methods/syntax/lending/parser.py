"""Trees that follow the projected arcs where they can, and the corpus's habits elsewhere."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints
from somagent.corpus.trees import ROOT, UPOS
from somagent.methods.syntax.lending import arcs
from somagent.methods.syntax.lending.arcs import ArcFeatures
from somagent.methods.syntax.lending.conventions import follow_conventions
from somagent.methods.syntax.lending.eisner import best_tree
from somagent.methods.syntax.lending.projection import UNKNOWN, Projection

_SLOTS = 1 << 19  # The kernels need a power of two.
_PASSES = 2
_RATE = 0.03  # The step of gradient descent in the first pass; in pass n it is an nth of this.
_TRUST = 2.0  # A sure link adds so much to the log probability of the arc that it carries over.
_TRUST_IF_INDIRECT = 1.0  # It adds this if the arc skips a word that has no partner.
_LONGEST = 200  # Parsing takes cubic time, so a longer segment becomes several trees.
_IMPOSSIBLE = -1e6


@dataclass(frozen=True, eq=False)
class LentParser(Columns):
    weights: Floats  # One a slot, in float16.

    @classmethod
    def untrained(cls) -> LentParser:
        return cls(np.zeros(1, np.float16))

    @classmethod
    def fit(cls, projection: Projection, upos: Ints) -> LentParser:
        """Learn from the projected arcs, parse, and learn again from those whole trees.

        Long and recast arcs are seldom projected, so the first model has seen too few of them.
        """
        projected = np.where(projection.is_direct, projection.head, UNKNOWN)
        first = cls._fit_to(projection, upos, projected)
        return cls._fit_to(projection, upos, first.parse(projection, upos))

    @classmethod
    def _fit_to(cls, projection: Projection, upos: Ints, heads: Ints) -> LentParser:
        features, spans = ArcFeatures.of(projection, upos), _spans(projection.starts)
        heads = np.where(upos == UPOS.index("PUNCT"), UNKNOWN, heads).astype(np.int64)
        weights, random = np.zeros(_SLOTS, np.float32), np.random.default_rng(0)
        for number in range(1, _PASSES + 1):
            arcs.descend(weights, features, random.permutation(spans), heads, _RATE / number)
        return cls(weights.astype(np.float16))

    def parse(self, projection: Projection, upos: Ints) -> Ints:
        """Each token's head, counted through the projection, or ROOT."""
        features, heads = ArcFeatures.of(projection, upos), np.empty(len(upos), np.int32)
        is_mark = upos == UPOS.index("PUNCT")
        tokens = np.arange(len(upos))
        projected = np.where(projection.head == ROOT, tokens, projection.head)
        trust = np.where(projection.is_direct, _TRUST, _TRUST_IF_INDIRECT) * projection.confidence
        for begin, end in _spans(projection.starts).tolist():
            span = slice(begin, end)
            scores = arcs.log_probabilities(self._weights, features, begin, end)
            scores += trust[span, None] * (projected[span, None] == tokens[span])
            scores[is_mark[span]] = 0  # Marks are attached afterwards, by rule.
            scores[:, is_mark[span]] = _IMPOSSIBLE
            tree = best_tree(scores)
            follow_conventions(tree, features.upos[span])
            heads[span] = np.where(tree == ROOT, ROOT, tree + begin)
        return heads

    @cached_property
    def _weights(self) -> Floats:
        return self.weights.astype(np.float32)


def _spans(starts: Ints) -> Ints:
    """The first token and the end of each stretch that gets one tree."""
    spans = [
        (begin, min(begin + _LONGEST, end))
        for first, end in pairwise(starts.tolist())
        for begin in range(first, end, _LONGEST)
    ]
    return np.array(spans, np.int64).reshape(-1, 2)
