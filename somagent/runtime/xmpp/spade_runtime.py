"""The blackboard's end of the SPADE runtime: it starts the agents' processes, hands out turns and
collects what they post."""

import itertools
import queue
import secrets
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any

from somagent.blackboard.store import Handle
from somagent.errors import AgentError, ConfigError, suggest
from somagent.runtime.config import Xmpp
from somagent.runtime.conversation import Conversation, Speech
from somagent.runtime.interface import Setting
from somagent.runtime.member import Report, Timing
from somagent.runtime.xmpp import private_server, protocol
from somagent.runtime.xmpp.child import Child
from somagent.runtime.xmpp.wire import Packet, Wire

_SILENCE = 20  # seconds after which an agent counts as dead
_JOINING = 90  # seconds that the agents have to start and log in
_Requests = Mapping[str, tuple[dict[str, Any], bytes]]


class SpadeRuntime:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._run = setting, secrets.token_urlsafe(18)
        self._children: dict[str, Child] = {}
        self._handles: dict[str, Handle] = {}  # by the key that the payload has on the wire
        self._keys: dict[Handle, str] = {}
        self._told = dict.fromkeys(setting.config.agents, (0, -1))  # conversation, message id
        self._numbers, self._beaten = itertools.count(), 0.0
        with ExitStack() as stack:
            self._connect(setting.config.outline.xmpp or Xmpp(), stack)
            self._greet()
            self.cast = {
                name: [protocol.stand_in(described) for described in reply.header["behaviours"]]
                for name, reply in self._ask("start", self._starts()).items()
            }
            self._stack = stack.pop_all()

    def _connect(self, xmpp: Xmpp, stack: ExitStack) -> None:
        config, self._remote = self._setting.config, xmpp.remote
        for name in xmpp.remote:
            if name not in config.agents or not xmpp.domain:
                advice = suggest(name, config.agents) if xmpp.domain else "Name `xmpp.domain` too."
                raise ConfigError(f"xmpp.remote: '{name}' cannot be hosted elsewhere. {advice}")
        self._carrier, private = protocol.Carrier(None), not xmpp.domain
        if private:
            stack.callback((server := private_server.PrivateServer()).close)
            self._children["The XMPP server"] = server.process
            self._carrier = protocol.Carrier(None if xmpp.inline else server.folder)
            xmpp = Xmpp(
                domain=private_server.DOMAIN,
                port=server.wait_for_port(),
                ca_file=server.certificate,
            )

        account = partial(protocol.account, xmpp, private=private)
        own = account(protocol.BLACKBOARD)
        self._addresses = {name: protocol.address(xmpp, name) for name in config.agents}
        self._wire = Wire(own, set(self._addresses.values()), self._run)
        stack.callback(self._wire.close)
        stack.callback(self._tell_all, "cancel", "stop")
        folder = self._carrier.folder and str(self._carrier.folder)
        common = {
            "society": config.yaml,
            "blackboard": own.address,
            "run": self._run,
            "folder": folder,
            "steps": self._setting.steps and str(self._setting.steps.folder),
        }
        for name in (name for name in config.agents if name not in xmpp.remote):
            child = Child(
                "somagent.runtime.xmpp.host",
                common | {"name": name, "account": asdict(account(name))},
            )
            stack.callback(child.kill)
            self._children[f"The agent '{name}'"] = child

    def _greet(self) -> None:
        """A message to an agent that is not there yet vanishes, so the greeting is repeated."""
        began = time.monotonic()
        while absent := [
            name for name, own in self._addresses.items() if own not in self._wire.heard
        ]:
            waited = time.monotonic() - began
            if waited > (_SILENCE if set(absent) <= set(self._remote) else _JOINING):
                advice = f"Is `somagent agent serve {absent[0]}` running, and free?" * (
                    absent[0] in self._remote
                )
                raise AgentError(f"The agent '{absent[0]}' did not join the run. {advice}".strip())
            for name in absent:
                self._send(name, "request", {"do": "hello"})
            self._keep_watch(())
            time.sleep(0.1)

    def _starts(self) -> _Requests:
        setting, requests = self._setting, {}
        for name, agent_config in setting.config.agents.items():
            memory = setting.memories.get(name)
            key = None if memory is None else f"memory.{name}"
            header: dict[str, Any] = {
                "settings": protocol.portable(agent_config.settings),
                "situation": asdict(setting.situation),
                "memory": key,
            }
            header["workers"] = None if name in self._remote else setting.workers.count
            requests[name] = (
                header,
                self._carrier.pack(key, Handle(memory)) if key and memory else b"",
            )
        return requests

    def _send(
        self, name: str, performative: str, header: dict[str, Any], body: bytes = b""
    ) -> None:
        self._wire.send(self._addresses[name], self._run, performative, header, body)

    def _tell_all(self, performative: str, do: str) -> None:
        for name in self._addresses:
            self._send(name, performative, {"do": do})

    def _keep_watch(self, present: Mapping[str, str] | tuple[()]) -> None:
        for who, child in self._children.items():
            if not child.is_alive:
                raise AgentError(f"{who} stopped in the middle of the run.")
        if not self._wire.is_connected:
            raise AgentError("The connection to the XMPP server was lost.")
        now = time.monotonic()
        for name in present:
            if now - self._wire.heard[self._addresses[name]] > _SILENCE:
                raise AgentError(f"The agent '{name}' has been silent for {_SILENCE} s.")
        if now - self._beaten > protocol.HEARTBEAT:
            self._beaten = now
            self._tell_all("inform", "alive")

    def _ask(self, do: str, requests: _Requests) -> dict[str, Packet]:
        """Serves the agents until each has answered. The answers are in the order asked."""
        for name, (header, body) in requests.items():
            self._send(name, "request", {"do": do, **header}, body)
        names, answers = {own: name for name, own in self._addresses.items()}, dict[str, Packet]()
        while len(answers) < len(requests):
            self._keep_watch(self._addresses)
            waiting = ", ".join(name for name in requests if name not in answers)
            self._setting.workers.progress(f"{waiting}: {do}", len(answers), len(requests))
            try:
                packet = self._wire.inbox.get(timeout=0.5)
            except queue.Empty:
                continue
            name, said, key = (
                names[packet.sender],
                packet.header["do"],
                packet.header.get("key", ""),
            )
            if said == "failed":
                raise AgentError(f"The agent '{name}' failed: {packet.header['why']}")
            if said == "fetch":
                self._send(
                    name,
                    "inform",
                    {"do": "payload", "key": key},
                    self._carrier.pack(key, self._handles[key]),
                )
            elif said == "post":
                self._remember(key, self._setting.store.put(self._carrier.unpack(key, packet.body)))
            elif said == "done":
                answers[name] = packet
        return {name: answers[name] for name in requests}

    def _remember(self, key: str, handle: Handle) -> str:
        self._handles[key], self._keys[handle] = handle, key
        return key

    def _news(self, name: str, conversation: Conversation) -> dict[str, Any]:
        """The messages that this agent has not been told of."""
        number, newest = self._told[name]
        messages = [
            m
            for m in conversation.board.messages
            if number != conversation.number or m.envelope.id > newest
        ]
        for _, handle in messages:
            if handle not in self._keys:
                key = self._remember(f"corpus.{next(self._numbers)}", handle)
                if self._carrier.folder:
                    self._carrier.pack(key, handle)
        self._told[name] = conversation.number, messages[-1].envelope.id if messages else newest
        news = [(envelope, self._keys[handle]) for envelope, handle in messages]
        return {"conversation": conversation.number, "round": conversation.round, "news": news}

    def play_round(self, conversation: Conversation) -> bool:
        turns, requests = conversation.next_round(), {}
        for name in self._addresses:
            own = [
                (t.behaviour.name, t.shard, [m.envelope.id for m in t.messages], t.last_round)
                for t in turns
                if t.agent == name
            ]
            if own:
                requests[name] = self._news(name, conversation) | {"turns": own}, b""
        by_name = {(turn.agent, turn.behaviour.name, turn.shard): turn for turn in turns}
        for name, reply in self._ask("act", requests).items():
            for behaviour, shard, posts in reply.header["speeches"]:
                turn = by_name[name, behaviour, shard]
                topics = {topic.name: topic for topic in turn.behaviour.posts}
                conversation.deliver(
                    [Speech(turn, [(topics[t], self._handles[key]) for t, key in posts])]
                )
        return bool(turns)

    def revise(self, conversation: Conversation) -> None:
        self._ask(
            "revise", {name: (self._news(name, conversation), b"") for name in self._addresses}
        )
        for handle in self._keys.keys() - {
            message.handle for message in conversation.board.messages
        }:
            del self._handles[key := self._keys.pop(handle)]
            self._carrier.drop(key)

    def reports(self) -> dict[str, Report]:
        reports = {}
        for name, (*_, header, body) in self._ask(
            "report", dict.fromkeys(self._addresses, ({}, b""))
        ).items():
            memory = self._carrier.unpack(header["memory"], body) if header["memory"] else None
            timings = [Timing(*timing) for timing in header["timings"]]
            reports[name] = Report(header["notices"], header["resources"], timings, memory)
        return reports

    def close(self) -> None:
        self._stack.close()
