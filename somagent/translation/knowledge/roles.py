"""Who is the subject? Parsers are unsure of fronted objects, but a determiner may show the case."""

from dataclasses import dataclass, replace

import numpy as np

from somagent.corpus.columns import Columns, Ints, Keys
from somagent.corpus.text import Labels
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import token_keys
from somagent.methods.kernels.tables import Table, Tally

_DECISIVE = 0.9  # a marker is decisive if more than this share of its phrases have one role
_CLEAR_LEAD = 0.25  # between two markers' subject rates, which is needed to overrule the parser
_SMOOTHING = 2  # each marker is taken to have been seen so often in each role already


@dataclass(frozen=True, eq=False)
class CaseMarkers(Columns):
    """How often each marker belongs to a subject or an object, and how often to a subject.

    A phrase's marker is its first determiner, or its head word if it has none.
    """

    arguments: Table
    subjects: Table

    @classmethod
    def learn(cls, words: Labels, trees: Trees) -> CaseMarkers:
        tokens, markers = _arguments(words, trees)
        is_subject = trees.related(("nsubj",))[tokens].astype(np.float32)
        return cls(
            arguments=Tally().add(markers, np.ones(len(tokens))).table(),
            subjects=Tally().add(markers, is_subject).table(),
        )

    def corrected(self, words: Labels, trees: Trees) -> Trees:
        """Make the likelier of a verb's two arguments its subject, and the other its object.

        This is done where the parser gave both the same role, or a marker is decisive against it.
        """
        tokens, markers = _arguments(words, trees)
        rates = (self.subjects[markers] + _SMOOTHING) / (self.arguments[markers] + 2 * _SMOOTHING)
        heads = trees.head[tokens]
        is_one_of_two = np.bincount(heads + 1)[heads + 1] == 2  # a root's head is -1
        order = np.lexsort((rates, heads))
        pairs = order[is_one_of_two[order]].reshape(-1, 2).T
        (unlikelier, likelier), (low_rate, high_rate) = tokens[pairs], rates[pairs]

        is_subject = trees.related(("nsubj",))
        is_decisive = (low_rate < 1 - _DECISIVE) | (high_rate > _DECISIVE)
        is_overruled = is_subject[unlikelier] & is_decisive & (high_rate - low_rate > _CLEAR_LEAD)
        is_wrong = (is_subject[unlikelier] == is_subject[likelier]) | is_overruled
        is_wrong &= trees.tagged(("VERB",))[trees.head[unlikelier]]
        is_wrong &= (high_rate > 0.5) & (high_rate > low_rate)
        names, relations = trees.relation.names, trees.relation.ids.copy()
        relations[likelier[is_wrong]], relations[unlikelier[is_wrong]] = len(names), len(names) + 1
        return replace(trees, relation=Labels((*names, "nsubj", "obj"), relations))


def _arguments(words: Labels, trees: Trees) -> tuple[Ints, Keys]:
    """Return the head tokens of all subjects and objects, and the keys of their markers."""
    determiners = np.flatnonzero(trees.related(("det",)))[::-1]  # so that the first is written last
    marker_of = np.arange(len(trees.head))
    marker_of[trees.head_or_self[determiners]] = determiners
    tokens = np.flatnonzero(trees.related(("nsubj", "obj")))
    return tokens, token_keys(words)[marker_of[tokens]]
