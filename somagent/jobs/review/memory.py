"""What a translation memory says about each word: how it is translated, and how reliably."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from somagent.corpus.columns import Keys
from somagent.corpus.links import Cells, Link
from somagent.corpus.text import Bitext, Side
from somagent.corpus.tokenise import is_unspaced
from somagent.jobs.review.sequences import BREAK, Joins, WordSequences
from somagent.jobs.review.words import kinds_of
from somagent.jobs.term_words import FunctionWords, is_function_word
from somagent.methods.people.term_matching import comparable

_STEM_LETTERS = 5
_LEAST_PART = 4  # A shorter stem is found inside other words by chance.
_TRIED_AS_PARTS = 6  # So many of a stem's translations are looked for inside compounds.
_SUPPORTED = 0.12  # From this strength, a word on the other side accounts for a word.
_ALIKE = 0.65  # Words are cognates if they share this much of the longer one's letters.


class Word(NamedTuple):
    """A word of a segment."""

    text: str
    form: str  # without case and accents
    stem: str
    position: int  # among the tokens of its sentence
    is_content: bool  # as opposed to a function word


class Segment(NamedTuple):
    """The words of a pair, and the links between them."""

    sides: tuple[list[Word], list[Word]]
    links: list[Link]  # These count words, and not tokens.

    @property
    def key(self) -> tuple[str, ...]:
        """What the segment shares with its duplicates."""
        return tuple(" ".join(word.form for word in side) for side in self.sides)

    def stem_links(self) -> set[tuple[str, str]]:
        return {(self.sides[0][i].stem, self.sides[1][j].stem) for i, j in self.links}


class Support(NamedTuple):
    """How well the other side of its segment accounts for a word, by the other segments."""

    strength: float  # of the word there that accounts for it best, from 0 to 1
    partners: list[int]  # the words there that account for it
    met: float  # the share of the word's occurrences whose translation is there
    has_usual: bool  # whether its commonest translation is there
    likeness: float  # in spelling, to the most similar word there


class Habit(NamedTuple):
    """How a word fares in the other segments that have its stem."""

    segments: int
    supported: int  # Something on the other side accounts for it in so many,
    usual: int  # its commonest translation does in so many,
    linked: int  # and it has a link in so many.


def segments(text: Bitext, links: Cells, function_words: FunctionWords) -> Iterator[Segment]:
    """Give each pair of a shard as its words."""
    sides = map(_words, text.sides, function_words, strict=True)
    for pair, (source, target) in enumerate(zip(*sides, strict=True)):
        rows, columns = ({w.position: n for n, w in enumerate(side)} for side in (source, target))
        between = [
            (rows[i], columns[j]) for i, j in links.links(pair) if i in rows and j in columns
        ]
        yield Segment((source, target), between)


def _words(side: Side, function_words: Keys) -> Iterator[list[Word]]:
    is_word, names = kinds_of(side.words).is_word.tolist(), side.words.names
    forms = list(map(comparable, names))
    is_content = side.split((~is_function_word(side, function_words)).tolist())
    for ids, flags in zip(side.split(side.words.ids.tolist()), is_content, strict=True):
        yield [
            Word(names[id], forms[id], forms[id][:_STEM_LETTERS], position, flags[position])
            for position, id in enumerate(ids)
            if is_word[id]
        ]


class Memory:
    """The statistics of distinct segments. What it says of one of them leaves that one out."""

    def __init__(self, known: Iterable[Segment]) -> None:
        self._segments = {segment.key: segment for segment in known if all(segment.sides)}
        self._occurrences: list[Counter[str]] = [Counter(), Counter()]
        self._translations: list[dict[str, Counter[str]]] = [defaultdict(Counter) for _ in (0, 1)]
        self._spellings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for segment in self._segments.values():
            self._count(segment)
        self._commonest = [
            {stem: counts.most_common(_TRIED_AS_PARTS) for stem, counts in side.items()}
            for side in self._translations
        ]
        self._supports = {key: self._weigh(segment) for key, segment in self._segments.items()}
        self._habits: list[Counter[tuple[str, str]]] = [Counter(), Counter()]
        self._sequences = WordSequences(_stems(segment.sides[1]) for segment in self)
        self._outcomes_in = lru_cache(maxsize=2)(self._own_outcomes)  # Words are asked in order.
        for key in self._segments:
            for side, habits in enumerate(self._habits):
                habits.update(self._own_outcomes(key, side))

    def __len__(self) -> int:
        return len(self._segments)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self._segments.values())

    def _count(self, segment: Segment) -> None:
        for occurrences, words in zip(self._occurrences, segment.sides, strict=True):
            occurrences.update({word.stem for word in words})
        for source, target in sorted(segment.stem_links()):
            self._translations[0][source][target] += 1
            self._translations[1][target][source] += 1
        for i, j in segment.links:
            source_word, target_word = segment.sides[0][i], segment.sides[1][j]
            self._spellings[source_word.stem, target_word.stem][target_word.text] += 1

    def supports(self, segment: Segment) -> list[list[Support]]:
        """Return the support of each word on each side of one of the memory's segments."""
        return self._supports[segment.key]

    def habits(self, segment: Segment, side: int) -> list[list[Habit]]:
        """Return the habits of each word on one side of one of the memory's segments.

        They are those of its stem anywhere, after its left neighbour, and before its right one.
        """
        words = self._segments[segment.key].sides[side]
        here = self._outcomes_in(segment.key, side)
        return [[self._habit(use, side, here) for use in uses] for uses in _uses(words)]

    def habit(self, segment: Segment, side: int, place: int) -> Habit:
        """Return the first of one word's `habits`, that of its stem anywhere."""
        stem = segment.sides[side][place].stem
        return self._habit(stem, side, self._outcomes_in(segment.key, side))

    def _habit(self, use: str, side: int, here: set[tuple[str, str]]) -> Habit:
        counts = self._habits[side]
        return Habit._make([counts[use, field] - ((use, field) in here) for field in Habit._fields])

    def _own_outcomes(self, key: tuple[str, ...], side: int) -> set[tuple[str, str]]:
        return _outcomes(self._segments[key], side, self._supports[key][side])

    def joins(self, segment: Segment) -> Joins:
        """Return how well the target words of one of the memory's segments follow each other."""
        return Joins(self._sequences, _stems(self._segments[segment.key].sides[1]))

    def usual_stem(self, word: Word, side: int) -> str:
        """Return the stem of a word's commonest translation, if it has one."""
        return self._commonest[side].get(word.stem, [("", 0)])[0][0]

    def usual_translation(self, segment: Segment, place: int) -> str:
        """Return how the other segments most often translate a source word, if any has it."""
        word = segment.sides[0][place]
        stem = self.usual_stem(word, 0)
        is_linked_here = (word.stem, stem) in self._segments[segment.key].stem_links()
        if not stem or self._translations[0][word.stem][stem] == is_linked_here:
            return ""
        return self._spellings[word.stem, stem].most_common(1)[0][0]

    def _weigh(self, segment: Segment) -> list[list[Support]]:
        links = segment.stem_links()
        linked_here = links, {(target, source) for source, target in links}
        strengths = [[0.0] * len(segment.sides[1]) for _ in segment.sides[0]]
        likeness = _likeness(*segment.sides)
        shares: list[list[tuple[float, bool]]] = [[], []]
        for side in (0, 1):
            for here, word in enumerate(segment.sides[side]):
                present = self._present(word, side, segment.sides[1 - side], linked_here[side])
                seen = self._occurrences[side][word.stem]
                for stem, (count, places) in present.items():
                    strength = count / (seen * self._occurrences[1 - side][stem]) ** 0.5
                    for there in places:
                        i, j = (there, here) if side else (here, there)
                        strengths[i][j] = max(strengths[i][j], strength)
                met = min(sum(count for count, _ in present.values()) / seen, 1)
                shares[side].append((met, self.usual_stem(word, side) in present))
        tables = (strengths, likeness), (zip(*strengths, strict=True), zip(*likeness, strict=True))
        return [
            [_support(*word) for word in zip(*tables[side], shares[side], strict=True)]
            for side in (0, 1)
        ]

    def _present(
        self, word: Word, side: int, others: Sequence[Word], linked_here: set[tuple[str, str]]
    ) -> dict[str, tuple[int, list[int]]]:
        """Return the word's known translations among the `others`, as whole words or as parts.

        Each has its count in the other segments, and its places.
        """
        counts, places = self._translations[side].get(word.stem), defaultdict(list)
        if not counts:
            return {}
        for place, other in enumerate(others):
            if other.stem in counts:
                places[other.stem].append(place)
        for stem, _ in self._commonest[side][word.stem]:
            if len(stem) >= _LEAST_PART or is_unspaced(stem):
                root = stem[: max(len(stem) - 1, _LEAST_PART)]
                if within := [place for place, other in enumerate(others) if root in other.form]:
                    places[stem] = within
        elsewhere = {stem: counts[stem] - ((word.stem, stem) in linked_here) for stem in places}
        return {stem: (count, places[stem]) for stem, count in elsewhere.items() if count}


def _support(
    strengths: Sequence[float], likeness: Sequence[float], share: tuple[float, bool]
) -> Support:
    partners = [
        place
        for place, (strength, alike) in enumerate(zip(strengths, likeness, strict=True))
        if strength >= _SUPPORTED or alike >= _ALIKE
    ]
    return Support(max(strengths), partners, *share, max(likeness))


def _stems(words: Sequence[Word]) -> list[str]:
    """Return the stems of some words, with a `BREAK` at both ends and wherever they are parted."""
    stems = [BREAK]
    for number, word in enumerate(words):
        if number and word.position > words[number - 1].position + 1:
            stems.append(BREAK)
        stems.append(word.stem)
    return [*stems, BREAK]


def _uses(words: Sequence[Word]) -> Iterator[tuple[str, str, str]]:
    """Name each word by its stem alone, with its left neighbour, and with its right one."""
    stems = [BREAK, *(word.stem for word in words), BREAK]
    for left, stem, right in zip(stems, stems[1:], stems[2:], strict=False):
        yield stem, f"{left} <{stem}", f"{stem}> {right}"


def _outcomes(segment: Segment, side: int, supports: Sequence[Support]) -> set[tuple[str, str]]:
    """Return each use of a word with each field of `Habit` that this segment counts towards."""
    linked = {link[side] for link in segment.links}
    return {
        (use, field)
        for place, (uses, support) in enumerate(
            zip(_uses(segment.sides[side]), supports, strict=True)
        )
        for field, holds in zip(
            Habit._fields, (True, support.partners, support.has_usual, place in linked), strict=True
        )
        if holds
        for use in uses
    }


_in_ascii = lru_cache(maxsize=1 << 16)(anyascii)


def _likeness(source: Sequence[Word], target: Sequence[Word]) -> list[list[float]]:
    """Return the share of letters that each two words have in common, or 1 if one holds the other.

    Short words resemble each other by chance, so they count only if they are equal.
    """
    rows, columns = ([_in_ascii(word.form) for word in side] for side in (source, target))
    common = cdist(rows, columns, scorer=LCSseq.similarity)
    lengths = np.array([[len(row)] for row in rows]), np.array([len(column) for column in columns])
    shorter, longer = np.minimum(*lengths), np.maximum(*lengths).clip(min=1)
    likeness = np.where(shorter < _LEAST_PART, common == longer, common / longer)
    for i, j in np.argwhere((common == shorter) & (shorter >= _LEAST_PART)).tolist():
        if rows[i] in columns[j] or columns[j] in rows[i]:
            likeness[i, j] = 1
    table: list[list[float]] = likeness.tolist()
    return table
