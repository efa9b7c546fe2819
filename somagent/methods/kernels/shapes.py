"""What a token looks like, whatever its language."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Ints
from somagent.corpus.text import Labels, code_points


class Shapes(NamedTuple):
    """One row a distinct word, judged by its first character."""

    length: Ints
    punctuation: Flags
    digit: Flags
    capital: Flags


@lru_cache(maxsize=8)  # the agents ask about the same few shards in turn
def shapes(words: Labels) -> Shapes:
    letters = code_points("\n".join((*words.names, "")))
    ends = np.flatnonzero(letters == ord("\n"))
    length = np.diff(ends, prepend=-1) - 1
    first = letters[ends - length]
    seen = np.flatnonzero(np.bincount(first))
    kinds = np.array([unicodedata.category(chr(point)) for point in seen.tolist()], "U2")
    major, which = kinds.astype("U1"), np.searchsorted(seen, first)
    marks = np.isin(major, ("P", "S", "C"))[which] & (length < 4)
    return Shapes(length, marks, (major == "N")[which], (kinds == "Lu")[which])
