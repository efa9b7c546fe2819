"""Whether two words are forms of one word, as far as their spelling shows."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from os.path import commonprefix

from anyascii import anyascii
from rapidfuzz.distance import Indel, Levenshtein

Endings = tuple[str, str]  # a source word's, and its cognate's

_SHORTEST = 4  # Words with fewer letters resemble each other by chance.
_ALIKE = 0.65  # Words that begin with the same two consonants must be this similar,
_VERY_ALIKE = 0.8  # and those that share only the first must be this similar.
# An ending accounts for so much difference. More is another word, as in a compound.
_MOST_CONSONANT_EDITS, _MOST_EXTRA_LETTERS = 2, 3
# This merges the consonants that easily turn into each other, and drops the vowels.
_CONSONANT_CLASSES = str.maketrans("bfvwdgqsz", "pppptcccc", "aeiouhj")
_VARIANTS = (("ph", "f"), ("th", "t"), ("k", "c"), ("y", "i"))
_DOUBLED_CONSONANT = re.compile(r"([^aeiou])(?=\1)")
_CONFUSABLE = 0.75  # Words must be this similar to be mistaken for each other.
_SHORTEST_STEM, _LONGEST_ENDING = 3, 4  # These are in letters.
_REGULAR_SHARE, _REGULAR_COUNT = 0.005, 2  # Regular endings occur in so many of the cognates.
_CACHED_WORDS = 100_000


@lru_cache(_CACHED_WORDS)
def plain_spelling(word: str) -> str:
    """Spell a word in lower-case ASCII, with one letter where orthographies differ for a sound."""
    latin = (word if word.isascii() else anyascii(word).replace("'", "")).lower()
    for variant, letter in _VARIANTS:
        latin = latin.replace(variant, letter)
    return _DOUBLED_CONSONANT.sub("", latin)


def likeness(source: str, target: str) -> float:
    """Give the share of their letters that the two words' plain spellings have in common."""
    return Indel.normalized_similarity(plain_spelling(source), plain_spelling(target))


def is_cognate(source: str, target: str) -> bool:
    """Tell whether two words that translate each other are cognates, or loans of one word.

    Their consonants must agree from the start, since endings are often alike by chance. Numbers,
    short words and copied names are no cognates.
    """
    if min(len(source), len(target)) < _SHORTEST or (source == target and not source.islower()):
        return False
    first, second = plain_spelling(source), plain_spelling(target)
    if abs(len(first) - len(second)) > _MOST_EXTRA_LETTERS:
        return False
    similarity = Indel.normalized_similarity(first, second)
    if similarity < _ALIKE or not (first + second).isalpha():
        return False
    consonants, others = first.translate(_CONSONANT_CLASSES), second.translate(_CONSONANT_CLASSES)
    shared = 1 if similarity >= _VERY_ALIKE else 2
    return (
        consonants[:shared] == others[:shared]
        and Levenshtein.distance(consonants, others) <= _MOST_CONSONANT_EDITS
    )


def regular_endings(cognates: Collection[tuple[str, str]]) -> set[Endings]:
    """Find the endings in which cognates with one stem often differ, such as -tion and -cion."""
    counts: Counter[Endings] = Counter()
    for source, target in cognates:
        first, second = plain_spelling(source), plain_spelling(target)
        stem = len(commonprefix([first, second]))
        if max(len(first), len(second)) - stem <= _LONGEST_ENDING:
            counts[first[stem:], second[stem:]] += 1
    least = max(_REGULAR_COUNT, _REGULAR_SHARE * len(cognates))
    return {("", "")} | {endings for endings, count in counts.items() if count >= least}


def is_confusable(source: str, target: str) -> bool:
    """Tell whether two words are so alike, from their start, that a reader takes them for one."""
    stem = commonprefix([plain_spelling(source), plain_spelling(target)])
    return (
        len(stem) >= _SHORTEST_STEM
        and stem.isalpha()
        and max(len(source), len(target)) >= _SHORTEST
        and abs(len(source) - len(target)) <= 1
        and likeness(source, target) >= _CONFUSABLE
    )


def respellings(source: str, endings: Collection[Endings]) -> Iterator[str]:
    """Give the plain spellings that a regular cognate of a source word could have."""
    spelled = plain_spelling(source)
    for ending, replacement in endings:
        if spelled.endswith(ending):
            yield spelled.removesuffix(ending) + replacement
