"""Ranking a corpus's candidate terms, and choosing the translations to list for each."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys
from somagent.corpus.text import fold
from somagent.jobs.term_words import SURELY_FUNCTION_LETTERS
from somagent.jobs.terms import AT_A_BOUNDARY, Occurrences
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import combine

LEAST_SHARE = 0.1  # A further translation needs this share of its term's occurrences.
_SURE = 0.9  # A further translation needs this confidence, and so does one that is seen once.
_LIKELY = 0.6  # A term's first translation needs this confidence, if it is seen several times.
_SEVERAL_CONTEXTS = 2  # Inside one fixed phrase, links are often crossed in the same way each time.
_HABIT_COUNT = 8  # A translation that is seen so often needs no variety of contexts.
# A translation that always has the same neighbour lacks a part. But its contexts may be so many
# times fewer than its term's, since some languages put an article before most nouns.
_TARGET_ALLOWANCE = 3
_LONG_TERM = 2  # A longer phrase than this gains no more, since it is seldom a term.
_COPY_WEIGHT = 0.25  # A term that stays as it is may be a name or a command, and matters less.
_INITIAL_WEIGHT = 0.5  # A phrase that always begins its segment is often a verb with its object.
_ENDING_LETTERS, _LEAST_STEM_LETTERS = 2, 3  # Variants of a word differ only in such an ending.


class Ranked(NamedTuple):
    """A term of the glossary."""

    occurrences: int
    score: float
    translations: list[tuple[int, int]]  # `pair_keys` and counts, the commonest first


class _TermPairs(NamedTuple):
    """What was seen of each term with each of its translations. Every array has a row a pair."""

    key: Keys
    term: Ints  # the term's number
    occurrences: Ints
    term_occurrences: Ints  # with any translation
    words: Ints  # in the term
    confidence: Floats  # the mean
    contexts: Floats
    target_contexts: Floats
    is_copy: Flags
    is_always_initial: Flags
    is_ever_label: Flags
    is_mostly_whole: Flags

    @classmethod
    def of(cls, seen: Occurrences) -> _TermPairs:
        _, term_of = np.unique(seen.term, return_inverse=True)
        keys, first, pair_of = np.unique(seen.pair_keys, return_index=True, return_inverse=True)
        counts = np.bincount(pair_of)
        return cls(
            key=keys,
            term=term_of[first],
            occurrences=counts,
            term_occurrences=np.bincount(term_of)[term_of[first]],
            words=seen.words[first],
            confidence=np.bincount(pair_of, seen.confidence) / counts,
            contexts=_contexts(pair_of, seen.neighbours),
            target_contexts=_contexts(pair_of, seen.target_neighbours),
            is_copy=seen.is_copy[first],
            is_always_initial=np.bincount(pair_of, seen.is_initial) == counts,
            is_ever_label=np.bincount(pair_of, seen.is_label) > 0,
            is_mostly_whole=2 * np.bincount(pair_of, seen.is_whole) >= counts,
        )

    def scores(self) -> Floats:
        """Score by the variety of contexts, since a word that always has the same neighbour is a
        part of a longer term or of a stock phrase. Long and surely linked terms count for more."""
        variety = np.minimum(self.contexts, _TARGET_ALLOWANCE * self.target_contexts)
        scores: Floats = variety * self.confidence * np.log2(1 + np.minimum(self.words, _LONG_TERM))
        scores[self.is_copy] *= _COPY_WEIGHT
        scores[self.is_always_initial & (self.words > 1)] *= _INITIAL_WEIGHT
        return scores

    def may_be_listed(self) -> Flags:
        """Flag the pairs that are linked surely enough, and whose term is no fragment."""
        is_confident = self.confidence >= np.where(self.occurrences > 1, _LIKELY, _SURE)
        flags: Flags = (self.words == 1) | self.is_ever_label | self.is_mostly_whole
        return flags & is_confident

    def may_be_further(self) -> Flags:
        """Flag the pairs that are sure enough to show that a term is translated in several ways."""
        is_no_accident = (
            self.is_ever_label
            | (self.words > 1)
            | (self.contexts >= _SEVERAL_CONTEXTS)
            | ((self.occurrences >= _HABIT_COUNT) & ~self.is_copy)
        )
        is_common = self.occurrences >= LEAST_SHARE * self.term_occurrences
        flags: Flags = is_no_accident & is_common & (self.confidence >= _SURE)
        return flags


def rank(shards: Sequence[Occurrences], least_count: int) -> list[Ranked]:
    """Rank the terms that occur `least_count` times, each by its commonest translation's score."""
    if not any(len(shard.term) for shard in shards):
        return []
    pairs = _TermPairs.of(Occurrences(*map(np.concatenate, zip(*shards, strict=True))))
    scores, may_be_further = pairs.scores(), pairs.may_be_further()
    rows = np.flatnonzero(pairs.may_be_listed() & (pairs.term_occurrences >= least_count))
    found: dict[int, Ranked] = {}
    for row in rows[np.lexsort((-scores[rows], -pairs.occurrences[rows]))].tolist():
        new = Ranked(int(pairs.term_occurrences[row]), float(scores[row]), [])
        ranked = found.setdefault(int(pairs.term[row]), new)
        if ranked is new or may_be_further[row]:
            ranked.translations.append((int(pairs.key[row]), int(pairs.occurrences[row])))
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
        novelty = np.where(words == AT_A_BOUNDARY, 1, 1 / repeats[context_of])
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
