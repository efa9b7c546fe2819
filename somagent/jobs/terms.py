"""Finding candidate terms with their translations in each shard."""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import largest
from somagent.corpus.text import Bitext, Side
from somagent.corpus.trees import Parse, Trees
from somagent.jobs.term_words import (
    FunctionWords,
    is_function_word,
    non_words,
)
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.phrases.phrase_pairs import consistent, span_keys

_PAIR, _BEGIN, _END, _TARGET_BEGIN, _TARGET_END = range(5)  # the columns of a phrase pair
_EXTRA_TOKENS = 3  # A translation may be this much longer than the longest term.
_NOUNS = ("NOUN", "PROPN")
_TERM_INSIDES = (*_NOUNS, "ADJ", "VERB", "X", "ADP", "DET")

_STEM_LETTERS = 5  # Without a parse, a word's forms share so many letters.
AT_A_BOUNDARY = np.uint64(0)  # This is the neighbour of a term that has no word next to it.


class Occurrences(NamedTuple):
    """The candidate terms of a shard, one row an occurrence, in the order of the text."""

    spans: Ints  # phrase pairs, as `consistent` gives them
    term: Keys
    translation: Keys  # the same for its inflections, and for any order of its words
    confidence: Floats  # that of the least surely linked content word, on either side
    is_whole: Flags  # No content word stands next to it, and no function word inside.
    is_label: Flags  # It is all the words of its segment.
    is_initial: Flags  # It begins its segment.
    is_copy: Flags  # The translation is spelled the same.
    neighbours: Keys  # (occurrences, 2): the word before it and the word after it
    target_neighbours: Keys

    @property
    def words(self) -> Ints:
        """The number of tokens in each occurrence of a term."""
        lengths: Ints = self.spans[:, _END] - self.spans[:, _BEGIN]
        return lengths

    @property
    def pair_keys(self) -> Keys:
        return combine(self.term, self.translation)


class _Words(NamedTuple):
    """One side of a shard, with what kind of token each is."""

    side: Side
    trees: Trees | None
    marks: Flags  # These are punctuation, numbers and code.
    content: Flags  # A term may begin or end with these.

    @classmethod
    def of(cls, side: Side, trees: Trees | None, function_words: Keys) -> _Words:
        marks = non_words(side)
        return cls(side, trees, marks, ~is_function_word(side, function_words) & ~marks)

    def is_label(self, begins: Ints, ends: Ints) -> Flags:
        """Flag the spans that hold all the words of their segment."""
        words = _span_sums(~self.marks, self.side.starts[:-1], self.side.starts[1:])
        flags: Flags = words[self.side.sentence_of[begins]] == ends - begins
        return flags

    def is_all_content(self, begins: Ints, ends: Ints) -> Flags:
        flags: Flags = _span_sums(~self.content, begins, ends) == 0
        return flags

    def is_whole(self, begins: Ints, ends: Ints) -> Flags:
        """Flag the spans that are a whole run of content words."""
        goes_on = np.zeros(self.side.size + 1, np.bool_)  # Content follows content here.
        goes_on[1:-1] = self.content[1:] & self.content[:-1] & (self.side.position[1:] > 0)
        flags: Flags = self.is_all_content(begins, ends) & ~goes_on[begins] & ~goes_on[ends]
        return flags

    def may_be_term(self, begins: Ints, ends: Ints) -> Flags:
        """Flag the spans that are built as terms are.

        Without a parse, a phrase with a function word in it is more often a clause than a term.
        With one, a label of one word passes, since the tagger has too little to go by there.
        """
        if not self.trees:
            return self.is_all_content(begins, ends)
        is_lone_word = self.is_label(begins, ends) & (ends - begins == 1)
        flags: Flags = _has_term_syntax(self.trees, begins, ends) | is_lone_word
        return flags

    def neighbours(self, begins: Ints, ends: Ints) -> Keys:
        """Return the keys of the words before and after each span, in the shape (spans, 2)."""
        words = np.where(self.marks, AT_A_BOUNDARY, token_keys(self.side.words))
        words = np.append(words, AT_A_BOUNDARY)
        opens_segment = np.append(self.side.position == 0, True)
        before = np.where(opens_segment[begins], AT_A_BOUNDARY, words[begins - 1])
        after = np.where(opens_segment[ends], AT_A_BOUNDARY, words[ends])
        return np.stack([before, after], axis=1)

    def least_confidence(
        self, linked: Ints, confidences: Floats, begins: Ints, ends: Ints
    ) -> Floats:
        """Return the confidence of each span's least surely linked content word."""
        best = np.where(self.content, largest(confidences, linked, self.side.size), 1)
        return _span_minima(best, begins, ends)

    def stem_keys(self, begins: Ints, ends: Ints) -> Keys:
        """Return a key for each span that is the same for any forms and order of its content."""
        stems = (
            token_keys(self.trees.lemma)
            if self.trees
            else token_keys(self.side.words, _STEM_LETTERS)
        )
        sums = np.append(np.uint64(0), np.cumsum(stems * self.content, dtype=np.uint64))
        keys: Keys = sums[ends] - sums[begins]
        return keys


def occurrences(
    text: Bitext, parse: Parse, verdict: Verdict, function_words: FunctionWords, longest: int
) -> Occurrences:
    """Find the phrase pairs whose source could be a term of up to `longest` tokens."""
    source = _Words.of(text.source, parse.source, function_words.source)
    target = _Words.of(text.target, parse.target, function_words.target)
    spans = _phrase_pairs(text, verdict, source, target, longest)
    spans = spans[source.may_be_term(spans[:, _BEGIN], spans[:, _END])]
    begins, ends, target_begins, target_ends = np.ascontiguousarray(spans[:, _BEGIN:].T)
    link_sources, link_targets = verdict.links.tokens(text)
    confidences = verdict.confidence[verdict.accepted]
    words, target_words = token_keys(text.source.words), token_keys(text.target.words)
    return Occurrences(
        spans=spans,
        term=span_keys(token_keys(parse.source.lemma) if parse.source else words, begins, ends),
        translation=target.stem_keys(target_begins, target_ends),
        confidence=np.minimum(
            source.least_confidence(link_sources, confidences, begins, ends),
            target.least_confidence(link_targets, confidences, target_begins, target_ends),
        ),
        is_whole=source.is_whole(begins, ends),
        is_label=source.is_label(begins, ends),
        is_initial=text.source.position[begins] == 0,
        is_copy=span_keys(words, begins, ends)
        == span_keys(target_words, target_begins, target_ends),
        neighbours=source.neighbours(begins, ends),
        target_neighbours=target.neighbours(target_begins, target_ends),
    )


def _phrase_pairs(
    text: Bitext, verdict: Verdict, source: _Words, target: _Words, longest: int
) -> Ints:
    """Return the phrase pairs whose sides begin and end with a content word, and hold no mark.

    A translation has at most two tokens for each of the term's, and one more.
    """
    starts = text.source.starts, text.target.starts
    spans = consistent(*starts, verdict.links.arrays, longest + _EXTRA_TOKENS, False)
    spans = spans[~_untranslated(text)[spans[:, _PAIR]]]
    spans = _trimmed(spans, _BEGIN, _END, source.content, source.marks)
    spans = _trimmed(spans, _TARGET_BEGIN, _TARGET_END, target.content, target.marks)
    _, distinct = np.unique(_places(spans[:, _BEGIN], spans[:, _END]), return_index=True)
    spans = spans[distinct]
    lengths = spans[:, _END] - spans[:, _BEGIN]
    target_lengths = spans[:, _TARGET_END] - spans[:, _TARGET_BEGIN]
    short: Ints = spans[(lengths <= longest) & (target_lengths <= 2 * lengths + 1)]
    return short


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
