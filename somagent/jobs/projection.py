"""Carrying spans from a sentence to its translation, whole and well nested."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats
from somagent.corpus.compiled import kernel
from somagent.corpus.evidence import Verdict
from somagent.corpus.findings import Groups
from somagent.corpus.text import Bitext

_LINKED = 0.5  # A target token with no surer cell than this has no link.
_CATENA_WEIGHT = 0.6  # Such a token gets this share of the confidence of its catena pair.

# A target token adds its affinity for the source span to a candidate, less these costs.
_ENTRY_COST = 0.25  # At the edge of a span, a token with less affinity is left out.
_RIVAL_COST = 0.5  # It pays this share of a stronger affinity for a token outside the span.
_GAP_COST = 0.1  # It never costs more than this, plus its affinity for tokens outside.
_FAINT = 0.05  # If no run of tokens gains anything, one token with more affinity still serves.

_DISTANCE_DECAY = 1.5  # A token's say in where a cut goes falls with this power of its distance.
_DIAGONAL_DAMPING = 50  # The relative position is divided by this, so that it only breaks ties.

_Span = tuple[int, int]  # target tokens, from the first to the one after the last


class Wanted(NamedTuple):
    """The source tokens `start:end` or, if that is empty, the place before token `start`."""

    start: int
    end: int
    parent: int = -1  # the span that it lies in, which comes earlier in the list


def affinities(text: Bitext, verdict: Verdict, catenae: Groups | None, pair: int) -> Floats:
    """Return the confidence of every (source, target) cell of a pair, and not only of its links.

    A target token without a link is drawn to the source side of its minimal catena pair.
    """
    matrix = np.zeros([len(side.tokens(pair)) for side in text.sides], np.float32)
    rows = slice(verdict.cells.starts[pair], verdict.cells.starts[pair + 1])
    matrix[verdict.cells.i[rows], verdict.cells.j[rows]] = verdict.confidence[rows]
    if catenae:
        unlinked = matrix.max(axis=0, initial=0) < _LINKED
        for group in range(catenae.starts[pair], catenae.starts[pair + 1]):
            if catenae.kind[group] == "minimal":
                source, target = catenae.members(group)
                cells = np.ix_(source, [j for j in target if unlinked[j]])
                affinity = _CATENA_WEIGHT * catenae.confidence[group]
                matrix[cells] = np.maximum(matrix[cells], affinity)
    return matrix


def project(matrix: Floats, spans: Sequence[Wanted]) -> list[_Span]:
    """Return the target tokens of each span: inside its parent's, and apart from its siblings'.

    `matrix` is from `affinities`. A span that has no counterpart gets a place, but no tokens.
    """
    children: dict[int, list[int]] = {}
    for number, span in enumerate(spans):
        children.setdefault(span.parent, []).append(number)
    placed = {-1: (0, matrix.shape[1])}
    for parent, numbers in sorted(children.items()):
        outer = spans[parent] if parent >= 0 else Wanted(0, len(matrix))
        siblings = {number: spans[number] for number in numbers}
        placed |= _place_siblings(matrix, siblings, outer, placed[parent])
    return [placed[number] for number in range(len(spans))]


def _place_siblings(
    matrix: Floats, siblings: dict[int, Wanted], parent: Wanted, parent_target: _Span
) -> dict[int, _Span]:
    """Share out a parent's target tokens. The surer of two siblings chooses first."""
    first, end = parent_target
    free = np.zeros(matrix.shape[1], np.bool_)  # the tokens that no sibling has taken
    may_cut = np.zeros(matrix.shape[1] + 1, np.bool_)  # the places that are inside no sibling
    free[first:end], may_cut[first : end + 1] = True, True

    def best_span(number: int) -> tuple[int, int, float]:
        return _best_span(matrix, siblings[number].start, siblings[number].end, free)

    order = list(siblings)
    if len(order) > 1:
        order.sort(key=lambda number: -best_span(number)[2])
    placed = {}
    for number in order:
        span = siblings[number]
        if (span.start, span.end) == (parent.start, parent.end) and free[first:end].all():
            begin, stop = first, end
        else:
            begin, stop, _ = best_span(number)
        placed[number] = begin, stop
        free[begin:stop], may_cut[begin + 1 : stop] = False, False
    for number, (begin, stop) in placed.items():
        if begin < stop:
            continue
        if siblings[number].start == parent.start:
            cut = first
        elif siblings[number].start == parent.end:
            cut = end
        else:
            cut = _best_cut(matrix, siblings[number].start, may_cut)
        placed[number] = cut, cut
    return placed


@kernel
def _best_span(matrix: Floats, start: int, end: int, free: Flags) -> tuple[int, int, float]:
    """Find the run of free target tokens that is most linked to `start:end`, and least to the rest.

    Return its bounds and its mean gain a token. This is Kadane's search for the greatest sum.
    """
    best_gain, best_begin, best_stop = 0.0, 0, 0
    run_gain, run_begin = 0.0, 0
    fallback, fallback_affinity = -1, _FAINT
    for j in range(matrix.shape[1]):
        inside, outside = 0.0, 0.0
        for i in range(len(matrix)):
            if start <= i < end:
                inside = max(inside, matrix[i, j])
            else:
                outside = max(outside, matrix[i, j])
        if free[j] and inside > fallback_affinity:
            fallback, fallback_affinity = j, inside
        if run_gain <= 0:
            run_gain, run_begin = 0.0, j
        gain = inside - _ENTRY_COST
        if outside > inside:
            gain -= _RIVAL_COST * outside
        run_gain = run_gain + max(gain, -_GAP_COST - outside) if free[j] else 0.0
        if run_gain > best_gain:
            best_gain, best_begin, best_stop = run_gain, run_begin, j + 1
    if best_stop == 0 and fallback >= 0:
        return fallback, fallback + 1, 0.0
    return best_begin, best_stop, best_gain / max(best_stop - best_begin, 1)


def _best_cut(matrix: Floats, place: int, allowed: Flags) -> int:
    """Return the allowed place where the target divides as the source does before token `place`."""
    distance = np.arange(len(matrix)) - place + 0.5
    # A target token is pulled behind the cut by its links to later source tokens, and vice versa.
    pull = (np.sign(distance) / (1 + abs(distance)) ** _DISTANCE_DECAY) @ matrix
    pull_before_cut = np.append(0, np.cumsum(pull))
    off_diagonal = abs(np.arange(len(allowed)) / len(allowed) - place / (len(matrix) + 1))
    cost = pull_before_cut + off_diagonal / _DIAGONAL_DAMPING
    return int(np.argmin(np.where(allowed, cost, np.inf)))
