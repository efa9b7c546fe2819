"""The blackboard's end of the SPADE runtime.

It starts the agents' processes, hands out turns and collects what the agents post.
"""

import itertools
import secrets
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any, NamedTuple

from somagent.agents.base import Topics
from somagent.blackboard.store import Handle
from somagent.errors import AgentError, ConfigError, suggest
from somagent.runtime.config import Xmpp
from somagent.runtime.conversation import Conversation, FinishedTurn, Turn
from somagent.runtime.interface import RuntimeSetup
from somagent.runtime.member import Report, Timing
from somagent.runtime.xmpp import private_server, protocol
from somagent.runtime.xmpp.child import Child
from somagent.runtime.xmpp.protocol import Content
from somagent.runtime.xmpp.wire import Account, Packet, Wire

_SILENCE_TIMEOUT = 20  # seconds without a heartbeat, after which an agent counts as dead
_START_TIMEOUT = 90  # seconds that the agents' processes have to start and log in
_GREETING_INTERVAL = 0.1  # seconds
_RUN_NAME_BYTES = 18  # of randomness, so that nobody outside the run can guess its name


class _Position(NamedTuple):
    """The last message that an agent has been told of."""

    conversation: int = 0
    message_id: int = -1


class SpadeRuntime:
    """Runs each agent in a process of its own, on this machine or on another."""

    def __init__(self, setup: RuntimeSetup) -> None:
        self._setup = setup
        self._run = secrets.token_urlsafe(_RUN_NAME_BYTES)
        self._children: dict[str, Child] = {}  # by what an error message calls them
        self._handles: dict[str, Handle] = {}  # by the key that the payload has on the wire
        self._keys: dict[Handle, str] = {}
        self._key_numbers = itertools.count()
        self._positions = dict.fromkeys(setup.config.agents, _Position())
        self._memories = dict(setup.memories)  # as each agent was last known to have it
        self._last_heartbeat = 0.0
        with ExitStack() as stack:
            self._connect(setup.config.outline.xmpp or Xmpp(), stack)
            self._greet()
            requests = {name: self._start_request(name) for name in self._addresses}
            self.behaviours = {
                name: list(map(protocol.remote_behaviour, answer.header["behaviours"]))
                for name, answer in self._ask("start", requests).items()
            }
            self._stack = stack.pop_all()

    def _connect(self, xmpp: Xmpp, stack: ExitStack) -> None:
        """Log in to the server, and start the agents that are not hosted elsewhere."""
        agents, self._remote = self._setup.config.agents, xmpp.remote
        for name in self._remote:
            if name not in agents or not xmpp.domain:
                advice = suggest(name, agents) if xmpp.domain else "Name `xmpp.domain` too."
                raise ConfigError(f"xmpp.remote: '{name}' cannot be hosted elsewhere. {advice}")
        self._carrier = protocol.Carrier(None)
        private = not xmpp.domain
        if private:
            xmpp = self._start_private_server(stack, inline=xmpp.inline)
        blackboard = protocol.account(xmpp, protocol.BLACKBOARD, private=private)
        self._addresses = {name: protocol.address(xmpp, name) for name in agents}
        self._wire = Wire(blackboard, set(self._addresses.values()), self._run)
        stack.callback(self._wire.close)
        stack.callback(self._tell_all, "cancel", "stop")
        for name in agents:
            if name not in self._remote:
                account = protocol.account(xmpp, name, private=private)
                self._start_agent(name, account, blackboard.address, stack)

    def _start_private_server(self, stack: ExitStack, *, inline: bool) -> Xmpp:
        """Start a server for this run, and return the settings that reach it."""
        server = private_server.PrivateServer()
        stack.callback(server.close)
        self._children["The XMPP server"] = server.process
        if not inline:
            self._carrier = protocol.Carrier(server.folder)
        port = server.wait_for_port()
        return Xmpp(domain=private_server.DOMAIN, port=port, ca_file=server.certificate)

    def _start_agent(self, name: str, account: Account, blackboard: str, stack: ExitStack) -> None:
        child = self._children[f"The agent '{name}'"] = Child("somagent.runtime.xmpp.host")
        stack.callback(child.kill)
        folder, steps = self._carrier.folder, self._setup.steps
        child.send_arguments(
            {
                "name": name,
                "account": asdict(account),
                "society": self._setup.config.yaml,
                "blackboard": blackboard,
                "run": self._run,
                "folder": str(folder) if folder else None,
                "steps": str(steps.folder) if steps else None,
            }
        )

    def _greet(self) -> None:
        """Greet each agent until it answers: a message to one that is not yet there vanishes."""
        began = time.monotonic()
        while absent := self._absent_agents():
            all_remote = set(absent) <= set(self._remote)  # Those should be running already.
            if time.monotonic() - began > (_SILENCE_TIMEOUT if all_remote else _START_TIMEOUT):
                message = f"The agent '{absent[0]}' did not join the run."
                if absent[0] in self._remote:
                    message += f" Is `somagent agent serve {absent[0]}` running, and free?"
                raise AgentError(message)
            for name in absent:
                self._send(name, "request", {"do": "hello"})
            self._check_health(joined=())
            time.sleep(_GREETING_INTERVAL)

    def _absent_agents(self) -> list[str]:
        heard = self._wire.last_heard
        return [name for name, address in self._addresses.items() if address not in heard]

    def _start_request(self, name: str) -> Content:
        setup = self._setup
        memory_key, body = self._carrier.pack_memory(f"memory.{name}", self._memories.get(name))
        header = {
            "settings": protocol.portable(setup.config.agents[name].settings),
            "situation": asdict(setup.situation),
            "memory": memory_key,
            "workers": None if name in self._remote else setup.workers.count,
        }
        return Content(header, body)

    def _send(
        self, name: str, performative: str, header: dict[str, Any], body: bytes = b""
    ) -> None:
        self._wire.send(self._addresses[name], self._run, performative, header, body)

    def _tell_all(self, performative: str, action: str) -> None:
        for name in self._addresses:
            self._send(name, performative, {"do": action})

    def _check_health(self, joined: Iterable[str]) -> None:
        """Raise if a process, the connection or a `joined` agent is lost, and send a heartbeat."""
        for label, child in self._children.items():
            if not child.is_alive:
                raise AgentError(f"{label} stopped in the middle of the run.")
        if not self._wire.is_connected:
            raise AgentError("The connection to the XMPP server was lost.")
        now = time.monotonic()
        for name in joined:
            if now - self._wire.last_heard[self._addresses[name]] > _SILENCE_TIMEOUT:
                raise AgentError(f"The agent '{name}' has been silent for {_SILENCE_TIMEOUT} s.")
        if now - self._last_heartbeat > protocol.HEARTBEAT:
            self._last_heartbeat = now
            self._tell_all("inform", "alive")

    def _ask(self, action: str, requests: Mapping[str, Content]) -> dict[str, Packet]:
        """Send each agent its request, and return their answers in the order of the requests."""
        for name, request in requests.items():
            self._send(name, "request", {"do": action, **request.header}, request.body)
        names = {address: name for name, address in self._addresses.items()}
        answers: dict[str, Packet] = {}
        while len(answers) < len(requests):
            self._check_health(joined=self._addresses)
            awaited = ", ".join(name for name in requests if name not in answers)
            self._setup.workers.progress(f"{awaited}: {action}", len(answers), len(requests))
            if packet := self._wire.poll():
                if packet.header["do"] == "done":
                    answers[names[packet.sender]] = packet
                else:
                    self._serve(names[packet.sender], packet)
        return {name: answers[name] for name in requests}

    def _serve(self, name: str, packet: Packet) -> None:
        """Deal with what an agent sends while it works on a request."""
        action, key = packet.header["do"], packet.header.get("key", "")
        if action == "failed":
            failed, why = f"The agent '{name}' failed", packet.header["why"]
            raise AgentError(why if why.startswith(failed) else f"{failed}: {why}")
        if action == "fetch":
            body = self._carrier.pack(key, self._handles[key])
            self._send(name, "inform", {"do": "payload", "key": key}, body)
        elif action == "post":
            self._register(key, self._setup.store.put(self._carrier.unpack(key, packet.body)))

    def _register(self, key: str, handle: Handle) -> None:
        self._handles[key], self._keys[handle] = handle, key

    def _key_of(self, handle: Handle) -> str:
        """Return a payload's key. Only the corpus, which no agent posted, lacks one at first."""
        if handle not in self._keys:
            key = f"corpus.{next(self._key_numbers)}"
            self._register(key, handle)
            if self._carrier.folder:  # Agents read the folder without asking.
                self._carrier.pack(key, handle)
        return self._keys[handle]

    def _news(self, name: str, conversation: Conversation) -> dict[str, Any]:
        """Return a header with the messages that an agent has not yet been told of."""
        position = self._positions[name]
        if position.conversation != conversation.number:
            position = _Position(conversation.number)
        news = [
            (envelope, self._key_of(handle))
            for envelope, handle in conversation.board.messages
            if envelope.id > position.message_id
        ]
        if news:
            newest, _ = news[-1]
            position = _Position(conversation.number, newest.id)
        self._positions[name] = position
        return {"conversation": conversation.number, "round": conversation.round, "news": news}

    def play_round(self, conversation: Conversation) -> bool:
        """Have the agents take the next round's turns. Return False if there were none."""
        turns = conversation.next_round()
        requests = {}
        for name in self._addresses:
            if described := [_describe(turn) for turn in turns if turn.agent == name]:
                requests[name] = Content(self._news(name, conversation) | {"turns": described})
        turn_of = {(turn.agent, turn.behaviour.name, turn.shard): turn for turn in turns}
        for name, answer in self._ask("act", requests).items():
            for behaviour, shard, posted in answer.header["finished"]:
                turn = turn_of[name, behaviour, shard]
                topics = {topic.name: topic for topic in turn.behaviour.posts}
                posts = [(topics[topic_name], self._handles[key]) for topic_name, key in posted]
                conversation.deliver([FinishedTurn(turn, posts)])
        return bool(turns)

    def play_out(self, conversation: Conversation, kept: Topics | None) -> None:
        """Play all the rounds that are left. Every payload lasts."""
        while self.play_round(conversation):
            pass

    def revise(self, conversation: Conversation) -> None:
        """Have the agents learn from a conversation, and free the payloads of earlier ones."""
        requests = {name: Content(self._news(name, conversation)) for name in self._addresses}
        self._ask("revise", requests)
        on_board = {message.handle for message in conversation.board.messages}
        for handle in self._keys.keys() - on_board:
            key = self._keys.pop(handle)
            del self._handles[key]
            self._carrier.drop(key)

    def reports(self) -> dict[str, Report]:
        """Collect the agents' reports. A memory is sent only if it has changed."""
        reports = {}
        answers = self._ask("report", dict.fromkeys(self._addresses, Content({})))
        for name, answer in answers.items():
            header = answer.header
            if "memory" in header:
                self._memories[name] = self._carrier.unpack_memory(header["memory"], answer.body)
            timings = [Timing(*timing) for timing in header["timings"]]
            memory = self._memories.get(name)
            reports[name] = Report(header["notices"], header["resources"], timings, memory)
        return reports

    def close(self) -> None:
        self._stack.close()


def _describe(turn: Turn) -> tuple[str, int, list[int], bool]:
    """Return a turn as it is sent, with ids in place of the messages that it sees."""
    message_ids = [message.envelope.id for message in turn.messages]
    return turn.behaviour.name, turn.shard, message_ids, turn.last_round
