"""The affinity of words by their spelling and by a lexicon."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import kernel
from somagent.corpus.text import Side, fold
from somagent.methods.beads.coverage import Affinity
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import string_keys
from somagent.methods.kernels.tables import look_up
from somagent.methods.lexical.lexical_model import LexicalModel, frequencies
from somagent.methods.lexical.units import STEM, word_units

_SPELLED_LETTERS = 4  # Words that begin with so many like letters are taken for cognates.
_FLOOR = 0.0005  # A word of which one token in 2,000 is a partner tells little.


class Lexicon(NamedTuple):
    """A lexical model, and the length of the stems that it counted."""

    model: LexicalModel
    stem_length: int


class _Words(NamedTuple):
    """The tokens of a text, as the kernel takes them."""

    starts: Ints
    spellings: Keys
    keys: Keys  # The sum of a source and a target key is the pair's key in the lexicon.
    scales: Floats  # The product of two turns the pair's count into a share of their occurrences.


def spelling_keys(side: Side) -> Keys:
    """Return a key for each token, which it shares with those that begin alike in any script."""
    beginnings = [
        name if name.isdigit() else fold(name)[:_SPELLED_LETTERS] for name in side.words.names
    ]
    return string_keys(list(map(sounds, beginnings)))[side.words.ids]


def spelling_anchors(sides: tuple[Side, Side], spellings: tuple[Keys, Keys]) -> Ints:
    """Return the pairs of sentences that share a spelling which each text has once only."""
    single_keys, sentences = [], []
    for side, keys in zip(sides, spellings, strict=True):
        distinct, tokens, counts = np.unique(keys, return_index=True, return_counts=True)
        single_keys.append(distinct[counts == 1])
        sentences.append(side.sentence_of[tokens[counts == 1]])
    _, in_source, in_target = np.intersect1d(*single_keys, return_indices=True)
    return np.column_stack([sentences[0][in_source], sentences[1][in_target]])


def word_affinity(
    sides: tuple[Side, Side], spellings: tuple[Keys, Keys], lexicon: Lexicon
) -> Affinity:
    """Two words have the affinity 1 if they are spelled alike, or if they are always linked."""
    words = []
    for number, side in enumerate(sides):
        units = word_units(side, number, lexicon.stem_length)
        scales = (1 / np.sqrt(frequencies(lexicon.model, units)[STEM] + 1)).astype(np.float32)
        words.append(_Words(side.starts, spellings[number], units.keys[STEM], scales[units.ids]))
    counts = lexicon.model.pairs.slots

    def sums(side: int, sentence: int, first: int, end: int) -> Floats:
        return _sums(words[side], words[1 - side], counts, sentence, first, end)

    return Affinity((sides[0].starts, sides[1].starts), sums, _FLOOR)


@kernel
def _sums(
    these: _Words, others: _Words, counts: Ints, sentence: int, first: int, end: int
) -> Floats:
    first_token, end_token = these.starts[sentence], these.starts[sentence + 1]
    sums = np.zeros((end - first, end_token - first_token), np.float32)
    for token in range(first_token, end_token):
        key, spelling = these.keys[token], these.spellings[token]
        for other in range(first, end):
            linked, alike = np.float32(0), 0
            # Unsigned indices spare the innermost loop a test for negative ones.
            for partner in range(
                np.uint64(others.starts[other]), np.uint64(others.starts[other + 1])
            ):
                linked += look_up(counts, key + others.keys[partner]) * others.scales[partner]
                alike += spelling == others.spellings[partner]
            sums[other - first, token - first_token] = linked * these.scales[token] + alike
    return sums
