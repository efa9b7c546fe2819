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

_SHORTEST, _SHORTLIST, _OFFERED = 4, 24, 4
_USUAL, _LEAST = (
    -0.8,
    -1.25,
)  # log scores a letter: of a cognate, and of the weakest that is offered
_PREDICTABLE = 0.05  # of the translations, that rewriting has to get right
_MOST_PAIRS, _MOST_WORDS = 20_000, 200_000


@dataclass(frozen=True, eq=False)
class CognateFinder(Columns):
    model: EditModel
    pieces: tuple[str, ...]  # what is usually rewritten, and into what, in turn
    words: tuple[str, ...]  # of the target language, the commonest first
    respells: bool  # whether the languages are so close that an unseen word can be guessed

    @classmethod
    def learn(cls, pairs: Sequence[tuple[str, str]], target: Sentences) -> "CognateFinder":
        counts = edit_model.count_pieces(pairs[:_MOST_PAIRS])
        rules = [rule for rule in edit_model.correspondences(counts) if rule.probability > 0.5]
        names, seen = target.words.names, np.bincount(target.words.ids)
        words = (names[n] for n in np.argsort(-seen, kind="stable")[:_MOST_WORDS].tolist())
        changed = [(a, b) for a, b in pairs[:_MOST_PAIRS] if a != b and len(a) >= _SHORTEST]
        guessed = edit_model.rewrite([a for a, _ in changed], rules)
        right = sum(guess == b for guess, (_, b) in zip(guessed, changed, strict=True))
        pieces = tuple(piece for rule in rules for piece in rule[:2])
        return cls(
            edit_model.fit(counts),
            pieces,
            tuple(filter(str.isalpha, words)),
            right > _PREDICTABLE * len(changed),
        )

    @cached_property
    def _index(self) -> cognate_search.Index:
        return cognate_search.index(list(map(fold, self.words)))

    def options(self, source: Rewritten, seen: Ints, vocabulary: Vocabulary) -> Options:
        """Known target words that are spelled alike, and the word as the target would spell it."""
        words = source.text.words
        tokens = [
            n
            for n in np.flatnonzero(seen == 0).tolist()
            if words[n].isalpha() and len(words[n]) >= _SHORTEST
        ]
        if not tokens or not self.words:
            return Options.of([])
        unknown = list(dict.fromkeys(fold(words[token]) for token in tokens))
        rules = (
            Correspondence(a, b, 0, 1)
            for a, b in zip(self.pieces[::2], self.pieces[1::2], strict=True)
        )
        respelled = edit_model.rewrite(unknown, rules)
        found = dict(zip(unknown, self._candidates(unknown, respelled), strict=True))
        trees, entries = source.analysis.trees, []
        proper = trees.tagged(("PROPN",))[source.origin] if trees else None
        for token, place in zip(tokens, source.places(np.array(tokens)).tolist(), strict=True):
            is_name = words[token][0].isupper() and (proper is None or proper[token])
            values = {"copied": 1, "cognate": 1, "name-changed": float(is_name)}
            choices = [
                Option(
                    [vocabulary.id(word[0].upper() + word[1:] if is_name else word)],
                    values | {"spelling": score},
                )
                for word, score in found[fold(words[token])]
            ]
            entries.append((place, choices))
        return Options.of(entries)

    def _candidates(
        self, unknown: list[str], respelled: list[str]
    ) -> list[list[tuple[str, float]]]:
        size, none = len(self.words), np.zeros(len(self.words) + len(unknown))
        listed = cognate_search.shortlists(
            (cognate_search.index(unknown), cognate_search.index(respelled)),
            self._index,
            (none[:size], none, none[:size]),
            (none.astype(np.uint64), np.zeros(size, np.uint64)),
            np.tile([0, size], (len(unknown), 1)),
            (0, len(unknown)),
            _SHORTLIST,
        )
        pairs = [
            (n, word)
            for n, (row, own) in enumerate(zip(listed.tolist(), respelled, strict=True))
            for word in dict.fromkeys(
                [*(self.words[m] for m in row if m >= 0), *[own] * bool(own and self.respells)]
            )
        ]
        i, targets = np.array([n for n, _ in pairs]), edit_model.marked([fold(w) for _, w in pairs])
        sources = edit_model.marked(unknown)
        scores = edit_model.log_scores(self.model, sources, targets, i, np.arange(len(i)))
        scores = scores / np.maximum(np.diff(sources.starts)[i], np.diff(targets.starts))
        found: list[list[tuple[str, float]]] = [[] for _ in unknown]
        for row in np.argsort(-scores, kind="stable")[: (scores >= _LEAST).sum()].tolist():
            found[i[row]].append((pairs[row][1], float(scores[row]) - _USUAL))
        return [own[:_OFFERED] for own in found]
