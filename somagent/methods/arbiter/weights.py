"""The learned Arbiter's weights: a network for each hearing and kind of evidence."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from somagent.corpus.columns import Columns
from somagent.methods.kernels.network import Network

EXPERT = ("contextual.evidence",)  # the witness that pairs are escalated to


def agent_of(witness: str) -> str:
    return witness.partition(".")[0]


@dataclass(frozen=True, eq=False)
class Judge(Columns):
    hearing: int  # the first that it sits in
    requires: tuple[str, ...]  # witnesses
    network: Network


@dataclass(frozen=True, eq=False)
class Bench(Columns):
    judges: tuple[Judge, ...]  # the more specialised ones last

    @cached_property
    def agents(self) -> set[str]:
        """Those that the networks were trained with."""
        return {agent_of(name) for judge in self.judges for name in judge.network.features}

    def judge(self, hearing: int, witnesses: Collection[str]) -> Judge | None:
        fitting = (
            judge
            for judge in reversed(self.judges)
            if judge.hearing <= hearing and all(name in witnesses for name in judge.requires)
        )
        return next(fitting, None)
