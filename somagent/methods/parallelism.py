"""How well a link fits the two trees, given the other links."""

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.evidence import Evidence, Traits, Verdict
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.trees import ROOT, Parse, Trees
from somagent.methods.keys import string_keys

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
    cells, traits = draft.cells, syntactic_traits(text, parse)
    source, target = cells.tokens(text)

    def confidence_at(src: Ints, tgt: Ints) -> Floats:
        moved, rows = Cells.between(text, src, tgt)
        return draft.at(moved)[rows]

    def passed_up(src: Ints, tgt: Ints, moves: Array) -> Floats:
        """For each cell, the best confidence among the cells that `moves` take to it."""
        moved, rows = Cells.between(text, src[moves], tgt[moves])
        return moved.values_at(largest(draft.confidence[moves], rows, len(moved)), cells)

    values: dict[str, Array] = {}
    ends = (source, target)
    for number, (name, trees) in enumerate(zip(("source", "target"), parse.sides, strict=True)):
        values[f"head_shares@{name}"] = values[f"dependent_shares@{name}"] = np.zeros(len(cells))
        if trees:  # whether the token's head, or a dependent, is linked to the same other token
            raised, has_head = list(ends), trees.head[ends[number]] != ROOT
            raised[number] = trees.head_or_self[ends[number]]
            values[f"head_shares@{name}"] = confidence_at(*raised) * has_head
            values[f"dependent_shares@{name}"] = passed_up(raised[0], raised[1], has_head)
    if not (parse.source and parse.target):
        return Evidence.on(cells, {"support": draft.confidence, **values}, traits)

    src_heads, tgt_heads = parse.source.head_or_self[source], parse.target.head_or_self[target]
    src_root, tgt_root = src_heads == source, tgt_heads == target
    below = ~src_root & ~tgt_root
    heads = np.where(below, confidence_at(src_heads, tgt_heads), src_root & tgt_root)
    dependents = passed_up(src_heads, tgt_heads, below)
    same_tag = parse.source.upos[source] == parse.target.upos[target]
    same_relation = _relations(parse.source)[source] == _relations(parse.target)[target]
    alike = 0.6 * same_tag + 0.4 * same_relation
    support = 0.5 * alike + (0.25 + 0.25 * alike) * np.maximum(heads, dependents)
    values |= {"heads": heads, "dependents": dependents}
    values |= {"same_tag": same_tag, "same_relation": same_relation}
    return Evidence.on(cells, {"support": support, **values}, traits)


def _relations(trees: Trees) -> Array:
    labels: Labels = trees.relation
    return string_keys([name.partition(":")[0] for name in labels.names])[labels.ids]
