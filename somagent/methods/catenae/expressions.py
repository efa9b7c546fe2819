"""Expressions that a dictionary lists apart from their words, such as zugeben and give up."""

from collections import defaultdict

import numpy as np

from somagent.corpus.columns import Flags
from somagent.corpus.text import Labels, Side, fold
from somagent.corpus.trees import ROOT, Trees

# The dictionaries of these languages write a verb's particle as its prefix.
_PREFIXING_LANGUAGES = ("af", "de", "fy", "hu", "lb", "nl")


def name_expressions(side: Side, trees: Trees, asked: Flags, language: str | None) -> Labels:
    """Label each `asked` token with the expression that it is part of, if there is one.

    An expression is the catena of a head with its particle, its expletive or its fixed words.
    """
    is_particle = trees.related(("compound:prt",)) & trees.tagged(("VERB",))[trees.head_or_self]
    # A reflexive or clitic comes and goes with the construction, so it makes no new word.
    is_expletive = trees.related(("expl",)) & ~trees.having("Reflex=Yes")
    is_expletive &= ~trees.having("Clitic=Yes") & trees.tagged(("VERB",))[trees.head_or_self]
    is_bound = (is_particle | is_expletive | trees.related(("fixed",))) & (trees.head != ROOT)
    bound_to: defaultdict[int, list[int]] = defaultdict(list)
    for token in np.flatnonzero(is_bound).tolist():
        bound_to[int(trees.head[token])].append(token)

    labels = [""] * side.size
    for head, dependents in bound_to.items():
        before, lemma, after = [], fold(trees.lemma[head]), []
        for token in dependents:
            word = fold(side.words[token])
            if is_particle[token] and language in _PREFIXING_LANGUAGES:
                # The lemmatiser may have joined the two already.
                lemma = lemma if lemma.startswith(word) else word + lemma
            elif is_expletive[token]:
                before.append(word)
            else:
                after.append(word)
        name = " ".join([*before, lemma, *after])
        for token in (head, *dependents):
            if asked[token]:
                labels[token] = name
    return Labels.of(labels)
