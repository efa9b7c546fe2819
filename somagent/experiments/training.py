"""Training the Arbiter on gold links.

A course is a society that has learned a corpus under the vote, which needs no gold. Judges are then
fitted one hearing at a time: the society talks the gold pairs over again with the judges fitted so
far, so each judge learns from the very drafts and answers that it will meet.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import cast

import numpy as np

from somagent.agents.arbiter import Arbiter, ArbiterMemory, ArbiterSettings, hear
from somagent.agents.base import Situation
from somagent.agents.contextual import Contextual, ContextualSettings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.languages import Languages
from somagent.corpus.links import Cells
from somagent.corpus.reading import Reader, Segment
from somagent.errors import ConfigError, InputError
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.weights import Bench, Judge, agent_of
from somagent.methods.kernels.fitting import Cases, Regime, fit
from somagent.runtime.config import SocietyConfig
from somagent.runtime.mesa_runtime import MesaRuntime
from somagent.runtime.scheduler import Society
from somagent.runtime.workers import Workers

_ABSENCE = 0.3  # the chance that an agent is left out of a second copy of a hearing


@dataclass(frozen=True)
class Seat:
    """A judge to be fitted."""

    hearing: int
    requires: tuple[str, ...] = ()
    regime: Regime = Regime()  # noqa: RUF009


class _Remembering(Contextual):
    """Its answer does not depend on the judges, so the encoder runs once a course."""

    def __init__(self, settings: ContextualSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self._answers: dict[tuple[int, int], list[Post]] = {}

    def answer(self, view: View) -> Iterator[Post]:
        key = view.messages[0].envelope.id, view[topics.DRAFT].hearing
        if key not in self._answers:
            self._answers[key] = list(super().answer(view))
        yield from self._answers[key]


class Course:
    def __init__(
        self,
        config: SocietyConfig,
        gold: Sequence[GoldPair],
        text: Iterable[tuple[Segment, Segment]] = (),
        languages: Languages = (None, None),
        *,
        unseen: bool = False,
        segments: Sequence[tuple[Segment, Segment]] = (),
        workers: Workers | None = None,
    ) -> None:
        """`text` is more of the corpus, tokenised. If `unseen`, agents learn from it alone.

        `segments`, which may carry trees, stand in for the gold's own text.
        """
        self.gold, reader, size = gold, Reader(tokenized=True), config.outline.shard_size
        shards = list(reader.shards(segments or [pair.text or ("", "") for pair in gold], size))
        config, memories, more = _under_vote(config), None, reader.shards(text, size)
        if unseen:
            with Society(config, more, languages, workers) as teacher:
                teacher.run()
            memories = {name: report.memory for name, report in teacher.runtime.reports().items()}
        with Society(config, chain(shards, more), languages, workers, memories) as self.society:
            self.society.run()
        self._shards = len(shards)
        members = cast(MesaRuntime, self.society.runtime).members.values()
        self._arbiter = next(m for m in members if isinstance(m.agent, Arbiter))
        self.arbiter = self._arbiter.name
        self.settings: ArbiterSettings = self._arbiter.agent.settings
        self.society.converse_again(self._shards)  # lets go of the rest of the corpus

    def views(self, bench: Bench | None, hearing: int) -> list[View]:
        """The gold shards, after a conversation that ends with this hearing. No bench: the vote."""
        arbiter = self._arbiter.agent
        arbiter.settings = arbiter.settings.model_copy(update={"hearings": hearing})
        arbiter.memory = replace(arbiter.memory or ArbiterMemory(None), bench=bench)
        self._arbiter.forget()
        self.society.converse_again(self._shards)
        return [self.society.board.view(shard) for shard in range(self._shards)]


def _under_vote(config: SocietyConfig) -> SocietyConfig:
    seats = dict(config.agents)
    if not any(issubclass(seat.agent_class, Arbiter) for seat in seats.values()):
        raise ConfigError(f"The society '{config.outline.name}' has no Arbiter to train.")
    for name, seat in seats.items():
        if issubclass(seat.agent_class, Arbiter):
            budget = 1 if seat.settings.model_dump()["budget"] else 0  # the same for any judges
            voting = seat.settings.model_copy(update={"method": "vote", "budget": budget})
            seats[name] = replace(seat, settings=voting)
        elif seat.agent_class is Contextual:
            seats[name] = replace(seat, agent_class=_Remembering)
    return replace(config, agents=seats)


def train(
    courses: Sequence[Course],
    seats: Sequence[Seat],
    start: Bench | None = None,
    usable: Callable[[GoldPair], bool] = lambda pair: True,
) -> Bench:
    """`seats` go from general to specialised. With `start`, its judges are adapted."""
    judges: dict[Seat, Judge] = {}
    random = np.random.default_rng(0)
    for number in sorted({seat.hearing for seat in seats}):
        bench = Bench(tuple(judges[seat] for seat in seats if seat in judges))
        cases: dict[Seat, list[Cases]] = {seat: [] for seat in seats if seat.hearing == number}
        heard_by: dict[Seat, set[str]] = {}
        for course in courses:
            if course.settings.hearings < number or not any(map(usable, course.gold)):
                continue
            for view in course.views(bench, number):
                gold = course.gold[view.text.first_pair :][: len(view.text)]
                hearing = hear(view)
                for copy in (hearing, _with_absences(hearing, random)):
                    for found, heard in _cases(copy, gold, usable):
                        fitting = [s for s in cases if heard.issuperset(s.requires)]
                        if fitting and len(found.labels):
                            cases[fitting[-1]].append(found)
                            heard_by.setdefault(fitting[-1], heard)
        for seat, heard in heard_by.items():
            before = start.judge(number, heard) if start else None
            network = fit(cases[seat], seat.regime, before.network if before else None)
            judges[seat] = Judge(
                number, seat.requires, before.network + network if before else network
            )
    if not judges:
        raise InputError("The gold has no pairs to learn from.")
    return Bench(tuple(judges[seat] for seat in seats if seat in judges))


def _with_absences(hearing: Hearing, random: np.random.Generator) -> Hearing:
    """So that a judge works with any subset of the agents."""
    present = {agent for agent in hearing.opinions if random.random() > _ABSENCE}
    return hearing.without({name for name in hearing.witnesses if agent_of(name) not in present})


def _cases(
    hearing: Hearing, gold: Sequence[GoldPair], usable: Callable[[GoldPair], bool]
) -> Iterator[tuple[Cases, set[str]]]:
    """Possible links are neither right nor wrong, so they teach nothing."""
    sure, possible = Cells.of([p.sure for p in gold]), Cells.of([p.possible for p in gold])
    wanted = np.array([usable(pair) for pair in gold])
    for _, features, heard in hearing.cases():
        linked = sure.find(features.cells) >= 0
        keep = wanted[features.cells.pair] & (linked | (possible.find(features.cells) < 0))
        rows = features.rows(0, len(gold))[keep]
        yield Cases(features.names, rows, linked[keep].astype(np.float32)), heard
