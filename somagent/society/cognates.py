"""Cognate lists from two word lists (Rios and Sharoff 2015), with no parallel text needed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.lines import UTF_8
from somagent.corpus.text import Labels
from somagent.errors import ConfigError, InputError, suggest
from somagent.methods.cognates import candidates, cognate_features, cognate_ranking, edit_model
from somagent.methods.cognates.candidates import Blocking, Hints, Pairs
from somagent.methods.cognates.cognate_features import Folds
from somagent.methods.cognates.edit_model import Correspondence
from somagent.runtime.workers import Workers
from somagent.society.cognate_inputs import (
    Counts,
    Seeds,
    VectorFiles,
    build_word_lists,
    read_counts,
    read_seeds,
)

Measure = Literal["L", "L-R", "L-C"]
Model = Literal["full", "E", "EC"]
Ranker = Literal["network", "svm"]

# A word has this many candidates. A measure costs less than a ranker, so it can afford more.
_SEEDED_SHORTLIST, _UNSEEDED_SHORTLIST = 28, 56
_LEAST_SEEDS = 20
_MOST_SEEDS = 20_000  # More seeds in a domain teach nothing new.


class Cognate(NamedTuple):
    """A source word, a target word that may be its cognate, and a score from 0 to 1."""

    source: str
    target: str
    score: float


class UnknownWords(NamedTuple):
    """How many word types a text has, and how many are unknown before and after adding cognates."""

    types: int
    before: int
    after: int


@dataclass(frozen=True)
class CognateList:
    """Each source word's best targets, best first. Iterating over it gives `Cognate`s."""

    source_words: Sequence[str]
    target_words: Sequence[str]
    i: Ints  # Each row has this source word,
    j: Ints  # and this target word.
    scores: Floats
    correspondences: Sequence[Correspondence]  # These were learned from the seeds.
    seeded: frozenset[str]  # These are the seeds' source words.

    def __len__(self) -> int:
        return len(self.i)

    def __iter__(self) -> Iterator[Cognate]:
        return map(Cognate._make, self.rows())

    def rows(self) -> Iterator[tuple[str, str, float]]:
        """The source, target and score of each row as a plain tuple, which is quicker to make."""
        sources = Labels(tuple(self.source_words), self.i).tolist()
        targets = Labels(tuple(self.target_words), self.j).tolist()
        return zip(sources, targets, self.scores.tolist(), strict=True)

    def unknown(
        self, text: Counts, known: Counts | None, least_score: float, encoding: str = UTF_8
    ) -> UnknownWords:
        """Count the word types of a `text` that are not `known`, or by default not seeds, and those
        of them that have no candidate of `least_score` or more either."""
        types = read_counts(text, encoding).keys()
        known_words = read_counts(known, encoding).keys() if known else self.seeded
        unknown = types - known_words
        covered = {self.source_words[i] for i in np.unique(self.i[self.scores >= least_score])}
        return UnknownWords(len(types), len(unknown), len(unknown - covered))


def find_cognates(
    source: Counts,
    target: Counts,
    *,
    seeds: Sequence[Seeds] = (),
    top: int = 10,
    least_score: float = 0.0,
    measure: Measure = "L",
    prefix: int = 3,
    bins: int = 1,
    window: int = 1,
    model: Model = "full",
    ranker: Ranker | None = None,
    vectors: VectorFiles | None = None,
    encoding: str = UTF_8,
) -> CognateList:
    """Find the `top` likeliest cognates of each source word among the target words.

    `source` and `target` are counts by word, or files of counts or text. Each entry of `seeds` is
    a domain: word pairs, a file of them, or a run folder. The list is ranked for the first, or by
    `measure` if there is none. docs/cognates.md explains the other options.
    """
    _check_options(measure, model, ranker, has_seeds=bool(seeds), has_vectors=bool(vectors))
    domains = [read_seeds(domain, encoding)[:_MOST_SEEDS] for domain in seeds]
    seed_pairs = [pair for domain in domains for pair in domain]
    source_counts, target_counts = read_counts(source, encoding), read_counts(target, encoding)
    if seeds:
        _check_enough_seeds(seed_pairs, target_counts)
    source_list, target_list = build_word_lists(
        source_counts, target_counts, seed_pairs, vectors, encoding
    )

    folds = Folds.of(seed_pairs)
    correspondences = edit_model.correspondences(folds.total())
    hints = None
    if seeds and model == "full":
        hints = Hints(
            respelled=edit_model.rewrite(source_list.words, correspondences),
            ending_odds=cognate_features.ending_odds(target_list, seed_pairs),
        )

    size = max(top, _SEEDED_SHORTLIST if seeds else _UNSEEDED_SHORTLIST)
    blocking = Blocking(prefix if measure == "L-C" else 0, bins, window)
    with Workers() as workers:
        lists = candidates.search(source_list, target_list, size, blocking, hints, workers.map)
        if not seeds:
            scores = cognate_ranking.by_measure(lists, measure)
        elif not cognate_ranking.can_learn(lists, seed_pairs):
            raise InputError(
                "No seed pair is spelled alike enough to learn from. Give cognates as seeds."
            )
        else:
            if hints:
                features = cognate_features.full_features(lists, seed_pairs, hints, folds)
            else:
                features = cognate_features.paper_features(lists)
            if model != "E":
                features |= cognate_features.vector_features(lists, seed_pairs)
            ranker = ranker or ("network" if model == "full" else "svm")
            scores = cognate_ranking.by_seeds(lists, features, domains, svm=ranker == "svm")

    rows = lists.best_rows(scores, top)
    in_source_list = source_list.counts[lists.i[rows]] > 0  # The others are only in the seeds.
    rows = rows[in_source_list & (scores[rows] >= least_score)]
    return CognateList(
        source_words=source_list.words,
        target_words=target_list.words,
        i=lists.i[rows],
        j=lists.j[rows],
        scores=scores[rows],
        correspondences=correspondences,
        seeded=frozenset(folds.fold_of),
    )


def _check_options(
    measure: str, model: str, ranker: str | None, *, has_seeds: bool, has_vectors: bool
) -> None:
    _check_choice(measure, get_args(Measure))
    _check_choice(model, get_args(Model))
    if ranker:
        _check_choice(ranker, get_args(Ranker))
    if (model != "full" or ranker or has_vectors) and not has_seeds:
        raise ConfigError("A model or ranker has to learn from something. Give --seed-pairs.")
    if model == "EC" and not has_vectors:
        raise ConfigError("The model EC needs word vectors. Give --vectors SOURCE.vec TARGET.vec.")


def _check_choice(value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ConfigError(f"'{value}' is not known. {suggest(value, choices)}")


def _check_enough_seeds(seeds: Pairs, target_counts: Mapping[str, float]) -> None:
    usable = sum(translation in target_counts for _, translation in seeds)
    if usable < _LEAST_SEEDS:
        raise InputError(
            f"Only {usable} seed pairs have their second word in the target list; ranking needs "
            f"{_LEAST_SEEDS}. Give more, source word first."
        )
