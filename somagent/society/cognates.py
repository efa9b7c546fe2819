"""Cognate lists from two word lists (Rios and Sharoff 2015), with no parallel text needed."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from anyascii import anyascii

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.formats import word_lists
from somagent.corpus.text import Labels, fold
from somagent.errors import ConfigError, InputError, suggest
from somagent.methods.cognates import cognate_ranking, cognate_search, edit_model, measures
from somagent.methods.cognates.cognate_ranking import Pairs, Shortlists, WordList
from somagent.methods.cognates.edit_model import Correspondence
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.keys import name_keys
from somagent.runs import lexicon, run_folder
from somagent.runtime.workers import Workers

Counts = Mapping[str, float] | str | Path
Seeds = Pairs | str | Path
_SHORTLIST = 28
_WORDS_A_TASK = 2000
_LEAST_SEEDS = 20
_MOST_SEEDS = 20_000  # a domain; more teach nothing new
# The search trades similarity against a likely ending and a like frequency (both logarithms).
_ENDING_BONUS, _LEVEL_COST = 0.04, 0.06


class Cognate(NamedTuple):
    source: str
    target: str
    score: float


class _Learned(NamedTuple):
    rewritten: list[str]  # the source words, as the target language would spell them
    endings: Floats  # by target word


@dataclass(frozen=True)
class CognateList:
    """Each source word's best targets, best first."""

    source_words: Sequence[str]
    target_words: Sequence[str]
    i: Ints
    j: Ints
    scores: Floats
    correspondences: Sequence[Correspondence]  # learned from the seeds
    seeded: frozenset[str]

    def __len__(self) -> int:
        return len(self.i)

    def __iter__(self) -> Iterator[Cognate]:
        return map(Cognate._make, self.rows())

    def rows(self) -> Iterator[tuple[str, str, float]]:
        source = Labels(tuple(self.source_words), self.i).tolist()
        return zip(
            source,
            Labels(tuple(self.target_words), self.j).tolist(),
            self.scores.tolist(),
            strict=True,
        )

    def unknown(
        self, text: Counts, known: Counts | None, least_score: float, encoding: str = "utf-8-sig"
    ) -> tuple[int, int, int]:
        """The word types of a `text`; those that are not `known` (by default, as seeds); and those
        that this list has no candidate of `least_score` for either."""
        types = _counts(text, encoding).keys()
        unknown = types - (_counts(known, encoding).keys() if known else self.seeded)
        listed = {self.source_words[word] for word in np.unique(self.i[self.scores >= least_score])}
        return len(types), len(unknown), len(unknown - listed)


def find_cognates(
    source: Counts,
    target: Counts,
    *,
    seeds: Sequence[Seeds] = (),
    top: int = 10,
    least_score: float = 0.0,
    measure: Literal["L", "L-R", "L-C"] = "L",
    prefix: int = 3,
    bins: int = 1,
    window: int = 1,
    model: Literal["full", "E", "EC"] = "full",
    ranker: Literal["network", "svm"] | None = None,
    vectors: tuple[str | Path, str | Path] | None = None,
    encoding: str = "utf-8-sig",
) -> CognateList:
    """`source` and `target` are counts by word, or files of counts or text.

    Each entry of `seeds` is a domain: word pairs, a file of them, or a run folder. The list is
    ranked for the first. docs/cognates.md explains the other options.
    """
    for value, choices in (
        (measure, ("L", "L-R", "L-C")),
        (model, ("full", "E", "EC")),
        (ranker or "svm", ("network", "svm")),
    ):
        if value not in choices:
            raise ConfigError(f"'{value}' is not known. {suggest(value, choices)}")
    domains = [_seeds(own, encoding)[:_MOST_SEEDS] for own in seeds]
    pairs = [pair for domain in domains for pair in domain]
    if (model != "full" or ranker or vectors) and not seeds:
        raise ConfigError("A model or ranker has to learn from something. Give --seed-pairs.")
    if model == "EC" and not vectors:
        raise ConfigError("The model EC needs word vectors. Give --vectors SOURCE.vec TARGET.vec.")
    counts = _counts(source, encoding), _counts(target, encoding)
    if seeds and (usable := sum(word in counts[1] for _, word in pairs)) < _LEAST_SEEDS:
        raise InputError(
            f"Only {usable} seed pairs have their second word in the target list; ranking needs "
            f"{_LEAST_SEEDS}. Give more, source word first."
        )
    sides = _word_lists(counts, pairs, vectors, encoding)
    halves, half = cognate_ranking.count_halves(pairs)
    rules = edit_model.correspondences(halves[0] + halves[1])
    with Workers() as workers:
        learned = bool(seeds) and model == "full"
        size = max(top, _SHORTLIST if seeds else 2 * _SHORTLIST)
        blocked = prefix if measure == "L-C" else 0
        guide = (
            _Learned(
                edit_model.rewrite(sides[0].words, rules),
                cognate_ranking.ending_odds(sides[1], pairs, 2),
            )
            if learned
            else None
        )
        lists = _search(*sides, guide, size, blocked, (bins, window), workers)
        if not seeds:
            scores = _measure(lists, measure)
        else:
            _check_learnable(lists, pairs)
            if guide:
                features = cognate_ranking.full_features(
                    lists, pairs, guide.rewritten, halves, half
                )
            else:
                features = cognate_ranking.paper_features(lists)
            features |= cognate_ranking.cosines(lists, pairs) if model != "E" else {}
            svm = ranker == "svm" if ranker else not learned
            scores = cognate_ranking.rank(lists, features, domains, svm)
    rows = _best_rows(lists, scores, top)
    rows = rows[(scores[rows] >= least_score) & (sides[0].counts[lists.i[rows]] > 0)]
    return CognateList(
        sides[0].words,
        sides[1].words,
        lists.i[rows],
        lists.j[rows],
        scores[rows],
        rules,
        frozenset(half),
    )


def _counts(counts: Counts, encoding: str) -> Mapping[str, float]:
    if isinstance(counts, str | Path):
        return word_lists.read_frequencies(Path(counts), encoding)
    folded: dict[str, float] = {}
    for word, count in counts.items():
        if count > 0 and (word := " ".join(fold(word).split())):
            folded[word] = folded.get(word, 0) + count
    if not folded:
        raise InputError("A word list is empty. Give a positive count for each word.")
    return dict(sorted(folded.items(), key=lambda entry: -entry[1]))


def _seeds(seeds: Seeds, encoding: str) -> Pairs:
    if not isinstance(seeds, str | Path):
        return [(fold(source), fold(target)) for source, target in seeds]
    if not Path(seeds).is_dir():
        return word_lists.read_pairs(Path(seeds), encoding)
    return lexicon.best_translations(run_folder.load(seeds))


def _word_lists(
    counts: Sequence[Mapping[str, float]],
    seeds: Pairs,
    vectors: tuple[str | Path, str | Path] | None,
    encoding: str,
) -> tuple[WordList, WordList]:
    words = list(dict.fromkeys([*counts[0], *(word for word, _ in seeds)])), list(counts[1])
    one_script = _script(words[0]) == _script(words[1])
    source, target = (
        WordList(
            own,
            np.array([counts[side].get(word, 0) for word in own], np.float64),
            own if one_script else [anyascii(word).lower() for word in own],
            word_lists.read_vectors(Path(vectors[side]), set(own), encoding) if vectors else None,
        )
        for side, own in enumerate(words)
    )
    return source, target


def _script(words: Sequence[str]) -> str:
    scripts = Counter(unicodedata.name(word[0], "").partition(" ")[0] for word in words[:1000])
    return scripts.most_common(1)[0][0]


def _search(
    source: WordList,
    target: WordList,
    learned: _Learned | None,
    size: int,
    prefix: int,
    binning: tuple[int, int],
    workers: Workers,
) -> Shortlists:
    """Both lists are by falling frequency, so a window of frequency bins is a range of words."""
    own, index = cognate_search.index(source.words), cognate_search.index(target.words)
    spellings = (
        own,
        cognate_search.index(learned.rewritten) if learned else own,
    )
    bonuses = (
        np.zeros_like(target.log_share),
        np.zeros_like(source.log_share),
        np.zeros_like(target.log_share),
    )
    if learned:
        level = np.where(source.counts > 0, source.log_share, target.log_share.max())
        bonuses = (
            _ENDING_BONUS * learned.endings,
            _LEVEL_COST * level,
            _LEVEL_COST * target.log_share,
        )
    own_blocks, other_blocks = (
        name_keys(Labels(tuple(sounds(w[:prefix]) for w in side.words), index.starts), prefix)
        for side in (source, target)
    )
    (bins, window), counted = binning, int((source.counts > 0).sum())
    own_bin = np.arange(len(source.words))[:, None] * bins // counted
    edges = np.where(
        own_bin < bins, np.clip(own_bin + np.array([-window, window + 1]), 0, bins), [0, bins]
    )
    windows = edges * len(target.words) // bins
    tasks = [
        (at, min(at + _WORDS_A_TASK, len(windows))) for at in range(0, len(windows), _WORDS_A_TASK)
    ]
    work = partial(
        cognate_search.shortlists,
        spellings,
        index,
        bonuses,
        (own_blocks, other_blocks),
        windows,
        size=size,
    )
    found = np.concatenate(list(workers.map("searching", work, tasks)))
    i, place = np.nonzero(found >= 0)
    return Shortlists(source, target, i, found[i, place], partial(workers.map, "ranking"))


def _measure(lists: Shortlists, measure: str) -> Floats:
    if measure != "L-R":
        return lists.measure(measures.levenshtein)
    source, target = (measures.roots_and_endings(s.compared) for s in (lists.source, lists.target))
    return measures.root_and_ending(
        (source[0][lists.i], source[1][lists.i]), (target[0][lists.j], target[1][lists.j])
    )


def _check_learnable(lists: Shortlists, seeds: Pairs) -> None:
    right, listed = lists.seeded(seeds)
    if not np.isin(lists.i[listed & ~right], lists.i[right]).any():
        raise InputError(
            "No seed pair is spelled alike enough to learn from. Give cognates as seeds."
        )


def _best_rows(lists: Shortlists, scores: Floats, top: int) -> Ints:
    """By source word, then by falling score. Of two equal targets the more frequent comes first."""
    steps = np.round(np.clip(1 - scores.astype(np.float64), 0, 1) * 0xFFFFF).astype(np.int64)
    order = np.argsort((lists.i.astype(np.int64) << 20 | steps) * len(lists.target.words) + lists.j)
    firsts = np.cumsum(np.append(0, np.bincount(lists.i)))
    best: Ints = order[np.arange(len(order)) - firsts[lists.i] < top]
    return best
