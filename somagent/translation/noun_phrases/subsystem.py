"""The subsystem: a phrase table and a language model of NP/PPs alone, and the reranker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.aligned import Runs, Sentences, ranges
from somagent.corpus.columns import Columns, Floats, Ints, join_starts, owners_of, starts_of
from somagent.methods.kernels.tables import Table
from somagent.translation import features
from somagent.translation.analysis import Rewritten
from somagent.translation.decoding import Batch
from somagent.translation.forest import Derivations
from somagent.translation.language_model import LanguageModel
from somagent.translation.noun_phrases import extraction, reranking
from somagent.translation.noun_phrases.reranking import Syntax
from somagent.translation.options import BEGIN, END, SENTENCE, Options
from somagent.translation.search import Limits
from somagent.translation.tables import RuleTable

_RERANKED, _PASSED_ON = 100, 5  # the candidates for a phrase that are reranked, and then kept
_LIMITS = Limits(beam=20, pops=100, distortion=4)  # a narrow search, since the phrases are short
# The features that a candidate keeps when it becomes an option of the sentence decoder.
_CARRIED_OVER = (
    *features.TRANSLATION,
    *("rarity", "rules", "copied", "lemma", "cognate", "spelling", "name-changed"),
)

ByWord = Callable[[Rewritten], Options]  # gives the whole system's options for single words


class Lists(NamedTuple):
    """An n-best list of candidate translations for each of some phrases."""

    starts: Ints  # phrase n has the candidates starts[n]:starts[n + 1]
    word_starts: Ints
    words: Ints
    values: Floats  # the decoder's features, and then the reranker's


@dataclass(frozen=True, eq=False)
class NounPhraseModel(Columns):
    """Translates NP/PPs apart from their sentences."""

    table: RuleTable
    language_model: LanguageModel
    ngrams: Table | None
    syntax: Syntax | None
    weights: Floats | None = None  # the reranker's; without them, the decoder's order stands

    def lists(self, source: Rewritten, groups: Runs, by_word: ByWord) -> Lists:
        """Translate groups of the source's tokens, and compute each candidate's features."""
        n_bests = self._decode(source, groups, by_word)
        starts = starts_of([len(n_best.scores) for n_best in n_bests])
        word_starts = join_starts([n_best.word_starts for n_best in n_bests])
        words = np.concatenate([n_best.words for n_best in n_bests])
        columns = [np.vstack([n_best.values for n_best in n_bests])]
        if self.ngrams:
            columns.append(reranking.ngram_features(self.ngrams.slots, word_starts, words))
        if self.syntax:
            candidates = word_starts, words
            columns.append(self.syntax.features(source, groups, owners_of(starts), candidates))
        return Lists(starts, word_starts, words, np.hstack(columns))

    def _decode(self, source: Rewritten, groups: Runs, by_word: ByWord) -> list[Derivations]:
        """Decode each group as a sentence. `by_word` serves for words that the table lacks."""
        starts, tokens = groups
        text = Sentences(starts, source.text.words.at(tokens))
        phrases = Rewritten(text, source.origin[tokens], source.analysis)
        learned = self.table.phrases(text, phrases.keys, extraction.MAX_WORDS)
        fallback, is_unknown = by_word(phrases), self.table.find(phrases.single_keys) < 0
        begins, _ = fallback.token_spans(text.starts)
        fallback = fallback._replace(matches=fallback.matches[is_unknown[begins]])
        batch = Batch.of(Options.join([learned, fallback]), text, self.language_model)
        weights = features.starting_weights()
        return batch.decode(self.language_model, weights, "phrase", _LIMITS, _RERANKED)

    def ranking(self, lists: Lists) -> tuple[Ints, Floats]:
        """Sort each list's candidates by falling probability. Also return its logarithms."""
        weights = _decoder_weights(lists) if self.weights is None else self.weights
        log_probabilities = reranking.log_softmax(lists.values @ weights, lists.starts)
        return np.lexsort((-log_probabilities, owners_of(lists.starts))), log_probabilities

    def trained(self, lists: Lists, right: Sequence[bool]) -> NounPhraseModel:
        """Return this model with a reranker that has learned which candidates are `right`."""
        prior = _decoder_weights(lists)
        weights = reranking.fit(lists.values, lists.starts, np.array(right), prior)
        return replace(self, weights=weights)

    def options(self, source: Rewritten, by_word: ByWord) -> Options:
        """Make options of the best few translations of each NP/PP that has several words."""
        assert source.analysis.trees is not None
        spans = source.spans(extraction.find(source.analysis.trees).groups())
        spans = spans[(spans[:, SENTENCE] >= 0) & (spans[:, END] - spans[:, BEGIN] > 1)]
        if not len(spans):
            return Options.of([])
        first = source.text.starts[spans[:, SENTENCE]]
        lists = self.lists(source, ranges(first + spans[:, BEGIN], first + spans[:, END]), by_word)
        order, log_probabilities = self.ranking(lists)
        kept_ends = np.minimum(lists.starts[:-1] + _PASSED_ON, lists.starts[1:])
        group_starts, places = ranges(lists.starts[:-1], kept_ends)
        rows = order[places]
        word_starts, words = ranges(lists.word_starts[rows], lists.word_starts[rows + 1])
        options = Options.plain(spans, group_starts, word_starts, lists.words[words])
        for name in _CARRIED_OVER:
            options.feature(name)[:] = lists.values[rows, features.INDEX[name]]
        options.feature("noun-phrase")[:] = 1
        options.feature("reranked")[:] = log_probabilities[rows]
        return options


def _decoder_weights(lists: Lists) -> Floats:
    """Return the weights that made the lists, with zeros for the reranker's features."""
    extra_features = lists.values.shape[1] - features.COUNT
    return np.append(features.starting_weights(), np.zeros(extra_features, np.float32))
