"""Ranking each word's shortlist of look-alikes, as learned from seed pairs."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq, Prefix

from somagent.corpus.columns import Array, Flags, Floats, Ints
from somagent.corpus.links import largest
from somagent.corpus.text import Labels
from somagent.methods.cognates import edit_model, measures
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.fitting import Cases, Regime, fit
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.tables import Tally
from somagent.methods.kernels.vectors import unit_length

Pairs = Sequence[tuple[str, str]]
Spread = Callable[[Callable[[Any], Array], Sequence[Any]], Iterable[Array]]  # a parallel `map`
_CHUNK = 50_000
_SVM_PAIRS, _SVM_LANDMARKS = 20_000, 64


@dataclass(frozen=True)
class WordList:
    words: list[str]
    counts: Floats  # zero for a word that only the seeds have
    compared: list[str]  # the words as their spelling is compared: transliterated, across scripts
    vectors: Mapping[str, Floats] | None = None

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def log_share(self) -> Floats:
        known = self.counts[self.counts > 0]
        shares: Floats = np.maximum(self.counts, known.min()) / known.sum()
        return np.log(shares).astype(np.float32)

    @cached_property
    def lengths(self) -> Floats:
        return np.array([len(word) for word in self.compared], np.float32)


@dataclass(frozen=True)
class Shortlists:
    """Word pairs, ordered by source word."""

    source: WordList
    target: WordList
    i: Ints
    j: Ints
    spread: Spread

    def in_chunks(self, work: Callable[[slice], Array]) -> Array:
        chunks = [slice(at, at + _CHUNK) for at in range(0, max(len(self.i), 1), _CHUNK)]
        return np.concatenate(list(self.spread(work, chunks)))

    @cached_property
    def strings(self) -> tuple[Array, Array]:
        source, target = (np.array(side.compared, object) for side in (self.source, self.target))
        return source[self.i], target[self.j]

    def measure(self, compare: Callable[[Array, Array], Array]) -> Array:
        source, target = self.strings
        return self.in_chunks(lambda rows: compare(source[rows], target[rows]))

    def seeded(self, seeds: Pairs) -> tuple[Flags, Flags]:
        """Which rows are seed pairs, and which rows belong to a seed's source word."""
        size, source, target = len(self.target.words), self.source.index, self.target.index
        known = np.array(
            [(source[a], target[b]) for a, b in seeds if b in target], np.int64
        ).reshape(-1, 2)
        listed = np.zeros(len(self.source.words), np.bool_)
        listed[known[:, 0]] = True
        right = np.zeros(len(self.i), np.bool_)
        rows = np.flatnonzero(listed[self.i])
        right[rows] = np.isin(
            self.i[rows].astype(np.int64) * size + self.j[rows], known @ [size, 1]
        )
        return right, listed[self.i]


def paper_features(lists: Shortlists) -> dict[str, Array]:
    """Model E: L, and the count of each edit operation."""
    growth = lists.target.lengths[lists.j] - lists.source.lengths[lists.i]
    counts = measures.operations(*lists.strings, growth)
    return {"L": lists.measure(measures.levenshtein), **counts}


def cosines(lists: Shortlists, seeds: Pairs) -> dict[str, Array]:
    """What model EC adds: source vectors are mapped to the target's space by least squares."""
    tables = []
    for side in (lists.source, lists.target):
        if not side.vectors:
            return {}
        zero = np.zeros_like(next(iter(side.vectors.values())))
        tables.append(unit_length(np.array([side.vectors.get(word, zero) for word in side.words])))
    source, target = lists.source.index, lists.target.index
    i, j = np.array([(source[a], target[b]) for a, b in seeds if b in target]).T
    ridge = 0.1 * np.eye(tables[0].shape[1], dtype=np.float32)
    matrix = np.linalg.solve(tables[0][i].T @ tables[0][i] + ridge, tables[0][i].T @ tables[1][j])
    mapped = unit_length(tables[0] @ matrix)
    found = lists.in_chunks(
        lambda rows: np.einsum("nd,nd->n", mapped[lists.i[rows]], tables[1][lists.j[rows]])
    )
    return {"cosine": found, "has_vectors": found != 0}


def count_halves(seeds: Pairs) -> tuple[list[Counter[tuple[str, str]]], dict[str, int]]:
    """The pieces of two halves of the seeds, and the half that each source word is in."""
    half = {word: number % 2 for number, word in enumerate(dict.fromkeys(a for a, _ in seeds))}
    return [edit_model.count_pieces(p for p in seeds if half[p[0]] == n) for n in (0, 1)], half


def ending_odds(target: WordList, seeds: Pairs, letters: int) -> Floats:
    """For each target word, how much commoner its ending is among the seeds' translations than in
    the list, as a logarithm. It is far from zero where translations are dictionary forms."""
    endings = Labels.of(word[-letters:] for word in target.words)
    listed = [target.index[word] for _, word in seeds if word in target.index]
    expected = np.bincount(endings.ids) * len(listed) / len(target.words)
    seen = np.bincount(endings.ids[listed], minlength=len(expected))
    odds: Floats = np.log((seen + 2) / (expected + 2)).astype(np.float32)[endings.ids]
    return odds


def _ending_pair_odds(lists: Shortlists, right: Flags, listed: Flags) -> Floats:
    """How often a candidate with these two endings is right, among the other seeds' candidates."""
    source, target = (
        Labels.of(w[-2:] for w in side.words) for side in (lists.source, lists.target)
    )
    kinds = source.ids[lists.i].astype(np.int64) * len(target.names) + target.ids[lists.j]
    keys = combine(kinds, 0)
    hits, tries = (
        Tally().add(keys[rows], np.ones(rows.sum())).table()[keys] - rows
        for rows in (right, listed)
    )
    odds: Floats = np.log((hits + 0.3) / (tries + 0.3 * listed.sum() / right.sum()))
    return odds


def full_features(
    lists: Shortlists,
    seeds: Pairs,
    rewritten: Sequence[str],
    halves: list[Counter[tuple[str, str]]],
    half: Mapping[str, int],
) -> dict[str, Array]:
    """Learned correspondences, frequencies, and how each pair stands against its rivals."""
    source, target, i, j = lists.source, lists.target, lists.i, lists.j
    spelled = edit_model.marked(source.words), edit_model.marked(target.words)
    model = edit_model.fit(halves[0] + halves[1])
    score = lists.in_chunks(lambda rows: edit_model.log_scores(model, *spelled, i[rows], j[rows]))
    own_half = np.array([half.get(word, -1) for word in source.words])[i]
    for number, counts in enumerate(reversed(halves)):  # a seed is scored as a new word would be
        rows = np.flatnonzero(own_half == number)
        score[rows] = edit_model.log_scores(edit_model.fit(counts), *spelled, i[rows], j[rows])
    score, length = np.maximum(score, -40), np.maximum(source.lengths[i], target.lengths[j]) + 1
    has_count = source.counts[i] > 0
    ratio = np.where(has_count, target.log_share[j] - source.log_share[i], 0)
    right, listed = lists.seeded(seeds)
    endings, ending_pairs = (
        ending_odds(target, seeds, 2)[j],
        _ending_pair_odds(lists, right, listed),
    )
    standing = np.maximum(score + 60 - abs(ratio) + endings + ending_pairs, 0)
    heard = [
        np.array([sounds(word) for word in words], object) for words in (rewritten, target.words)
    ]

    def shared(scorer: Any) -> Array:
        compare = partial(measures.compare, scorer)
        return lists.in_chunks(lambda rows: compare(heard[0][i[rows]], heard[1][j[rows]]))

    common, prefix = shared(LCSseq.similarity), shared(Prefix.similarity)
    twin = np.array([source.index.get(word, -1) for word in target.words])
    at_home = np.where(
        (twin >= 0) & (source.counts[twin] > 0), source.log_share[twin] - target.log_share, -3
    )
    return {
        "score": score / 5,
        "score_a_letter": score / length,
        "behind_best_target": np.log1p(largest(standing, i, len(source.words))[i] - standing),
        "behind_best_source": np.log1p(largest(standing, j, len(target.words))[j] - standing),
        "ending": endings,
        "ending_pair": ending_pairs / 2,
        "common_letters": common / length,
        "letters_left_over": (source.lengths[i] - common) / 2,
        "prefix": prefix / length,
        "short_of_whole_prefix": np.log1p(
            np.maximum(np.minimum(source.lengths[i], target.lengths[j]) - prefix, 0)
        ),
        "identical": twin[j] == i,
        "growth": (target.lengths[j] - source.lengths[i]) / 2,
        "length": np.log(length),
        "frequency": target.log_share[j] / 3,
        "frequency_ratio": ratio / 2,
        "frequency_gap": abs(ratio) / 2,
        "source_word_in_target_list": np.clip(at_home[j], -3, 3) / 2,
    }


def easy_adapt(rows: Floats, domain: int, domains: int) -> Floats:
    """Daumé's trick: one shared copy of the features, and one for the rows' own domain."""
    return (
        np.hstack([rows, *(rows * (own == domain) for own in range(domains))])
        if domains > 1
        else rows
    )


def rank(
    lists: Shortlists, features: Mapping[str, Array], domains: Sequence[Pairs], svm: bool
) -> Floats:
    """Scores from 0 to 1, for the first of the `domains` of seed pairs."""

    def table(rows: slice | Ints, domain: int) -> Floats:
        return easy_adapt(
            np.stack([f[rows] for f in features.values()], 1, dtype=np.float32),
            domain,
            len(domains),
        )

    tables, labels, groups = [], [], []
    for domain, seeds in enumerate(domains):
        right, listed = lists.seeded(seeds)
        tables.append(table(np.flatnonzero(listed), domain))
        labels.append(right[listed])
        groups.append(lists.i[listed] + domain * len(lists.source.words))
    rows, right = np.concatenate(tables), np.concatenate(labels)
    if svm:
        score = _ranking_svm(rows, right, np.concatenate(groups))
    else:
        names = [str(column) for column in range(rows.shape[1])]
        regime = Regime(members=1, steps=2500, rate=0.01, decay=0.02, noise=0.05)
        score = fit([Cases(names, rows, right.astype(np.float32))], regime).apply
    return lists.in_chunks(lambda chunk: score(table(chunk, 0)))


def _ranking_svm(rows: Floats, right: Flags, groups: Ints) -> Callable[[Floats], Floats]:
    """An SVM on differences between right and wrong candidates, its RBF kernel approximated."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    winner = np.full(groups.max() + 1, -1)
    winner[groups[right]] = np.flatnonzero(right)
    losers = np.flatnonzero(~right & (winner[groups] >= 0))
    losers = np.random.default_rng(0).permutation(losers)[:_SVM_PAIRS]
    lift = make_pipeline(
        StandardScaler(), Nystroem(n_components=min(_SVM_LANDMARKS, len(rows)), random_state=0)
    ).fit(rows)
    better = lift.transform(rows[winner[groups[losers]]]) - lift.transform(rows[losers])
    svm = LinearSVC(fit_intercept=False, random_state=0).fit(
        np.vstack([better, -better]), np.repeat([1, 0], len(better))
    )
    middle = np.median(svm.decision_function(lift.transform(rows[right])))
    return lambda new: 1 / (1 + np.exp(middle - svm.decision_function(lift.transform(new))))
