"""What the blackboard and the agents' hosts say to each other. Nothing on the wire is a pickle,
and nothing on it names code to run.

| From | Performative | Header `do` | Meaning |
|---|---|---|---|
| blackboard | request | hello, start, act, revise, report | answered by `inform` or `failure` |
| host | the topic's | post | a payload that the agent has posted |
| host | query-ref | fetch | answered by the payload |
| either | inform | alive | a heartbeat |
| blackboard | cancel | stop | the run is over |
"""

import io
import os
import secrets
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from somagent.agents.base import Behaviour, Settings
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.store import Handle
from somagent.blackboard.topics import Topic
from somagent.corpus import columns
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError
from somagent.runtime.config import Xmpp
from somagent.runtime.xmpp.wire import Account

BLACKBOARD = "blackboard"
HEARTBEAT = 2.0  # seconds
_TOPIC_FIELDS = ("posts", "needs", "reads", "after")


def address(xmpp: Xmpp, name: str) -> str:
    return f"{xmpp.prefix}{name}@{xmpp.domain}".lower()


def account(xmpp: Xmpp, name: str, *, private: bool) -> Account:
    """On the private server it is registered as it logs in, with a random password."""
    password = secrets.token_urlsafe(24) if private else _password(name)
    ca_file = str(xmpp.ca_file) if xmpp.ca_file else None
    return Account(address(xmpp, name), password, xmpp.port, ca_file, register=private)


def _password(name: str) -> str:
    own = f"SOMAGENT_PASSWORD_{name.upper().replace('-', '_')}"
    if found := os.environ.get(own) or os.environ.get("SOMAGENT_PASSWORD"):
        return found
    raise ConfigError(
        f"The XMPP account of '{name}' needs a password. Set {own} or SOMAGENT_PASSWORD."
    )


def portable(settings: Settings) -> dict[str, Any]:
    """Settings without paths, which may differ between machines."""
    return settings.model_dump(mode="json", exclude={k for k, v in settings if isinstance(v, Path)})


def describe(behaviour: Behaviour) -> dict[str, Any]:
    described = {field.name: getattr(behaviour, field.name) for field in fields(behaviour)}
    for key in _TOPIC_FIELDS:
        described[key] = [(t.name, t.payload.__name__, t.performative) for t in described[key]]
    return described | {"act": behaviour.name}


def stand_in(described: dict[str, Any]) -> Behaviour:
    """A behaviour as the blackboard knows it: everything but the code."""

    def elsewhere(view: View) -> Iterable[Post]:
        raise AssertionError("this behaviour acts in another process")

    elsewhere.__name__ = described["act"]
    topics: dict[str, Any] = {
        key: tuple(Topic(name, Columns.kinds[kind], verb) for name, kind, verb in described[key])
        for key in _TOPIC_FIELDS
    }
    return replace(Behaviour(**described | topics), act=elsewhere)


class Carrier:
    """Payloads by key: inside packets, or through a folder that both ends can reach."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def pack(self, key: str, handle: Handle) -> bytes:
        if not self.folder:
            return columns.to_bytes(handle.get())
        if not (path := self._path(key)).exists():
            columns.save(handle.get(), path)
        return b""

    def unpack(self, key: str, body: bytes) -> Columns:
        return columns.load(self._path(key) if self.folder else io.BytesIO(body))

    def _path(self, key: str) -> Path:
        return Path(self.folder or "", f"{key}.npz")

    def drop(self, key: str) -> None:
        if self.folder:
            self._path(key).unlink(missing_ok=True)
