"""Carrying spans from a sentence to its translation, whole and well nested."""

import heapq
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from somagent.corpus import column_files
from somagent.corpus.columns import Flags, Floats
from somagent.jobs.projection.brackets import PARENTHESES
from somagent.jobs.projection.candidates import Range, find_candidates
from somagent.jobs.projection.linked_pairs import LinkedPair, Sentence
from somagent.methods.kernels.network import Network

SPAN_MODEL = Path(__file__).with_name("span_model.npz")
NO_PARENT = -1

_LEAST_PROBABILITY = 0.05  # A span has no counterpart unless one is likelier than this.
_LEAST_FOR_TAGS = 0.0001  # A tag has to stand somewhere, so almost any counterpart will do.
_SURE = 0.5  # A parent is widened for a child that is likelier than this to stand beside it.
_CHOICES_TRIED = 6  # of each span, where siblings compete for tokens
_BEAM = 16
_DISTANCE_DECAY = 1.5  # A token's say in where a cut goes falls with this power of its distance.
_DIAGONAL_DAMPING = 50  # The relative position is divided by this, so that it only breaks ties.


class Wanted(NamedTuple):
    """The source tokens `start:end` or, if that is empty, the place before token `start`."""

    start: int
    end: int
    parent: int = NO_PARENT  # the span that it lies in, which comes earlier in the list
    keeps_order: bool = False  # If so, it passes none of its siblings, and none passes it.


class _Choice(NamedTuple):
    probability: float
    tokens: Range


class _Layout(NamedTuple):
    """Places for the first few of some siblings."""

    log_probability: float = 0.0
    places: tuple[Range | None, ...] = ()  # None for a span without a counterpart
    taken: int = 0  # Bit j is set if a sibling has the target token j.
    barrier: int = 0  # No further sibling may begin before this token.


def project(pair: LinkedPair, spans: Sequence[Wanted], *, as_tags: bool = False) -> list[Range]:
    """Return the target tokens of each span: inside its parent's, and apart from its siblings'.

    A span without a counterpart gets a place, but no tokens. Spans that are tags take in the
    quotation marks that the translator has put round them.
    """
    children: dict[int, list[int]] = {}
    for number, span in enumerate(spans):
        children.setdefault(span.parent, []).append(number)
    placed = {NO_PARENT: (0, len(pair.target.words))}
    for parent, numbers in sorted(children.items()):
        outer = (0, len(pair.source.words)) if parent == NO_PARENT else spans[parent][:2]
        siblings, within = [spans[number] for number in numbers], placed[parent]
        choices = []
        for number, span in zip(numbers, siblings, strict=True):
            if span[:2] == outer and within[0] < within[1] and span.start < span.end:
                choices.append([_Choice(1.0, within)])
                continue
            found = _choices(pair, span[:2], within, as_tags=as_tags)
            for child in children.get(number, ()):
                found = _widened(found, _choices(pair, spans[child][:2], within, as_tags=as_tags))
            choices.append(found)
        keeps_order = any(span.keeps_order for span in siblings)
        least = _LEAST_FOR_TAGS if as_tags and not keeps_order else _LEAST_PROBABILITY
        places = _best_layout(siblings, choices, least)
        filled = _with_cuts(pair.confidence, siblings, places, outer, within)
        placed |= zip(numbers, filled, strict=True)
    return [placed[number] for number in range(len(spans))]


def without_brackets(sentence: Sentence, span: Range) -> Range:
    """Return the span less the brackets or quotation marks that it begins and ends with."""
    start, end = span
    is_enclosed = end - start > 2 and sentence.is_enclosed(start + 1, end - 1)
    return (start + 1, end - 1) if is_enclosed else span


@cache
def span_model() -> Network:
    """Load the network that gives the probability that a candidate is a span's translation."""
    return cast(Network, column_files.load(SPAN_MODEL))


def _choices(pair: LinkedPair, span: Range, within: Range, *, as_tags: bool) -> list[_Choice]:
    """Return the likeliest translations of a span, best first."""
    if span[0] == span[1] or within[0] == within[1]:
        return []
    words = without_brackets(pair.source, span)
    if not (candidates := find_candidates(pair, words, within)):
        return []
    probabilities = span_model().probabilities(candidates.names, candidates.rows)
    takes_added_quotes = as_tags and not _is_quoted(pair.source, span)
    choices = []
    for row in np.argsort(-probabilities, kind="stable")[:_CHOICES_TRIED]:
        start, end = int(candidates.starts[row]), int(candidates.ends[row])
        has_brackets = pair.target.is_enclosed(start, end) and within[0] < start < end < within[1]
        is_added = takes_added_quotes and _is_quoted(pair.target, (start, end))
        if has_brackets and (words != span or is_added):
            start, end = start - 1, end + 1
        choices.append(_Choice(float(probabilities[row]), (start, end)))
    return choices


def _widened(choices: list[_Choice], child_choices: list[_Choice]) -> list[_Choice]:
    """Let each choice take in a child's sure translation, if at most one token lies between."""
    if not child_choices or child_choices[0].probability < _SURE:
        return choices
    first, stop = child_choices[0].tokens
    return [
        _Choice(probability, (min(start, first), max(end, stop)))
        if first <= end + 1 and start <= stop + 1
        else _Choice(probability, (start, end))
        for probability, (start, end) in choices
    ]


def _is_quoted(sentence: Sentence, span: Range) -> bool:
    return sentence.is_enclosed(*span) and sentence.words[span[0] - 1] not in PARENTHESES


def _best_layout(
    siblings: Sequence[Wanted], choices: Sequence[Sequence[_Choice]], least: float
) -> Sequence[Range | None]:
    """Find by beam search the likeliest choices of which no two overlap or break the order."""
    beam = [_Layout()]
    for span, span_choices in zip(siblings, choices, strict=True):
        layouts = []
        for score, places, taken, barrier in beam:
            earliest = taken.bit_length() if span.keeps_order else barrier
            layouts.append(_Layout(score + math.log(least), (*places, None), taken, earliest))
            for probability, (start, end) in span_choices:
                tokens = (1 << end) - (1 << start)
                if probability > least and start >= earliest and not tokens & taken:
                    layouts.append(
                        _Layout(
                            score + math.log(probability),
                            (*places, (start, end)),
                            taken | tokens,
                            end if span.keeps_order else barrier,
                        )
                    )
        beam = heapq.nlargest(_BEAM, layouts, key=lambda layout: layout.log_probability)
    return beam[0].places


def _with_cuts(
    confidence: Floats,
    siblings: Sequence[Wanted],
    places: Sequence[Range | None],
    outer: Range,
    within: Range,
) -> list[Range]:
    """Give each sibling that has no tokens a place between tokens, inside none of the others."""
    placed = {number: place for number, place in enumerate(places) if place}
    may_cut = np.ones(confidence.shape[1] + 1, np.bool_)
    for start, end in placed.values():
        may_cut[start + 1 : end] = False
    for number, span in enumerate(siblings):
        if number in placed:
            continue
        low, high = _room(number, siblings, placed, within)
        if span.start == outer[0]:
            cut = low
        elif span.start == outer[1]:
            cut = high
        else:
            allowed = np.zeros_like(may_cut)
            allowed[low : high + 1] = may_cut[low : high + 1]
            cut = _best_cut(confidence, span.start, allowed)
        placed[number] = cut, cut
    return [placed[number] for number in range(len(siblings))]


def _room(
    number: int, siblings: Sequence[Wanted], placed: dict[int, Range], within: Range
) -> Range:
    """Return the first and the last place at which a sibling breaks no order that must be kept."""
    low, high = within
    for other, (start, end) in placed.items():
        if siblings[number].keeps_order or siblings[other].keeps_order:
            low, high = (max(low, end), high) if other < number else (low, min(high, start))
    return low, high


def _best_cut(confidence: Floats, place: int, allowed: Flags) -> int:
    """Return the allowed place where the target divides as the source does before token `place`."""
    distance = np.arange(len(confidence)) - place + 0.5
    # A target token is pulled behind the cut by its links to later source tokens, and vice versa.
    pull = (np.sign(distance) / (1 + abs(distance)) ** _DISTANCE_DECAY) @ confidence
    pull_before_cut = np.append(0, np.cumsum(pull))
    off_diagonal = abs(np.arange(len(allowed)) / len(allowed) - place / (len(confidence) + 1))
    cost = pull_before_cut + off_diagonal / _DIAGONAL_DAMPING
    return int(np.argmin(np.where(allowed, cost, np.inf)))
