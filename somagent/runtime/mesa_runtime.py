"""The Mesa runtime: every agent is a Mesa agent, and agent sets activate them, in one process."""

from collections.abc import Sequence

from somagent.agents.base import Topics
from somagent.runtime import mesa_core
from somagent.runtime.conversation import Conversation, FinishedTurn, RoundState, Turn
from somagent.runtime.interface import RuntimeSetup
from somagent.runtime.member import Member, Report, Shared
from somagent.runtime.running_ahead import run_ahead


class MemberAgent(mesa_core.Agent):  # type: ignore[misc]
    """One of the society's agents, as Mesa sees it."""

    def __init__(self, model: mesa_core.Model, member: Member) -> None:
        super().__init__(model)
        self.member, self.name = member, member.name

    def step(self, turns: Sequence[Turn], state: RoundState, finished: list[FinishedTurn]) -> None:
        """Take this agent's turns of a round, and add them to those that are `finished`."""
        finished.extend(self.member.take_turns(turns, state))

    def revise(self, state: RoundState) -> None:
        self.member.revise(state)


class MesaRuntime:
    """Runs a society's agents in a Mesa model: the given one, or else a bare one of its own."""

    def __init__(
        self,
        setup: RuntimeSetup,
        shared: Shared | None = None,
        model: mesa_core.Model | None = None,
    ) -> None:
        self._setup = setup
        self.members = {
            name: Member(
                name,
                agent_config.agent(setup.situation, setup.memories.get(name)),
                setup.workers,
                setup.store,
                setup.steps,
                shared,
                may_defer=True,
            )
            for name, agent_config in setup.config.agents.items()
        }
        self.behaviours = {name: member.behaviours for name, member in self.members.items()}
        self._idle_cores = setup.workers.count - 1  # A corpus of one shard keeps one core busy.
        works_here = setup.workers.is_local and shared is None
        self._may_work_ahead = works_here and self._idle_cores > 0 and setup.config.escalates_all
        self._model = model or mesa_core.Model(rng=setup.situation.seed)
        # An agent set holds its agents only weakly.
        self._agents = [MemberAgent(self._model, member) for member in self.members.values()]
        self._agent_set = self._model.agents.select(agent_type=MemberAgent)

    def play_round(self, conversation: Conversation) -> bool:
        """The agents that have a turn act on the board as it stood; then their posts go up."""
        self._play(turns := self._next_round(conversation), conversation)
        return bool(turns)

    def play_out(self, conversation: Conversation, kept: Topics | None) -> None:
        """Play the rounds that are left. The shards run ahead of them as soon as they can."""
        workers, members = self._setup.workers, self.members
        may_run_ahead = workers.is_local and len(conversation.board.shards) > 1
        while turns := self._next_round(conversation):
            if may_run_ahead:
                for member in members.values():
                    member.get_ready(turns, conversation.state)
                if all(members[name].has_studied for name in conversation.students):
                    run_ahead(conversation, turns, members, workers, self._setup.store, kept)
                    may_run_ahead = False
            self._play(turns, conversation)

    def _next_round(self, conversation: Conversation) -> list[Turn]:
        if self._may_work_ahead and len(conversation.board.shards) == 1:
            for member in self.members.values():
                member.agent.work_ahead(conversation.board.view(0).text, self._idle_cores)
        self._may_work_ahead = False
        return conversation.next_round()

    def _play(self, turns: Sequence[Turn], conversation: Conversation) -> None:
        due, finished = {turn.agent for turn in turns}, list[FinishedTurn]()
        active = self._agent_set.select(lambda agent: agent.name in due)
        active.do("step", turns, conversation.state, finished)
        conversation.deliver(finished)

    def revise(self, conversation: Conversation) -> None:
        self._agent_set.do("revise", conversation.state)

    def reports(self) -> dict[str, Report]:
        return {name: member.report() for name, member in self.members.items()}

    def close(self) -> None:
        self._agent_set.do("remove")
        for member in self.members.values():
            member.close()
