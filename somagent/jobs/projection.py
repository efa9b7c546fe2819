"""Carrying spans from a sentence to its translation, whole and well nested."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats
from somagent.corpus.compiled import kernel
from somagent.corpus.evidence import Verdict
from somagent.corpus.findings import Groups
from somagent.corpus.text import Bitext

_ENTRY = 0.25  # what a token has to gain to join a span at its edge
_GAP = 0.1  # what a token inside a span can lose, unless it is linked to another
_CATENA = 0.6  # of a catena pair's confidence, for those of its tokens that have no link
_FAINT = 0.05


class Wanted(NamedTuple):
    """Source tokens `start:end`. If there are none, the place before token `start`."""

    start: int
    end: int
    parent: int = -1  # the span that it lies in, which comes earlier in the list


def affinities(text: Bitext, verdict: Verdict, catenae: Groups | None, pair: int) -> Floats:
    """(source, target): the confidence of every cell, not only of the links."""
    matrix = np.zeros([len(side.tokens(pair)) for side in text.sides], np.float32)
    rows = slice(verdict.cells.starts[pair], verdict.cells.starts[pair + 1])
    matrix[verdict.cells.i[rows], verdict.cells.j[rows]] = verdict.confidence[rows]
    if catenae:
        loose = matrix.max(axis=0, initial=0) < 0.5
        for group in range(catenae.starts[pair], catenae.starts[pair + 1]):
            if catenae.kind[group] == "minimal":
                source, target = catenae.members(group)
                cells = np.ix_(source, [j for j in target if loose[j]])
                matrix[cells] = np.maximum(matrix[cells], _CATENA * catenae.confidence[group])
    return matrix


def project(matrix: Floats, spans: Sequence[Wanted]) -> list[tuple[int, int]]:
    """The target tokens of each span: inside its parent's, and apart from its siblings'. The surer
    of two siblings chooses first. A span that has no counterpart gets a place, but no tokens."""
    placed = {-1: (0, matrix.shape[1])}
    children: dict[int, list[int]] = {}
    for number, span in enumerate(spans):
        children.setdefault(span.parent, []).append(number)
    for parent, own in sorted(children.items()):
        outer, (first, end) = (
            spans[parent] if parent >= 0 else Wanted(0, len(matrix)),
            placed[parent],
        )
        free, cuts = np.zeros(matrix.shape[1], np.bool_), np.zeros(matrix.shape[1] + 1, np.bool_)
        free[first:end], cuts[first : end + 1] = True, True
        if len(own) > 1:
            own.sort(key=lambda n: -_best_span(matrix, spans[n].start, spans[n].end, free)[2])
        for n in own:
            if spans[n][:2] == outer[:2] and free[first:end].all():
                begin, stop = first, end
            else:
                begin, stop, _ = _best_span(matrix, spans[n].start, spans[n].end, free)
            placed[n], free[begin:stop], cuts[begin + 1 : stop] = (begin, stop), False, False
        for n in (n for n in own if placed[n][0] == placed[n][1]):
            edges = {outer.end: end, outer.start: first}
            cut = edges.get(spans[n].start)
            cut = _best_cut(matrix, spans[n].start, cuts) if cut is None else cut
            placed[n] = cut, cut
    return [placed[number] for number in range(len(spans))]


@kernel
def _best_span(matrix: Floats, start: int, end: int, free: Flags) -> tuple[int, int, float]:
    """The free run of tokens that is most linked to `start:end`, and least to the rest. Also its
    gain a token."""
    best, begin, stop, run, run_begin = 0.0, 0, 0, 0.0, 0
    likeliest, fallback = _FAINT, -1
    for j in range(matrix.shape[1]):
        inside, outside = 0.0, 0.0
        for i in range(len(matrix)):
            if start <= i < end:
                inside = max(inside, matrix[i, j])
            else:
                outside = max(outside, matrix[i, j])
        if free[j] and inside > likeliest:
            likeliest, fallback = inside, j
        if run <= 0:
            run, run_begin = 0.0, j
        gain = inside - _ENTRY - 0.5 * outside * (outside > inside)
        run = run + max(gain, -_GAP - outside) if free[j] else 0.0
        if run > best:
            best, begin, stop = run, run_begin, j + 1
    if stop == 0 and fallback >= 0:
        return fallback, fallback + 1, 0.0
    return begin, stop, best / max(stop - begin, 1)


def _best_cut(matrix: Floats, place: int, allowed: Flags) -> int:
    """Where the target divides as the source does before token `place`; near tokens count most."""
    distance = np.arange(len(matrix)) - place + 0.5
    pull = (np.sign(distance) / (1 + abs(distance)) ** 1.5) @ matrix
    diagonal = abs(np.arange(len(allowed)) / len(allowed) - place / (len(matrix) + 1))
    return int(np.argmin(np.where(allowed, np.append(0, np.cumsum(pull)) + diagonal / 50, np.inf)))
