"""How well a link fits the two trees, given the other links."""

import numpy as np

from somagent.corpus.columns import Array
from somagent.corpus.evidence import Evidence, Traits, Verdict
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext, Labels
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


def syntactic_traits(text: Bitext, parse: Parse) -> Traits:
    """All zero on a side without trees."""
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
    """With one tree, there is nothing to compare, and the evidence only describes the tokens."""
    cells, traits = draft.cells, syntactic_traits(text, parse)
    if not (parse.source and parse.target):
        return Evidence.on(Cells.none(len(text)), {"support": np.zeros(0)}, traits)
    source, target = cells.tokens(text)
    src_heads, tgt_heads = parse.source.head_or_self[source], parse.target.head_or_self[target]
    src_root, tgt_root = src_heads == source, tgt_heads == target
    below = ~src_root & ~tgt_root
    above, rows = Cells.between(text, src_heads, tgt_heads)
    heads = np.where(below, draft.at(above)[rows], src_root & tgt_root)
    dependents = above.values_at(largest(draft.confidence * below, rows, len(above)), cells)
    same_tag = parse.source.upos[source] == parse.target.upos[target]
    same_relation = _relations(parse.source)[source] == _relations(parse.target)[target]
    alike = 0.6 * same_tag + 0.4 * same_relation
    support = 0.5 * alike + (0.25 + 0.25 * alike) * np.maximum(heads, dependents)
    values = {"heads": heads, "dependents": dependents, "compared": np.ones(len(cells))}
    values |= {"same_tag": same_tag, "same_relation": same_relation}
    return Evidence.on(cells, {"support": support, **values}, traits)


def _relations(trees: Trees) -> Array:
    labels: Labels = trees.relation
    return string_keys([name.partition(":")[0] for name in labels.names])[labels.ids]
