"""Splitting tokens into an encoder's subwords."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Ints, gather_runs, starts_of
from somagent.corpus.text import Labels, Side

_MOST_SUBWORDS = 24  # A token with more is an address or junk, and is cut short.
_REMEMBERED_WORDS = 50_000  # A shard is split more than once, and has fewer distinct words.
_ANY_WORD = "a"  # The tokeniser shows its special tokens only around some text.

# It gives the ids of one word's subwords, with or without the special tokens around them.
WordSplitter = Callable[[str, bool], list[int]]


class Subwords(NamedTuple):
    """A sequence of tokens, as the ids of their subwords."""

    ids: Ints
    starts: Ints  # Token n has the subwords starts[n]:starts[n + 1], and always at least one.


class Tokeniser:
    """An encoder's tokeniser, applied to text that is already split into tokens.

    The encoder reads a sentence between the ids `prefix` and `suffix`, and then any `padding`.
    """

    def __init__(self, split_word: WordSplitter, unknown: int, padding: int) -> None:
        self._split_word = lru_cache(_REMEMBERED_WORDS)(split_word)
        self._unknown, self.padding = unknown, padding
        bare, framed = split_word(_ANY_WORD, False), split_word(_ANY_WORD, True)
        start = framed.index(bare[0])
        self.prefix, self.suffix = framed[:start], framed[start + len(bare) :]

    def split_vocabulary(self, words: Labels) -> Subwords:
        """Split each distinct word. One that the tokeniser drops becomes the unknown token."""
        by_word = [
            self._split_word(word, False)[:_MOST_SUBWORDS] or [self._unknown]
            for word in words.names
        ]
        ids = np.fromiter(chain.from_iterable(by_word), np.int64)
        return Subwords(ids, starts_of(list(map(len, by_word))))

    def split(self, side: Side) -> list[Subwords]:
        """Return the subwords of each sentence."""
        vocabulary = self.split_vocabulary(side.words)
        ids = vocabulary.ids[gather_runs(vocabulary.starts, side.words.ids)]
        starts = starts_of(np.diff(vocabulary.starts)[side.words.ids])
        return [
            Subwords(ids[starts[begin] : starts[end]], starts[begin : end + 1] - starts[begin])
            for begin, end in zip(side.starts[:-1], side.starts[1:], strict=True)
        ]
