"""Finding candidate terms with their translations in each shard, and ranking them."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import largest
from somagent.corpus.text import Bitext, Side, fold
from somagent.corpus.trees import Parse, Trees
from somagent.jobs.term_words import (
    SURELY_FUNCTION_LETTERS,
    FunctionWords,
    is_function_word,
    non_words,
)
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.phrases.phrase_pairs import consistent, span_keys

_PAIR, _BEGIN, _END, _TARGET_BEGIN, _TARGET_END = range(5)  # the columns of a phrase pair
_EXTRA_TOKENS = 3  # A translation may be this much longer than the longest term.
_NOUNS = ("NOUN", "PROPN")
_TERM_EDGES = (*_NOUNS, "ADJ", "VERB", "X")
_TERM_INSIDES = (*_TERM_EDGES, "ADP", "DET")

_STEM_LETTERS = 5  # Without a parse, a word's forms share so many letters.

_LEAST_MEAN_CONFIDENCE = 0.6  # A term's first translation needs this, if it is seen several times.
_SEVERAL_CONTEXTS = 2  # Inside one fixed phrase, links are often crossed in the same way each time.
_HABIT_COUNT = 8  # A translation that is seen so often needs no variety of contexts.
# A translation that always has the same neighbour lacks a part. But its contexts may be so many
# times fewer than its term's, since some languages put an article before most nouns.
_TARGET_ALLOWANCE = 3
_COPY_WEIGHT = 0.5  # A term that stays as it is may be a name or a command, and matters less.
_AT_A_BOUNDARY = np.uint64(
    0
)  # This stands for the neighbour of a term that has no word next to it.

_ENDING_LETTERS, _LEAST_STEM_LETTERS = 2, 3  # Variants of a word differ only in such an ending.


class Occurrences(NamedTuple):
    """The candidate terms of a shard, one row an occurrence, in the order of the text."""

    spans: Ints  # phrase pairs, as `consistent` gives them
    term: Keys
    translation: Keys  # the same for its inflections, and for any order of its words
    confidence: Floats  # that of the least surely linked content word, on either side
    is_whole: Flags  # No content word stands next to it, and no function word inside.
    is_label: Flags  # It is all the words of its segment.
    is_copy: Flags  # The translation is spelled the same.
    neighbours: Keys  # (occurrences, 2): the word before it and the word after it
    target_neighbours: Keys

    @property
    def pair_keys(self) -> Keys:
        return combine(self.term, self.translation)


def occurrences(
    text: Bitext, parse: Parse, verdict: Verdict, function_words: FunctionWords, longest: int
) -> Occurrences:
    """Find the phrase pairs whose source could be a term of up to `longest` tokens.

    Both sides begin and end with a content word, and hold no punctuation, numbers or code.
    """
    source_marks, target_marks = non_words(text.source), non_words(text.target)
    source_content = ~is_function_word(text.source, function_words.source) & ~source_marks
    target_content = ~is_function_word(text.target, function_words.target) & ~target_marks
    link_sources, link_targets = verdict.links.tokens(text)

    starts = text.source.starts, text.target.starts
    spans = consistent(*starts, verdict.links.arrays, longest + _EXTRA_TOKENS, False)
    spans = spans[~_untranslated(text)[spans[:, _PAIR]]]
    spans = _trimmed(spans, _BEGIN, _END, source_content, source_marks)
    spans = _trimmed(spans, _TARGET_BEGIN, _TARGET_END, target_content, target_marks)
    _, distinct = np.unique(_places(spans[:, _BEGIN], spans[:, _END]), return_index=True)
    spans = spans[distinct]
    lengths = spans[:, _END] - spans[:, _BEGIN]
    target_lengths = spans[:, _TARGET_END] - spans[:, _TARGET_BEGIN]
    spans = spans[(lengths <= longest) & (target_lengths <= 2 * lengths + 1)]
    is_label = _is_label(text.source, source_marks, spans)
    if parse.source:  # A tagger has too little to go by in a label of one word.
        fits = _has_term_syntax(parse.source, spans[:, _BEGIN], spans[:, _END])
        fits |= is_label & (spans[:, _END] - spans[:, _BEGIN] == 1)
    else:  # A phrase with a function word in it is more often a clause than a term.
        fits = _span_sums(~source_content, spans[:, _BEGIN], spans[:, _END]) == 0
    spans, is_label = spans[fits], is_label[fits]

    begins, ends, target_begins, target_ends = np.ascontiguousarray(spans[:, _BEGIN:].T)
    lemmas = token_keys(parse.source.lemma if parse.source else text.source.words)
    if parse.target:
        stems = token_keys(parse.target.lemma)
    else:
        stems = token_keys(text.target.words, _STEM_LETTERS)
    stem_sums = np.append(np.uint64(0), np.cumsum(stems * target_content))
    confidences = verdict.confidence[verdict.accepted]
    source_best = largest(confidences, link_sources, text.source.size)
    target_best = largest(confidences, link_targets, text.target.size)
    confidence = np.minimum(
        _span_minima(np.where(source_content, source_best, 1), begins, ends),
        _span_minima(np.where(target_content, target_best, 1), target_begins, target_ends),
    )
    return Occurrences(
        spans=spans,
        term=span_keys(lemmas, begins, ends),
        translation=stem_sums[target_ends] - stem_sums[target_begins],
        confidence=confidence,
        is_whole=_is_whole(text.source, source_content, begins, ends),
        is_label=is_label,
        is_copy=span_keys(token_keys(text.source.words), begins, ends)
        == span_keys(token_keys(text.target.words), target_begins, target_ends),
        neighbours=_neighbours(text.source, source_marks, begins, ends),
        target_neighbours=_neighbours(text.target, target_marks, target_begins, target_ends),
    )


def _is_label(side: Side, marks: Flags, spans: Ints) -> Flags:
    """Flag the spans that hold all the words of their source segment."""
    words = _span_sums(~marks, side.starts[:-1], side.starts[1:])
    flags: Flags = words[spans[:, _PAIR]] == spans[:, _END] - spans[:, _BEGIN]
    return flags


def _is_whole(side: Side, content: Flags, begins: Ints, ends: Ints) -> Flags:
    """Flag the spans that are a whole run of content words."""
    goes_on = np.zeros(side.size + 1, np.bool_)  # A token and the one before it are both content.
    goes_on[1:-1] = content[1:] & content[:-1] & (side.position[1:] > 0)
    all_content = _span_sums(content, begins, ends) == ends - begins
    flags: Flags = all_content & ~goes_on[begins] & ~goes_on[ends]
    return flags


def _neighbours(side: Side, marks: Flags, begins: Ints, ends: Ints) -> Keys:
    """Return the keys of the words before and after each span, in the shape (spans, 2)."""
    words = np.append(np.where(marks, _AT_A_BOUNDARY, token_keys(side.words)), _AT_A_BOUNDARY)
    opens_segment = np.append(side.position == 0, True)
    before = np.where(opens_segment[begins], _AT_A_BOUNDARY, words[begins - 1])
    after = np.where(opens_segment[ends], _AT_A_BOUNDARY, words[ends])
    return np.stack([before, after], axis=1)


def _untranslated(text: Bitext) -> Flags:
    """Flag the pairs of several words whose target only copies the source."""
    copies = [
        source == target for source, target in zip(text.source.text, text.target.text, strict=True)
    ]
    return np.array(copies, np.bool_) & (text.source.lengths > 1)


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


def _span_minima(values: Floats, begins: Ints, ends: Ints) -> Floats:
    minima = values[begins]
    for offset in range(1, int((ends - begins).max(initial=0))):
        minima = np.minimum(minima, values[np.minimum(begins + offset, ends - 1)])
    return minima


def _places(begins: Ints, ends: Ints) -> Ints:
    """Pack each span into one number, which sorts by the beginning and then by the end."""
    return begins.astype(np.int64) << 32 | ends


class Ranked(NamedTuple):
    """A term of the glossary."""

    occurrences: int
    score: float
    translations: list[tuple[int, int]]  # `pair_keys` and counts, the commonest first


def rank(
    shards: Sequence[Occurrences], least_count: int, least_share: float, sure: float
) -> list[Ranked]:
    """Rank the terms that occur `least_count` times by the variety of their contexts.

    A word that always has the same neighbour is a part of a longer term or of a stock phrase. Long
    and surely linked terms count for more. A translation that is seen once needs the confidence
    `sure`. Any but the first needs that too, and `least_share` of the term's occurrences.
    """
    if not any(len(shard.term) for shard in shards):
        return []
    seen = Occurrences(*map(np.concatenate, zip(*shards, strict=True)))
    # Each occurrence gets the number of its term, and of its pair of term and translation.
    _, term_of = np.unique(seen.term, return_inverse=True)
    pair_keys, first, pair_of = np.unique(seen.pair_keys, return_index=True, return_inverse=True)
    term_of_pair = term_of[first]
    term_counts, counts = np.bincount(term_of), np.bincount(pair_of)

    lengths = seen.spans[:, _END] - seen.spans[:, _BEGIN]
    contexts = _contexts(pair_of, seen.neighbours)
    confidence = np.bincount(pair_of, seen.confidence) / counts
    target_contexts = _contexts(pair_of, seen.target_neighbours)
    scores = (
        np.minimum(contexts, _TARGET_ALLOWANCE * target_contexts)
        * confidence
        * np.log2(1 + lengths[first])
    )
    scores[seen.is_copy[first]] *= _COPY_WEIGHT

    # A phrase is no fragment if it is a label, or is whole at least half of the time.
    is_phrase, has_label = lengths[first] > 1, np.bincount(pair_of, seen.is_label) > 0
    is_free = has_label | (2 * np.bincount(pair_of, seen.is_whole) >= counts)
    may_be_first = (
        (term_counts[term_of_pair] >= least_count)
        & (confidence >= np.where(counts > 1, _LEAST_MEAN_CONFIDENCE, sure))
        & (is_free | ~is_phrase)
    )
    is_habit = (counts >= _HABIT_COUNT) & ~seen.is_copy[first]
    may_be_further = (
        (confidence >= sure)
        & (counts >= least_share * term_counts[term_of_pair])
        & (has_label | (is_free & is_phrase) | (contexts >= _SEVERAL_CONTEXTS) | is_habit)
    )
    found: dict[int, Ranked] = {}
    pairs = np.flatnonzero(may_be_first)
    for pair in pairs[np.lexsort((-scores[pairs], -counts[pairs]))].tolist():
        term = int(term_of_pair[pair])
        ranked = found.setdefault(term, Ranked(int(term_counts[term]), float(scores[pair]), []))
        if not ranked.translations or may_be_further[pair]:
            ranked.translations.append((int(pair_keys[pair]), int(counts[pair])))
    return sorted(found.values(), key=lambda ranked: -ranked.score)


def _contexts(group_of: Ints, neighbours: Keys) -> Floats:
    """Count the different neighbours of each group of occurrences, on its less varied side.

    This is accessor variety, in which each boundary counts as a new neighbour.
    """
    varieties = []
    for words in neighbours.T:
        _, context_of, repeats = np.unique(
            combine(words, group_of), return_inverse=True, return_counts=True
        )
        novelty = np.where(words == _AT_A_BOUNDARY, 1, 1 / repeats[context_of])
        varieties.append(np.bincount(group_of, novelty).round())
    fewest: Floats = np.minimum(*varieties)
    return fewest


def are_variants(first: str, second: str) -> bool:
    """Tell whether two translations are inflections of one another.

    They are if each word of the one with fewer words has a word in the other that differs only in
    its ending. Very short words are passed over, unless there is no longer one.
    """
    shorter, longer = sorted((sounds(fold(text)).split() for text in (first, second)), key=len)
    return shorter == longer or all(
        any(_share_stem(word, other) for other in longer)
        for word in shorter
        if len(word) > SURELY_FUNCTION_LETTERS or word == max(shorter, key=len)
    )


def _share_stem(first: str, second: str) -> bool:
    stem = max(min(len(first), len(second)) - _ENDING_LETTERS, _LEAST_STEM_LETTERS)
    return len(commonprefix([first, second])) >= stem
