"""What a run's links say about words: cognates, sound correspondences and false friends."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from somagent.methods.cognates import edit_model
from somagent.methods.cognates.spelling import similarity
from somagent.runs.lexicon import best_translations, by_source, lexicon
from somagent.runs.run import Run
from somagent.society.cognates import Cognate, find_cognates

_SHORTEST = 4  # Shorter words resemble each other by chance.
_RELATED = 0.6  # Linked words that are this similar are taken for cognates.
_CONFUSABLE = 0.8  # Words that are this similar could be mistaken for each other.
_LEAST_LINKS = 5  # It takes this many links to show how a word is used.
_WRONG_LINKS = 0.02  # This share of a word's links may be mistakes.
_LOOK_ALIKES = 3  # So many of a word's look-alikes are tried as its false friends.
_FREQUENCY_POWER = 0.2  # False friends are ranked by similarity, and only a little by frequency.


class FalseFriend(NamedTuple):
    """A source word, a target word that looks like it, and its usual translation."""

    source: str
    look_alike: str
    similarity: float
    translation: str


def correspondences(run: Run) -> list[edit_model.Correspondence]:
    """The regular differences in spelling between the run's words and their translations."""
    return edit_model.correspondences(edit_model.count_pieces(best_translations(run)))


def cognates(run: Run) -> list[Cognate]:
    """Linked words that are spelled alike, best first.

    A pair's score is its similarity times its smoothed share of the source word's links.
    """
    found = []
    for source, translations in by_source(lexicon(run, lemmas=True)).items():
        if len(source) < _SHORTEST:
            continue
        for target, links in translations.items():
            if (alike := similarity(source, target)) >= _RELATED:
                found.append(Cognate(source, target, alike * links / (translations.total() + 1)))
    return sorted(found, key=lambda cognate: -cognate.score)


def false_friends(run: Run) -> list[FalseFriend]:
    """Frequent words that are spelled alike, although neither is translated by anything like it."""
    links = lexicon(run, lemmas=True)
    reversed_links = Counter({(target, source): count for (source, target), count in links.items()})
    translations = by_source(links)
    source_counts = _without_cognates(translations)
    target_counts = _without_cognates(by_source(reversed_links))
    if not source_counts or not target_counts:
        return []

    found = []
    for word, look_alike, _ in find_cognates(source_counts, target_counts, top=_LOOK_ALIKES):
        if (alike := similarity(word, look_alike)) >= _CONFUSABLE:
            usual_translation = translations[word].most_common(1)[0][0]
            found.append(FalseFriend(word, look_alike, alike, usual_translation))

    def importance(friend: FalseFriend) -> float:
        rarer_count = min(source_counts[friend.source], target_counts[friend.look_alike])
        return float(friend.similarity * np.log(rarer_count) ** _FREQUENCY_POWER)

    return sorted(found, key=importance, reverse=True)


def _without_cognates(translations: dict[str, Counter[str]]) -> dict[str, int]:
    """The link counts of the frequent words that are hardly ever translated by a similar word."""
    counts = {}
    for word, links in translations.items():
        if len(word) < _SHORTEST or links.total() < _LEAST_LINKS:
            continue
        similar = sum(
            count for other, count in links.items() if similarity(word, other) >= _RELATED
        )
        if similar <= _WRONG_LINKS * links.total():
            counts[word] = links.total()
    return counts
