"""The affinity of words by an encoder's vectors.

Each sentence is encoded once, alone. Its tokens are compared one by one, which tells where a bead
ends without the vectors of every run of sentences that Vecalign and Bertalign need.
"""

from itertools import pairwise

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.methods.beads.coverage import Affinity
from somagent.methods.kernels.vectors import unit_length

_INVERSE_TEMPERATURE = 20.0
_CHANCE_COSINE = 0.15  # Two tokens that are this close have the affinity 1, which is the floor.
_SENTENCES_AT_ONCE = 256  # So many are compared with all those of the other text at a time.


class Meanings:
    """The vectors of a text's tokens. Their mean is taken off, since it tells only the language."""

    def __init__(self, vectors: Floats, starts: Ints) -> None:
        self._vectors, self.starts = vectors, starts
        self._mean = vectors.mean(axis=0, dtype=np.float32)

    def of_tokens(self, first: int, end: int) -> Floats:
        """Return a unit vector for each token of the sentences `first:end`."""
        return unit_length(self._vectors[self.starts[first] : self.starts[end]] - self._mean)

    def of_sentences(self) -> Floats:
        """Return a unit vector for each sentence."""
        runs = pairwise(range(len(self.starts)))
        return unit_length(np.array([self.of_tokens(*run).sum(axis=0) for run in runs]))


def meaning_anchors(source: Meanings, target: Meanings) -> Ints:
    """Return the pairs of sentences of which each is the closest to the other in the whole text."""
    of_source, of_target = source.of_sentences(), target.of_sentences()
    forward, backward = _closest(of_source, of_target), _closest(of_target, of_source)
    mutual = np.flatnonzero(backward[forward] == np.arange(len(forward)))
    return np.column_stack([mutual, forward[mutual]])


def _closest(vectors: Floats, others: Floats) -> Ints:
    firsts = range(0, len(vectors), _SENTENCES_AT_ONCE)
    return np.concatenate(
        [(vectors[n : n + _SENTENCES_AT_ONCE] @ others.T).argmax(axis=1) for n in firsts]
    )


def meaning_affinity(source: Meanings, target: Meanings) -> Affinity:
    """The affinity of two tokens grows exponentially with their cosine."""
    texts = source, target

    def sums(side: int, sentence: int, first: int, end: int) -> Floats:
        these, others = texts[side], texts[1 - side]
        cosines = others.of_tokens(first, end) @ these.of_tokens(sentence, sentence + 1).T
        affinities = np.exp(_INVERSE_TEMPERATURE * (cosines - _CHANCE_COSINE))
        sentence_of = np.arange(end - first).repeat(np.diff(others.starts[first : end + 1]))
        is_in = np.arange(end - first)[:, None] == sentence_of
        summed: Floats = is_in.astype(np.float32) @ affinities
        return summed

    return Affinity((source.starts, target.starts), sums, floor=1.0)
