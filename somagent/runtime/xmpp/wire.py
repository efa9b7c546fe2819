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
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import spade
from pyjabber.plugins.xep_0363 import upload_server
from slixmpp.exceptions import XMPPError
from spade.agent import AuthenticationFailure, DisconnectedException
from spade.behaviour import CyclicBehaviour
from spade.container import Container
from spade.trace import TraceStore

from somagent.errors import AgentError

_CHUNK_SIZE = 96_000  # bytes; Prosody drops a client whose stanza passes 256 kB
_MOST_BUFFERED = 1 << 20  # bytes that may wait to be sent
_LOGIN_TIMEOUT = 20  # seconds; SPADE itself would retry for ever
_DRAIN_TIMEOUT = 2  # seconds that closing waits for packets not yet sent
_DISCONNECT_TIMEOUT = 2  # seconds after which a connection that will not close is cut
_POLL_INTERVAL = 0.5  # seconds that a wait lasts before the waiter looks after other things
_BUFFER_INTERVAL = 0.005  # seconds between looks at a full buffer
_ONTOLOGY = "somagent"

# Importing SPADE makes a folder in TMPDIR for pyjabber's uploads, and nothing ever removes it.
with suppress(OSError):
    Path(upload_server.TEMP_DIR).rmdir()


@dataclass(frozen=True)
class Account:
    """All that is needed to log in to an XMPP server."""

    address: str
    password: str = field(repr=False)
    port: int
    ca_file: str | None  # trusted beside the system's authorities
    register: bool  # whether the account is made as it logs in


class Packet(NamedTuple):
    """A header of JSON values and a body of bytes, sent as one or more XMPP messages."""

    sender: str
    run: str  # a random name that only the run's own agents know
    performative: str
    header: dict[str, Any]
    body: bytes


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return the process's one event loop, to which SPADE ties its one container."""
    for name in ("spade", "slixmpp"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name="xmpp").start()
    return loop


def _submit[Result](work: Coroutine[Any, Any, Result]) -> Future[Result]:
    return asyncio.run_coroutine_threadsafe(work, _loop())


class _Listener(CyclicBehaviour):  # type: ignore[misc]
    """The SPADE behaviour that hands each incoming message to the wire."""

    def __init__(self, wire: Wire) -> None:
        super().__init__()
        self._wire = wire

    async def run(self) -> None:
        if message := await self.receive(timeout=_POLL_INTERVAL):
            self._wire.accept(message)


class _Agent(spade.agent.Agent):  # type: ignore[misc]
    """A SPADE agent that insists on TLS and on a trusted certificate."""

    def __init__(self, account: Account) -> None:
        super().__init__(account.address, account.password, account.port, verify_security=True)
        self._ca_file, self.traces = account.ca_file, TraceStore(size=1)
        self.refusal: str | None = None  # why the server was not trusted

    async def _async_connect(self) -> None:
        """Set up TLS. SPADE has no other hook between making the client and connecting it."""
        self.client.ssl_context = ssl.create_default_context()
        if self._ca_file:
            self.client.ssl_context.load_verify_locations(self._ca_file)
        self.client.enable_plaintext = False
        self.client["feature_mechanisms"].unencrypted_scram = False
        self.client.add_event_handler("ssl_invalid_chain", self._refuse_certificate)
        await super()._async_connect()

    def _refuse_certificate(self, error: Exception) -> None:
        self.refusal = f"its certificate is not trusted ({getattr(error, 'verify_message', error)})"
        self.client.event("disconnected")


class Wire:
    """A connection that sends and receives packets.

    Only messages from the addresses in `senders` get through, and if `run` is given, only those
    of that run.
    """

    def __init__(self, account: Account, senders: Collection[str], run: str | None) -> None:
        self._senders, self._run = senders, run
        self.last_heard: dict[str, float] = {}  # the monotonic time of each sender's last message
        self._inbox: queue.SimpleQueue[Packet] = queue.SimpleQueue()
        self._chunks: dict[tuple[str, str], list[bytes]] = {}  # so far, by sender and run
        self._sending = asyncio.Lock()
        _submit(self._connect(account)).result()

    async def _connect(self, account: Account) -> None:
        self._agent, self._listener = _Agent(account), _Listener(self)
        self._agent.add_behaviour(self._listener)
        try:
            await asyncio.wait_for(
                self._agent.start(auto_register=account.register), _LOGIN_TIMEOUT
            )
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

    def poll(self, timeout: float = _POLL_INTERVAL) -> Packet | None:
        """Return the next packet, or None if none arrives within `timeout` seconds."""
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None

    def accept(self, message: Any) -> None:
        """Add an XMPP message to its packet, and queue the packet if that completes it."""
        sender, run = message.sender.bare, message.thread
        if sender not in self._senders or message.get_metadata("ontology") != _ONTOLOGY:
            return
        if not run or (self._run and run != self._run):
            return
        self.last_heard[sender] = time.monotonic()
        self._chunks.setdefault((sender, run), []).append(base64.b64decode(message.body))
        if message.get_metadata("more"):
            return
        data = zlib.decompress(b"".join(self._chunks.pop((sender, run))))
        header, _, body = data.partition(b"\n")
        performative = message.get_metadata("performative")
        self._inbox.put(Packet(sender, run, performative, orjson.loads(header), body))

    def send(
        self, to: str, run: str, performative: str, header: dict[str, Any], body: bytes = b""
    ) -> None:
        """Queue a packet and return at once. Packets arrive in the order of sending."""
        data = zlib.compress(orjson.dumps(header) + b"\n" + body, zlib.Z_BEST_SPEED)
        _submit(self._send(to, run, performative, data))

    async def _send(self, to: str, run: str, performative: str, data: bytes) -> None:
        async with self._sending:
            for start in range(0, len(data), _CHUNK_SIZE):
                end = start + _CHUNK_SIZE
                # It is sent as Base64, since a control character would end the connection.
                body = base64.b64encode(data[start:end]).decode()
                metadata = {"performative": performative, "ontology": _ONTOLOGY}
                if end < len(data):
                    metadata["more"] = "yes"
                message = spade.message.Message(to, body=body, thread=run, metadata=metadata)
                await self._listener.send(message)
                await self._wait_for_room()

    async def _wait_for_room(self) -> None:
        """Let the client write, and wait for as long as too much is buffered."""
        await asyncio.sleep(0)
        client = self._agent.client
        while client.transport and client.transport.get_write_buffer_size() > _MOST_BUFFERED:
            await asyncio.sleep(_BUFFER_INTERVAL)

    def close(self) -> None:
        """Disconnect. Queued packets go out first, unless the connection has stalled."""
        with suppress(TimeoutError):
            _submit(asyncio.wait_for(self._drain(), _DRAIN_TIMEOUT)).result()
        _submit(self._disconnect()).result()

    async def _drain(self) -> None:
        async with self._sending:  # A lock is granted in the order in which it is asked for.
            pass
        # Pyjabber drops the stanzas that it has not handled when a connection ends. It handles them
        # in order, so any answer to a ping shows that none is left.
        if self.is_connected:
            with suppress(XMPPError):
                await self._agent.client["xep_0199"].send_ping(self._agent.jid.domain)

    async def _disconnect(self) -> None:
        self._listener.kill()
        Container().unregister(str(self._agent.jid))
        if client := self._agent.client:
            client.cancel_connection_attempt()
            client["xep_0199"].disable_keepalive()
            disconnecting = asyncio.ensure_future(client.disconnect(wait=_POLL_INTERVAL))
            await asyncio.wait([disconnecting], timeout=_DISCONNECT_TIMEOUT)
            client.abort()
            if client._run_out_filters:
                client._run_out_filters.cancel()
