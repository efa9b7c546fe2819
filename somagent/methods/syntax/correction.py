"""Choosing among a word's rival analyses by the part of speech of its translation."""

from dataclasses import replace

import numpy as np
from anyascii import anyascii

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.doubts import Doubts, Translations
from somagent.corpus.links import largest, partners
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.trees import UPOS, Analyses, Parse, Trees
from somagent.methods.syntax.parallelism import relation_keys

# The translation's probability of a tag counts to this power. That is lower where the two words
# have different relations, since a translator who recasts a phrase often changes its word classes.
_POWER, _POWER_IF_RECAST = 0.5, 0.35
_ANY_TAG = 0.02  # This is added to that probability, since a word of any class may translate one.
_NAME_IF_TRANSLATED = 0.25  # The odds of a name fall so far unless the translation copies it.


def correct(
    text: Bitext, trees: tuple[Trees, Trees], doubts: Doubts, translations: Translations
) -> Parse:
    """Give each doubted token the analysis that its tagger and its surest link favour together."""
    corrected = list(trees)
    for side, rivals in enumerate(doubts.sides):
        if rivals:
            scores = rivals.probability * _support(text, trees, doubts, translations, side)
            corrected[side] = _with_best(trees[side], rivals, scores)
    return Parse(*corrected)


def _support(
    text: Bitext, trees: tuple[Trees, Trees], doubts: Doubts, answer: Translations, side: int
) -> Floats:
    """The factor by which the translation changes the odds of each of one side's rivals."""
    rivals, other, ends = doubts.sides[side], 1 - side, answer.links.tokens(text)
    assert rivals is not None
    size = text.sides[side].size
    partner_of, confidence = partners(ends[side], ends[other], answer.confidence, size)
    linked = partner_of[rivals.tokens] >= 0
    tokens, upos = rivals.tokens[linked], rivals.upos[linked]
    partner = partner_of[tokens]

    same_tag = _tag_probabilities(trees[other], doubts.sides[other])[partner, upos]
    same_relation = relation_keys(trees[side])[tokens] == relation_keys(trees[other])[partner]
    factor = (same_tag + _ANY_TAG) ** np.where(same_relation, _POWER, _POWER_IF_RECAST)
    word, translation = text.sides[side].words.at(tokens), text.sides[other].words.at(partner)
    is_translated = _romanised(word) != _romanised(translation)
    factor[is_translated & (upos == UPOS.index("PROPN"))] *= _NAME_IF_TRANSLATED

    support = np.ones(len(linked))
    support[linked] = factor ** confidence[tokens]
    return support


def _romanised(words: Labels) -> Array:
    """Each token in plain Latin letters, so that a name is recognised in another script."""
    return np.array([anyascii(word) for word in words.tolist()], object)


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
