"""The terms of a list that a source has, and whether its target has their translations."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from rapidfuzz.distance.LCSseq import similarity

from somagent.corpus.languages import Languages
from somagent.corpus.text import Bitext, Side, fold
from somagent.corpus.tokenise import is_unspaced, split_word
from somagent.jobs.review.words import without_code
from somagent.methods.people.term_matching import Occurrence, TermList, comparable

_MOST_DROPPED = 2  # An inflected form lacks at most so many of a word's last letters.
_LEAST_ROOT = 4  # A shorter root is inside other words by chance, so it must begin or end one.
_SHORTEST_WORD = 3  # Shorter words of a term, such as "de", may be left out or contracted.
_ENGLISH_ENDING = range(3)  # A longer ending makes another word, as in "selection" or "setting".
_ALIKE = 0.75  # A form whose stem changes still has this share of a word's letters, in order.
_VOWELS = "aeiouyаеиіоуыэюяь"
_NAME_SIGNS = ("--", "_", "$", "/")  # A word after one of these is part of an option or a path.


class TermUse(NamedTuple):
    """A listed term in a source."""

    pair: int
    positions: range  # of its tokens
    translations: list[str]
    is_missed: bool  # whether the target has none of them


def term_uses(text: Bitext, terms: TermList, languages: Languages) -> Iterator[TermUse]:
    """Find the terms of a shard. One inside a longer one follows that one's translation."""
    for pair, found in enumerate(terms.in_source(text.source)):
        places = [
            (term, occurrence.positions)
            for term, occurrences in found.items()
            for occurrence in occurrences
            if _is_the_term(term, occurrence, text.source, pair, languages[0])
        ]
        words = list(map(comparable, without_code(text.target, pair))) if places else []
        met = [
            positions
            for term, positions in places
            if any(_has(words, wanted, languages[1]) for wanted in terms.translations[term])
        ]
        for term, positions in places:
            if not any(_is_inside(positions, other) for _, other in places):
                yield TermUse(pair, positions, terms.translations[term], positions not in met)


def _is_inside(inner: range, outer: range) -> bool:
    return inner != outer and outer.start <= inner.start and inner.stop <= outer.stop


def _is_the_term(
    term: str, occurrence: Occurrence, side: Side, pair: int, language: str | None
) -> bool:
    """Tell a form of a term from a word that only begins alike, as "format" does to "form"."""
    tokens = [side.tokens(pair)[position] for position in occurrence.positions]
    if side.text[pair][: side.spans[tokens[0], 0]].endswith(_NAME_SIGNS):
        return False
    if not occurrence.is_inflected:
        return True
    found = [side.words[token] for token in tokens]
    if language == "en" and len("".join(found)) - len("".join(term.split())) not in _ENGLISH_ENDING:
        return False
    if not (stem := _stemmer(language)):
        return True
    return [stem(fold(word)) for word in found] == [stem(word) for word in _split(fold(term))]


@cache
def _stemmer(language: str | None) -> Callable[[str], str] | None:
    """Return the Snowball stemmer of a language, if there is one."""
    import snowballstemmer
    from babel import Locale

    name = Locale("en").languages.get(language, "").lower()
    if name not in snowballstemmer.algorithms():
        return None
    return cache(snowballstemmer.stemmer(name).stemWord)


def _split(term: str) -> list[str]:
    return [token for word in term.split() for token in split_word(word)]


def _has(words: Sequence[str], translation: str, language: str | None) -> bool:
    """Tell whether a sentence has each word of a translation, inflected or inside a compound."""
    if any(map(is_unspaced, translation)):
        return "".join(comparable(translation).split()) in "".join(words)
    wanted = [part for word in _split(comparable(translation)) for part in word.split("-")]
    needed = [word for word in wanted if len(word) >= _SHORTEST_WORD] or wanted
    return all(
        any(_is_form_of(word, part) or _has_stem_of(word, part, language) for word in words)
        for part in needed
    )


def _has_stem_of(word: str, base: str, language: str | None) -> bool:
    stem = _stemmer(language)
    return stem is not None and len(stem(base)) > _LEAST_ROOT and word.startswith(stem(base))


def _is_form_of(word: str, base: str) -> bool:
    if len(base) > _LEAST_ROOT:
        root = base[: max(len(base) - _MOST_DROPPED, _LEAST_ROOT)]
        begins_alike = word.startswith(base[:_LEAST_ROOT])
        return root in word or (begins_alike and similarity(word, base) >= _ALIKE * len(base))
    if len(base) == _LEAST_ROOT:
        return base in word or (base[-1] in _VOWELS and word.startswith(base[:-1]))
    return any(part.startswith(base) or part.endswith(base) for part in word.split("-"))
