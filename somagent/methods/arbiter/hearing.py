"""One hearing of the Arbiter: the evidence before it, and the ways to decide on it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, lengths_of
from somagent.corpus.evidence import DECISIVE, Evidence, Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.methods.arbiter import features, symmetrise
from somagent.methods.arbiter.candidates import candidates
from somagent.methods.arbiter.vote import vote, weighted_mean
from somagent.methods.arbiter.weights import EXPERT, Bench, agent_of

_BACKS = 0.4  # the support from which an agent counts as having argued for a link


@dataclass(frozen=True)
class Hearing:
    text: Bitext
    witnesses: Mapping[str, Evidence]  # by "agent.topic", oldest first
    new: tuple[str, ...]  # the witnesses that have spoken since the last hearing
    last: Verdict | None

    @property
    def number(self) -> int:
        return self.last.hearing + 1 if self.last else 1

    @cached_property
    def cells(self) -> Cells:
        return candidates(self.text, (self.witnesses[name] for name in self.new), self.last)

    @property
    def opinions(self) -> dict[str, Evidence]:
        """Each agent's latest."""
        return {agent_of(name): evidence for name, evidence in self.witnesses.items()}

    def without(self, absent: Collection[str]) -> "Hearing":
        witnesses = {name: said for name, said in self.witnesses.items() if name not in absent}
        return Hearing(
            self.text, witnesses, tuple(n for n in self.new if n in witnesses), self.last
        )

    def backing(self) -> tuple[tuple[str, ...], Ints]:
        """The agents, and for each cell a bit for each of them that has argued for the link."""
        agents, votes = tuple(self.opinions), np.zeros(len(self.cells), np.uint32)
        for name, said in self.witnesses.items():
            rows = self.cells.find(said.cells.select(said.support >= _BACKS))
            votes[rows[rows >= 0]] |= np.uint32(1 << agents.index(agent_of(name)))
        return agents, votes

    def grounds(self, links: Cells) -> Floats:
        """How far each link rests on its two words, and not on their places alone."""
        found = []
        for name, said in self.witnesses.items():
            if "stem@source" in said.names:
                shares = np.sqrt(said["stem@source"] * said["stem@target"])
                found.append(said.cells.values_at(shares, links))
            elif said.advocates or name in EXPERT:
                found.append(said.cells.values_at(said.support, links))
        strongest: Floats = np.maximum.reduce(found) if found else np.ones(len(links), np.float32)
        return strongest

    def cases(self) -> Iterator[tuple[Flags, features.Features, set[str]]]:
        """The cells, their features and the witnesses, for each group of pairs that the same
        witnesses spoke about: an expensive agent may have been asked about some pairs only."""
        witnesses, everywhere = dict(self.witnesses), np.ones(len(self.text), np.bool_)
        if self.last:
            draft = {"support": self.last.confidence}
            witnesses[features.DRAFT] = Evidence.on(self.last.cells, draft, complete=everywhere)
        groups = [(everywhere, witnesses)]
        for name, evidence in witnesses.items():
            if (covered := evidence.complete) is not None and not covered.all():
                left_out = [(pairs & ~covered, _without(heard, name)) for pairs, heard in groups]
                groups = [(pairs & covered, heard) for pairs, heard in groups] + left_out
        for pairs, heard in groups:
            rows = pairs.repeat(lengths_of(self.cells.starts))
            if rows.any():
                cells = self.cells if len(groups) == 1 else self.cells.select(rows)
                yield rows, features.describe(self.text, cells, heard), set(heard)

    def learned(self, bench: Bench, weights: Mapping[str, float]) -> Floats:
        """An agent that the network was not trained with votes against the network as a whole, and
        so does one whose answer is decisive: such cases are too rare in gold to be learned."""
        confidence, known = np.zeros(len(self.cells), np.float32), bench.agents
        for rows, described, heard in self.cases():
            if judge := bench.judge(self.number, heard):
                confidence[rows] = np.concatenate(
                    [
                        judge.network.probabilities(described.names, chunk)
                        for chunk in described.chunks()
                    ]
                )
        voters = {
            a: said for a, said in self.opinions.items() if a not in known or DECISIVE in said.names
        }
        if not voters:
            return confidence
        network = {"": Evidence.on(self.cells, {"support": confidence})}
        return weighted_mean(
            self.cells, network | voters, {**weights, **dict.fromkeys(known, 0.0), "": 1.0}
        )

    def voted(self, weights: Mapping[str, float], row: str = "") -> Floats:
        return vote(self.text, self.cells, self.opinions, weights, row)

    def symmetrised(self, weights: Mapping[str, float], heuristic: symmetrise.Heuristic) -> Flags:
        """Each direction is a vote in which the agents that have directions use that one."""
        backward, forward = (
            symmetrise.choices(self.text, self.cells, self.voted(weights, row), side)
            for side, row in enumerate(("chooses@source", "chooses@target"))
        )
        return symmetrise.symmetrise(self.cells, forward, backward, heuristic)


def _without(witnesses: dict[str, Evidence], name: str) -> dict[str, Evidence]:
    return {other: evidence for other, evidence in witnesses.items() if other != name}
