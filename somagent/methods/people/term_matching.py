"""Finding the entries of a term list in sentence pairs, in any case and inflection."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from somagent.corpus.columns import Columns
from somagent.corpus.text import Bitext, Side
from somagent.corpus.tokenise import is_unspaced, split_word
from somagent.corpus.trees import Parse, Trees

# An inflected form keeps all but the last letters of a term's word, and adds a short ending.
_MOST_DROPPED, _LONGEST_ENDING = 2, 3
_LEAST_STEM = 4
_SHORT_WORD, _SHORT_WORDS_ENDING = 3, 2  # Such a word is kept whole, as in dog and dogs.
_MOST_REPEATS = 12  # A term that a sentence repeats more often would give too many cells.
_LATIN_ACCENTS = dict.fromkeys(range(0x300, 0x370))  # This table drops them from decomposed text.


class Occurrence(NamedTuple):
    """A term in a sentence."""

    positions: range
    is_inflected: bool


class Match(NamedTuple):
    """An entry whose two terms are both in a pair."""

    entry: tuple[str, str]
    source: Occurrence
    target: Occurrence


@dataclass(frozen=True, eq=False)
class TermList(Columns):
    """Entry n says that `source[n]` may be translated as `target[n]`."""

    source: tuple[str, ...]
    target: tuple[str, ...]

    @classmethod
    def of(cls, entries: Iterable[tuple[str, str]]) -> TermList:
        distinct = dict.fromkeys(entries)
        return cls(tuple(term for term, _ in distinct), tuple(term for _, term in distinct))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(self.source, self.target, strict=True)

    @cached_property
    def _finders(self) -> tuple[_Finder, _Finder]:
        return _Finder(self.source), _Finder(self.target)

    @cached_property
    def translations(self) -> dict[str, list[str]]:
        """The translations of each source term."""
        translations = defaultdict(list)
        for source, target in self:
            translations[source].append(target)
        return dict(translations)

    def in_source(self, side: Side) -> Iterator[dict[str, list[Occurrence]]]:
        """The occurrences of each source term, in each sentence."""
        return self._finders[0].occurrences(side, None)

    def matches(self, text: Bitext, parse: Parse) -> Iterator[list[Match]]:
        """The matches in each pair."""
        sides = map(_Finder.occurrences, self._finders, text.sides, parse.sides, strict=True)
        for in_source, in_target in zip(*sides, strict=True):
            yield [
                Match((source, target), *occurrences)
                for source in in_source
                for target in self.translations[source]
                if target in in_target
                for occurrences in product(in_source[source], in_target[target])
            ]


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word.casefold()).replace("’", "'")


def _unaccented(word: str) -> str:
    """Inflection moves accents, as in estación and estaciones, or Haus and Häuser."""
    return unicodedata.normalize("NFD", word).translate(_LATIN_ACCENTS)


def comparable(word: str) -> str:
    """The word without its case and accents."""
    return unicodedata.normalize("NFC", _unaccented(_folded(word)))


def _stems(word: str) -> list[str]:
    """What the inflected forms of a term's word may begin with."""
    letters = _unaccented(word)
    if any(map(str.isdigit, word)) or is_unspaced(word) or len(letters) < _SHORT_WORD:
        return []
    shortest = min(max(len(letters) - _MOST_DROPPED, _LEAST_STEM), len(letters))
    return [letters[:length] for length in range(shortest, len(letters) + 1)]


class _Finder:
    """Finds the terms of one language."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._terms_by_first_word: dict[str, list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        self._words_by_stem: dict[str, list[str]] = defaultdict(list)
        self._unspaced_terms: dict[str, list[str]] = defaultdict(list)  # By first character.
        self._words: set[str] = set()
        for term in dict.fromkeys(terms):
            if any(map(is_unspaced, term)):
                self._unspaced_terms[_folded(term)[0]].append(term)
                continue
            # A tokenised corpus may have kept together what SOMAgent's own tokeniser would split.
            whole = _folded(term).split()
            split = [piece for word in whole for piece in split_word(word)]
            for words in dict.fromkeys((tuple(whole), tuple(split))):
                self._terms_by_first_word[words[0]].append((term, words))
                self._words.update(words)
        for word in sorted(self._words):
            for stem in _stems(word):
                self._words_by_stem[stem].append(word)

    def occurrences(self, side: Side, trees: Trees | None) -> Iterator[dict[str, list[Occurrence]]]:
        """The occurrences of each term, in each sentence."""
        tokens = side.words.tolist()
        forms = list(zip(tokens, trees.lemma.tolist() if trees else tokens, strict=True))
        words_of = {form: self._words_for(*form) for form in set(forms)}
        for sentence, sentence_forms in zip(side.split(tokens), side.split(forms), strict=True):
            found = defaultdict(list)
            words = [words_of[form] for form in sentence_forms]
            for term, occurrence in (*self._by_words(words), *self._by_characters(sentence)):
                if _has_its_capitals(term, sentence, occurrence.positions):
                    found[term].append(occurrence)
            yield {term: places for term, places in found.items() if len(places) <= _MOST_REPEATS}

    def _words_for(self, token: str, lemma: str) -> dict[str, bool]:
        """The words of terms that a token is a form of, each with whether that is inflected."""
        token, lemma = _folded(token), _folded(lemma)
        letters = _unaccented(token)
        words: dict[str, bool] = {}
        for length in range(max(len(letters) - _LONGEST_ENDING, _SHORT_WORD), len(letters) + 1):
            if length > _SHORT_WORD or len(letters) - length <= _SHORT_WORDS_ENDING:
                words |= dict.fromkeys(self._words_by_stem.get(letters[:length], ()), True)
        for word, is_inflected in ((lemma, True), (token, False)):
            if word in self._words:
                words[word] = is_inflected
        return words

    def _by_words(self, sentence: Sequence[dict[str, bool]]) -> Iterator[tuple[str, Occurrence]]:
        for start, first_words in enumerate(sentence):
            for first_word in first_words:
                for term, words in self._terms_by_first_word.get(first_word, ()):
                    end = start + len(words)
                    inflected = list(map(dict.get, sentence[start:end], words, strict=False))
                    if end <= len(sentence) and None not in inflected:
                        yield term, Occurrence(range(start, end), any(inflected))

    def _by_characters(self, sentence: Sequence[str]) -> Iterator[tuple[str, Occurrence]]:
        """Terms in a script without spaces are found however the text is segmented."""
        if not self._unspaced_terms:
            return
        tokens = [_folded(token) for token in sentence]
        text = "".join(tokens)
        position = [number for number, token in enumerate(tokens) for _ in token]
        for start, character in enumerate(text):
            for term in self._unspaced_terms.get(character, ()):
                if text.startswith(letters := "".join(_folded(term).split()), start):
                    positions = range(position[start], position[start + len(letters) - 1] + 1)
                    yield term, Occurrence(positions, is_inflected=False)


def _has_its_capitals(term: str, sentence: Sequence[str], positions: range) -> bool:
    """An acronym, such as WHO or US, is no ordinary word, unless the text has been lower-cased."""
    if not term.isupper() or " " in term or len(term) == 1:
        return True
    return sentence[positions[0]][:2].isupper() or "".join(sentence).islower()
