"""Rios and Sharoff's measures of spelling, for many word pairs at once."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from somagent.corpus.columns import Array, Floats

_LONGEST_ENDING, _SHORTEST_ROOT = 4, 3
_ENDINGS = 60
_ENDING_WEIGHT = 0.25


def compare(scorer: Any, source: Array, target: Array, **options: Any) -> Floats:
    """A rapidfuzz scorer on two arrays of strings, pair by pair."""
    scores: Floats = process.cpdist(
        source.tolist(), target.tolist(), scorer=scorer, dtype=np.float32, **options
    )
    return scores


def levenshtein(source: Array, target: Array) -> Floats:
    """L: one less the edit distance over the longer word's length."""
    return compare(Levenshtein.normalized_similarity, source, target)


def roots_and_endings(words: Sequence[str]) -> tuple[Array, Array]:
    """An ending is one of the suffixes that most often leave another word's beginning behind."""
    cuts = [
        (word[:-n], word[-n:])
        for word in words
        for n in range(1, min(_LONGEST_ENDING, len(word) - _SHORTEST_ROOT) + 1)
    ]
    roots = Counter(root for root, _ in cuts)
    endings = {
        e for e, _ in Counter(e for root, e in cuts if roots[root] > 1).most_common(_ENDINGS)
    }
    root_of = {
        root + ending: root for root, ending in cuts if ending in endings
    }  # the shortest wins
    found = [root_of.get(word, word) for word in words]
    return np.array(found, object), np.array(
        [w[len(r) :] for w, r in zip(words, found, strict=True)], object
    )


def root_and_ending(source: tuple[Array, Array], target: tuple[Array, Array]) -> Floats:
    """L-R: L for the roots and for the endings apart, the roots counting for more."""
    roots, endings = (levenshtein(own, other) for own, other in zip(source, target, strict=True))
    return (1 - _ENDING_WEIGHT) * roots + _ENDING_WEIGHT * endings


def operations(source: Array, target: Array, growth: Array) -> dict[str, Array]:
    """How often each edit operation occurs. `growth` is the target's length less the source's."""
    # A substitution costs a hair more than the others, so the remainder counts substitutions.
    cost = compare(
        Levenshtein.distance, source, target, scorer_kwargs={"weights": (1000, 1000, 1001)}
    )
    edits, substitutions = np.divmod(cost, 1000)
    insertions = (edits - substitutions + growth) / 2
    return {
        "substitutions": substitutions,
        "insertions": insertions,
        "deletions": insertions - growth,
    }
