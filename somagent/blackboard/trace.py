"""The trace on disk: `messages.jsonl` has every envelope of a run, and `ID.npz` the payloads of
its last conversation, which is the one that decided the links."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import orjson

from somagent.blackboard import topics
from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Handle
from somagent.corpus import columns

ENVELOPES = "messages.jsonl"
_PAYLOAD_NAME = re.compile(r"\d+\.npz")


def write_envelopes(folder: Path, envelopes: Iterable[Envelope]) -> None:
    (folder / ENVELOPES).write_bytes(b"".join(orjson.dumps(e) + b"\n" for e in envelopes))


def write_payload(folder: Path, message: Message) -> None:
    """Write a message's payload. One that is on disk already is linked, not copied."""
    path, held = payload_path(folder, message.envelope), message.handle.copy or message.handle.held
    if not isinstance(held, Path):
        columns.save(message.handle.get(), path)
        return
    try:
        path.hardlink_to(held)
    except OSError:  # It is on another disk, or on one without links.
        shutil.copyfile(held, path)


def read(folder: Path, shards: int) -> tuple[list[Envelope], Board]:
    """Return all envelopes, and the last conversation, whose payloads are read on demand.

    Raises ValueError unless the trace is whole for a run of so many shards.
    """
    try:
        records = map(orjson.loads, (folder / ENVELOPES).read_bytes().splitlines())
        envelopes = [Envelope(**columns.with_tuples(record)) for record in records]
    except (ValueError, TypeError, AttributeError):
        raise ValueError(f"{folder.name}/{ENVELOPES} is cut short or garbled") from None
    kept = [
        envelope
        for envelope in envelopes
        if envelope.round == 0 or envelope.conversation == envelopes[-1].conversation
    ]
    _check_whole(folder, kept, shards)
    messages = (Message(envelope, Handle(payload_path(folder, envelope))) for envelope in kept)
    return envelopes, Board(messages)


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
