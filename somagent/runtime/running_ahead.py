"""Holding the rest of a conversation shard by shard, and not round by round.

Once no agent has the whole corpus left to study, the shards are independent. A thread then takes
all of one shard's turns while its messages are at hand, so that none is read back from disk, and
no thread waits for the end of a round. The rounds are played afterwards, from these results.
"""

import threading
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path

from somagent.agents.base import Topics
from somagent.blackboard.message import Post
from somagent.blackboard.store import Handle, Store
from somagent.corpus.columns import Columns
from somagent.runtime.conversation import Conversation, FinishedTurn, RoundState, Turn
from somagent.runtime.member import Member
from somagent.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Forgotten(Columns):
    """It stands for a payload that nobody is going to read."""


def run_ahead(
    conversation: Conversation,
    turns: Sequence[Turn],
    members: Mapping[str, Member],
    workers: Workers,
    store: Store,
    kept: Topics | None,
) -> None:
    """Have the members take the `turns` of this round, and all later ones.

    If only some topics are `kept`, the others' payloads are dropped when their shard is done.
    """
    first_turns, is_over = defaultdict(list), threading.Event()
    for turn in turns:
        first_turns[turn.shard].append(turn)

    def finish(shard: int) -> None:
        at_hand: dict[Handle, Columns] = {}

        def keep(post: Post, copy: Path | None) -> Handle:
            is_kept = kept is None or post.topic in kept
            handle = store.put(post.payload, copy) if is_kept else Handle(Forgotten())
            at_hand[handle] = post.payload
            return handle

        def take(turn: Turn, state: RoundState) -> FinishedTurn:
            if is_over.is_set():
                raise CancelledError
            return members[turn.agent].take_turn_ahead(turn._replace(at_hand=at_hand), state, keep)

        conversation.foresee(shard, first_turns[shard], take)

    try:
        deque(workers.map("aligning", finish, list(first_turns)), maxlen=0)
    finally:
        is_over.set()  # After an error or Ctrl-C, the threads begin no more turns.
