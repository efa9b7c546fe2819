"""What agents say about the cells of a shard, and what the Arbiter makes of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import Template

import numpy as np

from somagent.corpus.caching import cached_property
from somagent.corpus.columns import Array, Columns, Flags, Floats, Ints, lengths_of
from somagent.corpus.links import Cells, Link
from somagent.corpus.text import Bitext, Labels

DECISIVE = "decisive"  # This row of evidence adds weight to the agent's vote on each cell.
_ROUNDING = 0.001  # Sums of probabilities may pass 1 by this much.


@dataclass(frozen=True, eq=False)
class Traits(Columns):
    """Numbers that describe tokens without naming them."""

    names: tuple[str, ...]
    source: Floats  # (names, tokens)
    target: Floats

    @classmethod
    def of(cls, source: Mapping[str, Array], target: Mapping[str, Array]) -> Traits:
        sides = [np.array(list(side.values()), np.float32) for side in (source, target)]
        return cls(tuple(source), *sides)


@dataclass(frozen=True, eq=False)
class Reasons(Columns):
    """Why an agent says what it does of each cell, in words.

    Many cells share one wording, in which `$source` and `$target` stand for the cell's own words,
    and `$other_source` and `$other_target` for two more words of its pair, such as their heads.
    """

    wording: Labels  # One a cell.
    others: Ints | None = None  # (2, cells): the positions of those two words in their sentences.

    @classmethod
    def of(cls, texts: Iterable[str]) -> Reasons:
        """One finished reason a cell, taken literally."""
        labels = Labels.of(texts)
        return cls(Labels(tuple(map(literal, labels.names)), labels.ids))

    @classmethod
    def first_that_holds(
        cls, cases: Mapping[str, Flags], otherwise: str, others: Ints | None = None
    ) -> Reasons:
        """For each cell, the first wording whose flag is set there."""
        flags = list(cases.values())
        ids, none_holds = np.zeros(len(flags[0]), np.uint8), np.ones(len(flags[0]), np.bool_)
        for holds in flags:  # An id counts the cases that fail before the first that holds.
            none_holds &= ~holds
            ids += none_holds
        return cls(Labels((*cases, otherwise), ids), others)

    def at(self, rows: Ints) -> Reasons:
        return Reasons(self.wording.at(rows), None if self.others is None else self.others[:, rows])

    def spell_out(self, row: int, cell: Link, source: Sequence[str], target: Sequence[str]) -> str:
        """The reason for one cell, given the words of its pair."""
        words = {"source": source[cell[0]], "target": target[cell[1]]}
        if self.others is not None:
            i, j = self.others[:, row]
            words |= {"other_source": source[i], "other_target": target[j]}
        return Template(self.wording[row]).safe_substitute(words)


def literal(text: str) -> str:
    """Text that stays as it is inside the wording of a reason."""
    return text.replace("$", "$$")


@dataclass(frozen=True, eq=False)
class Evidence(Columns):
    """One agent's view of some cells. The agent abstains on the others.

    The first row of `values` is its support for a link, from 0 (against) to 1 (for). Further
    rows, on a similar scale, are details that a learned Arbiter can weigh.
    """

    cells: Cells
    names: tuple[str, ...]
    values: Floats  # (names, cells)
    traits: Traits | None = None
    complete: Flags | None = None  # In these pairs, every cell that is left out has the support 0.
    advocates: bool = False  # If so, low support is no argument against a link.
    reasons: Reasons | None = None
    # The runtime fills these two in from the agent's `evidence_kind` and `vote`.
    kind: str | None = None
    vote: float = 1.0

    @classmethod
    def on(
        cls,
        cells: Cells,
        values: Mapping[str, Array],
        traits: Traits | None = None,
        complete: Flags | None = None,
        *,
        advocates: bool = False,
        reasons: Reasons | None = None,
    ) -> Evidence:
        """Evidence from named rows, each with one value a cell. The support comes first."""
        rows = np.array(list(values.values()), np.float32)
        return cls(cells, tuple(values), rows, traits, complete, advocates, reasons)

    @classmethod
    def of(cls, pairs: Sequence[Mapping[Link, float | tuple[float, str]]]) -> Evidence:
        """Evidence from one `{(i, j): support}` or `{(i, j): (support, reason)}` a pair."""
        said = [pair[link] for pair in pairs for link in sorted(pair)]
        proposals = [entry if isinstance(entry, tuple) else (entry, "") for entry in said]
        support = np.array([support for support, _ in proposals], np.float32)
        reasons = Reasons.of(reason for _, reason in proposals)
        return cls.on(Cells.of(pairs), {"support": support}, reasons=reasons)

    def select(self, keep: Flags) -> Evidence:
        """The evidence on some of its cells. It abstains on all others."""
        rows = np.flatnonzero(keep)
        return replace(
            self,
            cells=self.cells.select(keep),
            values=self.values.take(rows, axis=1),
            complete=None,
            reasons=self.reasons and self.reasons.at(rows),
        )

    def about(self, cells: Cells) -> Evidence:
        """The part of the evidence that is about these cells."""
        return self.select(cells.find(self.cells) >= 0)

    def fault(self, text: Bitext) -> str | None:
        """What makes it unfit for this shard. Kernels check no bounds, so this is checked first."""
        cells, traits = self.cells, self.traits
        if cells.pairs != len(text) or self.values.shape != (len(self.names), len(cells)):
            return "another number of pairs or cells than it should have"
        for side, index in zip(text.sides, (cells.i, cells.j), strict=True):
            if (index.view(np.uint16) >= side.lengths.repeat(lengths_of(cells.starts))).any():
                return "a cell outside its sentence"
        tokens = text.source.size, text.target.size
        if traits and (traits.source.shape[1], traits.target.shape[1]) != tokens:
            return "traits for another number of tokens than the text has"
        if self.reasons and len(self.reasons.wording.ids) != len(cells):
            return "another number of reasons than of cells"
        if not (self.support.min(initial=0) >= 0 and self.support.max(initial=0) <= 1 + _ROUNDING):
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
    hearing: int  # Counted from 1.
    thresholds: Floats | None = None  # The confidence that each pair's links needed, if any.
    # The final decision also says how much of each pair is a translation.
    scores: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    # Runs of format 1 have no `Effects`, but bit n of a cell's votes is set if voter n backed it.
    voters: tuple[str, ...] = ()
    votes: Ints | None = None

    @cached_property
    def links(self) -> Cells:
        return self.cells.select(self.accepted)

    def above(self, threshold: float | None) -> tuple[Cells, Floats]:
        """The links and their confidence, with a `threshold` in place of the Arbiter's own."""
        chosen = self.accepted if threshold is None else self.confidence >= threshold
        return self.cells.select(chosen), self.confidence.compress(chosen)

    def at(self, cells: Cells) -> Floats:
        """The confidence at other cells, zero where they were not considered."""
        return self.cells.values_at(self.confidence, cells)

    def around(self, cells: Cells) -> Verdict:
        """The verdict on only those pairs that have one of these cells."""
        keep = self.cells.in_pairs_of(cells)
        return Verdict(
            self.cells.select(keep), self.confidence[keep], self.accepted[keep], self.hearing
        )


@dataclass(frozen=True, eq=False)
class Disputes(Cells):
    """The cells of a draft that the Arbiter asks about. Its next hearing reopens only these."""

    objector: Labels  # The agent that contradicts the draft, or empty where the draft is in doubt.
    heard: Cells  # The cells of earlier disputes, which no objection opens again.

    def among(self, cells: Cells) -> Disputes:
        """Those of the disputes that are about these cells."""
        keep = cells.find(self) >= 0
        return Disputes(*self.select(keep).arrays, self.objector.at(keep.nonzero()[0]), self.heard)


@dataclass(frozen=True, eq=False)
class Effects(Columns):
    """What each agent did to the decision, measured by deciding again without its messages."""

    cells: Cells
    agents: tuple[str, ...]
    without: Floats  # (agents, cells): the confidence that the cell would have had.
    raised: Ints  # Bit n is set where agent n spoke of the cell's words and raised its confidence.
