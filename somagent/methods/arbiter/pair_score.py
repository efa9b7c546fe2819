"""A pair's score: how much of it is a translation, from 0 to 1."""

import numpy as np

from somagent.corpus.columns import Flags, Floats, lengths_of, owners_of
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext, Side
from somagent.methods.kernels.keys import name_keys
from somagent.methods.kernels.shapes import shapes

_MOST_PARTNERS = 2  # A word that has more partners than this gives each of them less credit.

# A pair counts as untranslated where nine tenths of its linked words are copies, and as fully
# translated where at most half of them are.
_ALL_COPIED, _COPIED_RANGE = 0.9, 0.4
_UNTRANSLATED_FACTOR = 0.05
_COPY_SMOOTHING = 0.5  # Added to the number of words, so that a single copy weighs less.

_TRUNCATED_FACTOR = 0.75  # For a pair in which only one side ends in punctuation.

_WELL_GROUNDED = 0.4  # The lexical support from which a link rests fully on its words.
_POSITION_PENALTY = 0.7  # A pair loses this share if all its links rest on position alone.


def pair_scores(text: Bitext, links: Cells, confidence: Floats, word_support: Floats) -> Floats:
    """The linked share of each pair, lowered by the signs that it is no translation.

    `word_support` says how far each link rests on its two words, and not on their positions.
    """
    scores: Floats = (
        _linked_share(text, links, confidence)
        * _translated_factor(text, links)
        * _complete_factor(text)
        * _grounded_factor(links, word_support)
    )
    return scores.astype(np.float32)


def _linked_share(text: Bitext, links: Cells, confidence: Floats) -> Floats:
    """The share of tokens that are linked, on the side where it is smaller."""
    ends, shares = links.tokens(text), []
    for side, tokens, partners in zip(text.sides, ends, ends[::-1], strict=True):
        sharers = np.bincount(partners)[partners]
        credit = largest(confidence * np.minimum(_MOST_PARTNERS / sharers, 1), tokens, side.size)
        linked = np.bincount(owners_of(side.starts), credit, len(text))
        shares.append(linked / np.maximum(side.lengths, 1))
    smaller: Floats = np.minimum(*shares)
    return smaller


def _translated_factor(text: Bitext, links: Cells) -> Floats:
    """Low where the links mostly join copies of the same word, as in untranslated text."""
    source, target, pair = text.source.words, text.target.words, links.pair
    source_tokens, target_tokens = links.tokens(text)
    source_words, target_words = source.ids[source_tokens], target.ids[target_tokens]
    shape = shapes(source)
    is_word = ~(shape.punctuation | shape.digit)[source_words]
    is_copy = is_word & (name_keys(source)[source_words] == name_keys(target)[target_words])
    words = np.bincount(pair, is_word, len(text))
    copies = np.bincount(pair, is_copy, len(text))
    # Names are rightly copied, so they count half, unless nothing at all was translated.
    names = np.bincount(pair, is_copy & shape.capital[source_words], len(text))
    copies = np.where(copies < words, copies - names / 2, copies)
    copied_share = copies / (words + _COPY_SMOOTHING)
    factor: Floats = np.clip((_ALL_COPIED - copied_share) / _COPIED_RANGE, _UNTRANSLATED_FACTOR, 1)
    return factor


def _complete_factor(text: Bitext) -> Floats:
    """Lower where only one side ends in punctuation, as when the other was cut short."""
    ends_alike = _ends_in_punctuation(text.source) == _ends_in_punctuation(text.target)
    return np.where(ends_alike, 1, _TRUNCATED_FACTOR)


def _grounded_factor(links: Cells, word_support: Floats) -> Floats:
    """Lower where links rest on position alone, as they do between unrelated sentences."""
    by_position = np.maximum(1 - word_support / _WELL_GROUNDED, 0)
    positional_links = np.bincount(links.pair, by_position, links.pairs)
    factor: Floats = 1 - _POSITION_PENALTY * positional_links / np.maximum(
        lengths_of(links.starts), 1
    )
    return factor


def _ends_in_punctuation(side: Side) -> Flags:
    # The extra entry serves the index -1, of an empty first sentence.
    is_punctuation = np.append(shapes(side.words).punctuation[side.words.ids], False)
    return is_punctuation[side.starts[1:] - 1]
