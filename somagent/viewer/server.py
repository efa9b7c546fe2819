"""The viewer's server. It listens on the loopback interface, and maps no path to a file.

Every account on the machine can reach that interface, so the address holds a secret token. The
token is a part of the path, and not a cookie, which a browser would send to every local port.
"""

import secrets
import tempfile
import webbrowser
from contextlib import ExitStack, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

from somagent.errors import SomagentError
from somagent.viewer import offline
from somagent.viewer.catalogue import Catalogue

_LOOPBACK = "127.0.0.1"
_HOST_NAMES = (_LOOPBACK, "localhost")
_TOKEN_BYTES = 24  # as many as Jupyter's token has


class Viewer(ThreadingHTTPServer):
    """Serves one run at `address`. The port 0 stands for any free one."""

    def __init__(self, catalogue: Catalogue, port: int = 0) -> None:
        self.catalogue, self.page = catalogue, offline.page()
        self.token = secrets.token_hex(_TOKEN_BYTES)
        self._temporary_files = ExitStack()
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise SomagentError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another."
            ) from None
        self.address = f"http://{_LOOPBACK}:{self.server_address[1]}/{self.token}/"

    def open_browser(self) -> None:
        """Open a private file that leads to the address, since anyone can read a command line."""
        with suppress(OSError):  # The address is printed too.
            folder = tempfile.TemporaryDirectory(prefix="somagent-viewer-")
            redirect = Path(self._temporary_files.enter_context(folder), "open.html")
            redirect.write_text(f'<meta http-equiv="refresh" content="0;url={self.address}">')
            webbrowser.open(redirect.as_uri())

    def server_close(self) -> None:
        self._temporary_files.close()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    """Answers `/TOKEN/` with the page, and `/TOKEN/api/QUESTION?q=QUERY` with JSON."""

    server: Viewer

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        token, slash, resource = path.removeprefix("/").partition("/")
        question = self.server.catalogue.questions.get(resource.removeprefix("api/"))
        if not (slash and self._is_allowed(token)):
            advice = b"Use the whole address that the viewer printed."
            self._respond(HTTPStatus.FORBIDDEN, advice, "text/plain")
        elif not resource:
            self._respond(HTTPStatus.OK, self.server.page, "text/html")
        elif not question:
            self._respond(HTTPStatus.NOT_FOUND, b"There is no such page.", "text/plain")
        else:
            try:
                answer = question(parse_qs(query).get("q", [""])[0])
            except SomagentError as error:
                answer = {"error": str(error)}
            self._respond(HTTPStatus.OK, offline.to_json(answer), "application/json")

    def _is_allowed(self, token: str) -> bool:
        # Another site's page can reach this port under that site's name, by rebinding it in the
        # DNS. The port is not checked, so that the viewer can be reached through an SSH tunnel.
        host_name = self.headers.get("Host", "").partition(":")[0]
        has_token = secrets.compare_digest(token.encode(), self.server.token.encode())
        return has_token and host_name in _HOST_NAMES

    def _respond(self, status: HTTPStatus, body: bytes, media_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        with suppress(ConnectionError):  # The reader has moved on.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: requests hold the token and the words that were searched for."""
