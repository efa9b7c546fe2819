"""How well a link fits the two trees, given the other links."""

from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Ints
from somagent.corpus.evidence import Evidence, Reasons, Traits, Verdict
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext
from somagent.corpus.trees import UPOS, Parse, Trees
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
_LINKED = 0.5  # A reason calls two words linked from this confidence on.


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


def weigh(text: Bitext, parse: Parse, draft: Verdict, cells: Cells) -> Evidence:
    """Give evidence on some cells: a link fits if its tokens have the same tag and relation, and
    if the draft links their heads too, or two of their dependents.

    The first answer also describes the tokens. With one tree, that is all there is to say.
    """
    traits = syntactic_traits(text, parse) if draft.hearing == 1 else None
    if not (parse.source and parse.target):
        return Evidence.on(Cells.none(len(text)), {"support": np.zeros(0)}, traits)
    trees, (source, target) = (parse.source, parse.target), cells.tokens(text)
    heads = _heads(text, trees, cells)
    heads_linked = np.where(heads.both_exist, draft.at(heads.cells)[heads.rows], heads.both_roots)
    above = _heads(text, trees, draft.cells)
    confidence_below = np.where(above.both_exist, draft.confidence, 0)
    surest_below = largest(confidence_below, above.rows, len(above.cells))
    dependents_linked = above.cells.values_at(surest_below, cells)

    same_tag = parse.source.upos[source] == parse.target.upos[target]
    same_relation = relation_keys(parse.source)[source] == relation_keys(parse.target)[target]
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
    findings = zip(
        parse.source.upos[source].tolist(),
        parse.target.upos[target].tolist(),
        parse.source.relation.at(source).tolist(),
        parse.target.relation.at(target).tolist(),
        (heads.both_exist & (heads_linked >= _LINKED)).tolist(),
        (dependents_linked >= _LINKED).tolist(),
        strict=True,
    )
    return Evidence.on(cells, values, traits, reasons=Reasons.of(starmap(_reason, findings)))


class _Heads(NamedTuple):
    """The cells that join the heads of some cells' tokens."""

    cells: Cells
    rows: Ints  # For each of the given cells, its heads' cell.
    both_exist: Flags
    both_roots: Flags


def _heads(text: Bitext, trees: tuple[Trees, Trees], cells: Cells) -> _Heads:
    source, target = cells.tokens(text)
    src_heads, tgt_heads = trees[0].head_or_self[source], trees[1].head_or_self[target]
    src_is_root, tgt_is_root = src_heads == source, tgt_heads == target
    head_cells, rows = Cells.between(text, src_heads, tgt_heads)
    return _Heads(head_cells, rows, ~src_is_root & ~tgt_is_root, src_is_root & tgt_is_root)


@lru_cache(maxsize=1 << 14)
def _reason(
    src_tag: int,
    tgt_tag: int,
    src_relation: str,
    tgt_relation: str,
    heads_linked: bool,
    dependents_linked: bool,
) -> str:
    source, target = f"{UPOS[src_tag]} {src_relation}", f"{UPOS[tgt_tag]} {tgt_relation}"
    reason = f"both {source}" if source == target else f"{source} and {target}"
    if heads_linked:
        return f"{reason}, with linked heads"
    return f"{reason}, with linked dependents" if dependents_linked else reason


def relation_keys(trees: Trees) -> Array:
    """A key for each token's relation without its subtype, so that `nsubj:pass` is `nsubj`."""
    relations = trees.relation
    return string_keys([name.partition(":")[0] for name in relations.names])[relations.ids]
