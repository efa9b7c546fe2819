"""Cognates for unknown words (Rios and Sharoff 2015), by the correspondences in the links."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Columns, Ints
from somagent.corpus.text import fold
from somagent.methods.cognates import cognate_search, edit_model
from somagent.methods.cognates.edit_model import Correspondence, EditModel
from somagent.translation.analysis import Rewritten
from somagent.translation.options import Option, Options, Vocabulary

_SHORTEST_WORD = 4  # shorter words are alike by chance too often
_SHORTLIST = 24  # the nearest target words by edit distance, which the edit model then scores
_MOST_OPTIONS = 4  # for one unknown word
_USUAL_SCORE = -0.8  # a true cognate's log score a letter, at which the feature `spelling` is 0
_LEAST_SCORE = -1.25  # a candidate that scores less is no option
_USUAL_RULE = 0.5  # a correspondence is used for respelling if its probability is above this
_CLOSE_LANGUAGES = 0.05  # the share of translations that respelling must get right, to be trusted
_MOST_PAIRS, _MOST_WORDS = 20_000, 200_000  # to learn from and to search, which bounds the time


@dataclass(frozen=True, eq=False)
class CognateFinder(Columns):
    """Finds target words that are spelled like a source word."""

    model: EditModel
    pieces: tuple[
        str, ...
    ]  # the usual correspondences: a source piece, its target piece, and so on
    words: tuple[str, ...]  # of the target language, the commonest first
    respells: bool  # whether the languages are so close that an unseen word can be guessed

    @classmethod
    def learn(cls, pairs: Sequence[tuple[str, str]], target: Sentences) -> CognateFinder:
        """Learn spelling from `pairs` of a word and its translation, and words from `target`."""
        pairs = pairs[:_MOST_PAIRS]
        counts = edit_model.count_pieces(pairs)
        rules = [
            rule for rule in edit_model.correspondences(counts) if rule.probability > _USUAL_RULE
        ]
        by_frequency = np.argsort(-np.bincount(target.words.ids), kind="stable")[:_MOST_WORDS]
        words = (target.words.names[n] for n in by_frequency.tolist())
        changed = [pair for pair in pairs if pair[0] != pair[1] and len(pair[0]) >= _SHORTEST_WORD]
        guesses = edit_model.rewrite([word for word, _ in changed], rules)
        right = sum(guess == truth for guess, (_, truth) in zip(guesses, changed, strict=True))
        return cls(
            model=edit_model.fit(counts),
            pieces=tuple(piece for rule in rules for piece in rule[:2]),
            words=tuple(filter(str.isalpha, words)),
            respells=right > _CLOSE_LANGUAGES * len(changed),
        )

    @cached_property
    def _index(self) -> cognate_search.Index:
        return cognate_search.index(list(map(fold, self.words)))

    def options(self, source: Rewritten, seen: Ints, vocabulary: Vocabulary) -> Options:
        """Translate unknown words as their likely cognates. `seen` is each token's count."""
        words, trees = source.text.words, source.analysis.trees
        tokens = [
            token
            for token in np.flatnonzero(seen == 0).tolist()
            if words[token].isalpha() and len(words[token]) >= _SHORTEST_WORD
        ]
        if not tokens or not self.words:
            return Options.of([])
        unknown = list(dict.fromkeys(fold(words[token]) for token in tokens))
        cognates = dict(zip(unknown, self._cognates(unknown), strict=True))
        is_proper = trees.tagged(("PROPN",))[source.origin] if trees else None
        entries = []
        for token, span in zip(tokens, source.places(np.array(tokens)).tolist(), strict=True):
            is_name = words[token][0].isupper() and (is_proper is None or is_proper[token])
            values = {"copied": 1, "cognate": 1, "name-changed": float(is_name)}
            group = []
            for cognate, score in cognates[fold(words[token])]:
                cased = cognate[0].upper() + cognate[1:] if is_name else cognate
                group.append(Option([vocabulary.id(cased)], values | {"spelling": score}))
            entries.append((span, group))
        return Options.of(entries)

    def _cognates(self, unknown: list[str]) -> list[list[tuple[str, float]]]:
        """Return each word's best candidates, with their values of the feature `spelling`."""
        shortlists = self._shortlists(unknown)
        candidates = [word for shortlist in shortlists for word in shortlist]
        i = np.array([n for n, shortlist in enumerate(shortlists) for _ in shortlist])
        sources, targets = (
            edit_model.marked(unknown),
            edit_model.marked(list(map(fold, candidates))),
        )
        scores = edit_model.log_scores(self.model, sources, targets, i, np.arange(len(i)))
        scores = scores / np.maximum(np.diff(sources.starts)[i], np.diff(targets.starts))
        cognates: list[list[tuple[str, float]]] = [[] for _ in unknown]
        for row in np.argsort(-scores, kind="stable")[: (scores >= _LEAST_SCORE).sum()].tolist():
            cognates[i[row]].append((candidates[row], float(scores[row]) - _USUAL_SCORE))
        return [ranked[:_MOST_OPTIONS] for ranked in cognates]

    def _shortlists(self, unknown: list[str]) -> list[list[str]]:
        """List the target words near each word or its respelling, and perhaps that respelling."""
        pieces = zip(self.pieces[::2], self.pieces[1::2], strict=True)
        respellings = edit_model.rewrite(unknown, (Correspondence(*pair, 0, 1) for pair in pieces))
        nearest = cognate_search.most_alike(unknown, respellings, self._index, _SHORTLIST)
        shortlists = []
        for row, respelling in zip(nearest.tolist(), respellings, strict=True):
            shortlist = [self.words[n] for n in row if n >= 0]
            if self.respells and respelling:
                shortlist.append(respelling)
            shortlists.append(list(dict.fromkeys(shortlist)))
        return shortlists
