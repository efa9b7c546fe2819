"""Finding candidate terms with their translations in each shard, and ranking them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import largest
from somagent.corpus.text import Bitext, Side, fold
from somagent.corpus.trees import Parse, Trees
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import combine, name_keys, string_keys, token_keys
from somagent.methods.kernels.shapes import shapes
from somagent.methods.phrases.phrase_pairs import consistent, span_keys
from somagent.methods.senses.contexts import FIRST_IDEOGRAPH

# These are the columns of a phrase pair, after that of its sentence pair.
_BEGIN, _END, _TARGET_BEGIN, _TARGET_END = 1, 2, 3, 4
_EXTRA_TOKENS = 3  # A translation may be this much longer than the longest term.
_NOUNS = ("NOUN", "PROPN")
_TERM_EDGES = (*_NOUNS, "ADJ", "VERB", "X")
_TERM_INSIDES = (*_TERM_EDGES, "ADP", "DET")

# Without a parse, a word's forms share a stem, and function words are short or frequent.
_STEM_LETTERS = 5
_SURELY_FUNCTION_LETTERS, _MOST_FUNCTION_LETTERS = 2, 5
_FREQUENT_SHARE, _FREQUENT_COUNT = 0.001, 8  # A frequent word exceeds both.
_NOUN_LIKE_SHARE = 0.15  # A function word is less often than this in a place that suits a noun.

_LEAST_MEAN_CONFIDENCE = 0.6  # A translation that is seen several times needs this.
# Inside a fixed phrase links are often crossed, so an occurrence supports its translation only by
# this power of its freedom. A second translation needs the support below, each time and in all.
_FREEDOM_POWER = 8
_LEAST_MEAN_SUPPORT, _LEAST_SUPPORT = 0.25, 0.5

_ENDING_LETTERS, _LEAST_STEM_LETTERS = 2, 3  # Variants of a word differ only in such an ending.


@dataclass(frozen=True)
class Occurrences:
    """The candidate terms of a shard, one row an occurrence, in the order of the text."""

    spans: Ints  # phrase pairs, as `consistent` gives them
    term: Keys
    translation: Keys  # the same for its inflections, and for any order of its words
    confidence: Floats  # the mean over the links of the term's content words

    @property
    def pair_keys(self) -> Keys:
        return combine(self.term, self.translation)


def occurrences(
    text: Bitext, parse: Parse, verdict: Verdict, function_words: tuple[Keys, Keys], longest: int
) -> Occurrences:
    """Find the phrase pairs whose source could be a term of up to `longest` tokens.

    Both sides begin and end with a content word, and hold no punctuation or numbers.
    """
    source_marks, target_marks = _marks(text.source), _marks(text.target)
    source_content = _content(text.source, parse.source, function_words[0]) & ~source_marks
    target_content = _content(text.target, parse.target, function_words[1]) & ~target_marks
    link_sources, link_targets = verdict.links.tokens(text)
    if not parse.target:  # The only translation of a content word is one too.
        only_link = np.bincount(link_sources)[link_sources] == 1
        translations = link_targets[source_content[link_sources] & only_link]
        target_content[translations] |= ~target_marks[translations]

    starts = text.source.starts, text.target.starts
    spans = consistent(*starts, verdict.links.arrays, longest + _EXTRA_TOKENS, False)
    spans = _trimmed(spans, _BEGIN, _END, source_content, source_marks)
    spans = _trimmed(spans, _TARGET_BEGIN, _TARGET_END, target_content, target_marks)
    _, distinct = np.unique(_places(spans[:, _BEGIN], spans[:, _END]), return_index=True)
    spans = spans[distinct]
    spans = spans[spans[:, _END] - spans[:, _BEGIN] <= longest]
    if parse.source:
        spans = spans[_has_term_syntax(parse.source, spans[:, _BEGIN], spans[:, _END])]

    begins, ends, target_begins, target_ends = np.ascontiguousarray(spans[:, _BEGIN:].T)
    lemmas = token_keys(parse.source.lemma if parse.source else text.source.words)
    if parse.target:
        stems = token_keys(parse.target.lemma)
    else:
        stems = token_keys(text.target.words, _STEM_LETTERS)
    stem_sums = np.append(np.uint64(0), np.cumsum(stems * target_content))
    best_link = largest(verdict.confidence[verdict.accepted], link_sources, text.source.size)
    total_confidence = _span_sums(best_link * source_content, begins, ends)
    return Occurrences(
        spans=spans,
        term=span_keys(lemmas, begins, ends),
        translation=stem_sums[target_ends] - stem_sums[target_begins],
        confidence=(total_confidence / _span_sums(source_content, begins, ends)).astype(np.float32),
    )


def _marks(side: Side) -> Flags:
    """Flag punctuation and numbers."""
    shape = shapes(side.words)
    marks: Flags = (shape.punctuation | shape.digit)[side.words.ids]
    return marks


def _content(side: Side, trees: Trees | None, function_words: Keys) -> Flags:
    """Flag the words that a term may begin or end with."""
    if trees:
        return trees.tagged(_TERM_EDGES)
    return ~np.isin(name_keys(side.words), function_words)[side.words.ids]


def _trimmed(spans: Ints, begin: int, end: int, content: Flags, marks: Flags) -> Ints:
    """Shrink one side of each span to its content words. Drop it if none is left, or a mark is.

    `begin` and `end` are that side's columns.
    """
    words = np.concatenate([[-1], np.flatnonzero(content), [len(content)]])
    spans[:, begin] = words[np.searchsorted(words, spans[:, begin])]
    spans[:, end] = words[np.searchsorted(words, spans[:, end]) - 1] + 1
    spans = spans[spans[:, begin] < spans[:, end]]
    without_marks: Ints = spans[_span_sums(marks, spans[:, begin], spans[:, end]) == 0]
    return without_marks


def _has_term_syntax(trees: Trees, begins: Ints, ends: Ints) -> Flags:
    """A term has a noun and no verb, or is a verb alone. It has no pronoun, adverb or the like."""
    has_noun = _span_sums(trees.tagged(_NOUNS), begins, ends) > 0
    has_verb = _span_sums(trees.tagged(("VERB",)), begins, ends) > 0
    has_other = _span_sums(~trees.tagged(_TERM_INSIDES), begins, ends) > 0
    return np.where(ends - begins == 1, has_noun | has_verb, has_noun & ~has_verb) & ~has_other


def _span_sums(values: Flags | Floats, begins: Ints, ends: Ints) -> Floats:
    running = np.append(0, np.cumsum(values, dtype=np.float64))
    sums: Floats = running[ends] - running[begins]
    return sums


def _places(begins: Ints, ends: Ints) -> Ints:
    """Pack each span into one number, which sorts by the beginning and then by the end."""
    return begins.astype(np.int64) << 32 | ends


def noun_like(side: Side) -> Counter[tuple[str, bool]]:
    """Count the folded words, by whether they stand as a noun often does.

    That is last in the sentence, before punctuation, or inside the sentence with a capital.
    """
    shape, ids = shapes(side.words), side.words.ids
    is_boundary = shape.punctuation[ids] | (side.position == 0)
    before_boundary = np.append(is_boundary[1:], True)[: side.size]
    is_noun_like = before_boundary | (shape.capital[ids] & (side.position > 0))
    codes, frequencies = np.unique(2 * ids + is_noun_like, return_counts=True)
    counts: Counter[tuple[str, bool]] = Counter()
    for code, frequency in zip(codes.tolist(), frequencies.tolist(), strict=True):
        word, flag = divmod(code, 2)
        counts[fold(side.words.names[word]), bool(flag)] += frequency
    return counts


def function_words(counts: Counter[tuple[str, bool]]) -> Keys:
    """Guess the function words from the counts of `noun_like`, for a side without a parse.

    They are the shortest words, and the short, frequent ones that seldom stand as a noun does.
    """
    frequent = max(_FREQUENT_SHARE * counts.total(), _FREQUENT_COUNT)
    found = []
    for word in {word for word, _ in counts}:
        if len(word) > _MOST_FUNCTION_LETTERS or max(word) >= FIRST_IDEOGRAPH:
            continue
        total = counts[word, True] + counts[word, False]
        seldom_noun_like = counts[word, True] < _NOUN_LIKE_SHARE * total
        if len(word) <= _SURELY_FUNCTION_LETTERS or (total > frequent and seldom_noun_like):
            found.append(word)
    return string_keys(found)


class Ranked(NamedTuple):
    """A term of the glossary."""

    occurrences: int
    score: float
    translations: list[tuple[int, int]]  # `pair_keys` and counts, the best supported first


def rank(
    shards: Sequence[Occurrences], least_count: int, least_share: float, sure: float
) -> list[Ranked]:
    """Rank the terms that occur `least_count` times, by C-value (Frantzi et al. 2000).

    Frequent, long and surely linked terms come first, and an occurrence inside a longer term counts
    for little. A translation that is seen once needs the confidence `sure`. Any but the first also
    needs `least_share` of the term's occurrences.
    """
    if not any(len(shard.term) for shard in shards):
        return []
    # Each occurrence gets the number of its term, and of its pair of term and translation.
    _, term_of = np.unique(np.concatenate([shard.term for shard in shards]), return_inverse=True)
    pair_keys, first_occurrence, pair_of = np.unique(
        np.concatenate([shard.pair_keys for shard in shards]),
        return_index=True,
        return_inverse=True,
    )
    term_of_pair = term_of[first_occurrence]
    term_counts, pair_counts = np.bincount(term_of), np.bincount(pair_of)

    confidence = np.concatenate([shard.confidence for shard in shards])
    lengths = np.concatenate([shard.spans[:, _END] - shard.spans[:, _BEGIN] for shard in shards])
    shard_ends = np.cumsum([len(shard.term) for shard in shards])
    counts_by_shard = np.split(term_counts[term_of], shard_ends[:-1])
    freedom = np.concatenate(list(map(_freedom, shards, counts_by_shard)))
    weights = np.log2(1 + lengths) ** 2 * (1 - np.sqrt(1 - freedom)) * confidence
    scores, support = np.bincount(term_of, weights), np.bincount(pair_of, freedom**_FREEDOM_POWER)

    least_confidence = np.where(pair_counts > 1, _LEAST_MEAN_CONFIDENCE * pair_counts, sure)
    is_confident = np.bincount(pair_of, confidence) >= least_confidence
    pairs = np.flatnonzero(is_confident & (term_counts[term_of_pair] >= least_count))
    found: dict[int, Ranked] = {}
    for pair in pairs[np.argsort(-support[pairs], kind="stable")].tolist():
        term, count = int(term_of_pair[pair]), int(pair_counts[pair])
        ranked = found.setdefault(term, Ranked(int(term_counts[term]), float(scores[term]), []))
        is_common = count >= least_share * ranked.occurrences
        is_supported = support[pair] >= max(_LEAST_MEAN_SUPPORT * count, _LEAST_SUPPORT)
        if not ranked.translations or (is_common and is_supported):
            ranked.translations.append((int(pair_keys[pair]), count))
    return sorted(found.values(), key=lambda ranked: -ranked.score)


def _freedom(shard: Occurrences, counts: Ints) -> Floats:
    """Say how far each occurrence stands by itself, from 0 to 1.

    `counts` is how often each occurrence's term is in the corpus. Freedom is the share of those
    that the commonest longer term around this occurrence does not account for.
    """
    begins, ends = shard.spans[:, _BEGIN], shard.spans[:, _END]
    places, nested = _places(begins, ends), np.zeros(len(counts))
    longest = int((ends - begins).max(initial=0))
    for left, right in product(range(longest), repeat=2):
        if left or right:
            wider = _places(begins - left, ends + right)
            rows = np.minimum(np.searchsorted(places, wider), len(places) - 1)
            nested = np.maximum(nested, np.where(places[rows] == wider, counts[rows] - 1, 0))
    freedom: Floats = 1 - np.minimum(nested / counts, 1)
    return freedom


def are_variants(first: str, second: str) -> bool:
    """Tell whether two translations are inflections of one another.

    They are if each word of the one with fewer words has a word in the other that differs only in
    its ending. Very short words are passed over, unless there is no longer one.
    """
    shorter, longer = sorted((sounds(fold(text)).split() for text in (first, second)), key=len)
    return shorter == longer or all(
        any(_share_stem(word, other) for other in longer)
        for word in shorter
        if len(word) > _SURELY_FUNCTION_LETTERS or word == max(shorter, key=len)
    )


def _share_stem(first: str, second: str) -> bool:
    stem = max(min(len(first), len(second)) - _ENDING_LETTERS, _LEAST_STEM_LETTERS)
    return len(commonprefix([first, second])) >= stem
