"""What a run's links say about words: cognates, sound correspondences and false friends."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags
from somagent.corpus.trees import UPOS
from somagent.methods.cognates import edit_model, kinship
from somagent.runs import lexicon
from somagent.runs.lexicon import NO_TAG, Dictionary, Words
from somagent.runs.run import Run
from somagent.society.cognates import Cognate

_COPY_LIKENESS = 0.8  # Identical words count as only this alike, as one may be left untranslated.
_LEAST_LINKS = 2  # It takes this many links to show how a word is used.
_USUAL_SHARE = 0.25  # A word's meaning is plain if one translation has this share of its links.
_RELATED = 0.7  # A translation that is this similar to a word may be of its family.
_WRONG_LINKS = 0.05  # This share of a word's links may be mistakes.
# Words that are not identical are confused only within one of these classes.
_WORD_CLASSES = {
    UPOS.index("NOUN"): "noun",
    UPOS.index("VERB"): "verb",
    UPOS.index("ADJ"): "modifier",
    UPOS.index("ADV"): "modifier",
}


class FalseFriend(NamedTuple):
    """A source word, a target word that looks like it, and its usual translation."""

    source: str
    look_alike: str
    similarity: float
    translation: str


def correspondences(run: Run) -> list[edit_model.Correspondence]:
    """The regular differences in spelling between the run's words and their translations."""
    return edit_model.correspondences(edit_model.count_pieces(lexicon.best_translations(run)))


def cognates(run: Run) -> list[Cognate]:
    """Linked words that are forms of one word, best first. Names are left out.

    A pair's score is its likeness, which regular endings do not lower, times n / (n + 1) for its n
    links.
    """
    if not run.board.shards:
        return []
    linked = _linked_cognates(lexicon.dictionary(run))
    endings, found = kinship.regular_endings(linked), []
    for (source, target), links in linked.items():
        if source == target:
            likeness = _COPY_LIKENESS
        elif kinship.plain_spelling(target) in kinship.respellings(source, endings):
            likeness = 1.0
        else:
            likeness = kinship.likeness(source, target)
        found.append(Cognate(source, target, likeness * links / (links + 1)))
    return sorted(found, key=lambda cognate: -cognate.score)


def _linked_cognates(dictionary: Dictionary) -> dict[tuple[str, str], int]:
    """Give the links of each pair of cognates."""
    source, target = dictionary.source, dictionary.target
    common = ~source.is_name[dictionary.i] & ~target.is_name[dictionary.j]
    columns = (column[common].tolist() for column in (dictionary.i, dictionary.j, dictionary.links))
    return {
        (source.names[i], target.names[j]): links
        for i, j, links in zip(*columns, strict=True)
        if kinship.is_cognate(source.names[i], target.names[j])
    }


def false_friends(run: Run) -> list[FalseFriend]:
    """Words that look like regular cognates but are used differently, the most alike first."""
    if not run.board.shards:
        return []
    dictionary, found = lexicon.dictionary(run), []
    for i, j in _look_alikes(dictionary):
        word, look_alike = dictionary.source.names[i], dictionary.target.names[j]
        translations, back_translations = dictionary.of_source(i), dictionary.of_target(j)
        if _has_relative(translations, look_alike) or _has_relative(back_translations, word):
            continue
        usual, links = next(iter(translations.items()))
        is_plain = links >= max(_LEAST_LINKS, _USUAL_SHARE * dictionary.source.links[i])
        # If the two mean the same, their usual translations also translate each other.
        are_synonyms = _has_often(
            dictionary.of_target(dictionary.target.names.index(usual)),
            next(iter(back_translations)),
        )
        if is_plain and not are_synonyms:
            found.append(FalseFriend(word, look_alike, kinship.likeness(word, look_alike), usual))
    return sorted(found, key=lambda friend: (-friend.similarity, friend.source, friend.look_alike))


def _look_alikes(dictionary: Dictionary) -> Iterator[tuple[int, int]]:
    """Give the common words that are spelled the same, or differ only in a regular ending."""
    source, target = dictionary.source, dictionary.target
    endings = kinship.regular_endings(_linked_cognates(dictionary))
    by_spelling: defaultdict[str, list[int]] = defaultdict(list)
    for j in np.flatnonzero(_is_attested(target)).tolist():
        by_spelling[kinship.plain_spelling(target.names[j])].append(j)
    for i in np.flatnonzero(_is_attested(source)).tolist():
        word = source.names[i]
        for spelling in set(kinship.respellings(word, endings)):
            for j in by_spelling.get(spelling, ()):
                other = target.names[j]
                comparable = word == other or _are_of_one_class(source.upos[i], target.upos[j])
                if comparable and kinship.is_confusable(word, other):
                    yield i, j


def _is_attested(words: Words) -> Flags:
    return (words.links >= _LEAST_LINKS) & ~words.is_name


def _are_of_one_class(source_tag: int, target_tag: int) -> bool:
    """A word without a tag may be of any class of content words."""
    classes = {_WORD_CLASSES.get(tag) for tag in (source_tag, target_tag) if tag != NO_TAG}
    return len(classes) <= 1 and None not in classes


def _has_often(translations: dict[str, int], word: str) -> bool:
    return translations.get(word, 0) > _WRONG_LINKS * sum(translations.values())


def _has_relative(translations: dict[str, int], word: str) -> bool:
    """Tell whether more of the links go to words like this one than mistakes would explain."""
    related = sum(
        links for other, links in translations.items() if kinship.likeness(word, other) >= _RELATED
    )
    return related > _WRONG_LINKS * sum(translations.values())
