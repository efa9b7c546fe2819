"""An XMPP server for one run, on the loopback interface only.

SPADE's own embedded server must not be used: it looks for the LAN address by opening a socket to a
private one, listens there, serves an admin API with no login, and dials foreign domains. The names
replaced below are private to pyjabber, which is why its version is pinned and the listeners tested.
"""

import asyncio
import datetime
import shutil
import tempfile
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from somagent.errors import AgentError
from somagent.runtime.xmpp.child import Child, take_orders

DOMAIN = "localhost"


def write_certificate(folder: Path) -> Path:
    """A fresh self-signed certificate for localhost, and its key, as pyjabber names them."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, DOMAIN)])
    period = now - datetime.timedelta(days=1), now + datetime.timedelta(days=365)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *period)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(DOMAIN)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / f"{DOMAIN}_key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    (path := folder / f"{DOMAIN}_cert.pem").write_bytes(certificate.public_bytes(pem))
    return path


class PrivateServer:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="somagent-xmpp-"))  # only its owner can enter
        self.certificate = write_certificate(self.folder)
        self.process = Child(__name__, {"folder": str(self.folder)}, reply=True)

    def wait_for_port(self) -> int:
        if not (line := self.process.reply()):
            raise AgentError("The private XMPP server did not start. Reinstall spade and pyjabber.")
        return int(line)

    def close(self) -> None:
        self.process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


async def _serve(folder: Path) -> None:
    import loguru
    import pyjabber.server
    from pyjabber.server_parameters import Parameters

    loguru.logger.remove()
    module: Any = pyjabber.server
    module.setup_query_local_ip = lambda: None
    module.server_connection_worker = asyncio.Event().wait  # never dials another server
    places = {"cert_path": str(folder), "database_path": str(folder / "accounts.db")}
    server = module.Server(
        Parameters(DOMAIN, client_port=0, server_port=0, message_persistence=False, **places)
    )
    server._http_server = None
    running = asyncio.create_task(server.start())
    await asyncio.wait(
        [running, asyncio.create_task(server.ready.wait())], return_when="FIRST_COMPLETED"
    )
    server._server_listener.close()
    print(server._client_listener.sockets[0].getsockname()[1], flush=True)
    await running


if __name__ == "__main__":
    import uvloop

    given = take_orders(lambda orders: shutil.rmtree(orders["folder"], ignore_errors=True))
    uvloop.run(_serve(Path(given["folder"])))
