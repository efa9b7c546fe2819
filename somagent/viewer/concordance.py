"""Where a word occurs in a run, and what it is linked to there."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Ints
from somagent.corpus.text import Bitext, fold
from somagent.runs.run import Run

_SOURCE, _TARGET = 0, 1
_MOST_TRANSLATIONS, _MOST_USES = 50, 25  # as many as a reader will look through


def look_up(run: Run, word: str) -> dict[str, Any]:
    """Count a word's translations and senses, and keep the first uses of each translation."""
    translations, senses = Counter[str](), Counter[str]()
    uses: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for view in run.views():
        for side in (_SOURCE, _TARGET):
            tokens = _occurrences(view, side, word)
            if not len(tokens):
                continue
            if (posted := view.get(topics.SENSES)) and (tagged := posted.sides[side]):
                senses.update(filter(None, (tagged.labels[token] for token in tokens.tolist())))
            for translation, token, partners in _translations(view, side, tokens):
                translations[translation] += 1
                if len(uses[translation]) < _MOST_USES:
                    uses[translation].append(_use(view.text, side, token, partners))
    listed = [
        {"word": translation, "count": count, "uses": uses[translation]}
        for translation, count in translations.most_common(_MOST_TRANSLATIONS)
    ]
    return {"count": translations.total(), "translations": listed, "senses": senses.most_common()}


def uses_on_unit(run: Run, word: str, unit: tuple[int, int]) -> list[dict[str, Any]]:
    """Return the first uses of a source word whose contexts fall on one unit of its map."""

    def uses() -> Iterator[dict[str, Any]]:
        for view in run.views():
            if senses := view.get(topics.SENSES):
                on_unit = senses.tokens[(senses.unit == unit).all(axis=1)]
                tokens = np.intersect1d(on_unit, _occurrences(view, _SOURCE, word))
                for _, token, partners in _translations(view, _SOURCE, tokens):
                    yield _use(view.text, _SOURCE, token, partners)

    return list(islice(uses(), _MOST_USES))


def _occurrences(view: View, side: int, word: str) -> Ints:
    """Return the tokens of one side that are the word, or have it as their lemma."""
    matches = view.text.sides[side].words.equal(word)
    parse = view.get(topics.PARSE)
    if parse and (trees := parse.sides[side]):
        matches = matches | trees.lemma.equal(word)
    return np.flatnonzero(matches)


def _translations(view: View, side: int, tokens: Ints) -> Iterator[tuple[str, int, list[int]]]:
    """Yield for each token its translation, itself, and the tokens that it is linked to.

    The translation is those tokens' lemmas, or their words where there is no parse.
    """
    other_side = 1 - side
    ends = view[topics.LINKS].links.tokens(view.text)
    partners: defaultdict[int, list[int]] = defaultdict(list)
    for link in np.flatnonzero(np.isin(ends[side], tokens)).tolist():
        partners[int(ends[side][link])].append(int(ends[other_side][link]))
    parse = view.get(topics.PARSE)
    trees = parse.sides[other_side] if parse else None
    names = trees.lemma if trees else view.text.sides[other_side].words
    for token in tokens.tolist():
        yield " ".join(fold(names[partner]) for partner in partners[token]), token, partners[token]


def _use(text: Bitext, side: int, token: int, partners: list[int]) -> dict[str, Any]:
    """Return a token's pair, with the character spans to mark in both sentences."""
    pair = int(text.sides[side].sentence_of[token])
    marked = ([token], partners) if side == _SOURCE else (partners, [token])
    sides = []
    for sentences, tokens in zip(text.sides, marked, strict=True):
        spans = {tuple(span) for span in sentences.spans[tokens].tolist()}
        sides.append({"text": sentences.text[pair], "marks": sorted(spans)})
    return {"pair": text.first_pair + pair + 1, "sides": sides}
