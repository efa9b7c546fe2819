"""What a token looks like, whatever its language."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Ints
from somagent.corpus.text import Labels

_PUNCTUATION = ("P", "S", "C")  # These Unicode categories are punctuation, symbols and controls.
_LONGEST_PUNCTUATION = 3  # A longer token, such as "#hashtag", is a word that begins with a mark.


class Shapes(NamedTuple):
    """Each array has a row for each distinct word. The flags go by its first character."""

    length: Ints
    punctuation: Flags
    digit: Flags
    capital: Flags
    small: Flags  # A letter of a script without case is neither capital nor small.


@lru_cache(maxsize=8)  # The agents ask about the same few shards in turn.
def shapes(words: Labels) -> Shapes:
    """The length of each distinct word, and whether it is punctuation, a number or capitalised."""
    length, initials = words.outlines
    is_initial = np.zeros(initials.max(initial=0) + 1, np.bool_)
    is_initial[initials] = True
    distinct = np.flatnonzero(is_initial)
    row_of_point = np.empty(len(is_initial), np.intp)
    row_of_point[distinct] = np.arange(len(distinct))
    row = row_of_point.take(initials)
    category = np.array([unicodedata.category(chr(point)) for point in distinct.tolist()], "U2")
    major_category = category.astype("U1")
    return Shapes(
        length=length.astype(np.intp),
        punctuation=np.isin(major_category, _PUNCTUATION)[row] & (length <= _LONGEST_PUNCTUATION),
        digit=(major_category == "N")[row],
        capital=(category == "Lu")[row],
        small=(category == "Ll")[row],
    )
