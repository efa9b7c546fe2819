"""Base chunks and clause roles, read off dependency trees."""

import numpy as np

from somagent.corpus.columns import Flags, Ints
from somagent.corpus.text import Labels
from somagent.corpus.trees import ROOT, UPOS, Trees

_CHUNK_OF_TAG = {
    **dict.fromkeys(("NOUN", "PROPN", "PRON", "NUM", "DET"), "NP"),
    **dict.fromkeys(("VERB", "AUX"), "VP"),
    "ADJ": "ADJP",
    "ADV": "ADVP",
    "ADP": "PP",
    "SCONJ": "SBAR",
    "PART": "PRT",
}
_CLAUSES = ("root", "ccomp", "xcomp", "advcl", "acl", "csubj", "parataxis")


def climb(trees: Trees, joins_head: Flags) -> Ints:
    """For each token, the first token on its way up that does not join its head."""
    above = np.where(joins_head, trees.head_or_self, np.arange(len(trees.head)))
    while not np.array_equal(higher := above[above], above):
        above = higher
    return above


def chunks(trees: Trees) -> Labels:
    """IOB labels of non-recursive chunks: B-NP, I-NP, B-VP, B-PP and so on, or O."""
    verbal, head = trees.tagged(("VERB", "AUX")), trees.head_or_self
    joins = trees.related(("det", "amod", "nummod", "compound", "flat", "fixed", "nmod:poss"))
    joins &= ~trees.related(("compound:prt",))
    joins |= trees.related(("aux",)) & verbal[head]
    joins |= trees.related(("advmod",)) & trees.tagged(("ADJ",))[head] & trees.tagged(("ADV",))
    joins &= ~trees.related(("advmod",)) | ~trees.heads_of(trees.related(("cop",)))[head]
    top = climb(trees, joins)
    names = ("O", *(f"{at}-{_CHUNK_OF_TAG.get(tag)}" for tag in UPOS for at in "BI"))
    inside = np.append(False, top[1:] == top[:-1])[: len(top)]
    ids = np.where(trees.tagged(_CHUNK_OF_TAG)[top], 1 + 2 * trees.upos[top] + inside, 0)
    return Labels.of(Labels(names, ids).tolist())


def roles(trees: Trees) -> Labels:
    """`subject` or `object` for each token of such a phrase, `verb` for a clause's verb group."""
    subject, is_object = trees.related(("nsubj",)), trees.related(("obj", "iobj"))
    verb = trees.tagged(("VERB", "AUX")) & ~trees.related(("amod",))
    verb |= trees.related(("compound:prt",))
    clause = trees.related(_CLAUSES) | verb | (trees.head == ROOT)
    top = climb(trees, ~(subject | is_object | clause))
    ids = np.select([trees.tagged(("PUNCT",)), verb, subject[top], is_object[top]], [0, 1, 2, 3])
    return Labels(("", "verb", "subject", "object"), ids.astype(np.int32))
