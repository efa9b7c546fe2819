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
# Tag t begins a chunk as label 1 + 2t, and continues one as the label after that.
_CHUNK_LABELS = ("O", *(f"{place}-{_CHUNK_OF_TAG.get(tag)}" for tag in UPOS for place in "BI"))
_IN_HEADS_CHUNK = ("det", "amod", "nummod", "compound", "flat", "fixed", "nmod:poss")
_CLAUSES = ("root", "ccomp", "xcomp", "advcl", "acl", "csubj", "parataxis")
_ROLES = ("", "verb", "subject", "object")


def climb(trees: Trees, joins_head: Flags) -> Ints:
    """For each token, the first token on its way up that does not join its head."""
    above = np.where(joins_head, trees.head_or_self, np.arange(len(trees.head)))
    while not np.array_equal(higher := above[above], above):
        above = higher
    return above


def chunks(trees: Trees) -> Labels:
    """IOB labels of non-recursive chunks: B-NP, I-NP, B-VP, B-PP and so on, or O."""
    chunk_head = climb(trees, _joins_heads_chunk(trees))
    continues = np.zeros(len(chunk_head), np.bool_)
    continues[1:] = chunk_head[1:] == chunk_head[:-1]
    in_chunk = trees.tagged(_CHUNK_OF_TAG)[chunk_head]
    ids = np.where(in_chunk, 1 + 2 * trees.upos[chunk_head] + continues, 0)
    return Labels.of(Labels(_CHUNK_LABELS, ids).tolist())


def _joins_heads_chunk(trees: Trees) -> Flags:
    """Which tokens are in one chunk with their head."""
    head = trees.head_or_self
    modifier = trees.related(_IN_HEADS_CHUNK) & ~trees.related(("compound:prt",))
    auxiliary = trees.related(("aux",)) & trees.tagged(("VERB", "AUX"))[head]
    # An adverb joins an adjective ("a very old dog"), unless that is a predicate ("is not old").
    attributive = trees.tagged(("ADJ",)) & ~trees.heads_of(trees.related(("cop",)))
    adverb = trees.related(("advmod",)) & trees.tagged(("ADV",)) & attributive[head]
    joins: Flags = modifier | auxiliary | adverb
    return joins


def roles(trees: Trees) -> Labels:
    """`subject` or `object` for each token of such a phrase, `verb` for a clause's verb group."""
    is_subject, is_object = trees.related(("nsubj",)), trees.related(("obj", "iobj"))
    is_verb = trees.tagged(("VERB", "AUX")) & ~trees.related(("amod",))
    is_verb |= trees.related(("compound:prt",))
    heads_clause = trees.related(_CLAUSES) | is_verb | (trees.head == ROOT)
    phrase_head = climb(trees, ~(is_subject | is_object | heads_clause))
    # The first condition that holds gives the role, in the order of `_ROLES`.
    conditions = [
        trees.tagged(("PUNCT",)),
        is_verb,
        is_subject[phrase_head],
        is_object[phrase_head],
    ]
    return Labels(_ROLES, np.select(conditions, list(range(len(_ROLES)))).astype(np.int32))
