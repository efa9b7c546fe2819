"""An agent's own process.

It keeps a copy of the board, whose payloads it fetches when it first reads them.
"""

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
from somagent.runtime.checkpoint import StepStore
from somagent.runtime.config import AgentConfig, SocietyConfig, parse_society
from somagent.runtime.conversation import RoundState, Turn
from somagent.runtime.member import Member
from somagent.runtime.workers import Workers
from somagent.runtime.xmpp import protocol
from somagent.runtime.xmpp.child import receive_arguments
from somagent.runtime.xmpp.protocol import Content
from somagent.runtime.xmpp.wire import Account, Packet, Wire

_MEMORY_BUDGET = 1 << 29  # bytes of payloads held in memory; the rest spill to disk
_BLACKBOARD_TIMEOUT = 90  # seconds without a word from the blackboard, after which a run is dropped


@dataclass(frozen=True, eq=False)
class _RemoteHandle(Handle):
    """The handle of a payload that is fetched from the blackboard when it is first read."""

    fetch: Callable[[], Handle] = field(kw_only=True)

    def get(self) -> Columns:
        return self.fetch().get()


class _Session:
    """One agent's part in one run. A thread answers the blackboard's requests in their order."""

    _member: Member  # It is made by the request `start`, which comes first.

    def __init__(
        self,
        name: str,
        agent_config: AgentConfig,
        send: Callable[..., None],
        carrier: protocol.Carrier,
        steps: StepStore | None,
    ) -> None:
        self._name, self._agent_config, self._steps = name, agent_config, steps
        self._send, self._carrier = send, carrier
        self._store = Store(_MEMORY_BUDGET)
        self._state = RoundState(0, 0, Board())
        self._handles: dict[str, Handle] = {}  # by the key that the payload has on the wire
        self._fetches: dict[str, Future[Handle]] = {}  # by the same key
        self._fetch_lock = threading.Lock()
        self._key_numbers = itertools.count()
        self._shared_memory: Columns | None = None  # the memory that the blackboard has too
        self._requests: queue.SimpleQueue[Packet | None] = queue.SimpleQueue()
        self._handlers: dict[str, Callable[[Packet], Content]] = {
            "start": self._start,
            "act": self._act,
            "revise": self._revise,
            "report": self._report,
        }
        threading.Thread(target=self._answer_requests, daemon=True).start()

    def receive(self, packet: Packet) -> None:
        """Take a packet from the blackboard, without waiting for the work that it asks for."""
        action = packet.header["do"]
        if action == "hello":
            self._send("agree", {"do": "here"})
        elif action == "payload":
            self._complete_fetch(packet.header["key"], packet.body)
        elif action in self._handlers:
            self._requests.put(packet)

    def end(self) -> None:
        self._requests.put(None)
        for fetch in list(self._fetches.values()):
            fetch.cancel()

    def _answer_requests(self) -> None:
        while request := self._requests.get():
            try:
                answer = self._handlers[request.header["do"]](request)
                self._send("inform", {"do": "done", **answer.header}, answer.body)
            except Exception as error:  # It is reported to the run, whose user should see it.
                cause = str(error) if isinstance(error, SomagentError) else repr(error)
                self._send("failure", {"do": "failed", "why": cause})
        if hasattr(self, "_member"):
            self._member.close()

    def _fetch(self, key: str) -> Handle:
        """Wait for a payload. It is asked for once, however many threads want it."""
        with self._fetch_lock:
            if key not in self._fetches:
                self._fetches[key] = Future()
                if self._carrier.folder:
                    self._complete_fetch(key, b"")
                else:
                    self._send("query-ref", {"do": "fetch", "key": key})
        return self._fetches[key].result()

    def _complete_fetch(self, key: str, body: bytes) -> None:
        self._fetches[key].set_result(self._store.put(self._carrier.unpack(key, body)))

    def _new_key(self) -> str:
        return f"{self._name}.{next(self._key_numbers)}"

    def _start(self, request: Packet) -> Content:
        """Make the agent, and tell the blackboard its behaviours."""
        header = request.header
        self._check_settings(header["settings"])
        workers = Workers(header["workers"])
        situation = replace(Situation(**with_tuples(header["situation"])), workers=workers.count)
        self._shared_memory = self._carrier.unpack_memory(header["memory"], request.body)
        agent = self._agent_config.agent(situation, self._shared_memory)
        self._member = Member(self._name, agent, workers, self._store, self._steps)
        return Content({"behaviours": list(map(protocol.describe, self._member.behaviours))})

    def _check_settings(self, wanted: dict[str, Any]) -> None:
        served = protocol.portable(self._agent_config.settings)
        if served != wanted:
            names = [name for name in served | wanted if served.get(name) != wanted.get(name)]
            raise ConfigError(
                f"it is served with other settings ({', '.join(names)}). Use the same society file."
            )

    def _update_board(self, header: dict[str, Any]) -> None:
        """Post the request's news on this process's copy of the board."""
        board = self._state.board
        if header["conversation"] != self._state.conversation:
            self._forget_payloads_except({message.handle for message in board.messages})
            board = Board()
        for envelope, key in header["news"]:
            if key not in self._handles:
                self._handles[key] = _RemoteHandle(Path(key), fetch=partial(self._fetch, key))
            board.post(Message(Envelope(**envelope), self._handles[key]))
        self._state = RoundState(header["conversation"], header["round"], board)

    def _forget_payloads_except(self, kept: set[Handle]) -> None:
        """Free older payloads. A conversation can only repeat those of the one before it."""
        self._handles = {key: handle for key, handle in self._handles.items() if handle in kept}
        self._fetches = {key: fetch for key, fetch in self._fetches.items() if key in self._handles}

    def _act(self, request: Packet) -> Content:
        """Take the turns of a round. New payloads are sent at once; the answer lists them."""
        self._update_board(request.header)
        keys = {handle: key for key, handle in self._handles.items()}
        finished = []
        for turn, posts in self._member.take_turns(self._turns(request), self._state):
            for topic, handle in posts:
                if handle not in keys:
                    keys[handle] = self._post(topic.performative, handle)
            posted = [(topic.name, keys[handle]) for topic, handle in posts]
            finished.append((turn.behaviour.name, turn.shard, posted))
        return Content({"finished": finished})

    def _turns(self, request: Packet) -> list[Turn]:
        messages = {message.envelope.id: message for message in self._state.board.messages}
        behaviours = {behaviour.name: behaviour for behaviour in self._member.behaviours}
        turns = []
        for behaviour, shard, message_ids, last_round in request.header["turns"]:
            seen = [messages[message_id] for message_id in message_ids]
            turns.append(Turn(self._name, behaviours[behaviour], shard, seen, last_round))
        return turns

    def _post(self, performative: str, handle: Handle) -> str:
        """Send a payload to the blackboard, and return its key."""
        key = self._new_key()
        self._handles[key] = handle
        self._send(performative, {"do": "post", "key": key}, self._carrier.pack(key, handle))
        return key

    def _revise(self, request: Packet) -> Content:
        self._update_board(request.header)
        self._member.revise(self._state)
        return Content({})

    def _report(self, request: Packet) -> Content:
        """Send the agent's report. Its memory can be large, and goes only if it has changed."""
        report = self._member.report()
        header: dict[str, Any] = {
            "notices": report.notices,
            "resources": report.resources,
            "timings": list(map(tuple, report.timings)),
        }
        if report.memory is self._shared_memory:
            return Content(header)
        self._shared_memory = report.memory
        key, body = self._carrier.pack_memory(self._new_key(), report.memory)
        return Content(header | {"memory": key}, body)


def host(
    name: str,
    agent_config: AgentConfig,
    wire: Wire,
    blackboard: str,
    folder: Path | None = None,
    steps: StepStore | None = None,
) -> None:
    """Work for one run after another, until the connection is lost.

    `blackboard` is an XMPP address. Payloads go through `folder`, if there is one.
    """
    while True:
        greeting = _next_packet(name, wire)
        if greeting and greeting.header["do"] == "hello":
            send = partial(wire.send, blackboard, greeting.run)
            session = _Session(name, agent_config, send, protocol.Carrier(folder), steps)
            session.receive(greeting)
            _attend(name, wire, greeting.run, session, send)
            session.end()


def _attend(name: str, wire: Wire, run: str, session: _Session, send: Callable[..., None]) -> None:
    """Pass one run's packets to its session, until the run stops or falls silent."""
    last_heard, last_heartbeat = time.monotonic(), 0.0
    while time.monotonic() - last_heard <= _BLACKBOARD_TIMEOUT:
        packet, now = _next_packet(name, wire), time.monotonic()
        if packet and packet.run == run:
            if packet.header["do"] == "stop":
                return
            last_heard = now
            session.receive(packet)
        if now - last_heartbeat > protocol.HEARTBEAT:
            last_heartbeat = now
            send("inform", {"do": "alive"})


def _next_packet(name: str, wire: Wire) -> Packet | None:
    if not wire.is_connected:
        raise AgentError(f"The agent '{name}' lost its connection to the XMPP server.")
    return wire.poll()


def serve(name: str, config: SocietyConfig, ready: Callable[[str], None]) -> None:
    """Host one agent for runs elsewhere, through the outside server that its society names.

    `ready` is called with the agent's address once it has logged in.
    """
    if name not in config.agents:
        raise ConfigError(f"The society has no agent '{name}'. {suggest(name, config.agents)}")
    xmpp = config.outline.xmpp
    if not xmpp or not xmpp.domain:
        raise ConfigError(
            "An agent is served through an outside server. Name it under `xmpp.domain`."
        )
    account = protocol.account(xmpp, name, private=False)
    blackboard = protocol.address(xmpp, protocol.BLACKBOARD)
    wire = Wire(account, {blackboard}, None)
    ready(account.address)
    host(name, config.agents[name], wire, blackboard)


def _main() -> None:
    """Host an agent as the child process of a run."""
    arguments = receive_arguments()
    name, blackboard = arguments["name"], arguments["blackboard"]
    folder = Path(arguments["folder"]) if arguments["folder"] else None
    steps = StepStore(Path(arguments["steps"])) if arguments["steps"] else None
    try:
        agent_config = parse_society(arguments["society"], Path("society.yaml")).agents[name]
        wire = Wire(Account(**arguments["account"]), {blackboard}, arguments["run"])
        host(name, agent_config, wire, blackboard, folder, steps)
    except SomagentError as error:
        raise SystemExit(f"Error: {error}") from None


if __name__ == "__main__":
    _main()
