"""Two word lists, and each source word's shortlist of target words that may be its cognates."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints, Keys, starts_of
from somagent.corpus.text import Labels
from somagent.methods.cognates import cognate_search
from somagent.methods.cognates.cognate_search import Bonuses
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import name_keys

Pairs = Sequence[tuple[str, str]]
# This is called with a label for the progress display, a function, and its arguments.
ParallelMap = Callable[[str, Callable[[Any], Array], Sequence[Any]], Iterable[Array]]

_WORDS_PER_TASK = 2000  # A worker searches for this many source words at a time.
_PAIRS_PER_TASK = 50_000  # A worker scores this many word pairs at a time.
# The search trades similarity against a likely ending and a like frequency, both as logarithms.
_ENDING_WEIGHT, _FREQUENCY_WEIGHT = 0.04, 0.06
_SCORE_BITS = 20  # Scores are sorted to this precision, so that one integer holds the whole order.


@dataclass(frozen=True)
class WordList:
    """The words of one language, by falling count. Words that only the seeds have come last."""

    words: list[str]
    counts: Floats  # A word that only the seeds have counts zero.
    compared: list[str]  # These are the words, transliterated if the two lists' scripts differ.
    vectors: Mapping[str, Floats] | None = None

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's place in the list."""
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def log_share(self) -> Floats:
        """Each word's log relative frequency. A word with no count is as rare as the rarest."""
        known = self.counts[self.counts > 0]
        shares: Floats = np.maximum(self.counts, known.min()) / known.sum()
        return np.log(shares).astype(np.float32)

    @cached_property
    def lengths(self) -> Floats:
        """The length of each word as it is compared."""
        return np.array([len(word) for word in self.compared], np.float32)


@dataclass(frozen=True)
class Shortlists:
    """Candidate pairs, ordered by source word: row n is source word `i[n]`, target word `j[n]`."""

    source: WordList
    target: WordList
    i: Ints
    j: Ints
    parallel_map: ParallelMap

    def in_chunks(self, work: Callable[[slice], Array]) -> Array:
        """Do `work` on slices of the rows in parallel, and join the results."""
        begins = range(0, max(len(self.i), 1), _PAIRS_PER_TASK)
        chunks = [slice(begin, begin + _PAIRS_PER_TASK) for begin in begins]
        return np.concatenate(list(self.parallel_map("ranking", work, chunks)))

    @cached_property
    def strings(self) -> tuple[Array, Array]:
        """The source and the target word of each row, as they are compared."""
        source, target = (np.array(side.compared, object) for side in (self.source, self.target))
        return source[self.i], target[self.j]

    def measure(self, compare: Callable[[Array, Array], Array]) -> Array:
        """Compare the two words of each row."""
        source, target = self.strings
        return self.in_chunks(lambda rows: compare(source[rows], target[rows]))

    def seed_numbers(self, seeds: Pairs) -> tuple[Ints, Ints]:
        """The source and the target words of those seeds whose target is in the list, as places."""
        source, target = self.source.index, self.target.index
        places = [(source[word], target[cognate]) for word, cognate in seeds if cognate in target]
        seed_i, seed_j = np.array(places, np.int64).reshape(-1, 2).T
        return seed_i, seed_j

    def labels(self, seeds: Pairs) -> tuple[Flags, Flags]:
        """Which rows are seed pairs, and which are labelled, as their source word has a seed."""
        seed_i, seed_j = self.seed_numbers(seeds)
        has_seed = np.zeros(len(self.source.words), np.bool_)
        has_seed[seed_i] = True
        labelled = has_seed[self.i]
        targets = len(self.target.words)
        pair_numbers = self.i[labelled].astype(np.int64) * targets + self.j[labelled]
        correct = np.zeros(len(self.i), np.bool_)
        correct[labelled] = np.isin(pair_numbers, seed_i * targets + seed_j)
        return correct, labelled

    def best_rows(self, scores: Floats, top: int) -> Ints:
        """Each source word's `top` rows, best first. Of equals, the commoner target comes first."""
        shortfall = np.clip(1 - scores.astype(np.float64), 0, 1)
        shortfall_steps = np.round(shortfall * (2**_SCORE_BITS - 1)).astype(np.int64)
        word_and_score = self.i.astype(np.int64) << _SCORE_BITS | shortfall_steps
        order = np.argsort(word_and_score * len(self.target.words) + self.j)
        rank = np.arange(len(order)) - starts_of(np.bincount(self.i))[self.i]
        best: Ints = order[rank < top]
        return best


class Hints(NamedTuple):
    """What seed pairs tell the search."""

    respelled: list[str]  # These are the source words as the target language would spell them.
    ending_odds: Floats  # For each target word, this says how typical of a seed its ending is.


class Blocking(NamedTuple):
    """Which words are compared at all."""

    prefix: int  # They share this many first letters.
    bins: int  # Each list is cut into this many frequency bins,
    window: int  # and the two words' bins are at most this far apart.


def search(
    source: WordList,
    target: WordList,
    size: int,
    blocking: Blocking,
    hints: Hints | None,
    parallel_map: ParallelMap,
) -> Shortlists:
    """Find up to `size` candidates for each source word."""
    written = cognate_search.index(source.words)
    respelled = cognate_search.index(hints.respelled) if hints else written
    search_range = partial(
        cognate_search.shortlists,
        (written, respelled),
        cognate_search.index(target.words),
        _bonuses(source, target, hints),
        (_prefix_keys(source, blocking.prefix), _prefix_keys(target, blocking.prefix)),
        _frequency_windows(source, target, blocking.bins, blocking.window),
        size=size,
    )
    words = len(source.words)
    ranges = [(at, min(at + _WORDS_PER_TASK, words)) for at in range(0, words, _WORDS_PER_TASK)]
    found = np.concatenate(list(parallel_map("searching", search_range, ranges)))
    i, rank = np.nonzero(found >= 0)
    return Shortlists(source, target, i, found[i, rank], parallel_map)


def _bonuses(source: WordList, target: WordList, hints: Hints | None) -> Bonuses:
    """With hints, favour typical endings and like frequencies. Uncounted seeds pass as common."""
    if not hints:
        return Bonuses.none(len(source.words), len(target.words))
    source_log_share = np.where(source.counts > 0, source.log_share, target.log_share.max())
    return Bonuses(
        target_bonus=_ENDING_WEIGHT * hints.ending_odds,
        source_frequency=_FREQUENCY_WEIGHT * source_log_share,
        target_frequency=_FREQUENCY_WEIGHT * target.log_share,
    )


def _prefix_keys(side: WordList, letters: int) -> Keys:
    """A key for the sounds of each word's first `letters`. With none, all keys are the same."""
    prefixes = tuple(sounds(word[:letters]) for word in side.words)
    return name_keys(Labels(prefixes, np.zeros(0, np.int32)), letters)


def _frequency_windows(source: WordList, target: WordList, bins: int, window: int) -> Ints:
    """For each source word, the first and the end of the target words in the bins near its own.

    Both lists are by falling count, so bins are ranges. A word with no count gets all the bins.
    """
    counted_words = int((source.counts > 0).sum())
    source_bin = np.arange(len(source.words))[:, None] * bins // counted_words
    near_bins = np.clip(source_bin + np.array([-window, window + 1]), 0, bins)
    bin_ranges = np.where(source_bin < bins, near_bins, [0, bins])
    windows: Ints = bin_ranges * len(target.words) // bins
    return windows
