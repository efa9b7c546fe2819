"""The subsystem: a phrase table and a language model of NP/PPs alone, and the reranker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Runs, Sentences, ranges
from somagent.corpus.columns import Columns, Floats, Ints, join_starts, owners_of, starts_of
from somagent.methods.kernels.tables import Table
from somagent.translation import decoding, features
from somagent.translation.analysis import Rewritten
from somagent.translation.language_model import LanguageModel
from somagent.translation.noun_phrases import extraction, reranking
from somagent.translation.noun_phrases.reranking import Syntax
from somagent.translation.options import Options
from somagent.translation.search import Limits
from somagent.translation.tables import RuleTable

_LISTED, _PASSED_ON = 100, 5
_LIMITS = Limits(20, 100, 4)
_CARRIED = (
    *features.TRANSLATION,
    "rarity",
    "rules",
    "copied",
    "lemma",
    "cognate",
    "spelling",
    "name-changed",
)


class Lists(NamedTuple):
    """Candidates for some phrases."""

    starts: Ints
    word_starts: Ints
    words: Ints
    values: Floats  # the decoder's features, and then the reranker's own


@dataclass(frozen=True, eq=False)
class NounPhraseModel(Columns):
    table: RuleTable
    language_model: LanguageModel
    ngrams: Table | None
    syntax: Syntax | None
    weights: Floats | None = None  # without them, the decoder's order stands

    def lists(
        self, source: Rewritten, groups: Runs, by_word: Callable[[Rewritten], Options]
    ) -> Lists:
        """For groups of the source's tokens. `by_word` offers what the whole system has for each
        single word, which serves where the subsystem has nothing."""
        text = Sentences(groups[0], source.text.words.at(groups[1]))
        phrases = Rewritten(text, source.origin[groups[1]], source.analysis)
        own, fallback = (
            self.table.phrases(text, phrases.keys, extraction.MAX_WORDS),
            by_word(phrases),
        )
        unknown = self.table.find(phrases.single_keys) < 0
        wanted = unknown[text.starts[fallback.matches[:, 0]] + fallback.matches[:, 1]]
        offer = Options.join([own, fallback._replace(matches=fallback.matches[wanted])])
        batch = decoding.Batch.of(offer, text, self.language_model)
        found = batch.decode(
            self.language_model, features.starting_weights(), "phrase", _LIMITS, _LISTED
        )
        starts, word_starts = (
            starts_of([len(own.scores) for own in found]),
            join_starts([own.word_starts for own in found]),
        )
        words, columns = (
            np.concatenate([own.words for own in found]),
            [np.vstack([own.values for own in found])],
        )
        if self.ngrams:
            columns.append(reranking.ngram_features(self.ngrams.slots, word_starts, words))
        if self.syntax:
            columns.append(
                self.syntax.features(source, groups, owners_of(starts), word_starts, words)
            )
        return Lists(starts, word_starts, words, np.hstack(columns))

    def _prior(self, lists: Lists) -> Floats:
        return np.append(
            features.starting_weights(), np.zeros(lists.values.shape[1] - features.COUNT, "f")
        )

    def ranking(self, lists: Lists) -> tuple[Ints, Floats]:
        """The candidates of each list by falling probability, and the logarithm of that."""
        scores = lists.values @ (self._prior(lists) if self.weights is None else self.weights)
        shares = reranking.log_shares(scores, lists.starts)
        return np.lexsort((-shares, owners_of(lists.starts))), shares

    def trained(self, lists: Lists, right: Sequence[bool]) -> "NounPhraseModel":
        weights = reranking.fit(lists.values, lists.starts, np.array(right), self._prior(lists))
        return replace(self, weights=weights)

    def options(self, source: Rewritten, by_word: Callable[[Rewritten], Options]) -> Options:
        """The best few translations of each NP/PP of several words, beside all other rules."""
        assert source.analysis.trees is not None
        spans = source.spans(extraction.find(source.analysis.trees).groups())
        spans = spans[(spans[:, 0] >= 0) & (spans[:, 2] - spans[:, 1] > 1)]
        if not len(spans):
            return Options.of([])
        first = source.text.starts[spans[:, 0]]
        lists = self.lists(source, ranges(first + spans[:, 1], first + spans[:, 2]), by_word)
        order, shares = self.ranking(lists)
        group_starts, places = ranges(
            lists.starts[:-1], np.minimum(lists.starts[:-1] + _PASSED_ON, lists.starts[1:])
        )
        rows = order[places]
        word_starts, words = ranges(lists.word_starts[rows], lists.word_starts[rows + 1])
        offer = Options.plain(spans, group_starts, word_starts, lists.words[words])
        for name in _CARRIED:
            offer.feature(name)[:] = lists.values[rows, features.INDEX[name]]
        offer.feature("noun-phrase")[:], offer.feature("reranked")[:] = 1, shares[rows]
        return offer
