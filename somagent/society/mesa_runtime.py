"""The Mesa runtime: one process, one model step a round."""

from collections.abc import Sequence

import mesa

from somagent.society.conversation import Conversation, Speech, Turn
from somagent.society.member import Member


class MemberAgent(mesa.Agent):  # type: ignore[misc]
    def __init__(self, model: "SocietyModel", member: Member) -> None:
        super().__init__(model)
        self.member = member

    def step(self, conversation: Conversation, turns: Sequence[Turn], said: list[Speech]) -> None:
        said.extend(self.member.take_turns(turns, conversation))

    def revise(self, conversation: Conversation) -> None:
        self.member.revise(conversation)


class SocietyModel(mesa.Model):  # type: ignore[misc]
    def __init__(self, members: Sequence[Member], seed: int) -> None:
        super().__init__(rng=seed)
        for member in members:
            MemberAgent(self, member)

    def step(self, conversation: Conversation) -> None:
        """Agents act on the board as it stood when the round began; then their posts go up."""
        turns, said = conversation.next_round(), list[Speech]()
        self.agents.do("step", conversation, turns, said)
        conversation.deliver(said)
        self.running = bool(turns)

    def revise(self, conversation: Conversation) -> None:
        self.agents.do("revise", conversation)

    def close(self) -> None:
        """Mesa 3.3 never frees a model, so it must let go of the agents."""
        self.remove_all_agents()
