"""The context of a token as a vector: a weighted mean of the vectors of the words around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from somagent.corpus.columns import Flags, Floats, Ints, owners_of, starts_of
from somagent.corpus.findings import Vectors
from somagent.corpus.text import Labels, Side, fold
from somagent.corpus.trees import CONTENT_TAGS, Trees
from somagent.methods.keys import combine, name_keys
from somagent.methods.shapes import shapes

_CODE_WORDS = 2  # of 64 bits
_WINDOW = 40  # tokens each way


@dataclass(frozen=True)
class Reading:
    """One side of a shard, with whatever is known about it."""

    side: Side
    trees: Trees | None = None
    vectors: Vectors | None = None

    @cached_property
    def lemmas(self) -> Labels:
        """Folded. Without trees, words stand in for lemmas."""
        labels = self.trees.lemma if self.trees else self.side.words
        folded = Labels.of(map(fold, labels.names))
        return Labels(folded.names, folded.ids[labels.ids])

    @cached_property
    def content(self) -> Flags:
        """Without trees, the longer words stand in for content words."""
        if self.trees:
            return self.trees.tagged(CONTENT_TAGS)
        shape = shapes(self.side.words)
        spaced = np.array([max(name) < "\u2e80" for name in self.side.words.names], np.bool_)
        long: Flags = ~shape.punctuation & ~shape.digit & ((shape.length > 3) | ~spaced)
        return long[self.side.words.ids]


def word_codes(words: Labels) -> Floats:
    """A fixed random unit vector for each name: codes that carry no meaning."""
    keys = np.stack([combine(name_keys(words), n) for n in range(_CODE_WORDS)], axis=1)
    bits = np.unpackbits(keys.astype("<u8").view(np.uint8), axis=1)
    codes: Floats = (bits.astype(np.float32) * 2 - 1) / np.float32(bits.shape[1] ** 0.5)
    return codes


def unit_length(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def context_weights(reading: Reading, tokens: Ints) -> sparse.csr_array:
    """(tokens, all tokens): how much each content word says about each of the given tokens."""
    side, sentence = reading.side, reading.side.sentence_of[tokens]
    first = np.maximum(side.starts[sentence], tokens - _WINDOW)
    sizes = np.minimum(side.starts[sentence + 1], tokens + _WINDOW + 1) - first
    row = owners_of(starts_of(sizes))
    token = tokens[row]
    other = (first - starts_of(sizes)[:-1])[row] + np.arange(len(row))
    keep = reading.content[other] & (reading.lemmas.ids[other] != reading.lemmas.ids[token])
    row, token, other = row[keep], token[keep], other[keep]
    weights = 1 + 1 / abs(other - token)
    if reading.trees:
        head, argument = reading.trees.head, reading.trees.related(("obj",))
        weights += 1.0 * ((head[other] == token) | (head[token] == other))
        weights += 3.0 * ((head[other] == token) & argument[other])
    shape = (len(tokens), side.size)
    return sparse.csr_array((weights.astype(np.float32), (row, other)), shape=shape)


def context_vectors(reading: Reading, tokens: Ints) -> tuple[Floats, list[str]]:
    """Also returns the word that weighs most in each context."""
    weights = context_weights(reading, tokens)

    def mean(ids: Ints, rows: Floats) -> Floats:
        by_row = (weights.data, ids[weights.indices], weights.indptr)
        return unit_length(sparse.csr_array(by_row, shape=(len(tokens), len(rows))) @ rows)

    parts = [mean(reading.lemmas.ids, word_codes(reading.lemmas))]
    if reading.vectors:
        rows = unit_length(reading.vectors.rows.astype(np.float32))
        parts = [0.5 * parts[0], mean(reading.vectors.ids + 1, np.pad(rows, ((1, 0), (0, 0))))]
    words = reading.trees.lemma if reading.trees else reading.side.words
    heaviest = np.lexsort((-weights.data, owners_of(weights.indptr)))
    cues = [
        words[weights.indices[heaviest[begin]]] if end > begin else ""
        for begin, end in zip(
            weights.indptr[:-1].tolist(), weights.indptr[1:].tolist(), strict=True
        )
    ]
    return np.hstack(parts), cues
