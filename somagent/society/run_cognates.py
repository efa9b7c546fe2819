"""What a run's links say about words: cognates, sound correspondences and false friends."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from somagent.methods.cognates import edit_model
from somagent.methods.cognates.spelling import similarity
from somagent.runs.lexicon import best_translations, by_source, lexicon
from somagent.runs.run import Run
from somagent.society.cognates import find_cognates

_ALIKE, _SHORTEST = 0.8, 4
_SEEN = 5  # links that show how a word is used
_CHANCE = 0.02  # the share of a word's links that may be wrong


class FalseFriend(NamedTuple):
    source: str
    look_alike: str
    similarity: float
    translation: str  # what the source word really means, most often


def correspondences(run: Run) -> list[edit_model.Correspondence]:
    return edit_model.correspondences(edit_model.count_pieces(best_translations(run)))


def cognates(run: Run) -> list[tuple[str, str, float]]:
    """Words that are spelled alike and linked, by how alike they are and how often linked."""
    found = [
        (source, target, alike * count / (targets.total() + 1))
        for source, targets in by_source(lexicon(run, lemmas=True)).items()
        for target, count in targets.items()
        if len(source) >= _SHORTEST and (alike := similarity(source, target)) >= 0.6
    ]
    return sorted(found, key=lambda row: -row[2])


def false_friends(run: Run) -> list[FalseFriend]:
    """Frequent words that are spelled alike, although neither is translated by anything like it."""
    counts = lexicon(run, lemmas=True)
    both = by_source(counts), by_source(Counter({(t, s): n for (s, t), n in counts.items()}))

    def never_kept(word: str, translations: Counter[str]) -> bool:
        kept = sum(count for other, count in translations.items() if similarity(word, other) >= 0.6)
        return (
            len(word) >= _SHORTEST
            and translations.total() >= _SEEN
            and kept <= _CHANCE * translations.total()
        )

    source, target = ({w: t.total() for w, t in side.items() if never_kept(w, t)} for side in both)
    look_alikes = find_cognates(source, target, top=3) if source and target else ()
    found = [
        FalseFriend(word, other, alike, both[0][word].most_common(1)[0][0])
        for word, other, _ in look_alikes
        if (alike := similarity(word, other)) >= _ALIKE
    ]
    return sorted(
        found,
        key=lambda row: (
            -row.similarity * np.log(min(source[row.source], target[row.look_alike])) ** 0.2
        ),
    )
