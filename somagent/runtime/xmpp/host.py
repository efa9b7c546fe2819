"""An agent's own process. It keeps a copy of the board, whose payloads it fetches when it first
reads them."""

import itertools
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from somagent.agents.base import Situation
from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Handle, Store
from somagent.corpus.columns import Columns, with_tuples
from somagent.errors import AgentError, ConfigError, SomagentError, suggest
from somagent.runtime.checkpoint import Steps
from somagent.runtime.config import AgentConfig, SocietyConfig, parse_society
from somagent.runtime.conversation import Moment, Turn
from somagent.runtime.member import Member
from somagent.runtime.workers import Workers
from somagent.runtime.xmpp import protocol
from somagent.runtime.xmpp.child import take_orders
from somagent.runtime.xmpp.wire import Account, Packet, Wire

_MEMORY_BUDGET = 1 << 29
_PATIENCE = 90  # seconds without a word from the blackboard, after which its run is given up


@dataclass(frozen=True, eq=False)
class _Fetched(Handle):
    fetch: Callable[[], Handle] = field(kw_only=True)

    def get(self) -> Columns:
        return self.fetch().get()


class _Engagement:
    """One agent in one run."""

    def __init__(
        self,
        name: str,
        agent_config: AgentConfig,
        send: Callable[..., None],
        folder: Path | None,
        steps: Steps | None,
    ) -> None:
        self.requests: queue.SimpleQueue[Packet | None] = queue.SimpleQueue()
        self._name, self._agent_config, self._send, self._steps = name, agent_config, send, steps
        self._carrier, self._store = protocol.Carrier(folder), Store(_MEMORY_BUDGET)
        self._handles: dict[str, Handle] = {}
        self._arriving: dict[str, Future[Handle]] = {}
        self._lock, self._numbers = threading.Lock(), itertools.count()
        self._moment, self._member = Moment(0, 0, Board()), list[Member]()
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while packet := self.requests.get():
            try:
                header, body = getattr(self, f"_{packet.header['do']}")(packet)
                self._send("inform", {"do": "done", **header}, body)
            except Exception as error:  # reported to the run, whose user is the one to see it
                self._send(
                    "failure",
                    {
                        "do": "failed",
                        "why": str(error) if isinstance(error, SomagentError) else repr(error),
                    },
                )
        for member in self._member:
            member.agent.close()

    def deliver(self, packet: Packet) -> None:
        key = packet.header["key"]
        self._arriving[key].set_result(self._store.put(self._carrier.unpack(key, packet.body)))

    def end(self) -> None:
        self.requests.put(None)
        for waiting in list(self._arriving.values()):
            waiting.cancel()

    def _fetch(self, key: str) -> Handle:
        with self._lock:
            if key not in self._arriving:
                self._arriving[key] = Future()
                if self._carrier.folder:
                    self._arriving[key].set_result(self._store.put(self._carrier.unpack(key, b"")))
                else:
                    self._send("query-ref", {"do": "fetch", "key": key})
        return self._arriving[key].result()

    def _start(self, packet: Packet) -> tuple[dict[str, Any], bytes]:
        if (wanted := packet.header["settings"]) != (
            own := protocol.portable(self._agent_config.settings)
        ):
            different = ", ".join(key for key in own | wanted if own.get(key) != wanted.get(key))
            raise ConfigError(
                f"it is served with other settings ({different}). Use the same society file."
            )
        given = with_tuples(packet.header["situation"])
        workers = Workers(packet.header["workers"])
        situation = replace(Situation(**given), workers=workers.count)
        key = packet.header["memory"]
        memory = self._carrier.unpack(key, packet.body) if key else None
        agent = self._agent_config.agent(situation, memory)
        self._member.append(Member(self._name, agent, workers, self._store, self._steps))
        return {"behaviours": list(map(protocol.describe, self._member[0].behaviours))}, b""

    def _catch_up(self, header: dict[str, Any]) -> None:
        board = self._moment.board
        if header["conversation"] != self._moment.conversation:  # only what was there can return
            live = {message.handle for message in board.messages}
            self._handles = {key: own for key, own in self._handles.items() if own in live}
            self._arriving = {k: v for k, v in self._arriving.items() if k in self._handles}
            board = Board()
        for envelope, key in header["news"]:
            handle = self._handles.setdefault(
                key, _Fetched(Path(key), fetch=partial(self._fetch, key))
            )
            board.post(Message(Envelope(**envelope), handle))
        self._moment = Moment(header["conversation"], header["round"], board)

    def _act(self, packet: Packet) -> tuple[dict[str, Any], bytes]:
        self._catch_up(packet.header)
        (member,), messages = self._member, {m.envelope.id: m for m in self._moment.board.messages}
        behaviours = {behaviour.name: behaviour for behaviour in member.behaviours}
        turns = [
            Turn(self._name, behaviours[name], shard, [messages[n] for n in seen], last_round)
            for name, shard, seen, last_round in packet.header["turns"]
        ]
        keys, speeches = {handle: key for key, handle in self._handles.items()}, []
        for turn, posts in member.take_turns(turns, self._moment):
            for topic, handle in posts:
                if handle not in keys:
                    keys[handle] = key = f"{self._name}.{next(self._numbers)}"
                    self._handles[key] = handle
                    self._send(
                        topic.performative,
                        {"do": "post", "key": key},
                        self._carrier.pack(key, handle),
                    )
            speeches.append(
                (turn.behaviour.name, turn.shard, [(t.name, keys[h]) for t, h in posts])
            )
        return {"speeches": speeches}, b""

    def _revise(self, packet: Packet) -> tuple[dict[str, Any], bytes]:
        self._catch_up(packet.header)
        self._member[0].revise(self._moment)
        return {}, b""

    def _report(self, packet: Packet) -> tuple[dict[str, Any], bytes]:
        notices, resources, timings, memory = self._member[0].report()
        key = None if memory is None else f"{self._name}.{next(self._numbers)}"
        body = self._carrier.pack(key, Handle(memory)) if key and memory else b""
        return {
            "notices": notices,
            "resources": resources,
            "timings": list(map(tuple, timings)),
            "memory": key,
        }, body


def host(
    name: str,
    agent_config: AgentConfig,
    wire: Wire,
    blackboard: str,
    folder: Path | None = None,
    steps: Steps | None = None,
) -> None:
    """Serves one run after another, until the connection is lost."""
    run, engagement, beaten, heard = "", None, 0.0, 0.0
    while wire.is_connected:
        try:
            packet: Packet | None = wire.inbox.get(timeout=0.5)
        except queue.Empty:
            packet = None
        do, now = packet.header["do"] if packet else None, time.monotonic()
        if packet and do == "hello" and not engagement:
            run = packet.run
            engagement = _Engagement(
                name, agent_config, partial(wire.send, blackboard, run), folder, steps
            )
        if packet and packet.run == run and engagement:
            heard = now
            if do == "hello":
                wire.send(blackboard, run, "agree", {"do": "here"})
            elif do == "payload":
                engagement.deliver(packet)
            elif do in ("start", "act", "revise", "report"):
                engagement.requests.put(packet)
        if engagement and (
            (packet and packet.run == run and do == "stop") or now - heard > _PATIENCE
        ):
            engagement.end()
            engagement = None
        if engagement and now - beaten > protocol.HEARTBEAT:
            beaten = now
            wire.send(blackboard, run, "inform", {"do": "alive"})
    raise AgentError(f"The agent '{name}' lost its connection to the XMPP server.")


def serve(name: str, config: SocietyConfig, ready: Callable[[str], None]) -> None:
    """Host one agent for runs elsewhere, through the outside server that its society names."""
    if name not in config.agents:
        raise ConfigError(f"The society has no agent '{name}'. {suggest(name, config.agents)}")
    if not (xmpp := config.outline.xmpp) or not xmpp.domain:
        raise ConfigError(
            "An agent is served through an outside server. Name it under `xmpp.domain`."
        )
    own = protocol.account(xmpp, name, private=False)
    blackboard = protocol.address(xmpp, protocol.BLACKBOARD)
    wire = Wire(own, {blackboard}, None)
    ready(own.address)
    host(name, config.agents[name], wire, blackboard)


def _main() -> None:
    orders = take_orders()
    name, blackboard = orders["name"], orders["blackboard"]
    agent_config = parse_society(orders["society"], Path("society.yaml")).agents[name]
    try:
        wire = Wire(Account(**orders["account"]), {blackboard}, orders["run"])
        steps = orders["steps"] and Steps(Path(orders["steps"]))
        host(
            name, agent_config, wire, blackboard, orders["folder"] and Path(orders["folder"]), steps
        )
    except SomagentError as error:
        raise SystemExit(f"Error: {error}") from None


if __name__ == "__main__":
    _main()
