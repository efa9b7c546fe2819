"""What a run's links say about words: cognates, sound correspondences and false friends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Flags
from somagent.corpus.trees import UPOS
from somagent.methods.cognates import edit_model, kinship
from somagent.methods.cognates.edit_model import Correspondence
from somagent.runs import lexicon
from somagent.runs.index.database import Part, Writer
from somagent.runs.index.lists import ListKind, ListWriter, Place, read_list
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

COGNATES = ListKind("cognates", "cognates", "Cognates", ("Source", "Target", "Score"))
FALSE_FRIENDS = ListKind(
    "false-friends",
    "cognates",
    "False friends",
    ("Source", "Look-alike", "Similarity", "Translation"),
    searched=(0, 1, 3),
)
CORRESPONDENCES = ListKind(
    "correspondences",
    "cognates",
    "Correspondences",
    ("Letters", "Become", "Word pairs", "Probability"),
)
LISTS = (COGNATES, FALSE_FRIENDS, CORRESPONDENCES)
_RowsShown = Mapping[tuple[str, str], Sequence[int]]  # A link of two words shows these rows.


class FalseFriend(NamedTuple):
    """A source word, a target word that looks like it, and its usual translation."""

    source: str
    look_alike: str
    similarity: float
    translation: str


def correspondences(run: Run) -> list[Correspondence]:
    """List the regular differences in spelling between the run's words and their translations."""
    return list(map(Correspondence._make, read_list(run, PART, CORRESPONDENCES)))


def cognates(run: Run) -> list[Cognate]:
    """List the linked words that are forms of one word, best first. Names are left out."""
    return list(map(Cognate._make, read_list(run, PART, COGNATES)))


def false_friends(run: Run) -> list[FalseFriend]:
    """List the words that look like regular cognates but are used differently, most alike first."""
    return list(map(FalseFriend._make, read_list(run, PART, FALSE_FRIENDS)))


def _fill_index(writer: Writer) -> None:
    """Write the three lists, and the links that show each of their rows."""
    with ListWriter(writer) as lists:
        if not writer.run.board.shards:
            return
        writer.report("comparing the words", 0, len(LISTS))
        dictionary = lexicon.dictionary(writer.run)
        linked = _linked_cognates(dictionary)
        related = _scored_cognates(linked)
        writer.report("comparing the words", 1, len(LISTS))
        friends = _false_friends(dictionary, linked)
        writer.report("comparing the words", 2, len(LISTS))
        translations = lexicon.best_translations(writer.run)
        regular = edit_model.correspondences(edit_model.count_pieces(translations))
        lists.add_rows(COGNATES, enumerate(map(tuple, related)))
        lists.add_rows(FALSE_FRIENDS, enumerate(map(tuple, friends)))
        lists.add_rows(CORRESPONDENCES, enumerate(map(tuple, regular)))

        of_cognates = {(row.source, row.target): [key] for key, row in enumerate(related)}
        of_friends = _rows_of_false_friends(friends, dictionary)
        of_correspondences = _rows_of_correspondences(regular, translations)
        for view in writer.views("indexing the cognates"):
            lists.add_places(COGNATES, _places(view, of_cognates, lemmas=True))
            lists.add_places(FALSE_FRIENDS, _places(view, of_friends, lemmas=True))
            lists.add_places(CORRESPONDENCES, _places(view, of_correspondences, lemmas=False))


PART = Part("cognates", _fill_index)


def _rows_of_false_friends(friends: Sequence[FalseFriend], dictionary: Dictionary) -> _RowsShown:
    """A false friend is shown by its usual translation, and by what its look-alike translates."""
    shown = defaultdict(list)
    for key, friend in enumerate(friends):
        meanings = dictionary.of_target(dictionary.target.names.index(friend.look_alike))
        shown[friend.source, friend.translation].append(key)
        shown[next(iter(meanings)), friend.look_alike].append(key)
    return shown


def _rows_of_correspondences(
    regular: Sequence[Correspondence], translations: Sequence[tuple[str, str]]
) -> _RowsShown:
    """A correspondence is shown by the word pairs in which it was counted."""
    keys = {(row.source, row.target): key for key, row in enumerate(regular)}
    return {
        words: [keys[pieces] for pieces in edit_model.count_pieces([words]) if pieces in keys]
        for words in translations
    }


def _places(view: View, shown: _RowsShown, *, lemmas: bool) -> Iterator[Place]:
    """Give each link of a shard once for every row that it shows."""
    links = view[topics.LINKS].links
    pairs = (links.pair + view.text.first_pair + 1).tolist()
    ends = zip(pairs, links.i.tolist(), links.j.tolist(), strict=True)
    for words, (pair, i, j) in zip(lexicon.linked_words(view, lemmas=lemmas), ends, strict=True):
        for key in shown.get(words, ()):
            yield Place(key, pair, [i], [j])


def _scored_cognates(linked: dict[tuple[str, str], int]) -> list[Cognate]:
    """Score linked cognates, and rank them.

    A pair's score is its likeness, which regular endings do not lower, times n / (n + 1) for its n
    links.
    """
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


def _false_friends(dictionary: Dictionary, linked: dict[tuple[str, str], int]) -> list[FalseFriend]:
    """Find the false friends, given the `linked` cognates that show which endings are regular."""
    found = []
    for i, j in _look_alikes(dictionary, linked):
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


def _look_alikes(
    dictionary: Dictionary, linked: dict[tuple[str, str], int]
) -> Iterator[tuple[int, int]]:
    """Give the common words that are spelled the same, or differ only in a regular ending."""
    source, target = dictionary.source, dictionary.target
    endings = kinship.regular_endings(linked)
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
