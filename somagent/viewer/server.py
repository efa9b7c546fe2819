"""The viewer's server. It listens on the loopback interface, and maps no path to a file."""

import webbrowser
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from somagent.errors import SomagentError
from somagent.viewer import offline
from somagent.viewer.catalogue import Catalogue

_HOSTS = ("127.0.0.1", "localhost")


class Viewer(ThreadingHTTPServer):
    def __init__(self, catalogue: Catalogue, port: int = 0) -> None:
        self.catalogue, self.page = catalogue, offline.page()
        try:
            super().__init__((_HOSTS[0], port), _Handler)
        except OSError as error:
            raise SomagentError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another."
            ) from None
        self.address = f"http://{_HOSTS[0]}:{self.server_address[1]}/"

    def open_browser(self) -> None:
        webbrowser.open(self.address)


class _Handler(BaseHTTPRequestHandler):
    server: Viewer

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        question = self.server.catalogue.questions.get(url.path.removeprefix("/api/"))
        # Another site's page can reach this port under its own name, by rebinding it in the DNS.
        # The port is not checked, so that the viewer can be reached through an SSH tunnel.
        if self.headers.get("Host", "").partition(":")[0] not in _HOSTS:
            self._answer(
                HTTPStatus.FORBIDDEN, b"Use the address that the viewer printed.", "text/plain"
            )
        elif url.path == "/":
            self._answer(HTTPStatus.OK, self.server.page, "text/html")
        elif not question:
            self._answer(HTTPStatus.NOT_FOUND, b"There is no such page.", "text/plain")
        else:
            try:
                answer = question(parse_qs(url.query).get("q", [""])[0])
            except SomagentError as error:
                answer = {"error": str(error)}
            self._answer(HTTPStatus.OK, offline.to_json(answer), "application/json")

    def _answer(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        with suppress(ConnectionError):  # the reader has moved on
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests hold the words searched for, and are not logged."""
