"""What the learned Arbiter sees of a cell. No feature names a word or a language.

A row is [shared | one token | the other token]. The token that has the stronger link elsewhere
comes first, whichever side it is on, so swapping source and target changes no row.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import CellArrays, Cells
from somagent.corpus.text import Bitext, Side
from somagent.methods.kernels import hmm
from somagent.methods.kernels.shapes import shapes

DRAFT = "arbiter.draft"  # the witness that is the Arbiter's own last decision
# For evidence that covers whole matrices: what surrounds a cell, and each of its tokens.
_AROUND_CELL = ("root", "diagonal-1", "diagonal+1", "diagonal±2")
_AROUND_TOKEN = (
    *("rival", "share", "sum", "previous", "next", "second-previous", "second-next"),
    *("previous-best", "next-best", "crossing"),
)
_PLACE = ("after-anchor", "before-anchor")
_OF_SENTENCE = ("sentence-linked", "sentence-in-order", "sentence-share")
_OF_NEIGHBOURS = ("punctuation", "common", "noun", "verb", "determiner", "adposition", "auxiliary")
_MARGIN = 2
_ANCHOR = 0.5
_CHUNK = 1024  # cells described at a time, so that their rows stay in the processor's cache


@dataclass(frozen=True)
class Features:
    names: tuple[str, ...]
    cells: Cells
    _sentences: tuple[Ints, Ints]
    _values: tuple[Floats, Floats, Floats]  # (channels, cells): shared, source's, target's
    _traits: tuple[Floats, Floats]  # (traits, tokens)
    _surrounded: int  # the first so many shared channels are described with their surroundings
    _neighbourly: int  # the first so many traits are also given for the adjacent tokens

    def rows(self, first: int, end: int) -> Floats:
        """(cells, names) for the pairs `first:end`."""
        out = np.empty((self.cells.starts[end] - self.cells.starts[first], len(self.names)), "f")
        counts = self._surrounded, self._neighbourly
        _describe(
            self._sentences, self.cells.arrays, self._values, self._traits, counts, first, end, out
        )
        return out

    def chunks(self) -> Iterator[Floats]:
        """All the rows, in order, a few pairs at a time."""
        starts = self.cells.starts
        cuts = {0, *starts.searchsorted(np.arange(0, starts[-1], _CHUNK)).tolist(), len(starts) - 1}
        return (self.rows(first, end) for first, end in pairwise(sorted(cuts)))


def describe(text: Bitext, cells: Cells, witnesses: Mapping[str, Evidence]) -> Features:
    surrounded: dict[str, Array] = {}
    shared: dict[str, Array] = {}
    sided: tuple[dict[str, Array], dict[str, Array]] = {}, {}
    traits = dict(_shape_traits(text.source)), dict(_shape_traits(text.target))
    for witness in sorted(witnesses, key=lambda name: (name != DRAFT, name)):
        evidence = witnesses[witness]
        shared[f"{witness}.present"] = np.ones(len(cells), np.float32)
        values = evidence.cells.values_at(evidence.values, cells)
        for row, name in enumerate(evidence.names):
            stem, _, side = name.partition("@")
            whole = row == 0 and evidence.complete is not None
            group = sided[side == "target"] if side else surrounded if whole else shared
            group[f"{witness}.{stem}"] = values[row]
        if described := evidence.traits:
            for own, rows in zip(traits, (described.source, described.target), strict=True):
                own |= {
                    f"{witness}.{name}": r for name, r in zip(described.names, rows, strict=True)
                }
    surrounded = surrounded or {"nothing": np.zeros(len(cells), np.float32)}
    shared = surrounded | shared
    neighbourly = [name for name in traits[0] if name.rpartition(".")[2] in _OF_NEIGHBOURS]
    trait_names = list(dict.fromkeys([*neighbourly, *traits[0]]))
    of_token = [
        *sided[0],
        *(f"{name}:{feature}" for name in surrounded for feature in _AROUND_TOKEN),
        *_PLACE,
        *_OF_SENTENCE,
        *trait_names,
        *(f"{name}:{where}" for name in neighbourly for where in ("previous", "next")),
    ]
    names = (
        *shared,
        *(f"{name}:{feature}" for name in surrounded for feature in _AROUND_CELL),
        "off-diagonal",
        *(f"{name}/{token}" for token in ("first", "second") for name in of_token),
    )

    def stack(
        group: Mapping[str, Array], order: Mapping[str, Array] | list[str], size: int
    ) -> Floats:
        return np.array([group[name] for name in order], np.float32).reshape(len(order), size)

    return Features(
        names,
        cells,
        (text.source.starts, text.target.starts),
        (
            stack(shared, shared, len(cells)),
            stack(sided[0], sided[0], len(cells)),
            stack(sided[1], sided[0], len(cells)),
        ),
        (
            stack(traits[0], trait_names, text.source.size),
            stack(traits[1], trait_names, text.target.size),
        ),
        len(surrounded),
        len(neighbourly),
    )


@lru_cache(maxsize=4)  # for the next hearing
def _shape_traits(side: Side) -> dict[str, Array]:
    shape, ids = shapes(side.words), side.words.ids
    return {
        "punctuation": shape.punctuation[ids],
        "digit": shape.digit[ids],
        "capital": shape.capital[ids] & (side.position > 0),
        "short": (1 / np.sqrt(shape.length, dtype=np.float32))[ids],
    }


@kernel
def _survey(
    ends: tuple[Ints, Ints], scores: Floats, first: int, lengths: tuple[int, int], dense: Floats
) -> tuple[Floats, Ints, Floats]:
    """Spread one pair's scores, which begin at `first`, over `dense`. Tokens count from 1. Returns

    - by side, channel and token: the best score, the second best, the sum;
    - by side and token: its partner, and those of the nearest linked tokens before and after it;
    - by side: the values of `_OF_SENTENCE`.
    """
    lines = np.zeros((2, len(dense), max(lengths) + 2, 3), np.float32)
    anchors = np.full((2, max(lengths) + 2, 3), -1, np.int32)
    for cell in range(len(ends[0])):
        centre = (ends[0][cell] + _MARGIN) * (lengths[1] + 2 * _MARGIN) + ends[1][cell] + _MARGIN
        for channel in range(len(dense)):
            value = scores[channel, first + cell]
            dense[channel, centre] = value
            for side in range(2):
                token = ends[side][cell] + 1
                best, second = lines[side, channel, token, 0], lines[side, channel, token, 1]
                if channel == 0 and value > max(best, _ANCHOR):
                    anchors[side, token, 0] = ends[1 - side][cell]
                lines[side, channel, token, 0] = max(best, value)
                lines[side, channel, token, 1] = max(second, min(best, value))
                lines[side, channel, token, 2] += value
    whole = np.zeros((2, len(_OF_SENTENCE)), np.float32)
    for side in range(2):
        before, after, linked, in_order = -1, lengths[1 - side], 0, np.float32(0)
        for token in range(1, lengths[side] + 1):
            mirror = lengths[side] + 1 - token
            anchors[side, token, 1], anchors[side, mirror, 2] = before, after
            partner = anchors[side, token, 0]
            if partner >= 0:
                in_order += _nearness(partner - before)
                before, linked = partner, linked + 1
            if anchors[side, mirror, 0] >= 0:
                after = anchors[side, mirror, 0]
        whole[side, 0], whole[side, 1] = linked / lengths[side], (in_order + 1) / (linked + 2)
        whole[side, 2] = lengths[side] / (lengths[0] + lengths[1])
    return lines, anchors, whole


@kernel
def _describe(
    sentences: tuple[Ints, Ints],
    cells: CellArrays,
    values: tuple[Floats, Floats, Floats],
    traits: tuple[Floats, Floats],
    counts: tuple[int, int],
    first: int,
    end: int,
    out: Floats,
) -> None:
    (starts, i, j), shared, (surrounded, neighbourly) = cells, values[0], counts
    size = hmm.scratch_size(sentences[0][first : end + 1], sentences[1][first : end + 1])
    dense = np.zeros((surrounded, size), np.float32)  # with margins of zeros
    width = len(shared) + len(_AROUND_CELL) * surrounded + 1
    block = (out.shape[1] - width) // 2
    for pair in range(first, end):
        origins, own = (
            (sentences[0][pair], sentences[1][pair]),
            slice(starts[pair], starts[pair + 1]),
        )
        lengths = sentences[0][pair + 1] - origins[0], sentences[1][pair + 1] - origins[1]
        lines, anchors, whole = _survey((i[own], j[own]), shared, starts[pair], lengths, dense)
        down = lengths[1] + 2 * _MARGIN
        for cell in range(starts[pair], starts[pair + 1]):
            row, at, ends = np.uint64(cell - starts[first]), np.uint64(0), (i[cell], j[cell])
            centre = (ends[0] + _MARGIN) * down + ends[1] + _MARGIN
            for channel in range(len(shared)):
                at = _put(out, row, at, shared[channel, np.uint64(cell)])
            for channel in range(surrounded):
                at = _put(out, row, at, np.sqrt(_at(dense, channel, centre)))
                at = _put(out, row, at, _at(dense, channel, centre - down - 1))
                at = _put(out, row, at, _at(dense, channel, centre + down + 1))
                behind = _at(dense, channel, centre - 2 * down - 2)
                at = _put(out, row, at, behind + _at(dense, channel, centre + 2 * down + 2))
            _put(out, row, at, abs((ends[0] + 0.5) / lengths[0] - (ends[1] + 0.5) / lengths[1]))
            swapped = lines[1, 0, ends[1] + 1, 2] > lines[0, 0, ends[0] + 1, 2]
            for side in range(2):
                at, token = np.uint64(width + block * (side ^ swapped)), np.uint64(ends[side] + 1)
                step, across = (1, down) if side else (down, 1)
                for channel in range(len(values[1])):
                    at = _put(out, row, at, values[1 + side][channel, np.uint64(cell)])
                for channel in range(surrounded):
                    value, best = _at(dense, channel, centre), lines[side, channel, token, 0]
                    second, total = lines[side, channel, token, 1], lines[side, channel, token, 2]
                    at = _put(out, row, at, second if value == best else best)
                    at = _put(out, row, at, value / (best + np.float32(0.02)))
                    at = _put(out, row, at, min(total - value, np.float32(2)))
                    for distance in (-step, step, -2 * step, 2 * step):
                        at = _put(out, row, at, _at(dense, channel, centre + distance))
                    at = _put(out, row, at, lines[side, channel, token - np.uint64(1), 0])
                    at = _put(out, row, at, lines[side, channel, token + np.uint64(1), 0])
                    at = _put(out, row, at, _at(dense, channel, centre - step + across))
                at = _put(out, row, at, _nearness(ends[1 - side] - anchors[side, token, 1]))
                at = _put(out, row, at, _nearness(anchors[side, token, 2] - ends[1 - side]))
                for feature in range(len(_OF_SENTENCE)):
                    at = _put(out, row, at, whole[side, feature])
                index = origins[side] + ends[side]
                for trait in range(len(traits[0])):
                    at = _put(out, row, at, _at(traits[side], trait, index))
                before, after = ends[side] > 0, ends[side] + 1 < lengths[side]
                for trait in range(neighbourly):
                    at = _put(out, row, at, _at(traits[side], trait, index - before) * before)
                    at = _put(out, row, at, _at(traits[side], trait, index + after) * after)
        dense[:, : (lengths[0] + 2 * _MARGIN) * down] = 0


@inlined
def _put(out: Floats, row: np.uint64, at: np.uint64, value: float | np.float32) -> np.uint64:
    out[row, at] = value
    return at + np.uint64(1)


@inlined
def _at(dense: Floats, channel: int, index: int) -> float:
    value: float = dense[channel, np.uint64(index)]
    return value


@inlined
def _nearness(jump: int) -> np.float32:
    """One for a step forward by one token; less for any other jump."""
    return np.float32(1) / np.float32(1 + abs(jump - 1))
