"""How well a link fits the two trees, given the other links."""

import numpy as np

from somagent.corpus.columns import Array
from somagent.corpus.evidence import Evidence, Traits, Verdict
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext
from somagent.corpus.trees import Parse, Trees
from somagent.methods.kernels.keys import string_keys

_TAG_CLASSES = {
    "noun": ("NOUN", "PROPN", "NUM"),
    "verb": ("VERB",),
    "modifier": ("ADJ", "ADV"),
    "auxiliary": ("AUX",),
    "determiner": ("DET",),
    "adposition": ("ADP",),
    "pronoun": ("PRON",),
    "connective": ("CCONJ", "SCONJ", "PART"),
}
_RELATION_CLASSES = {
    "subject": ("nsubj",),
    "clitic": ("expl", "compound:prt", "fixed"),
    "in_name": ("compound", "flat"),
}
# Support is half how alike the two tokens are, and up to half how surely their heads or
# dependents are linked. That half counts fully only for tokens that are alike.
_TAG_WEIGHT, _RELATION_WEIGHT = 0.6, 0.4
_LIKENESS_WEIGHT, _NEIGHBOUR_WEIGHT = 0.5, 0.25


def syntactic_traits(text: Bitext, parse: Parse) -> Traits:
    """Each token's word class, relation and direction to its head; all zero without trees."""
    sides = []
    for side, trees in zip(text.sides, parse.sides, strict=True):
        names = ("parsed", *_TAG_CLASSES, *_RELATION_CLASSES, "head_next", "head_before")
        traits: dict[str, Array] = dict.fromkeys(names, np.zeros(side.size))
        if trees:
            offset = trees.head_or_self - np.arange(side.size)
            traits |= {"parsed": np.ones(side.size)}
            traits |= {name: trees.tagged(tags) for name, tags in _TAG_CLASSES.items()}
            traits |= {name: trees.related(labels) for name, labels in _RELATION_CLASSES.items()}
            traits |= {"head_next": offset == 1, "head_before": offset < 0}
        sides.append(traits)
    return Traits.of(*sides)


def weigh(text: Bitext, parse: Parse, draft: Verdict) -> Evidence:
    """Give evidence on the draft's cells: a link fits if its tokens have the same tag and relation,
    and if their heads, or two of their dependents, are linked too.

    With one tree, there is nothing to compare, and the evidence only describes the tokens.
    """
    cells, traits = draft.cells, syntactic_traits(text, parse)
    if not (parse.source and parse.target):
        return Evidence.on(Cells.none(len(text)), {"support": np.zeros(0)}, traits)
    source, target = cells.tokens(text)
    src_heads, tgt_heads = parse.source.head_or_self[source], parse.target.head_or_self[target]
    src_is_root, tgt_is_root = src_heads == source, tgt_heads == target
    have_heads = ~src_is_root & ~tgt_is_root
    head_cells, head_row = Cells.between(text, src_heads, tgt_heads)
    heads_linked = np.where(have_heads, draft.at(head_cells)[head_row], src_is_root & tgt_is_root)
    surest_below = largest(np.where(have_heads, draft.confidence, 0), head_row, len(head_cells))
    dependents_linked = head_cells.values_at(surest_below, cells)

    same_tag = parse.source.upos[source] == parse.target.upos[target]
    same_relation = _relation_keys(parse.source)[source] == _relation_keys(parse.target)[target]
    likeness = _TAG_WEIGHT * same_tag + _RELATION_WEIGHT * same_relation
    neighbours = np.maximum(heads_linked, dependents_linked)
    values = {
        "support": _LIKENESS_WEIGHT * likeness + _NEIGHBOUR_WEIGHT * (1 + likeness) * neighbours,
        "heads": heads_linked,
        "dependents": dependents_linked,
        "compared": np.ones(len(cells)),
        "same_tag": same_tag,
        "same_relation": same_relation,
    }
    return Evidence.on(cells, values, traits)


def _relation_keys(trees: Trees) -> Array:
    """A key for each token's relation without its subtype, so that `nsubj:pass` is `nsubj`."""
    relations = trees.relation
    return string_keys([name.partition(":")[0] for name in relations.names])[relations.ids]
