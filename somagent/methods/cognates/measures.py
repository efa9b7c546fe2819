"""Rios and Sharoff's measures of spelling, for many word pairs at once."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from somagent.corpus.columns import Array, Floats

_LONGEST_ENDING, _SHORTEST_ROOT = 4, 3  # These are in letters.
_ENDINGS = 60  # A list's most productive suffixes, this many, are taken for its endings.
_ENDING_WEIGHT = 0.25  # Cognates differ most in their endings, so these count for less than roots.
_EDIT_COST = 1000  # This exceeds the number of substitutions between any two words.


def compare(scorer: Any, source: Array, target: Array, **options: Any) -> Floats:
    """Apply a rapidfuzz scorer to two arrays of strings, pair by pair."""
    scores: Floats = process.cpdist(
        source.tolist(), target.tolist(), scorer=scorer, dtype=np.float32, **options
    )
    return scores


def levenshtein(source: Array, target: Array) -> Floats:
    """The measure L is one less the edit distance over the longer word's length."""
    return compare(Levenshtein.normalized_similarity, source, target)


def roots_and_endings(words: Sequence[str]) -> tuple[Array, Array]:
    """Cut each word into a root and its longest ending, which may be empty.

    The endings are the suffixes that most often leave a root which another word has too.
    """
    cuts = [
        (word[:-length], word[-length:])
        for word in words
        for length in range(1, min(_LONGEST_ENDING, len(word) - _SHORTEST_ROOT) + 1)
    ]
    words_by_root = Counter(root for root, _ in cuts)
    productivity = Counter(suffix for root, suffix in cuts if words_by_root[root] > 1)
    productive = dict(productivity.most_common(_ENDINGS))
    # A word's longer suffixes come later in `cuts`, and so replace the shorter ones.
    root_of = {root + suffix: root for root, suffix in cuts if suffix in productive}
    roots = [root_of.get(word, word) for word in words]
    endings = [word[len(root) :] for word, root in zip(words, roots, strict=True)]
    return np.array(roots, object), np.array(endings, object)


def root_and_ending(source: tuple[Array, Array], target: tuple[Array, Array]) -> Floats:
    """The measure L-R is a weighted mean of L for the roots and L for the endings."""
    (source_roots, source_endings), (target_roots, target_endings) = source, target
    roots = levenshtein(source_roots, target_roots)
    endings = levenshtein(source_endings, target_endings)
    return (1 - _ENDING_WEIGHT) * roots + _ENDING_WEIGHT * endings


def operations(source: Array, target: Array, growth: Array) -> dict[str, Array]:
    """How often each edit operation occurs. `growth` is the target's length less the source's."""
    # A substitution costs one more than the others, so the remainder counts substitutions.
    weights = _EDIT_COST, _EDIT_COST, _EDIT_COST + 1
    cost = compare(Levenshtein.distance, source, target, scorer_kwargs={"weights": weights})
    edits, substitutions = np.divmod(cost, _EDIT_COST)
    insertions = (edits - substitutions + growth) / 2
    return {
        "substitutions": substitutions,
        "insertions": insertions,
        "deletions": insertions - growth,
    }
