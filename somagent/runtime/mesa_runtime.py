"""The Mesa runtime: one process, one model step a round."""

from collections.abc import Sequence

import mesa

from somagent.runtime.conversation import Conversation, Speech, Turn
from somagent.runtime.interface import Setting
from somagent.runtime.member import Member, Report, Shared


class MemberAgent(mesa.Agent):  # type: ignore[misc]
    def __init__(self, model: "SocietyModel", member: Member) -> None:
        super().__init__(model)
        self.member = member

    def step(self, conversation: Conversation, turns: Sequence[Turn], said: list[Speech]) -> None:
        said.extend(self.member.take_turns(turns, conversation.moment))

    def revise(self, conversation: Conversation) -> None:
        self.member.revise(conversation.moment)


class SocietyModel(mesa.Model):  # type: ignore[misc]
    conversation: Conversation  # not an argument of `step`, which takes none from Mesa 3.5 on

    def step(self) -> None:
        """Agents act on the board as it stood when the round began; then their posts go up."""
        conversation = self.conversation
        turns, said = conversation.next_round(), list[Speech]()
        self.agents.do("step", conversation, turns, said)
        conversation.deliver(said)
        self.running = bool(turns)


class MesaRuntime:
    def __init__(self, setting: Setting, shared: Shared | None = None) -> None:
        self._model = SocietyModel(rng=setting.situation.seed)
        self.members = {
            name: Member(
                name,
                agent_config.agent(setting.situation, setting.memories.get(name)),
                setting.workers,
                setting.store,
                setting.steps,
                shared,
            )
            for name, agent_config in setting.config.agents.items()
        }
        self.cast = {name: member.behaviours for name, member in self.members.items()}

    def _seated(self) -> SocietyModel:
        for member in () if self._model.agents else self.members.values():
            MemberAgent(self._model, member)
        return self._model

    def play_round(self, conversation: Conversation) -> bool:
        self._seated().conversation = conversation
        self._model.step()
        del self._model.conversation  # a model is part of a cycle, and would keep the board alive
        return self._model.running

    def revise(self, conversation: Conversation) -> None:
        self._seated().agents.do("revise", conversation)

    def reports(self) -> dict[str, Report]:
        return {name: member.report() for name, member in self.members.items()}

    def close(self) -> None:
        """Mesa 3.3 keeps every model in a table of ids, which a stream of pairs would fill."""
        self._model.remove_all_agents()
        getattr(mesa.Agent, "_ids", {}).pop(self._model, None)
        for member in self.members.values():
            member.agent.close()
