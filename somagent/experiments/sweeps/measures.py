"""What a simulation measures on the board: disputes, and the links that the debate changed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Message
from somagent.corpus.columns import Flags
from somagent.corpus.evidence import Disputes, Verdict
from somagent.corpus.links import Cells

NO_SINGLE_AGENT = "no single agent"  # With spaces, it cannot be the name of one.
VERDICTS = (topics.DRAFT.name, topics.LINKS.name)


@dataclass
class DisputeCounts:
    """What happened to disputes in one round. Each is about one cell."""

    asked: int = 0  # The Arbiter asked about these, whether for the first time or again.
    opened: int = 0
    settled: int = 0
    objections: Counter[str] = field(default_factory=Counter)  # Those opened, by their objector.


class OpenDisputes:
    """Follows the disputes of one conversation.

    A dispute is open from when the Arbiter asks about its cell until it asks without it or decides.
    """

    def __init__(self) -> None:
        self._by_shard: dict[int, Cells] = {}

    def __len__(self) -> int:
        return sum(map(len, self._by_shard.values()))

    def follow(self, said: Iterable[Message]) -> DisputeCounts:
        """Take in the messages of a round, and count what they did."""
        counts = DisputeCounts()
        for envelope, handle in said:
            if envelope.topic == topics.LINKS.name:
                counts.settled += len(self._by_shard.pop(envelope.shard, ()))
            elif envelope.topic == topics.DISPUTES.name:
                disputes = cast(Disputes, handle.get())
                before = self._by_shard.get(envelope.shard, Cells.none(disputes.pairs))
                is_new = before.find(disputes) < 0
                counts.asked += len(disputes)
                counts.opened += int(is_new.sum())
                counts.settled += int((disputes.find(before) < 0).sum())
                counts.objections.update(
                    filter(None, disputes.objector.at(is_new.nonzero()[0]).tolist())
                )
                self._by_shard[envelope.shard] = disputes
        return counts


class Change(NamedTuple):
    """A link that the first draft lacked and the decision has, or the reverse."""

    round: int  # In which it changed for the last time.
    agent: str  # Without it the change would not have stood.
    is_added: bool


def changes(view: View) -> Iterator[Change]:
    """How a shard's final links differ from its first draft, and who brought that about."""
    verdicts = [
        (message.envelope.round, cast(Verdict, view.payload(message)))
        for message in view.history
        if message.envelope.topic in VERDICTS
    ]
    first, final = verdicts[0][1].links, view[topics.LINKS].links
    either = first | final
    cells = either.select(_has(first, either) != _has(final, either))
    is_added = _has(final, cells)
    rounds, before = np.zeros(len(cells), np.int32), _has(first, cells)
    for number, verdict in verdicts[1:]:
        now = _has(verdict.links, cells)
        rounds[now != before], before = number, now
    agents = _deciding_agents(view, cells, is_added)
    return map(Change, rounds.tolist(), agents, is_added.tolist())


def _has(links: Cells, cells: Cells) -> Flags:
    return links.find(cells) >= 0


def _deciding_agents(view: View, cells: Cells, is_linked: Flags) -> list[str]:
    """For each cell, the agent without which it would be furthest on the threshold's other side."""
    effects, thresholds = view.get(topics.EFFECTS), view[topics.LINKS].thresholds
    if not effects or not effects.agents or thresholds is None:
        return [NO_SINGLE_AGENT] * len(cells)
    margins = effects.cells.values_at(effects.without, cells) - thresholds[cells.pair]
    strongest = np.where(is_linked, margins.argmin(axis=0), margins.argmax(axis=0))
    is_linked_without = margins[strongest, np.arange(len(cells))] >= 0
    return [
        effects.agents[agent] if is_decisive else NO_SINGLE_AGENT
        for agent, is_decisive in zip(strongest, is_linked_without != is_linked, strict=True)
    ]
