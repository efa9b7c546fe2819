"""The context of a token as a vector."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from somagent.corpus.columns import Array, Flags, Floats, Ints, Keys, owners_of, starts_of
from somagent.corpus.findings import Vectors
from somagent.corpus.links import partners
from somagent.corpus.text import Labels, Side, fold
from somagent.corpus.trees import CONTENT_TAGS, Trees
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.shapes import shapes
from somagent.methods.kernels.vectors import unit_length

CODE = 256  # dimensions
SHORT_CODE = 64
_WINDOW = 30  # tokens each way
# How much each cue weighs among the codes: a word nearby, a head or dependent, and so on.
_NEARBY, _BOUND, _GOVERNED, _RELATION, _FEATURES, _TOPIC = 0.5, 0.45, 0.45, 0.35, 0.2, 0.05
_CODES, _AROUND = 0.8, 0.7  # the weights of all codes, and of an encoder's vectors of other words


@dataclass(frozen=True)
class Reading:
    """One side of a shard, with whatever is known about it."""

    side: Side
    trees: Trees | None = None
    word_vectors: Vectors | None = None  # from a pipeline
    token_vectors: Vectors | None = None  # from an encoder

    @property
    def origins(self) -> tuple[str, ...]:
        """Contexts can only be compared if they are made from the same things."""
        vectors = [own.origin for own in (self.word_vectors, self.token_vectors) if own]
        return ("trees" if self.trees else "words", *vectors)

    @cached_property
    def lemmas(self) -> Labels:
        """Folded. Without trees, words stand in for lemmas."""
        labels = self.trees.lemma if self.trees else self.side.words
        folded = Labels.of(map(fold, labels.names))
        return Labels(folded.names, folded.ids[labels.ids])

    @cached_property
    def content(self) -> Flags:
        return content_words(self.side, self.trees)


def content_words(side: Side, trees: Trees | None) -> Flags:
    """Without trees, the longer words stand in for them."""
    if trees:
        return trees.tagged(CONTENT_TAGS)
    shape = shapes(side.words)
    spaced = np.array([name < "\u2e80" for name in side.words.names], np.bool_)  # below CJK
    long: Flags = ~shape.punctuation & ~shape.digit & ((shape.length > 3) | ~spaced)
    return long[side.words.ids]


def word_codes(keys: Keys, size: int) -> Floats:
    """A fixed random unit vector for each key: codes that carry no meaning."""
    words = np.stack([combine(keys, n) for n in range(size // 64)], axis=1)
    bits = np.unpackbits(words.astype("<u8").view(np.uint8), axis=1)
    codes: Floats = (bits.astype(np.float32) * 2 - 1) / np.float32(size**0.5)
    return codes


def three_words(reading: Reading, tokens: Ints) -> tuple[Floats, Ints]:
    """López's context: the codes of the content words before and after each token.

    Like `rich_contexts`, it also returns each context's most telling token, or -1.
    """
    side, keys = reading.side, token_keys(reading.lemmas)
    content = np.concatenate([[-1], np.flatnonzero(reading.content), [side.size]])
    before = content[np.searchsorted(content, tokens) - 1]
    after = content[np.searchsorted(content, tokens, "right")]
    sentence = side.sentence_of[tokens]
    before = np.where(before >= side.starts[sentence], before, -1)
    after = np.where(after < side.starts[sentence + 1], after, -1)
    codes = [
        word_codes(keys[other], SHORT_CODE) * (other >= 0)[:, None] for other in (before, after)
    ]
    return np.hstack(codes), np.where(after >= 0, after, before)


def rich_contexts(reading: Reading, tokens: Ints) -> tuple[Floats, Ints]:
    """Codes of the words and the syntax around each token, beside the mean vectors of the content
    words there and, from an encoder, the token's own vector."""
    side, trees, sentence = reading.side, reading.trees, reading.side.sentence_of[tokens]
    first = np.maximum(side.starts[sentence], tokens - _WINDOW)
    sizes = np.minimum(side.starts[sentence + 1], tokens + _WINDOW + 1) - first
    row = owners_of(starts_of(sizes))
    other = (first - starts_of(sizes)[:-1])[row] + np.arange(len(row))
    keep = other != tokens[row]
    row, other, token = row[keep], other[keep], tokens[row[keep]]
    nearness, lemmas = 1 / abs(other - token), token_keys(reading.lemmas)
    weights = (1 + nearness) * (reading.content[other] & (lemmas[other] != lemmas[token]))
    everyone = np.arange(len(tokens))
    cues: list[tuple[Ints, Keys, Array]] = [
        (row, token_keys(side.words)[other], _NEARBY * nearness)
    ]
    if trees:
        below, above = trees.head[other] == token, trees.head[token] == other
        governs = (below & trees.related(("obj",))[other]) | (
            above & trees.related(("obj",))[token]
        )
        weights *= (1 + 0.7 * trees.tagged(("NOUN", "PROPN"))[other]) * (
            1 + 0.5 * (below | above) + 1.5 * governs
        )
        bound = below | above
        cues.append(
            (row[bound], combine(lemmas[other[bound]], 1), _BOUND + _GOVERNED * governs[bound])
        )
        for labels, weight in ((trees.relation, _RELATION), (trees.features, _FEATURES)):
            cues.append(
                (everyone, combine(token_keys(labels)[tokens], 2), np.full(len(tokens), weight))
            )
    cues.append((row, combine(lemmas[other], 3), _TOPIC * weights))

    def weighted_sum(rows: Ints, ids: Ints, amounts: Array, table: Floats) -> Floats:
        order = np.argsort(rows, kind="stable")  # a row's terms keep their order in any shard
        by_row = (
            amounts[order].astype(np.float32),
            ids[order],
            starts_of(np.bincount(rows, minlength=len(tokens))),
        )
        return unit_length(sparse.csr_array(by_row, shape=(len(tokens), len(table))) @ table)

    cue_rows, cue_keys, cue_weights = map(np.concatenate, zip(*cues, strict=True))
    distinct, ids = np.unique(cue_keys, return_inverse=True)
    parts = [_CODES * weighted_sum(cue_rows, ids, cue_weights, word_codes(distinct, CODE))]
    for vectors, around, own in ((reading.word_vectors, 1, 0), (reading.token_vectors, _AROUND, 1)):
        if vectors:
            table = np.pad(vectors.rows, ((1, 0), (0, 0))).astype(np.float32)
            mean = weighted_sum(row, vectors.ids[other] + 1, weights, table)
            parts.append(around * mean + own * table[vectors.ids[tokens] + 1])
    cue, _ = partners(row, other, weights, len(tokens))
    return np.hstack(parts), cue
