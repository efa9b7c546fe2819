"""What the spelling of a word says of its class, in any language."""

import unicodedata
from collections.abc import Callable

import numpy as np

from somagent.corpus.columns import Flags
from somagent.corpus.text import Labels

_SYMBOLS = "%‰&#@§"  # Unicode calls these punctuation, but they are read out as words.


def flagged(words: Labels, test: Callable[[str], bool]) -> Flags:
    """Which tokens pass a test. Each distinct word is tested once."""
    return np.array([test(word) for word in words.names], np.bool_)[words.ids]


def is_punctuation(word: str) -> bool:
    return all(unicodedata.category(c).startswith("P") and c not in _SYMBOLS for c in word)


def is_symbol(word: str) -> bool:
    return not is_punctuation(word) and not any(map(str.isalnum, word))


def is_number(word: str) -> bool:
    return any(map(str.isdigit, word)) and not any(map(str.isalpha, word))
