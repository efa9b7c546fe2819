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
from somagent.methods.arbiter.weights import ENCODER, ArbiterWeights, agent_of

_BACKS = 0.4  # the support from which an agent counts as having argued for a link


@dataclass(frozen=True)
class Hearing:
    text: Bitext
    sources: Mapping[str, Evidence]  # by "agent.topic", oldest first
    new: tuple[str, ...]  # the sources that have spoken since the last hearing
    last: Verdict | None

    @property
    def number(self) -> int:
        return self.last.hearing + 1 if self.last else 1

    @cached_property
    def cells(self) -> Cells:
        return candidates(self.text, (self.sources[name] for name in self.new), self.last)

    @property
    def opinions(self) -> dict[str, Evidence]:
        """Each agent's latest."""
        return {agent_of(name): evidence for name, evidence in self.sources.items()}

    def without(self, absent: Collection[str]) -> "Hearing":
        sources = {name: said for name, said in self.sources.items() if name not in absent}
        return Hearing(self.text, sources, tuple(n for n in self.new if n in sources), self.last)

    def backing(self) -> tuple[tuple[str, ...], Ints]:
        """The agents, and for each cell a bit for each of them that has argued for the link."""
        agents, votes = tuple(self.opinions), np.zeros(len(self.cells), np.uint32)
        for name, said in self.sources.items():
            rows = self.cells.find(said.cells.select(said.support >= _BACKS))
            votes[rows[rows >= 0]] |= np.uint32(1 << agents.index(agent_of(name)))
        return agents, votes

    def grounds(self, links: Cells) -> Floats:
        """How far each link rests on its two words, and not on their places alone."""
        found = []
        for name, said in self.sources.items():
            if "stem@source" in said.names:
                shares = np.sqrt(said["stem@source"] * said["stem@target"])
                found.append(said.cells.values_at(shares, links))
            elif said.advocates or name in ENCODER:
                found.append(said.cells.values_at(said.support, links))
        strongest: Floats = np.maximum.reduce(found) if found else np.ones(len(links), np.float32)
        return strongest

    def examples(self) -> Iterator[tuple[Flags, features.Features, set[str]]]:
        """The cells, their features and the sources, for each group of pairs that the same
        sources spoke about: an expensive agent may have been asked about some pairs only."""
        sources, everywhere = dict(self.sources), np.ones(len(self.text), np.bool_)
        if self.last:
            draft = {"support": self.last.confidence}
            sources[features.DRAFT] = Evidence.on(self.last.cells, draft, complete=everywhere)
        groups = [(everywhere, sources)]
        for name, evidence in sources.items():
            if (covered := evidence.complete) is not None and not covered.all():
                left_out = [(pairs & ~covered, _without(heard, name)) for pairs, heard in groups]
                groups = [(pairs & covered, heard) for pairs, heard in groups] + left_out
        for pairs, heard in groups:
            rows = pairs.repeat(lengths_of(self.cells.starts))
            if rows.any():
                yield rows, features.describe(self.text, self.cells, rows, heard), set(heard)

    def learned(self, weights: ArbiterWeights, votes: Mapping[str, float]) -> Floats:
        """An agent that the network was not trained with votes against the network as a whole, and
        so does one whose answer is decisive: such examples are too rare in gold to be learned."""
        confidence, known = np.zeros(len(self.cells), np.float32), weights.agents
        for rows, described, heard in self.examples():
            if classifier := weights.classifier_for(self.number, heard):
                confidence[rows] = np.concatenate(
                    [
                        classifier.network.probabilities(described.names, chunk)
                        for chunk in described.chunks()
                    ]
                )
        voters = {
            a: said for a, said in self.opinions.items() if a not in known or DECISIVE in said.names
        }
        if not voters:
            return confidence
        ballots = [(Evidence.on(self.cells, {"support": confidence}), 1.0)]
        ballots += [(said, 0.0 if a in known else votes[a]) for a, said in voters.items()]
        return weighted_mean(self.cells, ballots)

    def voted(self, votes: Mapping[str, float], row: str | None = None) -> Floats:
        return vote(self.text, self.cells, self.opinions, votes, row)

    def symmetrised(self, votes: Mapping[str, float], heuristic: symmetrise.Heuristic) -> Flags:
        """Each direction is a vote in which the agents that have directions use that one."""
        backward, forward = (
            symmetrise.choices(self.text, self.cells, self.voted(votes, row), side)
            for side, row in enumerate(("chooses@source", "chooses@target"))
        )
        return symmetrise.symmetrise(self.cells, forward, backward, heuristic)


def _without(sources: dict[str, Evidence], name: str) -> dict[str, Evidence]:
    return {other: evidence for other, evidence in sources.items() if other != name}
