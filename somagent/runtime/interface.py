"""What runs the agents. The rules of the conversation are the same under every runtime."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from somagent.agents.base import Behaviour, Situation, Topics
from somagent.blackboard.store import Handle, Store
from somagent.corpus.columns import Columns
from somagent.runtime.checkpoint import StepStore
from somagent.runtime.config import SocietyConfig
from somagent.runtime.conversation import Conversation
from somagent.runtime.member import Report
from somagent.runtime.workers import Workers


@dataclass(frozen=True)
class Reused:
    """Work of an earlier run on the same shards, which this run would only repeat."""

    parses: Sequence[Handle] = ()  # by shard
    studies: Mapping[str, Columns] = field(default_factory=dict)  # what an agent's `study` gives


@dataclass(frozen=True)
class RuntimeSetup:
    """All that a runtime starts from."""

    config: SocietyConfig
    situation: Situation
    workers: Workers
    store: Store
    memories: Mapping[str, Columns | None]  # from a saved run
    steps: StepStore | None = None  # where finished steps are kept


class Runtime(Protocol):
    @property
    def behaviours(self) -> Mapping[str, Sequence[Behaviour]]:
        """The behaviours that each agent has declared."""

    def play_round(self, conversation: Conversation) -> bool:
        """Have the agents take the next round's turns. Return False if there were none."""

    def play_out(self, conversation: Conversation, kept: Topics | None) -> None:
        """Play all the rounds that are left. If only some topics are `kept`, the payloads of the
        others need not last."""

    def revise(self, conversation: Conversation) -> None: ...

    def reports(self) -> dict[str, Report]: ...

    def close(self) -> None: ...
