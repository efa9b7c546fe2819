"""An XMPP server for one run, on the loopback interface only.

SPADE's own embedded server must not be used: it looks for the LAN address by opening a socket to a
private one, listens there, serves an admin API with no login, and dials foreign domains. The names
replaced below are private to pyjabber, which is why its version is pinned and the listeners tested.
"""

import asyncio
import datetime
import sys
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from somagent.errors import AgentError
from somagent.runtime.xmpp.child import Child, receive_arguments

DOMAIN = "localhost"
_CLOCK_MARGIN = datetime.timedelta(days=1)  # A clock that is set back must not void a certificate.
_VALIDITY = datetime.timedelta(days=365)


def write_certificate(folder: Path) -> Path:
    """Write a self-signed certificate for localhost, and its key, under pyjabber's names."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, DOMAIN)])
    period = now - _CLOCK_MARGIN, now + _VALIDITY
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *period)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(DOMAIN)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, unencrypted = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / f"{DOMAIN}_key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unencrypted)
    )
    path = folder / f"{DOMAIN}_cert.pem"
    path.write_bytes(certificate.public_bytes(pem))
    return path


class PrivateServer:
    """The server's process. Its certificate and its accounts are kept in that process's folder."""

    def __init__(self) -> None:
        self.process = Child(__name__, prints=True)
        self.folder = self.process.folder
        try:
            self.certificate = write_certificate(self.folder)
            self.process.send_arguments({"folder": str(self.folder)})
        except BaseException:
            self.close()
            raise

    def wait_for_port(self) -> int:
        """Return the port that the system gave the server, once it listens."""
        if not (line := self.process.read_line()):
            raise AgentError("The private XMPP server did not start. Reinstall spade and pyjabber.")
        return int(line)

    def close(self) -> None:
        self.process.kill()


async def _serve(folder: Path) -> None:
    """Run the server, and print its port when it is ready for clients."""
    import loguru
    import pyjabber.server
    from pyjabber.server_parameters import Parameters

    loguru.logger.remove()
    module: Any = pyjabber.server
    module.setup_query_local_ip = lambda: None
    module.server_connection_worker = asyncio.Event().wait  # It never dials another server.
    paths = {"cert_path": str(folder), "database_path": str(folder / "accounts.db")}
    server = module.Server(
        Parameters(DOMAIN, client_port=0, server_port=0, message_persistence=False, **paths)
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
    # These are the event loops that pyjabber's own command runs on.
    if sys.platform == "win32":
        from winloop import run
    else:
        from uvloop import run

    run(_serve(Path(receive_arguments()["folder"])))
