"""The trace on disk: `messages.jsonl` has every envelope of a run, and `ID.npz` the payloads of
its last conversation, which is the one that decided the links."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import orjson

from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Handle
from somagent.corpus import columns

_ENVELOPES = "messages.jsonl"


def write_envelopes(folder: Path, envelopes: Iterable[Envelope]) -> None:
    (folder / _ENVELOPES).write_bytes(b"".join(orjson.dumps(e) + b"\n" for e in envelopes))


def write_payload(folder: Path, message: Message) -> None:
    path, held = payload_path(folder, message.envelope), message.handle.copy or message.handle.held
    if not isinstance(held, Path):
        columns.save(held, path)
        return
    try:
        path.hardlink_to(held)
    except OSError:  # another disk, or one without links
        shutil.copyfile(held, path)


def read(folder: Path) -> tuple[list[Envelope], Board]:
    """Payloads are read when they are asked for."""
    records = map(orjson.loads, (folder / _ENVELOPES).read_bytes().splitlines())
    envelopes = [Envelope(**r | {"receivers": tuple(r["receivers"])}) for r in records]
    board = Board(
        Message(envelope, Handle(payload_path(folder, envelope)))
        for envelope in envelopes
        if envelope.round == 0 or envelope.conversation == envelopes[-1].conversation
    )
    return envelopes, board


def payload_path(folder: Path, envelope: Envelope) -> Path:
    return folder / f"{envelope.id}.npz"
