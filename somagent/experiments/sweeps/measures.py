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
from somagent.corpus.evidence import Disputes, Evidence, Verdict
from somagent.corpus.links import Cells

NO_SINGLE_AGENT = "no single agent"  # With spaces, it cannot be the name of one.
VERDICTS = (topics.DRAFT.name, topics.LINKS.name)
_ARGUMENTS = (topics.REVISED_POSTERIORS.name, topics.OBJECTIONS.name, topics.EVIDENCE.name)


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
                objectors = disputes.objector.at(np.flatnonzero(is_new)).tolist()
                counts.objections.update(filter(None, objectors))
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
    _, draft = verdicts[0]
    first, final = draft.links, view[topics.LINKS].links
    either = first | final
    cells = either.select(_has(first, either) != _has(final, either))
    is_added = _has(final, cells)
    rounds, before = np.zeros(len(cells), np.int32), _has(first, cells)
    for number, verdict in verdicts[1:]:
        now = _has(verdict.links, cells)
        rounds[now != before], before = number, now
    agents = _deciding_agents(view, draft, cells, is_added)
    return map(Change, rounds.tolist(), agents, is_added.tolist(), strict=True)


def _has(links: Cells, cells: Cells) -> Flags:
    return links.find(cells) >= 0


def _deciding_agents(view: View, draft: Verdict, cells: Cells, is_linked: Flags) -> list[str]:
    """For each changed cell, an agent that argued about it and without which it would not stand.

    Of several, it is the one whose absence leaves the confidence nearest to the first `draft`'s.
    """
    effects, thresholds = view.get(topics.EFFECTS), view[topics.LINKS].thresholds
    if not effects or not effects.agents or thresholds is None:
        return [NO_SINGLE_AGENT] * len(cells)
    without = effects.cells.values_at(effects.without, cells)
    has_argued = np.array([_argued_about(view, agent, cells) for agent in effects.agents])
    is_decisive = has_argued & ((without >= thresholds[cells.pair]) != is_linked)
    distance = np.where(is_decisive, np.abs(without - draft.at(cells)), np.inf)
    return [
        effects.agents[agent] if is_found else NO_SINGLE_AGENT
        for agent, is_found in zip(distance.argmin(axis=0), is_decisive.any(axis=0), strict=True)
    ]


def _argued_about(view: View, agent: str, cells: Cells) -> Flags:
    """The cells on which an agent has objected, answered, or revised its first opinion."""
    argued = np.zeros(len(cells), np.bool_)
    for message in view.history:
        envelope = message.envelope
        if envelope.topic in _ARGUMENTS and envelope.agent == agent:
            evidence = cast(Evidence, view.payload(message))
            argued |= _has(evidence.cells, cells)
            if evidence.complete is not None:
                argued |= evidence.complete[cells.pair]
    return argued
