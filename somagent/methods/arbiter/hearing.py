"""One hearing of the Arbiter: the evidence before it, and the cells that it decides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.caching import cached_property
from somagent.corpus.columns import Flags, Floats, lengths_of
from somagent.corpus.evidence import Disputes, Evidence, Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.methods.arbiter import features
from somagent.methods.arbiter.candidates import candidates

_HOPELESS = 0.02  # A cell with less confidence than this is dropped from later hearings.


class Opinion(NamedTuple):
    """The latest evidence of one agent on one topic."""

    agent: str
    topic: str
    source: str  # The weights know it by this name.
    evidence: Evidence
    is_revised: bool = False  # It was learned from the society's own earlier decisions.
    is_escalated: bool = False  # It answers an escalation, and so covers whole pairs.


class Group(NamedTuple):
    """The open cells of the pairs that the same sources have spoken about."""

    rows: Flags  # Among the hearing's cells.
    features: features.Features
    sources: set[str]


@dataclass(frozen=True)
class Hearing:
    """The first hearing decides every candidate cell, and a later one only the disputed cells."""

    text: Bitext
    opinions: tuple[Opinion, ...]  # Oldest first.
    draft: Verdict | None = None
    disputes: Disputes | None = None

    @property
    def number(self) -> int:
        return self.draft.hearing + 1 if self.draft else 1

    @cached_property
    def cells(self) -> Cells:
        """The cells that its verdict will have."""
        if self.draft is None or self.disputes is None:
            return candidates(self.text, (opinion.evidence for opinion in self.opinions))
        return self.draft.cells.select(self.draft.confidence > _HOPELESS) | self.disputes

    @cached_property
    def is_open(self) -> Flags:
        """Which of its cells it decides. The others keep the confidence of the draft."""
        if self.disputes is None:
            return np.ones(len(self.cells), np.bool_)
        return self.disputes.find(self.cells) >= 0

    @property
    def was_heard(self) -> Flags:
        """Which of its cells were disputed in an earlier hearing."""
        if self.disputes is None:
            return np.zeros(len(self.cells), np.bool_)
        return self.disputes.heard.find(self.cells) >= 0

    @property
    def escalated_pairs(self) -> Flags:
        """Which pairs an expert has answered about."""
        answered = np.zeros(len(self.text), np.bool_)
        for opinion in self.opinions:
            if opinion.is_escalated and opinion.evidence.complete is not None:
                answered |= opinion.evidence.complete
        return answered

    def without(self, is_absent: Callable[[Opinion], bool]) -> Hearing:
        """The same hearing, as it would have been without some opinions."""
        return replace(self, opinions=tuple(o for o in self.opinions if not is_absent(o)))

    def groups(self) -> Iterator[Group]:
        """The features of the open cells. An expensive agent may have been asked about some pairs
        only, so they come in groups of pairs."""
        sources = self._sources()
        groups = [(np.ones(len(self.text), np.bool_), sources)]
        for name, evidence in sources.items():
            if (covered := evidence.complete) is not None and not covered.all():
                left_out = [(pairs & ~covered, _except(heard, name)) for pairs, heard in groups]
                groups = [(pairs & covered, heard) for pairs, heard in groups] + left_out
        for pairs, heard in groups:
            rows = self.is_open & pairs.repeat(lengths_of(self.cells.starts))
            if rows.any():
                yield Group(rows, self._describe(rows, heard), set(heard))

    def _sources(self) -> dict[str, Evidence]:
        if self.draft:
            everywhere = np.ones(len(self.text), np.bool_)
            support = {"support": self.draft.confidence}
            draft = Evidence.on(self.draft.cells, support, complete=everywhere)
            return {o.source: o.evidence for o in self.opinions} | {features.DRAFT: draft}
        # For the draft, what an agent has learned in a lesson counts as much as its first opinion.
        revised = {o.agent: o.evidence for o in self.opinions if o.is_revised}
        sources = {}
        for agent, _, source, evidence, is_revised, _ in self.opinions:
            if agent in revised and revised[agent].names == evidence.names:
                evidence = evidence if is_revised else _mean(evidence, revised[agent])
            if not is_revised:
                sources[source] = evidence
        return sources

    def _describe(self, rows: Flags, sources: dict[str, Evidence]) -> features.Features:
        if self.number == 1:
            return features.describe(self.text, self.cells, rows, sources)
        wanted, surrounding = self.cells.select(rows), self.cells
        if self.number == 2:
            # Even the cells that the draft has dropped are rivals in these sources' own matrices.
            for opinion in self.opinions:
                if opinion.is_revised or opinion.is_escalated:
                    surrounding |= opinion.evidence.cells
        surrounding = surrounding.select(surrounding.in_pairs_of(wanted))
        return features.describe(self.text, surrounding, wanted.find(surrounding) >= 0, sources)

    def word_support(self, links: Cells) -> Floats:
        """How far each link rests on its two words, and not on their positions alone."""
        found = []
        for opinion in self.opinions:
            evidence = opinion.evidence
            if "stem@source" in evidence.names:
                shares = np.sqrt(evidence["stem@source"] * evidence["stem@target"])
                found.append(evidence.cells.values_at(shares, links))
            elif evidence.advocates or opinion.is_escalated:
                found.append(evidence.cells.values_at(evidence.support, links))
        strongest: Floats = np.maximum.reduce(found) if found else np.ones(len(links), np.float32)
        return strongest


def _except(sources: dict[str, Evidence], name: str) -> dict[str, Evidence]:
    return {other: evidence for other, evidence in sources.items() if other != name}


def _mean(first: Evidence, second: Evidence) -> Evidence:
    """The mean of two matrices that have the same rows, with the traits of the first."""
    cells = first.cells | second.cells
    values = first.cells.values_at(first.values, cells) + second.cells.values_at(
        second.values, cells
    )
    return replace(first, cells=cells, values=values / 2, reasons=None)
