"""A SPADE agent as a blocking channel for packets of any size."""

import asyncio
import base64
import logging
import queue
import ssl
import threading
import time
import zlib
from collections.abc import Collection, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeVar

import orjson
import spade
from spade.agent import AuthenticationFailure, DisconnectedException
from spade.behaviour import CyclicBehaviour
from spade.container import Container
from spade.trace import TraceStore

from somagent.errors import AgentError

Result = TypeVar("Result")
_CHUNK = 96_000  # bytes; Prosody drops a client whose stanza passes 256 kB
_BUFFERED = 1 << 20  # bytes that may wait to be sent
_CONNECTING = 20  # seconds; SPADE itself would retry for ever
_DRAINING = 2  # seconds that closing waits for packets not yet sent
_ONTOLOGY = "somagent"


@dataclass(frozen=True)
class Account:
    address: str
    password: str = field(repr=False)
    port: int
    ca_file: str | None  # trusted beside the system's authorities
    register: bool


class Packet(NamedTuple):
    sender: str
    run: str  # a random name that only the run's own agents know
    performative: str
    header: dict[str, Any]
    body: bytes


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """SPADE has one container a process, tied to one event loop."""
    for name in ("spade", "slixmpp"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name="xmpp").start()
    return loop


def _submit(work: Coroutine[Any, Any, Result]) -> Future[Result]:
    return asyncio.run_coroutine_threadsafe(work, _loop())


class _Listener(CyclicBehaviour):  # type: ignore[misc]
    def __init__(self, wire: "Wire") -> None:
        super().__init__()
        self._wire = wire

    async def run(self) -> None:
        if message := await self.receive(timeout=1):
            self._wire.take(message)


class _Agent(spade.agent.Agent):  # type: ignore[misc]
    def __init__(self, account: Account) -> None:
        super().__init__(account.address, account.password, account.port, verify_security=True)
        self._ca_file, self.traces = account.ca_file, TraceStore(size=1)
        self.refusal: str | None = None

    async def _async_connect(self) -> None:
        """SPADE offers no other moment between making the client and connecting it."""
        self.client.ssl_context = ssl.create_default_context()
        if self._ca_file:
            self.client.ssl_context.load_verify_locations(self._ca_file)
        self.client.enable_plaintext = False
        self.client["feature_mechanisms"].unencrypted_scram = False
        self.client.add_event_handler("ssl_invalid_chain", self._distrust)
        await super()._async_connect()

    def _distrust(self, error: Exception) -> None:
        self.refusal = f"its certificate is not trusted ({getattr(error, 'verify_message', error)})"
        self.client.event("disconnected")


class Wire:
    """Only messages from `friends`, and once `run` is set only those of that run, get through."""

    def __init__(self, account: Account, friends: Collection[str], run: str | None) -> None:
        self.run, self.heard = run, dict[str, float]()  # when each friend was last heard
        self.inbox: queue.SimpleQueue[Packet] = queue.SimpleQueue()
        self._friends, self._parts = friends, dict[tuple[str, str], list[bytes]]()
        self._sending = asyncio.Lock()
        _submit(self._connect(account)).result()

    async def _connect(self, account: Account) -> None:
        self._agent, self._listener = _Agent(account), _Listener(self)
        self._agent.add_behaviour(self._listener)
        try:
            await asyncio.wait_for(self._agent.start(auto_register=account.register), _CONNECTING)
        except (TimeoutError, OSError, AuthenticationFailure, DisconnectedException) as error:
            await self._disconnect()
            causes: dict[type, str] = {
                TimeoutError: "no answer",
                AuthenticationFailure: "wrong account or password",
            }
            cause = self._agent.refusal or causes.get(type(error), str(error))
            raise AgentError(
                f"{account.address} cannot log in to its XMPP server on port {account.port}: "
                f"{cause}. Check the society's `xmpp` section."
            ) from None

    @property
    def is_connected(self) -> bool:
        return not self._agent.client.disconnected_event.is_set()

    def take(self, message: Any) -> None:
        sender, run = message.sender.bare, message.thread
        if sender not in self._friends or message.get_metadata("ontology") != _ONTOLOGY:
            return
        if not run or (self.run and run != self.run):
            return
        self.heard[sender] = time.monotonic()
        self._parts.setdefault((sender, run), []).append(base64.b64decode(message.body))
        if not message.get_metadata("more"):
            header, _, body = zlib.decompress(b"".join(self._parts.pop((sender, run)))).partition(
                b"\n"
            )
            self.inbox.put(
                Packet(
                    sender, run, message.get_metadata("performative"), orjson.loads(header), body
                )
            )

    def send(
        self, to: str, run: str, performative: str, header: dict[str, Any], body: bytes = b""
    ) -> None:
        """Returns at once. Packets arrive in the order in which they were sent."""
        data = zlib.compress(orjson.dumps(header) + b"\n" + body, 1)
        _submit(self._send(to, run, performative, data))

    async def _send(self, to: str, run: str, performative: str, data: bytes) -> None:
        async with self._sending:
            for at in range(0, len(data), _CHUNK):
                # Base64, since a control character in a body would end the connection.
                body = base64.b64encode(data[at : at + _CHUNK]).decode()
                metadata = {"performative": performative, "ontology": _ONTOLOGY}
                metadata |= {"more": "yes"} if at + _CHUNK < len(data) else {}
                await self._listener.send(
                    spade.message.Message(to, body=body, thread=run, metadata=metadata)
                )
                await asyncio.sleep(0)
                while (
                    transport := self._agent.client.transport
                ) and transport.get_write_buffer_size() > _BUFFERED:
                    await asyncio.sleep(0.005)

    def close(self) -> None:
        """What was sent goes out first, unless the connection has stalled."""
        with suppress(TimeoutError):
            _submit(asyncio.wait_for(self._drain(), _DRAINING)).result()
        _submit(self._disconnect()).result()

    async def _drain(self) -> None:
        async with self._sending:  # a lock is granted in the order asked
            pass

    async def _disconnect(self) -> None:
        self._listener.kill()
        Container().unregister(str(self._agent.jid))
        if client := self._agent.client:
            client.cancel_connection_attempt()
            client["xep_0199"].disable_keepalive()
            await asyncio.wait([asyncio.ensure_future(client.disconnect(wait=0.5))], timeout=2)
            client.abort()
            if client._run_out_filters:
                client._run_out_filters.cancel()
