"""What the learned Arbiter sees of a cell. No feature names a word or a language.

A row is [shared | one token | the other token]. The token that has the stronger link elsewhere
comes first, whichever side it is on, so swapping source and target changes no row.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.compiled import inlined, kernel
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import CellArrays, Cells
from somagent.corpus.text import Bitext, Side
from somagent.methods import hmm
from somagent.methods.shapes import shapes

DRAFT = "arbiter.draft"  # the witness that is the Arbiter's own last decision
# For evidence that covers whole matrices: what surrounds a cell, and each of its tokens.
_AROUND_CELL = ("root", "diagonal-1", "diagonal+1", "diagonal±2")
_AROUND_TOKEN = (
    *("rival", "share", "sum", "previous", "next", "second-previous", "second-next"),
    *("previous-best", "next-best", "crossing"),
)
_PLACE = ("after-anchor", "before-anchor")
_OF_NEIGHBOURS = ("punctuation", "common", "noun", "verb", "determiner", "adposition", "auxiliary")
_MARGIN = 2
_ANCHOR = 0.5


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


def describe(text: Bitext, cells: Cells, witnesses: Mapping[str, Evidence]) -> Features:
    surrounded: dict[str, Array] = {}
    shared: dict[str, Array] = {}
    sided: tuple[dict[str, Array], dict[str, Array]] = {}, {}
    traits = _shape_traits(text.source), _shape_traits(text.target)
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


def _shape_traits(side: Side) -> dict[str, Array]:
    shape, ids = shapes(side.words), side.words.ids
    return {
        "punctuation": shape.punctuation[ids],
        "digit": shape.digit[ids],
        "capital": shape.capital[ids] & (side.position > 0),
        "short": (1 / np.sqrt(shape.length, dtype=np.float32))[ids],
    }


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
    starts, shared, (surrounded, neighbourly) = cells[0], values[0], counts
    size = hmm.scratch_size(sentences[0][first : end + 1], sentences[1][first : end + 1])
    dense = np.zeros((surrounded, size), np.float32)  # with margins of zeros
    width = len(shared) + len(_AROUND_CELL) * surrounded + 1
    block = (out.shape[1] - width) // 2
    for pair in range(first, end):
        lengths = (
            sentences[0][pair + 1] - sentences[0][pair],
            sentences[1][pair + 1] - sentences[1][pair],
        )
        down = lengths[1] + 2 * _MARGIN
        # By side, channel and token (with margins): the best score, the second best, the sum.
        lines = np.zeros((2, surrounded, max(lengths) + 2, 3), np.float32)
        anchors = np.full((2, 3, max(lengths) + 2), -1, np.int32)
        for cell in range(starts[pair], starts[pair + 1]):
            ends = cells[1][cell], cells[2][cell]
            for channel in range(surrounded):
                value = shared[channel, cell]
                dense[channel, (ends[0] + _MARGIN) * down + ends[1] + _MARGIN] = value
                for side in range(2):
                    token = ends[side] + 1
                    best = lines[side, channel, token, 0]
                    if channel == 0 and value > max(best, _ANCHOR):
                        anchors[side, 0, token] = ends[1 - side]
                    lines[side, channel, token, 0] = max(best, value)
                    lines[side, channel, token, 1] = max(
                        lines[side, channel, token, 1], min(best, value)
                    )
                    lines[side, channel, token, 2] += value
        for side in range(2):  # the partners of the nearest linked tokens before and after
            before, after = -1, lengths[1 - side]
            for token in range(1, lengths[side] + 1):
                mirror = lengths[side] + 1 - token
                anchors[side, 1, token], anchors[side, 2, mirror] = before, after
                before = before if anchors[side, 0, token] < 0 else anchors[side, 0, token]
                after = after if anchors[side, 0, mirror] < 0 else anchors[side, 0, mirror]

        for cell in range(starts[pair], starts[pair + 1]):
            row, ends = np.uint64(cell - starts[first]), (cells[1][cell], cells[2][cell])
            centre = (ends[0] + _MARGIN) * down + ends[1] + _MARGIN
            at = np.uint64(0)
            for channel in range(len(shared)):
                at = _put(out, row, at, shared[channel, np.uint64(cell)])
            for channel in range(surrounded):
                at = _put(out, row, at, np.sqrt(_at(dense, channel, centre)))
                at = _put(out, row, at, _at(dense, channel, centre - down - 1))
                at = _put(out, row, at, _at(dense, channel, centre + down + 1))
                far = _at(dense, channel, centre - 2 * down - 2) + _at(
                    dense, channel, centre + 2 * down + 2
                )
                at = _put(out, row, at, far)
            _put(out, row, at, abs((ends[0] + 0.5) / lengths[0] - (ends[1] + 0.5) / lengths[1]))
            swapped = lines[1, 0, ends[1] + 1, 2] > lines[0, 0, ends[0] + 1, 2]
            for side in range(2):
                at, token = np.uint64(width + block * (side ^ swapped)), np.uint64(ends[side] + 1)
                step, across = (1, down) if side else (down, 1)
                for channel in range(len(values[1])):
                    at = _put(out, row, at, values[1 + side][channel, np.uint64(cell)])
                for channel in range(surrounded):
                    value, best = _at(dense, channel, centre), lines[side, channel, token, 0]
                    at = _put(
                        out, row, at, lines[side, channel, token, 1] if value == best else best
                    )
                    at = _put(out, row, at, value / (best + np.float32(0.02)))
                    at = _put(
                        out, row, at, min(lines[side, channel, token, 2] - value, np.float32(2))
                    )
                    for distance in (-step, step, -2 * step, 2 * step):
                        at = _put(out, row, at, _at(dense, channel, centre + distance))
                    at = _put(out, row, at, lines[side, channel, token - np.uint64(1), 0])
                    at = _put(out, row, at, lines[side, channel, token + np.uint64(1), 0])
                    at = _put(out, row, at, _at(dense, channel, centre - step + across))
                at = _put(out, row, at, _nearness(ends[1 - side] - anchors[side, 1, token]))
                at = _put(out, row, at, _nearness(anchors[side, 2, token] - ends[1 - side]))
                index = sentences[side][pair] + ends[side]
                for trait in range(len(traits[0])):
                    at = _put(out, row, at, traits[side][trait, np.uint64(index)])
                has_previous, has_next = ends[side] > 0, ends[side] + 1 < lengths[side]
                for trait in range(neighbourly):
                    at = _put(
                        out,
                        row,
                        at,
                        traits[side][trait, np.uint64(index - has_previous)] * has_previous,
                    )
                    at = _put(
                        out, row, at, traits[side][trait, np.uint64(index + has_next)] * has_next
                    )
        dense[:, : (lengths[0] + 2 * _MARGIN) * down] = 0


@inlined
def _put(out: Floats, row: np.uint64, at: np.uint64, value: float) -> np.uint64:
    out[row, at] = value
    return at + np.uint64(1)


@inlined
def _at(dense: Floats, channel: int, index: int) -> float:
    value: float = dense[channel, np.uint64(index)]
    return value


@inlined
def _nearness(jump: int) -> float:
    """One for a step forward by one token; less for any other jump."""
    return np.float32(1) / np.float32(1 + abs(jump - 1))
