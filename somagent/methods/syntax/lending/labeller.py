"""The relation of each arc, from the lender's arc where that is the same, else from like arcs."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Flags, Ints, Keys
from somagent.corpus.text import Labels
from somagent.corpus.trees import ROOT, UPOS
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.syntax.lending.classifier import Classifier, feature_rows
from somagent.methods.syntax.lending.projection import Projection

# Saved weights are in this order. Of the relations that a word may have, the first wins a tie.
RELATIONS = (
    *("dep", "case", "det", "aux", "cc", "mark", "punct", "root", "cop", "aux:pass", "advmod"),
    *("nsubj", "nsubj:pass", "csubj", "obj", "iobj", "obl", "obl:agent", "expl", "xcomp", "ccomp"),
    *("advcl", "acl", "acl:relcl", "amod", "nmod", "nmod:poss", "nummod", "appos", "conj"),
    *("compound", "compound:prt", "flat", "fixed", "parataxis", "discourse", "vocative"),
)
_OF_FUNCTION_WORDS = {
    "ADP": ("case", "mark", "compound:prt", "fixed"),
    "DET": ("det",),
    "AUX": ("aux", "aux:pass", "cop"),
    "CCONJ": ("cc",),
    "SCONJ": ("mark",),
    "PART": ("mark", "advmod", "compound:prt"),
    "PUNCT": ("punct",),
}
_OF_CONTENT_WORDS = set(RELATIONS) - {"root", "punct", "case", "det", "aux", "aux:pass", "cop"}
_ALLOWED = np.array(
    [np.isin(RELATIONS, list(_OF_FUNCTION_WORDS.get(tag, _OF_CONTENT_WORDS))) for tag in UPOS]
)
_SLOTS = 1 << 14
_TRUST = 2.0  # A sure link adds so much to the logit of the relation that it carries over.
_NONE = -1


@dataclass(frozen=True, eq=False)
class LentLabeller(Columns):
    classifier: Classifier

    @classmethod
    def untrained(cls) -> LentLabeller:
        return cls(Classifier.untrained(len(RELATIONS)))

    @classmethod
    def fit(cls, projection: Projection, upos: Ints, heads: Ints) -> LentLabeller:
        relations = _carried_over(projection, upos, heads)
        known = relations != _NONE
        targets = np.eye(len(RELATIONS), dtype=np.float32)[relations[known]]
        return cls(Classifier.fit(_features(projection, upos, heads)[known], targets, _SLOTS))

    def label(self, projection: Projection, upos: Ints, heads: Ints) -> Labels:
        scores = self.classifier.scores(_features(projection, upos, heads))
        carried = _carried_over(projection, upos, heads)
        known = np.flatnonzero(carried != _NONE)
        scores[known, carried[known]] += _TRUST * projection.confidence[known]
        relations = np.where(_ALLOWED[upos], scores, -np.inf).argmax(axis=1)
        is_name = upos == UPOS.index("PROPN")
        continues_name = is_name & np.roll(is_name, 1) & is_name[heads]
        relations[continues_name & (heads < np.arange(len(heads)))] = RELATIONS.index("flat")
        relations[heads == ROOT] = RELATIONS.index("root")
        return Labels(RELATIONS, relations.astype(np.int32))


def _carried_over(projection: Projection, upos: Ints, heads: Ints) -> Ints:
    """The partner's relation, for each word whose arc is the partner's and whose tag allows it."""
    numbers = {relation: number for number, relation in enumerate(RELATIONS)}
    by_name = [
        numbers.get(name, numbers.get(name.partition(":")[0], _NONE))
        for name in projection.relation.names
    ]
    relations = np.array(by_name)[projection.relation.ids]
    # Languages differ in how one noun modifies another, so the borrower's own words decide.
    modifies = projection.related("compound") | projection.related("amod")
    relations[modifies & (upos == UPOS.index("ADJ"))] = numbers["amod"]
    modifies |= projection.related("nmod:poss")
    relations[modifies & _governs(upos, heads, "ADP")] = numbers["nmod"]
    is_same_arc = projection.is_direct & (projection.head == heads)
    return np.where(is_same_arc & _ALLOWED[upos, relations], relations, _NONE)


def _governs(upos: Ints, heads: Ints, tag: str) -> Flags:
    """Which tokens have a dependent with this tag."""
    return np.isin(np.arange(len(heads)), heads[upos == UPOS.index(tag)])


def _features(projection: Projection, upos: Ints, heads: Ints) -> Keys:
    tokens = np.arange(len(heads))
    heads = np.where(heads == ROOT, tokens, heads)
    word, ending = token_keys(projection.words), token_keys(projection.words, -2)
    arc = combine(upos, upos[heads], heads < tokens)
    has_case, has_auxiliary = _governs(upos, heads, "ADP"), _governs(upos, heads, "AUX")
    return feature_rows(
        upos,
        arc,
        combine(word, upos[heads]),
        combine(arc, ending),
        combine(arc, has_case, _governs(upos, heads, "CCONJ"), _governs(upos, heads, "SCONJ")),
        combine(arc, has_case, has_auxiliary[heads]),
        combine(arc, abs(heads - tokens) == 1),
        combine(arc, projection.neighbours(word, -1)),
    )
