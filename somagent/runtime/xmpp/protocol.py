"""What the blackboard and the agents' hosts say to each other.

Nothing on the wire is a pickle, and nothing on it names code to run.

| From | Performative | Header `do` | Meaning |
|---|---|---|---|
| blackboard | request | hello | Is the agent there? |
| host | agree | here | The agent has joined the run. |
| blackboard | request | start, act, revise, report | The agent is to do this. |
| host | inform, failure | done, failed | This is the answer to the request. |
| host | the topic's | post | The agent has posted this payload. |
| host | query-ref | fetch | The agent wants to read a payload. |
| blackboard | inform | payload | This is the payload that was wanted. |
| either | inform | alive | This is a heartbeat. |
| blackboard | cancel | stop | The run is over. |
"""

import io
import os
import secrets
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from somagent.agents.base import TOPIC_FIELDS, Behaviour, Settings
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.store import Handle
from somagent.blackboard.topics import Topic
from somagent.corpus import column_files
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError
from somagent.runtime.config import Xmpp
from somagent.runtime.xmpp.wire import Account

BLACKBOARD = "blackboard"
HEARTBEAT = 2.0  # seconds between the signs of life that each end sends
_PASSWORD_BYTES = 24


class Content(NamedTuple):
    """What a request or an answer holds, apart from its `do`."""

    header: dict[str, Any]
    body: bytes = b""


def address(xmpp: Xmpp, name: str) -> str:
    """Return the XMPP address of an agent, or of the blackboard."""
    return f"{xmpp.prefix}{name}@{xmpp.domain}".lower()


def account(xmpp: Xmpp, name: str, *, private: bool) -> Account:
    """Return an agent's login. On a private server it is new, with a random password."""
    password = secrets.token_urlsafe(_PASSWORD_BYTES) if private else _password(name)
    ca_file = str(xmpp.ca_file) if xmpp.ca_file else None
    return Account(address(xmpp, name), password, xmpp.port, ca_file, register=private)


def _password(name: str) -> str:
    variable = f"SOMAGENT_PASSWORD_{name.upper().replace('-', '_')}"
    if password := os.environ.get(variable) or os.environ.get("SOMAGENT_PASSWORD"):
        return password
    raise ConfigError(
        f"The XMPP account of '{name}' needs a password. Set {variable} or SOMAGENT_PASSWORD."
    )


def portable(settings: Settings) -> dict[str, Any]:
    """Return the settings without their paths, which may differ between machines."""
    paths = {name for name, value in settings if isinstance(value, Path)}
    return settings.model_dump(mode="json", exclude=paths)


def describe(behaviour: Behaviour) -> dict[str, Any]:
    """Return a behaviour as JSON values, from which `remote_behaviour` rebuilds it."""
    described = {field.name: getattr(behaviour, field.name) for field in fields(behaviour)}
    for key in TOPIC_FIELDS:
        described[key] = [
            (topic.name, topic.payload.stored_name, topic.performative) for topic in described[key]
        ]
    return described | {"act": behaviour.name}


def remote_behaviour(described: dict[str, Any]) -> Behaviour:
    """Return a behaviour as the blackboard knows it: everything but the code."""

    def elsewhere(view: View) -> Iterable[Post]:
        raise AssertionError("this behaviour acts in another process")

    elsewhere.__name__ = described["act"]
    topics: dict[str, Any] = {
        key: tuple(
            Topic(name, Columns.kinds[kind], performative)
            for name, kind, performative in described[key]
        )
        for key in TOPIC_FIELDS
    }
    arguments: dict[str, Any] = described | topics | {"act": elsewhere}
    return Behaviour(**arguments)


class Carrier:
    """Moves payloads by key: inside packets, or through a folder that both ends can reach."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def pack(self, key: str, handle: Handle) -> bytes:
        """Return the body of the packet for a payload, which is empty if there is a folder."""
        if not self.folder:
            return column_files.to_bytes(handle.get())
        if not (path := self._path(key)).exists():
            column_files.save(handle.get(), path)
        return b""

    def unpack(self, key: str, body: bytes) -> Columns:
        """Return the payload that `pack` was given."""
        return column_files.load(self._path(key) if self.folder else io.BytesIO(body))

    def pack_memory(self, key: str, memory: Columns | None) -> tuple[str | None, bytes]:
        """Return the key and the body to send. An agent that has no memory gets no key."""
        return (None, b"") if memory is None else (key, self.pack(key, Handle(memory)))

    def unpack_memory(self, key: str | None, body: bytes) -> Columns | None:
        """Return the memory that `pack_memory` was given."""
        return None if key is None else self.unpack(key, body)

    def _path(self, key: str) -> Path:
        return Path(self.folder or "", f"{key}.npz")

    def drop(self, key: str) -> None:
        """Delete the file of a payload that nobody will read again."""
        if self.folder:
            self._path(key).unlink(missing_ok=True)
