"""Which tokens are words, as opposed to code, numbers and punctuation."""

from functools import lru_cache

import numpy as np
import regex

from somagent.corpus.code import CODE_SIGNS
from somagent.corpus.columns import Flags, Ints, Keys
from somagent.corpus.text import Bitext, Labels, Side
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Table

_CODE_SIGN = regex.compile("|".join(map(regex.escape, CODE_SIGNS)))
_WORD = regex.compile(r"['’]?\p{L}[\p{L}\p{M}'’·\-\u00ad\u200c\u200d]*")
_DIGIT = regex.compile(r"\d")
_SHARDS_IN_PROGRESS = 16


class Kinds:
    """The kind of each distinct token of a side."""

    def __init__(self, words: Labels) -> None:
        self.is_word: Flags = np.fromiter(map(str.isalpha, words.names), np.bool_)
        self.has_code_sign, self.has_digit = np.zeros((2, len(words.names)), np.bool_)
        self.is_code: Flags = np.zeros(len(words.names), np.bool_)
        for number in np.flatnonzero(~self.is_word).tolist():
            name = words.names[number]
            self.is_word[number] = bool(_WORD.fullmatch(name))
            self.has_digit[number] = bool(_DIGIT.search(name))
            self.has_code_sign[number] = bool(_CODE_SIGN.search(name))
            self.is_code[number] = self.has_code_sign[number] and len(name) > 1


# Several checks ask about the same two sides in turn.
kinds_of = lru_cache(maxsize=2 * _SHARDS_IN_PROGRESS)(Kinds)


def is_word(side: Side) -> Flags:
    """Flag the tokens that are words."""
    flags: Flags = kinds_of(side.words).is_word[side.words.ids]
    return flags


def without_code(side: Side, sentence: int) -> list[str]:
    """Return the tokens of a sentence that are not code."""
    ids = side.words.ids[side.starts[sentence] : side.starts[sentence + 1]]
    return [side.words.names[id] for id in ids[~kinds_of(side.words).is_code[ids]].tolist()]


def count_by_sentence(side: Side, flags: Flags) -> Ints:
    """Count each sentence's flagged tokens."""
    return np.diff(np.append(0, np.cumsum(flags))[side.starts])


def sum_by_sentence(side: Side, keys: Keys) -> Keys:
    """Sum the keys of each sentence's tokens, which gives a key for them in any order."""
    return np.diff(np.append(np.uint64(0), np.cumsum(keys))[side.starts])


@lru_cache(maxsize=_SHARDS_IN_PROGRESS)
def is_copied(text: Bitext) -> tuple[Flags, Flags]:
    """Flag the tokens of each side that the other side of their pair has too, in any case."""
    source, target = (combine(token_keys(side.words), side.sentence_of) for side in text.sides)
    return _is_among(source, target), _is_among(target, source)


def _is_among(keys: Keys, others: Keys) -> Flags:
    return Table.viewing(others, np.ones(len(others), np.float32))[keys] > 0


def pair_keys(text: Bitext, *, words_only: bool = False) -> Keys:
    """Give each pair a key that its duplicates share, whatever their case and punctuation.

    With `words_only`, their numbers and code make no difference either.
    """
    sums = []
    for side in text.sides:
        kinds = kinds_of(side.words)
        counts = is_word(side)
        if not words_only:
            counts = counts | (kinds.has_digit | kinds.is_code)[side.words.ids]
        counted = np.append(0, np.cumsum(counts))
        place = counted[:-1] - counted[side.starts[side.sentence_of]]
        sums.append(sum_by_sentence(side, combine(token_keys(side.words), place) * counts))
    return combine(*sums)
