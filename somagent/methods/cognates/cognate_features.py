"""What the ranker sees of each candidate pair. Every feature has one value for each row."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq, Prefix

from somagent.corpus.columns import Array, Flags, Floats
from somagent.corpus.links import largest
from somagent.corpus.text import Labels
from somagent.methods.cognates import edit_model, measures
from somagent.methods.cognates.candidates import Hints, Pairs, Shortlists, WordList
from somagent.methods.cognates.edit_model import PieceCounts
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.tables import Tally
from somagent.methods.kernels.vectors import unit_length

_ENDING_LETTERS = 2
_ENDING_SMOOTHING = 2  # This is added to how often an ending is seen, and how often expected.
_ENDING_PAIR_SMOOTHING = 0.3  # A pair of endings starts with this many hits, at the average rate.
_RIDGE = 0.1  # This regularises the mapping between the two vector spaces.
_LEAST_EDIT_SCORE = -40  # All log scores below this mean the same: the words are unrelated.
_MERIT_OFFSET = 60  # This makes a pair's merit positive, as `largest` starts from zero.
_MOST_LOG_RATIO = 3  # Frequencies that are further apart than this tell nothing more.


class Folds(NamedTuple):
    """The seeds in two folds, so that each can be scored by a model that has not seen it."""

    piece_counts: tuple[PieceCounts, PieceCounts]
    fold_of: dict[str, int]  # This gives the fold of each seed's source word.

    @classmethod
    def of(cls, seeds: Pairs) -> Folds:
        """Deal the source words out in turn, and count the corresponding pieces in each fold."""
        words = dict.fromkeys(word for word, _ in seeds)
        fold_of = {word: number % 2 for number, word in enumerate(words)}
        first, second = (
            edit_model.count_pieces(pair for pair in seeds if fold_of[pair[0]] == fold)
            for fold in (0, 1)
        )
        return cls((first, second), fold_of)

    def total(self) -> PieceCounts:
        """The piece counts of all the seeds."""
        return self.piece_counts[0] + self.piece_counts[1]


def paper_features(lists: Shortlists) -> dict[str, Array]:
    """The features of Rios and Sharoff's model E: L, and the count of each edit operation."""
    growth = lists.target.lengths[lists.j] - lists.source.lengths[lists.i]
    counts = measures.operations(*lists.strings, growth)
    return {"L": lists.measure(measures.levenshtein), **counts}


def vector_features(lists: Shortlists, seeds: Pairs) -> dict[str, Array]:
    """What model EC adds: the cosine of the words, once ridge regression on the seeds has mapped
    the source's vectors to the target's space. Without vectors, there are no such features."""
    tables = []
    for side in (lists.source, lists.target):
        if not side.vectors:
            return {}
        zero = np.zeros_like(next(iter(side.vectors.values())))
        tables.append(unit_length(np.array([side.vectors.get(word, zero) for word in side.words])))
    source, target = tables
    seed_i, seed_j = lists.seed_numbers(seeds)
    ridge = _RIDGE * np.eye(source.shape[1], dtype=np.float32)
    covariance = source[seed_i].T @ source[seed_i] + ridge
    mapping = np.linalg.solve(covariance, source[seed_i].T @ target[seed_j])
    mapped = unit_length(source @ mapping)
    cosines = lists.in_chunks(
        lambda rows: np.einsum("nd,nd->n", mapped[lists.i[rows]], target[lists.j[rows]])
    )
    return {"cosine": cosines, "has_vectors": cosines != 0}


def full_features(lists: Shortlists, seeds: Pairs, hints: Hints, folds: Folds) -> dict[str, Array]:
    """The default model's features: learned correspondences, endings, frequencies, and how far each
    pair is behind its rivals. The divisors only bring the features to a like range."""
    source, target, i, j = lists.source, lists.target, lists.i, lists.j
    source_length, target_length = source.lengths[i], target.lengths[j]
    length = np.maximum(source_length, target_length) + 1
    edit_score = np.maximum(_held_out_edit_scores(lists, folds), _LEAST_EDIT_SCORE)
    log_ratio = np.where(source.counts[i] > 0, target.log_share[j] - source.log_share[i], 0)
    ending = hints.ending_odds[j]
    ending_pair = _ending_pair_odds(lists, *lists.labels(seeds))
    merit = np.maximum(edit_score + _MERIT_OFFSET - abs(log_ratio) + ending + ending_pair, 0)
    common, prefix = _shared_letters(lists, hints.respelled)
    past_prefix = np.maximum(np.minimum(source_length, target_length) - prefix, 0)

    # A target word that is as common in the source list may be a source word that strayed.
    in_source = np.array([source.index.get(word, -1) for word in target.words])
    counted_in_source = (in_source >= 0) & (source.counts[in_source] > 0)
    commoner_in_source = np.where(
        counted_in_source, source.log_share[in_source] - target.log_share, -_MOST_LOG_RATIO
    ).clip(-_MOST_LOG_RATIO, _MOST_LOG_RATIO)

    return {
        "score": edit_score / 5,
        "score_per_letter": edit_score / length,
        "behind_best_target": np.log1p(largest(merit, i, len(source.words))[i] - merit),
        "behind_best_source": np.log1p(largest(merit, j, len(target.words))[j] - merit),
        "ending": ending,
        "ending_pair": ending_pair / 2,
        "common_letters": common / length,
        "letters_left_over": (source_length - common) / 2,
        "prefix": prefix / length,
        "short_of_whole_prefix": np.log1p(past_prefix),
        "identical": in_source[j] == i,
        "growth": (target_length - source_length) / 2,
        "length": np.log(length),
        "frequency": target.log_share[j] / 3,
        "frequency_ratio": log_ratio / 2,
        "frequency_gap": abs(log_ratio) / 2,
        "source_word_in_target_list": commoner_in_source[j] / 2,
    }


def ending_odds(target: WordList, seeds: Pairs) -> Floats:
    """For each target word, how much commoner its ending is among the seeds' translations than in
    the list, as a logarithm. It is far from zero where translations are dictionary forms."""
    endings = _endings(target)
    translations = [target.index[word] for _, word in seeds if word in target.index]
    expected = np.bincount(endings.ids) * len(translations) / len(target.words)
    seen = np.bincount(endings.ids[translations], minlength=len(expected))
    ratio = (seen + _ENDING_SMOOTHING) / (expected + _ENDING_SMOOTHING)
    odds: Floats = np.log(ratio).astype(np.float32)[endings.ids]
    return odds


def _endings(side: WordList) -> Labels:
    return Labels.of(word[-_ENDING_LETTERS:] for word in side.words)


def _ending_pair_odds(lists: Shortlists, correct: Flags, labelled: Flags) -> Floats:
    """The log share of correct ones among the other labelled rows with a row's two endings."""
    source, target = _endings(lists.source), _endings(lists.target)
    ending_pairs = source.ids[lists.i].astype(np.int64) * len(target.names) + target.ids[lists.j]
    keys = combine(ending_pairs, 0)

    def others_among(rows: Flags) -> Floats:
        return Tally().add(keys[rows], np.ones(rows.sum())).table()[keys] - rows

    hits = others_among(correct) + _ENDING_PAIR_SMOOTHING
    tries = others_among(labelled) + _ENDING_PAIR_SMOOTHING * labelled.sum() / correct.sum()
    odds: Floats = np.log(hits / tries)
    return odds


def _held_out_edit_scores(lists: Shortlists, folds: Folds) -> Floats:
    """Each row's log score by the edit model. A seed's rows are scored by a model of the other
    fold, so that they look to the ranker as a new word's will."""
    i, j = lists.i, lists.j
    words = edit_model.marked(lists.source.words), edit_model.marked(lists.target.words)
    model = edit_model.fit(folds.total())
    scores = lists.in_chunks(lambda rows: edit_model.log_scores(model, *words, i[rows], j[rows]))
    fold_of_row = np.array([folds.fold_of.get(word, -1) for word in lists.source.words])[i]
    for fold in (0, 1):
        other_model = edit_model.fit(folds.piece_counts[1 - fold])
        held_out = np.flatnonzero(fold_of_row == fold)
        scores[held_out] = edit_model.log_scores(other_model, *words, i[held_out], j[held_out])
    return scores


def _shared_letters(lists: Shortlists, respelled: Sequence[str]) -> tuple[Array, Array]:
    """The lengths of the longest common subsequence and of the common prefix of each row's
    respelled source word and its target word."""
    source = np.array([sounds(word) for word in respelled], object)
    target = np.array([sounds(word) for word in lists.target.words], object)

    def by_row(scorer: Any) -> Array:
        compare = partial(measures.compare, scorer)
        return lists.in_chunks(lambda rows: compare(source[lists.i[rows]], target[lists.j[rows]]))

    return by_row(LCSseq.similarity), by_row(Prefix.similarity)
