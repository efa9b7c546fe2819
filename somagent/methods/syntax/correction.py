"""Choosing among a word's rival analyses by the part of speech of its translation."""

from dataclasses import replace

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.doubts import Doubts, Translations
from somagent.corpus.links import largest, partners
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.trees import UPOS, Analyses, Parse, Trees
from somagent.methods.syntax.parallelism import relation_keys

# The translation's probability of a tag counts to this power. That is lower where the two words
# have different relations, since a translator who recasts a phrase often changes its word classes.
_POWER, _POWER_IF_RECAST = 0.6, 0.36
_ANY_TAG = 0.02  # This is added to that probability, since a word of any class may translate one.


def correct(
    text: Bitext, trees: tuple[Trees, Trees], doubts: Doubts, translations: Translations
) -> Parse:
    """Give each doubted token the analysis that its tagger and its surest link favour together."""
    ends = translations.links.tokens(text)
    corrected = list(trees)
    for side, other in ((0, 1), (1, 0)):
        if rivals := doubts.sides[side]:
            size = text.sides[side].size
            partner, confidence = partners(ends[side], ends[other], translations.confidence, size)
            partner, confidence = partner[rivals.tokens], confidence[rivals.tokens]
            rows = np.flatnonzero(partner >= 0)
            tokens, partner = rivals.tokens[rows], partner[rows]
            tags = _tag_probabilities(trees[other], doubts.sides[other])
            alike = relation_keys(trees[side])[tokens] == relation_keys(trees[other])[partner]
            power = confidence[rows] * np.where(alike, _POWER, _POWER_IF_RECAST)
            scores = rivals.probability.copy()
            scores[rows] *= (tags[partner, rivals.upos[rows]] + _ANY_TAG) ** power
            corrected[side] = _with_best(trees[side], rivals, scores)
    return Parse(*corrected)


def _tag_probabilities(trees: Trees, rivals: Analyses | None) -> Floats:
    """The probability of each tag for each token. A token that is not doubted has one tag."""
    probabilities: Floats = np.eye(len(UPOS), dtype=np.float32)[trees.upos]
    if rivals:
        probabilities[rivals.tokens] = 0
        np.add.at(probabilities, (rivals.tokens, rivals.upos), rivals.probability)
    return probabilities


def _with_best(trees: Trees, rivals: Analyses, scores: Floats) -> Trees:
    """The trees with each doubted token's best analysis. In a tie, the earlier one stays."""
    best = np.flatnonzero(scores == largest(scores, rivals.tokens, len(trees.upos))[rivals.tokens])
    tokens, firsts = np.unique(rivals.tokens[best], return_index=True)
    rows = best[firsts]
    upos = trees.upos.copy()
    upos[tokens] = rivals.upos[rows]
    return replace(
        trees,
        lemma=_replaced(trees.lemma, tokens, rivals.lemma.at(rows)),
        upos=upos,
        features=_replaced(trees.features, tokens, rivals.features.at(rows)),
        rivals=None,
    )


def _replaced(labels: Labels, tokens: Ints, new: Labels) -> Labels:
    """The labels with `new` ones at some tokens."""
    rows = np.arange(len(labels.ids))
    rows[tokens] = len(labels.ids) + np.arange(len(tokens))
    return Labels.join([labels, new]).at(rows)
