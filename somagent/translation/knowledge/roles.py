"""Who is the subject? Parsers are unsure of fronted objects, but a determiner may show the case."""

from dataclasses import dataclass, replace

import numpy as np

from somagent.corpus.columns import Columns, Ints, Keys
from somagent.corpus.text import Labels
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import token_keys
from somagent.methods.kernels.tables import Table, Tally

_DECISIVE = 0.9  # the share of a marker's phrases that have one role


@dataclass(frozen=True, eq=False)
class CaseMarkers(Columns):
    """By the determiner of an argument, or by its own word if it has none."""

    arguments: Table
    subjects: Table

    @classmethod
    def learn(cls, words: Labels, trees: Trees) -> "CaseMarkers":
        tokens, markers = _arguments(words, trees)
        counts = np.ones(len(tokens)), trees.related(("nsubj",))[tokens].astype(np.float32)
        return cls(*(Tally().add(markers, own).table() for own in counts))

    def corrected(self, words: Labels, trees: Trees) -> Trees:
        """Of a verb's two arguments, the likelier is made the subject: where the parser gave both
        the same role, or where a marker is decisive against it."""
        tokens, markers = _arguments(words, trees)
        shares = (self.subjects[markers] + 2) / (self.arguments[markers] + 4)
        order = np.lexsort((shares, trees.head[tokens]))
        order = order[np.bincount(trees.head[tokens] + 1)[trees.head[tokens[order]] + 1] == 2]
        (less, more), (low, high) = tokens[order].reshape(-1, 2).T, shares[order].reshape(-1, 2).T
        is_subject = trees.related(("nsubj",))
        contradicted = is_subject[less] & ((low < 1 - _DECISIVE) | (high > _DECISIVE))
        wrong = (is_subject[less] == is_subject[more]) | (contradicted & (high - low > 0.25))
        wrong &= trees.tagged(("VERB",))[trees.head[less]] & (high > 0.5) & (high > low)
        names, relations = trees.relation.names, trees.relation.ids.copy()
        relations[more[wrong]], relations[less[wrong]] = len(names), len(names) + 1
        return replace(trees, relation=Labels((*names, "nsubj", "obj"), relations))


def _arguments(words: Labels, trees: Trees) -> tuple[Ints, Keys]:
    marker, determiners = np.arange(len(trees.head)), np.flatnonzero(trees.related(("det",)))[::-1]
    marker[trees.head_or_self[determiners]] = determiners
    tokens = np.flatnonzero(trees.related(("nsubj", "obj")))
    return tokens, token_keys(words)[marker[tokens]]
