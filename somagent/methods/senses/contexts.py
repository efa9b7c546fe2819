"""The context of a token as a vector."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from somagent.corpus.columns import Array, Flags, Floats, Ints, Keys, owners_of, starts_of
from somagent.corpus.findings import Vectors
from somagent.corpus.links import partners
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import CONTENT_TAGS, Trees
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.shapes import shapes
from somagent.methods.kernels.vectors import unit_length

Method = Literal["per-word", "paper"]

PAPER_CODE_SIZE = 64  # dimensions of a word's random code in López's method
_CODE_SIZE = 256  # dimensions of a feature's random code in the per-word method
_KEY_BITS = 64
_WINDOW = 30  # tokens on each side
_LONGEST_FUNCTION_WORD = 3  # letters, where there is no parse
FIRST_IDEOGRAPH = "\u2e80"  # From here on, scripts write even content words in a character or two.

# These are the weights of the features whose random codes are summed into a context.
_NEARBY_WORD = 0.5  # It is divided by the word's distance.
_HEAD_OR_DEPENDENT = 0.45
_VERB_OR_OBJECT = 0.45  # It is added to the weight above.
_RELATION = 0.35
_MORPHOLOGY = 0.2
_TOPIC_WORD = 0.05  # It is multiplied by the word's salience.
# A salt keeps the codes of one word in different roles apart.
_SYNTAX_SALT, _GRAMMAR_SALT, _TOPIC_SALT = 1, 2, 3

# A content word in the window is more salient by these shares.
_NOUN_BONUS = 0.7
_HEAD_OR_DEPENDENT_BONUS = 0.5
_VERB_OR_OBJECT_BONUS = 1.5

# These weigh the parts of a context, where a pipeline's mean vector and an encoder's vector of the
# token itself weigh 1.
_CODES_WEIGHT = 0.8
_ENCODED_WINDOW_WEIGHT = 0.7


@dataclass(frozen=True)
class Reading:
    """One side of a shard, with whatever is known about it."""

    side: Side
    trees: Trees | None = None
    word_vectors: Vectors | None = None  # from a pipeline
    token_vectors: Vectors | None = None  # from an encoder
    expressions: Labels | None = None  # Catena's answer

    @property
    def origins(self) -> tuple[str, ...]:
        """Name what contexts are made from. Only those of the same origins can be compared."""
        models = [vectors.origin for vectors in (self.word_vectors, self.token_vectors) if vectors]
        return ("trees" if self.trees else "words", *models)

    @cached_property
    def lemmas(self) -> Labels:
        """The lemmas are folded. Without trees, the words stand in for them."""
        return (self.trees.lemma if self.trees else self.side.words).folded

    @cached_property
    def content(self) -> Flags:
        return content_words(self.side, self.trees)

    @cached_property
    def lexemes(self) -> Labels:
        """A token's lexeme is the expression that it is part of, or else its lemma."""
        if not self.expressions:
            return self.lemmas
        both = Labels.join([self.lemmas, self.expressions])
        return both.at(np.arange(self.side.size) + self.side.size * self.expressions.filled)

    @cached_property
    def headwords(self) -> Flags:
        """These tokens can have a sense: content words, but of an expression only the head."""
        if not (self.expressions and self.trees):
            return self.content
        is_dependent = self.trees.related(("compound:prt", "expl", "fixed"))
        return self.content & ~(self.expressions.filled & is_dependent)


class Contexts(NamedTuple):
    """The contexts of some tokens, one row a token."""

    vectors: Floats
    cues: Ints  # the most telling token of each context, or -1


def content_words(side: Side, trees: Trees | None) -> Flags:
    """Flag the content words. Without trees, long words and ideographs are taken for them."""
    if trees:
        return trees.tagged(CONTENT_TAGS)
    shape = shapes(side.words)
    ideographic = np.array([name >= FIRST_IDEOGRAPH for name in side.words.names], np.bool_)
    long = shape.length > _LONGEST_FUNCTION_WORD
    is_content: Flags = ~shape.punctuation & ~shape.digit & (long | ideographic)
    return is_content[side.words.ids]


def random_codes(keys: Keys, size: int) -> Floats:
    """Return a fixed random unit vector for each key: a code that carries no meaning."""
    hashes = np.stack([combine(keys, salt) for salt in range(size // _KEY_BITS)], axis=1)
    bits = np.unpackbits(hashes.astype("<u8").view(np.uint8), axis=1)
    codes: Floats = (bits.astype(np.float32) * 2 - 1) / np.float32(size**0.5)
    return codes


def contexts_for(method: Method, reading: Reading, tokens: Ints) -> Contexts:
    """Return the contexts of the tokens, of the kind that the method uses."""
    if method == "paper":
        return _three_word_contexts(reading, tokens)
    return _window_contexts(reading, tokens)


def _three_word_contexts(reading: Reading, tokens: Ints) -> Contexts:
    """López's context is the codes of the content words before and after the token."""
    side, lemmas = reading.side, token_keys(reading.lemmas)
    content = np.concatenate([[-1], np.flatnonzero(reading.content), [side.size]])
    before = content[np.searchsorted(content, tokens) - 1]
    after = content[np.searchsorted(content, tokens, "right")]
    sentence = side.sentence_of[tokens]
    before = np.where(before >= side.starts[sentence], before, -1)
    after = np.where(after < side.starts[sentence + 1], after, -1)
    codes = [
        random_codes(lemmas[neighbour], PAPER_CODE_SIZE) * (neighbour >= 0)[:, None]
        for neighbour in (before, after)
    ]
    return Contexts(np.hstack(codes), np.where(after >= 0, after, before))


class _Window(NamedTuple):
    """Each token paired with every other one near it in its sentence."""

    context: Ints  # the row of the context that the pair belongs to
    token: Ints
    neighbour: Ints
    nearness: Floats  # the inverse of their distance


class _Features(NamedTuple):
    """Features of contexts, each of which adds its weighted random code to one of them."""

    context: Ints
    keys: Keys
    weights: Array


def _window_contexts(reading: Reading, tokens: Ints) -> Contexts:
    """The per-word context has a part for each source of knowledge that the reading has.

    The first is the summed codes of the words and syntax around the token. The second is the mean
    pipeline vector of the content words there. The third is the same from an encoder, plus the
    encoder's vector of the token itself.
    """
    window, lemmas = _window(reading.side, tokens), token_keys(reading.lemmas)
    salience = _salience(reading, window)
    words = token_keys(reading.side.words)[window.neighbour]
    features = [_Features(window.context, words, _NEARBY_WORD * window.nearness)]
    if trees := reading.trees:
        attached, verb_and_object = _attachments(trees, window)
        keys = combine(lemmas[window.neighbour[attached]], _SYNTAX_SALT)
        weights = _HEAD_OR_DEPENDENT + _VERB_OR_OBJECT * verb_and_object[attached]
        features.append(_Features(window.context[attached], keys, weights))
        features += _grammar_features(trees, tokens)
    topic_words = combine(lemmas[window.neighbour], _TOPIC_SALT)
    features.append(_Features(window.context, topic_words, _TOPIC_WORD * salience))

    parts = [_CODES_WEIGHT * _summed_codes(features, len(tokens))]
    for vectors, window_weight, token_weight in (
        (reading.word_vectors, 1, 0),
        (reading.token_vectors, _ENCODED_WINDOW_WEIGHT, 1),
    ):
        if vectors:
            table = _padded(vectors)
            mean = _weighted_sums(
                window.context, vectors.ids[window.neighbour] + 1, salience, table, len(tokens)
            )
            parts.append(window_weight * mean + token_weight * table[vectors.ids[tokens] + 1])
    cues, _ = partners(window.context, window.neighbour, salience, len(tokens))
    return Contexts(np.hstack(parts), cues)


def surroundings(reading: Reading, vectors: Vectors, tokens: Ints) -> Floats:
    """Return the mean vector of the content words around each token, at unit length."""
    window = _window(reading.side, tokens)
    neighbours, salience = vectors.ids[window.neighbour] + 1, _salience(reading, window)
    return _weighted_sums(window.context, neighbours, salience, _padded(vectors), len(tokens))


def _salience(reading: Reading, window: _Window) -> Floats:
    """Weigh each neighbour by how much it is likely to say about the token's sense."""
    lemmas = token_keys(reading.lemmas)
    is_topical = reading.content[window.neighbour] & (
        lemmas[window.neighbour] != lemmas[window.token]
    )
    salience: Floats = (1 + window.nearness) * is_topical
    if trees := reading.trees:
        attached, verb_and_object = _attachments(trees, window)
        noun_factor = 1 + _NOUN_BONUS * trees.tagged(("NOUN", "PROPN"))[window.neighbour]
        salience *= noun_factor * (
            1 + _HEAD_OR_DEPENDENT_BONUS * attached + _VERB_OR_OBJECT_BONUS * verb_and_object
        )
    return salience


def _padded(vectors: Vectors) -> Floats:
    """A token without a vector has the id -1, so this table begins with a row of zeros."""
    return np.pad(vectors.rows, ((1, 0), (0, 0))).astype(np.float32)


def _window(side: Side, tokens: Ints) -> _Window:
    sentence = side.sentence_of[tokens]
    first = np.maximum(side.starts[sentence], tokens - _WINDOW)
    end = np.minimum(side.starts[sentence + 1], tokens + _WINDOW + 1)
    starts = starts_of(end - first)
    context = owners_of(starts)
    neighbour = (first - starts[:-1])[context] + np.arange(len(context))
    is_other = neighbour != tokens[context]
    context, neighbour = context[is_other], neighbour[is_other]
    token = tokens[context]
    return _Window(context, token, neighbour, 1 / abs(neighbour - token))


def _attachments(trees: Trees, window: _Window) -> tuple[Flags, Flags]:
    """Flag the pairs that are head and dependent, and those of them that are verb and object."""
    is_dependent = trees.head[window.neighbour] == window.token
    is_head = trees.head[window.token] == window.neighbour
    is_object = trees.related(("obj",))
    governs = (is_dependent & is_object[window.neighbour]) | (is_head & is_object[window.token])
    return is_dependent | is_head, governs


def _grammar_features(trees: Trees, tokens: Ints) -> Iterator[_Features]:
    """Yield the dependency relation and the morphology of the tokens themselves."""
    for labels, weight in ((trees.relation, _RELATION), (trees.features, _MORPHOLOGY)):
        keys = combine(token_keys(labels)[tokens], _GRAMMAR_SALT)
        yield _Features(np.arange(len(tokens)), keys, np.full(len(tokens), weight))


def _summed_codes(features: list[_Features], size: int) -> Floats:
    contexts, keys, weights = map(np.concatenate, zip(*features, strict=True))
    distinct, ids = np.unique(keys, return_inverse=True)
    return _weighted_sums(contexts, ids, weights, random_codes(distinct, _CODE_SIZE), size)


def _weighted_sums(contexts: Ints, ids: Ints, weights: Array, table: Floats, size: int) -> Floats:
    """Add `weights[n] * table[ids[n]]` to row `contexts[n]`, and scale the rows to unit length."""
    order = np.argsort(contexts, kind="stable")  # A row's terms keep their order in any shard.
    starts = starts_of(np.bincount(contexts, minlength=size))
    terms = weights[order].astype(np.float32), ids[order], starts
    return unit_length(sparse.csr_array(terms, shape=(size, len(table))) @ table)
