"""What the networks of `check` see of a word that may lack a counterpart."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import log, log1p
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from somagent.jobs.review.classifiers import Features
from somagent.jobs.review.memory import Habit, Memory, Segment, Support, Word
from somagent.jobs.review.sequences import Joins

NEAR = 2  # A stand-in is at most so many words from the partners of a word's neighbours.
_LENGTH_SMOOTHING = 3  # These letters are added to each side, so that short ones may differ.
_MOST_REPEATS = 2  # More repeats of a word tell no more.
Row = dict[str, float]


class KnownSide(NamedTuple):
    """One side of a segment, with what the memory says about each word."""

    words: Sequence[Word]
    supports: Sequence[Support]
    habits: Sequence[Habit]
    phrase_habits: Sequence[Sequence[Habit]]  # beside its left neighbour, and beside its right one
    links: Sequence[Sequence[int]]  # the words of the other side that each is linked to
    spare: Sequence[float]  # how far each is a content word that nothing accounts for

    @classmethod
    def of(cls, segment: Segment, side: int, memory: Memory) -> KnownSide:
        words, supports = segment.sides[side], memory.supports(segment)[side]
        habits, *in_phrases = zip(*memory.habits(segment, side), strict=True)
        links: list[list[int]] = [[] for _ in words]
        for link in segment.links:
            links[link[side]].append(link[1 - side])
        spare = [
            0 if support.partners else _rate(habit.linked, habit)
            for support, habit in zip(supports, habits, strict=True)
        ]
        return cls(words, supports, habits, list(zip(*in_phrases, strict=True)), links, spare)

    def near(self, place: int, other: KnownSide, reach: int) -> set[int]:
        """Return the other side's words within `reach` of the partners of a word's neighbours."""
        partners = [support.partners for support in self.supports]
        before = next(filter(None, reversed(partners[:place])), [-1])
        after = next(filter(None, partners[place + 1 :]), [len(other.words)])
        return {
            there
            for anchor in (*before, *after)
            for there in range(max(anchor - reach, 0), min(anchor + reach + 1, len(other.words)))
        }


class DoubtfulWords(NamedTuple):
    """The content words of one side that lack their usual translation, or have to share it."""

    side: int
    places: list[tuple[int, int]]  # each one's segment, and its place among the words there
    features: Features


def doubtful_words(segments: Sequence[Segment], memory: Memory) -> list[DoubtfulWords]:
    """Describe the doubtful words of the sources, and those of the targets."""
    usual_ratio = median([0.0, *(_letter_ratio(*segment.sides) for segment in memory)])
    found: list[dict[tuple[int, int], Row]] = [{}, {}]
    for number, segment in enumerate(segments):
        if not all(segment.sides):
            continue
        source, target = (KnownSide.of(segment, side, memory) for side in (0, 1))
        joins = memory.joins(segment)
        for place, row in _describe_side(source, target, usual_ratio, len(memory)):
            stem = memory.usual_stem(source.words[place], 0)
            found[0][number, place] = row | _fit_of_translation(source, place, stem, target, joins)
        for place, row in _describe_side(target, source, -usual_ratio, len(memory)):
            found[1][number, place] = row | _fit_of_word(place, joins)
    return [
        DoubtfulWords(n, list(rows), _table(list(rows.values()))) for n, rows in enumerate(found)
    ]


def _table(rows: Sequence[Row]) -> Features:
    values = np.array([list(row.values()) for row in rows], np.float32)
    return Features(tuple(rows[0] if rows else ()), values)


def _letters(words: Iterable[Word]) -> int:
    return sum(len(word.form) for word in words) + _LENGTH_SMOOTHING


def _letter_ratio(words: Iterable[Word], others: Iterable[Word]) -> float:
    return log(_letters(others) / _letters(words))


def _rate(count: int, habit: Habit) -> float:
    """Estimate a rate from its count among a word's other segments. An unseen word has a half."""
    return (count + 0.5) / (habit.segments + 1)


def _surprise(count: int, habit: Habit) -> float:
    """Say how surprising it is that a word lacks what it has in `count` of its other segments."""
    return -log(1 - _rate(count, habit))


def _describe_side(
    side: KnownSide, other: KnownSide, usual_ratio: float, memory_size: int
) -> Iterator[tuple[int, Row]]:
    """Give the place and the features of each doubtful word."""
    repeats, letters = Counter(word.stem for word in side.words), _letters(side.words)
    excess = _letter_ratio(side.words, other.words) - usual_ratio
    whole = {
        "memory": log(memory_size),
        "length ratio": excess,
        "length deviation": excess * len(side.words) ** 0.5,
        **_describe_whole(side),
        **{f"{name}@other": value for name, value in _describe_whole(other).items()},
    }
    for place, (word, support) in enumerate(zip(side.words, side.supports, strict=True)):
        shortfall = repeats[word.stem] - len(support.partners)
        if not word.is_content or (support.has_usual and shortfall <= 0 and side.links[place]):
            continue
        row = {
            "repeats": min(repeats[word.stem] - 1, _MOST_REPEATS),
            "shortfall": max(min(shortfall, _MOST_REPEATS), -1),
            "relative letters": log(len(word.form) * len(side.words) / letters),
            "length gain": abs(excess) - abs(excess - log(1 - len(word.form) / letters)),
            "rate": log((side.habits[place].segments + 1) / (memory_size + 1)),
        }
        yield (
            place,
            whole | row | _describe_word(side, place) | _describe_rivals(side, place, other),
        )


def _describe_whole(side: KnownSide) -> Row:
    spare_letters = sum(
        len(w.form) * spare for w, spare in zip(side.words, side.spare, strict=True)
    )
    surprises = [
        _surprise(habit.supported, habit)
        for support, habit in zip(side.supports, side.habits, strict=True)
        if not support.partners
    ]
    return {
        "words": log(len(side.words)),
        "spare": log1p(sum(side.spare)),
        "most spare": max(side.spare),
        "spare letters": log1p(spare_letters / _letters(side.words) * len(side.words)),
        "all surprise": log1p(sum(surprises)),
        "most surprise": max(surprises, default=0),
        "spare content": log1p(
            sum(
                spare for word, spare in zip(side.words, side.spare, strict=True) if word.is_content
            )
        ),
        "unlinked": log1p(sum(not links for links in side.links)),
    }


def _describe_word(side: KnownSide, place: int) -> Row:
    support, habit, phrases = side.supports[place], side.habits[place], side.phrase_habits[place]
    neighbours = [*side.spare[max(place - 1, 0) : place], *side.spare[place + 1 : place + 2]]
    return {
        "letters": log(len(side.words[place].form)),
        "seen": log1p(habit.segments),
        "unseen": not habit.segments,
        "surprise if unsupported": _surprise(habit.supported, habit),
        "surprise if unusual": _surprise(habit.usual, habit),
        "surprise if unlinked": _surprise(habit.linked, habit),
        "supported": bool(support.partners),
        "strength": support.strength**0.5,
        "met": support.met**0.5,
        "has usual": support.has_usual,
        "likeness": support.likeness,
        "linked": bool(side.links[place]),
        "content words": log(sum(word.is_content for word in side.words)),
        "spare neighbour": max(neighbours, default=0),
        "supported in phrase": log1p(max(h.supported for h in phrases)),
        "unsupported in phrase": log1p(max(h.segments - h.supported for h in phrases)),
        "usual in phrase": log1p(max(h.usual for h in phrases)),
        "unusual in phrase": log1p(max(h.segments - h.usual for h in phrases)),
    }


def _describe_rivals(side: KnownSide, place: int, other: KnownSide) -> Row:
    """Describe the words of the other side that could stand for this one."""
    linked, partners = side.links[place], side.supports[place].partners
    # A long word that accounts for a neighbour may be a compound that holds this word too.
    relative_lengths = [
        len(other.words[there].form) / len(side.words[neighbour].form)
        for neighbour in (place - 1, place + 1)
        if 0 <= neighbour < len(side.words)
        for there in side.supports[neighbour].partners
    ]
    return {
        "spare nearby": max((other.spare[t] for t in side.near(place, other, NEAR)), default=0),
        "linked to spare": max((other.spare[there] for there in linked), default=0),
        "linked to content": any(other.words[there].is_content for there in linked),
        "linked to unseen": any(not other.habits[there].segments for there in linked),
        "linked alone": any(len(other.links[there]) == 1 for there in linked),
        "partner's strength": max((other.supports[there].strength for there in linked), default=0),
        "free partner": any(set(other.links[there]) <= {place} for there in partners),
        "neighbour's partner": log1p(max(relative_lengths, default=0)),
    }


def _fit_of_word(place: int, joins: Joins) -> Row:
    """Describe how well a target word fits between its neighbours."""
    left, right, without = joins.around(place)
    return {
        "worse join": min(left, right),
        "better join": max(left, right),
        "join without": without,
        "mean join": fmean(joins.strengths),
    }


def _fit_of_translation(
    source: KnownSide, place: int, stem: str, target: KnownSide, joins: Joins
) -> Row:
    """Describe how well the `stem` that usually translates a source word would fit the target."""
    rivals = [t for t, spare in enumerate(target.spare) if spare or t in source.links[place]]
    nearby = [min(joins.around(there)[:2]) for there in source.near(place, target, 1)]
    return {
        "worst join": min(joins.strengths),
        "mean join": fmean(joins.strengths),
        "worst join nearby": min(nearby, default=0),
        "worst rival's joins": min((sum(joins.around(t)[:2]) for t in rivals), default=0),
        "gain by insertion": joins.gain_by_insertion(stem),
        "gain by replacement": max((joins.gain_by_replacement(t, stem) for t in rivals), default=0),
    }
