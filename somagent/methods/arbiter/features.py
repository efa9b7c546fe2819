"""What the learned Arbiter sees of a cell. No feature names a word or a language.

Every row of every source's evidence is a feature, as is every trait of the two tokens.
`surroundings` adds the features that compare a cell with the cells around it.

A row is [the cell | one token | the other token]. The token that has the stronger links elsewhere
comes first, whichever side it is on, so swapping source and target changes no row.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side
from somagent.methods.arbiter.surroundings import (
    AroundCell,
    AroundToken,
    Inputs,
    InSentence,
    Scratch,
    write_rows,
)
from somagent.methods.kernels.shapes import shapes

DRAFT = "arbiter.draft"  # The Arbiter's last decision is a source of evidence for its next.
# These traits of a token's neighbours are features too, whichever agent describes them.
_NEIGHBOUR_TRAITS = (
    *("punctuation", "common", "noun", "verb"),
    *("determiner", "adposition", "auxiliary"),
)
_CHUNK = 4096  # Cells are described so many at a time, to stay in the processor's cache.
_SIGNS = (("_plus_minus_", "±"), ("_plus_", "+"), ("_minus_", "-"), ("_", "-"))

Named = dict[str, Array]


@dataclass(frozen=True)
class Features:
    """The features of some cells. Their rows are written when they are asked for."""

    names: tuple[str, ...]
    cells: Cells
    _inputs: Inputs
    _scratch: Scratch
    _token_width: int

    def rows(self, first: int = 0, end: int | None = None) -> Floats:
        """An array (cells, names) for the pairs `first:end`."""
        end = self.cells.pairs if end is None else end
        out = np.empty((self.cells.starts[end] - self.cells.starts[first], len(self.names)), "f")
        write_rows(self._inputs, self._scratch, first, end, self._token_width, out)
        return out

    def chunks(self) -> Iterator[Floats]:
        """All the rows, in order, a few pairs at a time."""
        starts = self.cells.starts
        cuts = {0, *starts.searchsorted(np.arange(0, starts[-1], _CHUNK)).tolist(), len(starts) - 1}
        return (self.rows(first, end) for first, end in pairwise(sorted(cuts)))


@dataclass
class _Channels:
    """The sources' evidence, at the cells of one hearing, by the name of each feature."""

    traits: tuple[Named, Named]  # One value a token.
    matrices: Named = field(default_factory=dict)  # The support of sources that cover whole pairs.
    plain: Named = field(default_factory=dict)
    sided: tuple[Named, Named] = field(default_factory=lambda: ({}, {}))

    def add(self, source: str, evidence: Evidence, cells: Cells) -> None:
        self.plain[f"{source}.present"] = np.ones(len(cells), np.float32)
        values = evidence.cells.values_at(evidence.values, cells)
        for row, name in enumerate(evidence.names):
            stem, _, side = name.partition("@")
            if side:
                self.sided[1 if side == "target" else 0][f"{source}.{stem}"] = values[row]
            elif row == 0 and evidence.complete is not None:
                self.matrices[f"{source}.{stem}"] = values[row]
            else:
                self.plain[f"{source}.{stem}"] = values[row]
        if traits := evidence.traits:
            for name, of_source, of_target in zip(
                traits.names, traits.source, traits.target, strict=True
            ):
                self.traits[0][f"{source}.{name}"] = of_source
                self.traits[1][f"{source}.{name}"] = of_target


def describe(
    text: Bitext, cells: Cells, wanted: Flags, sources: Mapping[str, Evidence]
) -> Features:
    """The features of the `wanted` cells, among all the `cells` that surround them."""
    channels = _Channels((_shape_traits(text.source), _shape_traits(text.target)))
    # The first matrix says which tokens are anchors, so the draft comes before the others.
    for source in sorted(sources, key=lambda name: (name != DRAFT, name)):
        channels.add(source, sources[source], cells)
    matrices = channels.matrices or {"nothing": np.zeros(len(cells), np.float32)}
    of_cell, sided = matrices | channels.plain, channels.sided[0].keys()
    of_neighbours = [t for t in channels.traits[0] if t.rpartition(".")[2] in _NEIGHBOUR_TRAITS]
    traits = dict.fromkeys([*of_neighbours, *channels.traits[0]]).keys()
    inputs = Inputs(
        sentence_starts=(text.source.starts, text.target.starts),
        cells=cells.arrays,
        wanted=wanted,
        channels=_stack(of_cell, of_cell, len(cells)),
        sided_channels=(
            _stack(channels.sided[0], sided, len(cells)),
            _stack(channels.sided[1], sided, len(cells)),
        ),
        traits=(
            _stack(channels.traits[0], traits, text.source.size),
            _stack(channels.traits[1], traits, text.target.size),
        ),
        matrix_count=len(matrices),
        neighbour_traits=len(of_neighbours),
    )
    names, token_width = feature_names(
        *map(tuple, (of_cell, matrices, sided, traits, of_neighbours))
    )
    return Features(names, cells.select(wanted), inputs, Scratch.suiting(inputs), token_width)


@lru_cache(maxsize=64)
def feature_names(
    channels: tuple[str, ...],
    matrices: tuple[str, ...],
    sided_channels: tuple[str, ...],
    traits: tuple[str, ...],
    neighbour_traits: tuple[str, ...],
) -> tuple[tuple[str, ...], int]:
    """The names of a row's features as `write_rows` orders them, and how many each token has."""
    of_token = [
        *sided_channels,
        *(f"{matrix}:{name}" for matrix in matrices for name in _names(AroundToken._fields)),
        *_names(InSentence._fields),
        *traits,
        *(f"{trait}:{where}" for trait in neighbour_traits for where in ("previous", "next")),
    ]
    names = (
        *channels,
        *(f"{matrix}:{name}" for matrix in matrices for name in _names(AroundCell._fields)),
        "off-diagonal",
        *(f"{name}/{token}" for token in ("first", "second") for name in of_token),
    )
    return names, len(of_token)


def _names(fields: tuple[str, ...]) -> Iterator[str]:
    """Fields as the weights spell them: `diagonal_plus_1` is `diagonal+1`."""
    for name in fields:
        for spelled, sign in _SIGNS:
            name = name.replace(spelled, sign)
        yield name


def _stack(rows: Named, order: Collection[str], size: int) -> Floats:
    stacked = np.empty((len(order), size), np.float32)
    for row, name in enumerate(order):  # Unlike `np.array`, an assignment releases the GIL.
        stacked[row] = rows[name]
    return stacked


def _shape_traits(side: Side) -> Named:
    """What each token looks like. A capital that begins a sentence says nothing."""
    shape, ids = shapes(side.words), side.words.ids.astype(np.intp)
    capital = shape.capital[ids]
    capital[side.starts[:-1][side.lengths > 0]] = False
    return {
        "punctuation": shape.punctuation[ids],
        "digit": shape.digit[ids],
        "capital": capital,
        "short": (1 / np.sqrt(shape.length, dtype=np.float32))[ids],
    }
