"""An agent at work in a society: its turns, its lessons, and what they cost."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from somagent.agents.base import AnyAgent, Behaviour, Corpus
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Post
from somagent.blackboard.store import Deferred, Handle, Store
from somagent.blackboard.topics import Topic
from somagent.corpus import column_files
from somagent.corpus.columns import Columns
from somagent.corpus.plain import as_memory, as_record
from somagent.methods.kernels.split_tally import Divisible, Summing
from somagent.runtime import contract, remote_turns
from somagent.runtime.checkpoint import StepStore
from somagent.runtime.conversation import FinishedTurn, RoundState, Turn
from somagent.runtime.mistakes import blaming
from somagent.runtime.workers import Workers

_TurnInputs = tuple[str, bool, tuple[Handle, ...]]  # a behaviour, and all that it saw
Shared = dict[object, list[Post]]  # the work that several runs on one corpus have in common
_Act = Callable[[View], list[Post]]
_Posted = Sequence[tuple[Topic[Columns], Handle]]
Keeping = Callable[[Post, Path | None], Handle]  # It stores a post, which a file may hold already.


class _TakenAhead(NamedTuple):
    posted: _Posted
    seconds: float


class Timing(NamedTuple):
    """The time that one step of one agent took, over all shards."""

    conversation: int
    round: int
    agent: str
    step: str
    seconds: float


@dataclass(frozen=True)
class Shards:
    """The `Corpus` that agents learn from."""

    board: Board
    workers: Workers
    label: str  # for the progress bar
    shard_size: int
    steps: StepStore | None
    step_id: str  # names the lesson among all the steps of a run
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def map[Result](
        self, work: Callable[[View], Result], most: int | None = None
    ) -> Iterator[Result]:
        chosen = self._chosen(most)
        results = self.workers.on_shards(work, map(self.board.view, chosen))
        return self.workers.reporting(self.label, results, len(chosen))

    def reduce[Counted: Divisible, Result](
        self,
        count: Callable[[View], Counted],
        add_up: Summing[Counted, Result],
        most: int | None = None,
        earlier: Sequence[Counted] = (),
    ) -> list[Result]:
        views = map(self.board.view, chosen := self._chosen(most))
        return self.workers.reduce(self.label, count, views, len(chosen), add_up, earlier)

    def _chosen(self, most: int | None) -> list[int]:
        """All shards, or enough for `most` pairs, evenly spread."""
        count = len(self.board.shards)
        taken = min(count, math.ceil(most / self.shard_size)) if most else count
        return [n * count // taken for n in range(taken)]

    def step[Result](self, learn: Callable[[], Result]) -> Result:
        def learn_record() -> Columns | None:
            return as_record(learn())

        # Even without a checkpoint a plain value is read back, to be just as a saved run has it.
        if self.steps:
            record = self.steps.learned(f"{self.step_id}.{next(self._numbers)}", learn_record)
        else:
            record = learn_record()
        learned: Result = as_memory(record)
        return learned


class Report(NamedTuple):
    """What an agent has to tell at the start and the end of a run."""

    notices: list[str]
    resources: dict[str, str]
    timings: list[Timing]
    memory: Columns | None


def resources_of(reports: Mapping[str, Report]) -> dict[str, str]:
    return {key: value for report in reports.values() for key, value in report.resources.items()}


class Member:
    """Takes one agent's turns and lessons, under any runtime. It spares the agent work whose
    result is known: from an earlier conversation, a checkpoint, or another trial of a sweep."""

    def __init__(
        self,
        name: str,
        agent: AnyAgent,
        workers: Workers,
        store: Store,
        steps: StepStore | None = None,
        shared: Shared | None = None,
        *,
        may_defer: bool = False,
    ) -> None:
        """With `may_defer`, a `deferred` behaviour acts only when its post is first read."""
        self.name, self.agent = name, agent
        self.behaviours = contract.declared_behaviours(name, agent)
        self.timings: list[Timing] = []
        self._workers, self._store, self._steps, self._shared = workers, store, steps, shared
        self._defers = may_defer and not steps and workers.is_local
        self.has_studied, self._conversation = agent.situation.frozen, 0
        # What lasting behaviours posted in this conversation and the one before, to be reused.
        self._posted: dict[_TurnInputs, _Posted] = {}
        self._posted_before: dict[_TurnInputs, _Posted] = {}
        self._taken_ahead: dict[str, dict[int, _TakenAhead]] = {}  # by step and shard

    def get_ready(self, turns: Sequence[Turn], state: RoundState) -> None:
        """Do what must come before its first turn of a round."""
        if state.conversation != self._conversation:
            self._conversation = state.conversation
            self._posted_before, self._posted = self._posted, {}
        if first := next((turn for turn in turns if turn.agent == self.name), None):
            self._study_for(first.behaviour, state)

    def take_turns(self, turns: Sequence[Turn], state: RoundState) -> Iterator[FinishedTurn]:
        """Take those of a round's turns that are this agent's."""
        self.get_ready((), state)
        for behaviour in self.behaviours:
            if not (due := [turn for turn in turns if turn.behaviour is behaviour]):
                continue
            self._study_for(behaviour, state)
            if behaviour.deferred and self._defers:
                yield from map(self._deferred, due)
            else:
                yield from self._act_on_shards(behaviour, due, state)

    def take_turn_ahead(self, turn: Turn, state: RoundState, keep: Keeping) -> FinishedTurn:
        """Take one turn, on any thread, and remember its posts until its round is played."""
        if turn.behaviour.deferred and self._defers:
            return self._deferred(turn)
        if (posted := self._posted_before.get(_inputs_of(turn))) is None:
            began, step_id = time.perf_counter(), self._step_id(state, turn.behaviour.name)
            posted = self._act_or_resume(step_id, keep, turn)
            taken = _TakenAhead(posted, time.perf_counter() - began)
            self._taken_ahead.setdefault(step_id, {})[turn.shard] = taken
        return FinishedTurn(turn, posted)

    def _study_for(self, behaviour: Behaviour, state: RoundState) -> None:
        if behaviour.studies and not self.has_studied:
            self._learn(state, "study", self.agent.study)
            self.has_studied = True

    def revise(self, state: RoundState) -> None:
        self._learn(state, "revise", self.agent.revise)

    def report(self) -> Report:
        agent = self.agent
        with blaming(self.name, type(agent), type(agent).__init__):
            memory = contract.storable_memory(agent, agent.memory)
        return Report(agent.notices, agent.resources, self.timings, memory)

    def close(self) -> None:
        with blaming(self.name, type(self.agent), self.agent.close):
            self.agent.close()

    def _learn(self, state: RoundState, step: str, learn: Callable[[Corpus], Any]) -> None:
        agent, began = self.agent, time.perf_counter()
        if agent.earlier is not None and not agent.incremental:
            return
        corpus = Shards(
            board=state.board,
            workers=self._workers,
            label=f"{self.name}: {step}",
            shard_size=agent.situation.shard_size,
            steps=self._steps,
            step_id=self._step_id(state, step),
        )
        with blaming(self.name, type(agent), learn):
            agent.memory = corpus.step(lambda: contract.storable_memory(agent, learn(corpus)))
        self._note_time(state, step, began)

    def _act_on_shards(
        self, behaviour: Behaviour, due: Sequence[Turn], state: RoundState
    ) -> Iterator[FinishedTurn]:
        began, step = time.perf_counter(), behaviour.name
        workers, step_id = self._workers, self._step_id(state, step)
        known = {turn.shard: self._posted_before.get(_inputs_of(turn)) for turn in due}
        if ahead := self._taken_ahead.pop(step_id, None):
            known |= {shard: taken.posted for shard, taken in ahead.items()}
            began -= sum(taken.seconds for taken in ahead.values()) / min(workers.count, len(ahead))
        new = [turn for turn in due if known[turn.shard] is None]
        if workers.is_local:
            taken = workers.quietly(partial(self._act_or_resume, step_id, self._keep), new)
        else:
            act = self._act_of(behaviour)
            taken = remote_turns.take(act, new, workers, self._store, self._steps, step_id)
        newly_posted = workers.reporting(f"{self.name}: {step}", taken, len(new))
        for turn in due:
            if (posted := known[turn.shard]) is None:
                posted = next(newly_posted)
            if behaviour.lasting:
                self._posted[_inputs_of(turn)] = posted
            yield FinishedTurn(turn, posted)
        self._note_time(state, step, began)

    def _act_of(self, behaviour: Behaviour) -> _Act:
        return partial(contract.posts_of, self.name, type(self.agent), behaviour)

    def _keep(self, post: Post, copy: Path | None) -> Handle:
        return self._store.put(post.payload, copy)

    def _deferred(self, turn: Turn) -> FinishedTurn:
        act, store, [topic] = self._act_of(turn.behaviour), self._store, turn.behaviour.posts

        def act_now() -> Handle:
            [post] = act(turn.view())
            return store.put(post.payload)

        return FinishedTurn(turn, [(topic, Handle(Deferred(act_now)))])

    def _act_or_resume(self, step_id: str, keep: Keeping, turn: Turn) -> _Posted:
        act = self._act_of(turn.behaviour)
        if not self._steps:
            return [(post.topic, keep(post, None)) for post in self._act_or_share(act, turn)]
        if (recalled := self._steps.recall(turn_id := f"{step_id}.{turn.shard}")) is not None:
            topics = {topic.name: topic for topic in turn.behaviour.posts}
            return [(topics[name], Handle(path)) for name, path in recalled]
        paths = self._steps.record(turn_id, posts := act(turn.view()))
        return [(post.topic, keep(post, path)) for post, path in zip(posts, paths, strict=True)]

    def _act_or_share(self, act: _Act, turn: Turn) -> list[Post]:
        if self._shared is None or not turn.behaviour.shareable:
            return act(turn.view())
        seen = tuple(column_files.digest(turn.view().payload(message)) for message in turn.messages)
        key = type(self.agent), turn.behaviour.name, self.agent.settings.model_dump_json(), seen
        if key not in self._shared:
            self._shared[key] = act(turn.view())
        return self._shared[key]

    def _step_id(self, state: RoundState, step: str) -> str:
        """The name by which a checkpoint knows a step."""
        return f"{state.conversation}.{state.round}.{self.name}.{step}"

    def _note_time(self, state: RoundState, step: str, began: float) -> None:
        seconds = round(time.perf_counter() - began, 4)
        self.timings.append(Timing(state.conversation, state.round, self.name, step, seconds))


def _inputs_of(turn: Turn) -> _TurnInputs:
    return turn.behaviour.name, turn.last_round, tuple(m.handle for m in turn.messages)
