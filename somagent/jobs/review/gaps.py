"""The content words of a segment that its other side does not account for.

Translators reword, so a word without a counterpart is seldom a fault. A network weighs how
reliably the memory translates the word, whether another word could stand for it, and the lengths.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from somagent.jobs.review.classifiers import ReviewNetworks
from somagent.jobs.review.gap_features import NEAR, DoubtfulWords, KnownSide, doubtful_words
from somagent.jobs.review.memory import Memory, Segment

FAULTS = ("omitted", "added")  # These are the faults of a source word and of a target word.
_LEAST_LOG_ODDS = 0.0  # About one segment in forty of a good catalogue has a word above this.
_SPARE = 0.5  # A word that is linked less often than this is hardly a content word.


class Gap(NamedTuple):
    """A word that the other side of its segment does not account for."""

    segment: int
    position: int  # of the word's token
    kind: str  # one of `FAULTS`, or `inconsistent` if another word stands for a source word
    word: str  # of the source
    expected: str
    found: str


def find_gaps(
    segments: Sequence[Segment], memory: Memory, networks: ReviewNetworks
) -> Iterator[Gap]:
    """Find the words that are omitted or not translated as usual, and then the added ones."""
    in_source, in_target = doubtful_words(segments, memory)
    for number, place in _faulty(in_source, "omitted", networks):
        source, target = (KnownSide.of(segments[number], side, memory) for side in (0, 1))
        word, stand_in = source.words[place], _stand_in(source, target, place)
        expected = memory.usual_translation(segments[number], place)
        found = target.words[stand_in].text if expected and stand_in is not None else ""
        kind = "inconsistent" if found else "omitted"
        yield Gap(number, word.position, kind, word.text, expected, found)
    for number, place in _faulty(in_target, "added", networks):
        word = segments[number].sides[1][place]
        yield Gap(number, word.position, "added", "", "", word.text)


def _faulty(words: DoubtfulWords, fault: str, networks: ReviewNetworks) -> list[tuple[int, int]]:
    if not words.places:
        return []
    rows = np.flatnonzero(networks.log_odds(fault, words.features) > _LEAST_LOG_ODDS)
    return [words.places[row] for row in rows.tolist()]


def translation_of(segment: Segment, positions: range, memory: Memory) -> str:
    """Return the target words that stand, rightly or not, for some tokens of the source."""
    if not all(segment.sides):
        return ""
    source, target = (KnownSide.of(segment, side, memory) for side in (0, 1))
    places = set()
    for place, word in enumerate(source.words):
        if word.position in positions:
            partners = source.supports[place].partners
            linked = [there for there in partners if there in source.links[place]]
            best = _longest(target, linked or partners)
            places.add(_stand_in(source, target, place) if best is None else best)
    return " ".join(word.text for there, word in enumerate(target.words) if there in places)


def _stand_in(source: KnownSide, target: KnownSide, place: int) -> int | None:
    """Return the spare target word that stands where a source word's translation should."""
    spare = {there for there, amount in enumerate(target.spare) if amount >= _SPARE}
    linked, near = set(source.links[place]), source.near(place, target, NEAR)
    return _longest(target, sorted(spare & linked or spare & near))


def _longest(side: KnownSide, places: Iterable[int]) -> int | None:
    return max(places, key=lambda place: len(side.words[place].form), default=None)
