"""What agents say about the cells of a shard, and what the Arbiter makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Array, Columns, Flags, Floats, Ints, lengths_of
from somagent.corpus.links import Cells, Link
from somagent.corpus.text import Bitext

DECISIVE = "decisive"  # a row of evidence: weight that is added to the agent's vote on each cell


@dataclass(frozen=True, eq=False)
class Traits(Columns):
    """Numbers that describe tokens without naming them."""

    names: tuple[str, ...]
    source: Floats  # (names, tokens)
    target: Floats

    @classmethod
    def of(cls, source: Mapping[str, Array], target: Mapping[str, Array]) -> "Traits":
        sides = [np.array(list(side.values()), np.float32) for side in (source, target)]
        return cls(tuple(source), *sides)


@dataclass(frozen=True, eq=False)
class Evidence(Columns):
    """One agent's view of some cells. The agent abstains on the others.

    The first row of `values` is its support for a link, from 0 (against) to 1 (for). Further
    rows, on a similar scale, are reasons that a learned Arbiter can weigh.
    """

    cells: Cells
    names: tuple[str, ...]
    values: Floats  # (names, cells)
    traits: Traits | None = None
    complete: Flags | None = None  # the pairs in which every cell left out has the support 0
    advocates: bool = False  # whether low support is no argument against a link

    @classmethod
    def on(
        cls,
        cells: Cells,
        values: Mapping[str, Array],
        traits: Traits | None = None,
        complete: Flags | None = None,
        *,
        advocates: bool = False,
    ) -> "Evidence":
        rows = np.array(list(values.values()), np.float32)
        return cls(cells, tuple(values), rows, traits, complete, advocates)

    @classmethod
    def of(cls, pairs: Sequence[Mapping[Link, float]]) -> "Evidence":
        """From one `{(i, j): support}` a pair."""
        support = [pair[link] for pair in pairs for link in sorted(pair)]
        return cls.on(Cells.of(pairs), {"support": np.array(support, np.float32)})

    def fault(self, text: Bitext) -> str | None:
        """What makes it unfit for this shard. Kernels check no bounds, so this is checked first."""
        cells, traits = self.cells, self.traits
        if cells.pairs != len(text) or self.values.shape != (len(self.names), len(cells)):
            return "another number of pairs or cells than it should have"
        for side, index in zip(text.sides, (cells.i, cells.j), strict=True):
            if (index.view(np.uint16) >= side.lengths.repeat(lengths_of(cells.starts))).any():
                return "a cell outside its sentence"
        if traits and (traits.source.shape[1], traits.target.shape[1]) != tuple(
            s.size for s in text.sides
        ):
            return "traits for another number of tokens than the text has"
        if not (self.support.min(initial=0) >= 0 and self.support.max(initial=0) <= 1.001):
            return "a support outside 0 to 1"
        return None

    @property
    def support(self) -> Floats:
        return self[self.names[0]]

    def __getitem__(self, name: str) -> Floats:
        row: Floats = self.values[self.names.index(name)]
        return row


@dataclass(frozen=True, eq=False)
class Verdict(Columns):
    """The Arbiter's decision on every cell that it considered."""

    cells: Cells
    confidence: Floats
    accepted: Flags
    voters: tuple[str, ...]
    votes: Ints  # bit n is set where voter n argued for the link
    scores: Floats  # one a pair: how much of it is a translation
    hearing: int  # counted from 1

    @cached_property
    def links(self) -> Cells:
        return self.cells.select(self.accepted)

    def above(self, threshold: float | None) -> tuple[Cells, Floats]:
        """The links and their confidence, with a `threshold` in place of the Arbiter's own."""
        chosen = self.accepted if threshold is None else self.confidence >= threshold
        return self.cells.select(chosen), self.confidence[chosen]

    def backers(self, votes: int) -> tuple[str, ...]:
        """A link that no agent backed is the Arbiter's own, inferred from the links around it."""
        return tuple(v for bit, v in enumerate(self.voters) if votes >> bit & 1) or ("arbiter",)

    def at(self, cells: Cells) -> Floats:
        """The confidence at other cells, zero where they were not considered."""
        return self.cells.values_at(self.confidence, cells)
