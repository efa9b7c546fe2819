"""The trace on disk: `messages.jsonl` has every envelope of a run, and `ID.npz` the payloads of
its last conversation, which is the one that decided the links."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import cast

import orjson

from somagent.blackboard import topics
from somagent.blackboard.abridging import ROUNDED, DraftChanges, abridged
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Handle
from somagent.corpus import column_files, columns
from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Verdict

ENVELOPES = "messages.jsonl"
_PAYLOAD_NAME = re.compile(r"\d+\.npz")


@dataclass(frozen=True, eq=False)
class _StoredVerdict(Handle):
    """A shard's final verdict, or a draft, which is stored as its differences from that."""

    is_final: bool = field(kw_only=True)
    read_final: Callable[[], Verdict] = field(kw_only=True)

    def get(self) -> Columns:
        stored = self.read_final() if self.is_final else super().get()
        return stored.draft(self.read_final()) if isinstance(stored, DraftChanges) else stored


def write_envelopes(folder: Path, envelopes: Iterable[Envelope]) -> None:
    (folder / ENVELOPES).write_bytes(b"".join(orjson.dumps(e) + b"\n" for e in envelopes))


def write_payloads(folder: Path, view: View) -> None:
    """Write the payloads of one shard's messages."""
    final = view[topics.LINKS]
    for message in view.history:
        topic = message.envelope.topic
        stored = abridged(topic, view.payload(message), final)
        column_files.save_packed(stored, payload_path(folder, message.envelope), ROUNDED.get(topic))


def stored_messages(folder: Path, envelopes: Sequence[Envelope]) -> list[Message]:
    """Return the messages of a whole conversation, whose payloads are read on demand."""
    finals = {e.shard: payload_path(folder, e) for e in envelopes if e.topic == topics.LINKS.name}

    @lru_cache(maxsize=1)  # Every draft of a shard needs it.
    def final_of(shard: int) -> Verdict:
        return cast(Verdict, column_files.load(finals[shard]))

    def handle(envelope: Envelope) -> Handle:
        path, is_final = payload_path(folder, envelope), envelope.topic == topics.LINKS.name
        if is_final or envelope.topic == topics.DRAFT.name:
            read_final = partial(final_of, envelope.shard)
            return _StoredVerdict(path, is_final=is_final, read_final=read_final)
        return Handle(path)

    return [Message(envelope, handle(envelope)) for envelope in envelopes]


def read(folder: Path, shards: int) -> tuple[list[Envelope], Board]:
    """Return all envelopes, and the last conversation, whose payloads are read on demand.

    Raises ValueError unless the trace is whole for a run of so many shards.
    """
    try:
        records = map(orjson.loads, (folder / ENVELOPES).read_bytes().splitlines())
        envelopes = [Envelope(**columns.with_tuples(record)) for record in records]
    except ValueError, TypeError, AttributeError:
        raise ValueError(f"{folder.name}/{ENVELOPES} is cut short or garbled") from None
    kept = [
        envelope
        for envelope in envelopes
        if envelope.round == 0 or envelope.conversation == envelopes[-1].conversation
    ]
    _check_whole(folder, kept, shards)
    return envelopes, Board(stored_messages(folder, kept))


def _check_whole(folder: Path, kept: Sequence[Envelope], shards: int) -> None:
    """Check that every shard has its text and links, and that envelopes and payloads pair up."""
    expected = {f"{envelope.id}.npz" for envelope in kept}
    present = {path.name for path in folder.iterdir() if _PAYLOAD_NAME.fullmatch(path.name)}
    covered = (
        {envelope.shard for envelope in kept if envelope.topic == topic.name}
        for topic in (topics.TEXT, topics.LINKS)
    )
    if present - expected or any(found != set(range(shards)) for found in covered):
        raise ValueError(f"{folder.name}/{ENVELOPES} is cut short")
    if missing := expected - present:
        raise ValueError(f"{folder.name}/{min(missing)} is missing")


def payload_path(folder: Path, envelope: Envelope) -> Path:
    return folder / f"{envelope.id}.npz"
