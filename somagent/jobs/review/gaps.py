"""The content words of a segment that its other side does not account for.

Translators reword, so a word without a counterpart is seldom a fault. A network weighs how
reliably the memory translates the word, whether another word could stand for it, and the lengths.
A second network also hears from the encoder whether the other side has the word's meaning.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.tokenise import is_unspaced
from somagent.jobs.review.classifiers import Features, ReviewNetworks
from somagent.jobs.review.encoding import Encode, Tokens
from somagent.jobs.review.gap_features import NEAR, DoubtfulWords, KnownSide, doubtful_words
from somagent.jobs.review.memory import Memory, Segment
from somagent.methods.contextual.sentence_similarity import word_similarities
from somagent.methods.people.term_matching import comparable

FAULTS = ("omitted", "added")  # These are the faults of a source word and of a target word.
_FAULTY = 0.6  # About one segment in seventy of a good catalogue has a word of higher log odds.
_WORTH_ASKING = -3.5  # The encoder seldom makes a fault of a word with lower log odds.
_LEAST_MEMORY = 30  # The networks were fitted on memories of at least so many segments.
_ASKED_AT_ONCE = 500  # The vectors of so many words' sentences are held at one time.
_SPARE = 0.5  # A word that is linked less often than this is hardly a content word.
# A word is a term of the memory if so many other segments have it, and this share one translation.
_LEAST_USES, _CONSISTENT = 10, 0.95
_SHARED_ROOT = 3  # Forms of one word begin with so many of the same letters.


class Gap(NamedTuple):
    """A word that the other side of its segment does not account for."""

    segment: int
    position: int  # of the word's token
    kind: str  # one of `FAULTS`, or `inconsistent` if another word stands for a source word
    word: str  # of the source
    expected: str
    found: str


def find_gaps(
    segments: Sequence[Segment], memory: Memory, networks: ReviewNetworks, encode: Encode
) -> Iterator[Gap]:
    """Find the words that are omitted or not translated as usual, and then the added ones."""
    if len(memory) < _LEAST_MEMORY:
        return
    doubtful = doubtful_words(segments, memory)
    omitted, added = (_faulty(segments, words, networks, encode) for words in doubtful)
    for number, place in doubtful[0].places:
        segment, is_faulty = segments[number], (number, place) in omitted
        if not is_faulty and not _departs_from_memory(segment, place, memory):
            continue
        source, target = (KnownSide.of(segment, side, memory) for side in (0, 1))
        word, stand_in = source.words[place], _stand_in(source, target, place)
        expected = memory.usual_translation(segment, place)
        found = target.words[stand_in].text if expected and stand_in is not None else ""
        is_synonym = stand_in in source.links[place] and _is_another(found, word.text, expected)
        if is_faulty or is_synonym:
            kind = "inconsistent" if found else "omitted"
            yield Gap(number, word.position, kind, word.text, expected, found)
    for number, place in sorted(added):
        word = segments[number].sides[1][place]
        yield Gap(number, word.position, "added", "", "", word.text)


def _departs_from_memory(segment: Segment, place: int, memory: Memory) -> bool:
    """Tell whether a term of the memory lacks its translation. The encoder would pass a synonym."""
    if memory.supports(segment)[0][place].has_usual:
        return False
    habit = memory.habit(segment, 0, place)
    return habit.segments >= _LEAST_USES and habit.usual >= _CONSISTENT * habit.segments


def _is_another(found: str, word: str, expected: str) -> bool:
    """Tell whether a translation is neither a quotation of its word nor a form of the usual one."""
    found, word, expected = map(comparable, (found, word, expected))
    if is_unspaced(expected):
        is_form = bool(set(found) & set(expected))
    else:
        is_form = found[:_SHARED_ROOT] == expected[:_SHARED_ROOT]
    return found not in ("", word) and not is_form


def _faulty(
    segments: Sequence[Segment], words: DoubtfulWords, networks: ReviewNetworks, encode: Encode
) -> set[tuple[int, int]]:
    """Return the places of those of one side's doubtful words that are faults."""
    if not words.places:
        return set()
    fault = FAULTS[words.side]
    log_odds = networks.log_odds(fault, words.features)
    asked = worth_asking(log_odds)
    for start in range(0, len(asked), _ASKED_AT_ONCE):
        rows = asked[start : start + _ASKED_AT_ONCE]
        if features := with_encoder(segments, words, rows, encode):
            log_odds[rows] = networks.log_odds(f"{fault} with encoder", features)
    return {words.places[row] for row in np.flatnonzero(log_odds > _FAULTY).tolist()}


def worth_asking(log_odds: Floats) -> Ints:
    """Return the rows of the words that the encoder is asked about."""
    return np.flatnonzero(log_odds > _WORTH_ASKING)


def with_encoder(
    segments: Sequence[Segment], words: DoubtfulWords, rows: Ints, encode: Encode
) -> Features | None:
    """Return the features of some doubtful words with the encoder's, if that can be used."""
    places = (words.places[row] for row in rows.tolist())
    questions = [_sentences(segments[number], words.side, place) for number, place in places]
    if (encoded := encode(list(chain.from_iterable(questions)))) is None:
        return None
    answers = list(map(word_similarities, encoded[::3], encoded[1::3], encoded[2::3], strict=True))
    columns = {name: np.array([answer[name] for answer in answers]) for name in answers[0]}
    return words.features.at(rows).with_columns(columns)


def _sentences(segment: Segment, side: int, place: int) -> tuple[Tokens, Tokens, Tokens]:
    """Return a word's side, the same without the word, and the other side."""
    whole, other = (tuple(word.text for word in segment.sides[n]) for n in (side, 1 - side))
    return whole, (*whole[:place], *whole[place + 1 :]), other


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
    """Return the content word that stands where a source word's translation should.

    Nothing else in the source accounts for it.
    """
    spare = {
        there
        for there, word in enumerate(target.words)
        if word.is_content
        and (target.spare[there] >= _SPARE or target.supports[there].partners == [place])
    }
    linked, near = set(source.links[place]), source.near(place, target, NEAR)
    return _longest(target, sorted(spare & linked or spare & near))


def _longest(side: KnownSide, places: Iterable[int]) -> int | None:
    return max(places, key=lambda place: len(side.words[place].form), default=None)
