"""The non-literal pairs of catenae: expressions that word links miss.

Such a pair goes together regularly, while elsewhere one of its words is translated otherwise.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somagent.corpus.text import fold
from somagent.methods.catenae import constructions
from somagent.methods.catenae.constructions import Catena
from somagent.society.catena_occurrences import Occurrence, ShardCatenae

_MOST_CONTENT = 3  # A side of an expression has at most so many content words.
_UNSEEN = 2  # This is added to the count of a side, so that a rare pair does not look regular.
_UNEQUAL_LITERALNESS = 0.1  # Sides with unequal numbers of content words are at most so literal.
_LITERAL_PENALTY = 4  # An expression scores nothing from a quarter of literal links on.

_Lemmas = tuple[tuple[str, ...], ...]  # These are the sorted content lemmas of each side.
_Catenae = tuple[Catena, Catena]


class Expression(NamedTuple):
    """The occurrences of the same content lemmas on both sides."""

    occurrences: list[Occurrence]
    construction: str
    score: float


class _Shape(NamedTuple):
    """What the first occurrence of some lemmas shows of them."""

    construction: str
    tops: tuple[str, ...]  # These are the lemmas of the two catenae's tops.
    is_copied: bool


class Expressions:
    """Gathers the pairs that could be expressions, shard after shard, and ranks them."""

    def __init__(self) -> None:
        # Each group has its occurrences by their pair and the position of the source's top.
        self._groups: defaultdict[_Lemmas, dict[tuple[int, int], Occurrence]] = defaultdict(dict)
        self._shapes: dict[_Lemmas, _Shape] = {}

    def add(self, shard: ShardCatenae) -> None:
        for one, catenae in _candidates(shard):
            lemmas = tuple(tuple(sorted(w.lemma for w in side if w.is_content)) for side in catenae)
            place = one.pair, one.positions[0][constructions.top(catenae[0])]
            self._groups[lemmas].setdefault(place, one)  # The smallest at each place comes first.
            if lemmas not in self._shapes:
                tops = tuple(side[constructions.top(side)].lemma for side in catenae)
                kind = constructions.construction(*catenae)
                self._shapes[lemmas] = _Shape(kind, tops, _is_copied(catenae))

    def ranked(self, link_counts: Counter[tuple[str, str]], least_count: int) -> list[Expression]:
        """Return the non-literal ones, best first, given how often any two lemmas are linked."""
        side_counts: Counter[tuple[int, tuple[str, ...]]] = Counter()
        for lemmas, group in self._groups.items():
            side_counts.update(dict.fromkeys(enumerate(lemmas), len(group)))
        links, scored = _LinkCounts(link_counts), []
        for lemmas, group in self._groups.items():
            seen, shape = list(group.values()), self._shapes[lemmas]
            if len(seen) < least_count or shape.is_copied:
                continue
            rarer_side = min(side_counts[n, side] for n, side in enumerate(lemmas) if len(side) > 1)
            regularity = len(seen) / (rarer_side + _UNSEEN)
            idiomatic = max(1 - _LITERAL_PENALTY * links.literalness(lemmas, shape.tops, seen), 0)
            score = regularity * idiomatic * sum(one.confidence for one in seen) / len(seen)
            if score > 0:
                scored.append(Expression(seen, shape.construction, score))
        return sorted(scored, key=lambda expression: -expression.score)


def _candidates(shard: ShardCatenae) -> Iterator[tuple[Occurrence, _Catenae]]:
    """Give the pairs that have content words on both sides, and several on one.

    They must be minimal, or a verb with its object on both sides. Other pairs that the links divide
    are nearly all literal, however rare their words' links.
    """
    sides = shard.source, shard.target
    content = np.array([side.content_words() for side in sides])
    fits = (content.min(axis=0) > 0) & (content.max(axis=0) > 1)
    fits &= content.max(axis=0) <= _MOST_CONTENT
    have_verbs = np.all([side.content_words("VERB") > 0 for side in sides], axis=0)
    for row in np.flatnonzero(fits & (shard.is_minimal | have_verbs)).tolist():
        one, catenae = shard.occurrences[row], (shard.source.catena(row), shard.target.catena(row))
        if one.minimal or all(map(constructions.is_verb_with_object, catenae)):
            yield one, catenae


def _is_copied(catenae: _Catenae) -> bool:
    """Tell whether a pair is a name, or words that were left untranslated."""
    source, target = ([word for word in side if word.is_content] for side in catenae)
    names = len(source) == len(target) and all(w.upos == "PROPN" for w in source + target)
    source_forms, target_forms = ({fold(word.form) for word in side} for side in (source, target))
    return names or source_forms <= target_forms or target_forms <= source_forms


class _LinkCounts:
    """How often two lemmas are linked in the run, and how often each is linked at all."""

    def __init__(self, together: Counter[tuple[str, str]]) -> None:
        self._together = together
        self._totals: Counter[tuple[int, str]] = Counter()
        for words, count in together.items():
            self._totals.update(dict.fromkeys(enumerate(words), count))

    def literalness(self, lemmas: _Lemmas, tops: tuple[str, ...], seen: list[Occurrence]) -> float:
        """Return how far an expression's words are translated in the same way outside it."""
        shares = {
            (side, word): self._share_outside(side, word, lemmas[1 - side], len(seen))
            for side in (0, 1)
            for word in lemmas[side]
        }
        if any(one.minimal for one in seen):
            literal = min(shares.values())
        else:  # These are two verbs with their objects, and it is the verbs that must be unusual.
            literal = max(shares[verb] for verb in enumerate(tops))
        if len(lemmas[0]) != len(lemmas[1]):
            return min(literal, _UNEQUAL_LITERALNESS)
        return literal

    def _share_outside(self, side: int, word: str, others: tuple[str, ...], inside: int) -> float:
        """Return the share of the word's links outside the expression that go to the same words."""
        together = max(self._together[(other, word) if side else (word, other)] for other in others)
        return (max(together - inside, 0) + 0.5) / (max(self._totals[side, word] - inside, 0) + 1)
