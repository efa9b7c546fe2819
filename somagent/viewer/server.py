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
from urllib.parse import parse_qsl

from somagent.errors import SomagentError
from somagent.viewer import single_file
from somagent.viewer.building import StillBuilding
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.query import Query, Question

_LOOPBACK = "127.0.0.1"
_HOST_NAMES = (_LOOPBACK, "localhost")
_TOKEN_BYTES = 24  # as many as Jupyter's token has


class Viewer(ThreadingHTTPServer):
    """Serves one run at `address`. The port 0 stands for any free one."""

    def __init__(self, catalogue: Catalogue, port: int = 0) -> None:
        self.catalogue, self.page = catalogue, single_file.page()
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
    """Serves the page at `/TOKEN/`, and JSON at `/TOKEN/api/QUESTION?NAME=VALUE`.

    A GET never writes. A correction is a POST to `/TOKEN/api/change`.
    """

    server: Viewer

    def do_GET(self) -> None:
        resource = self._resource()
        if resource is None:
            self._refuse()
        elif not resource:
            self._respond(HTTPStatus.OK, self.server.page, "text/html")
        else:
            self._answer(self.server.catalogue.questions.get(resource.removeprefix("api/")))

    def do_POST(self) -> None:
        resource, corrections = self._resource(), self.server.catalogue.corrections
        # A browser names the site whose page sends a POST, and other sites' pages may not write.
        is_from_the_page = self.headers.get("Origin") == f"http://{self.headers.get('Host')}"
        if resource is None or not is_from_the_page:
            self._refuse()
        else:
            self._answer(corrections.change if corrections and resource == "api/change" else None)

    def _resource(self) -> str | None:
        """Return the path after the token, or None if the request may not be served."""
        token, slash, resource = self.path.partition("?")[0].removeprefix("/").partition("/")
        return resource if slash and self._is_allowed(token) else None

    def _refuse(self) -> None:
        advice = b"Use the whole address that the viewer printed."
        self._respond(HTTPStatus.FORBIDDEN, advice, "text/plain")

    def _answer(self, question: Question | None) -> None:
        if not question:
            self._respond(HTTPStatus.NOT_FOUND, b"There is no such page.", "text/plain")
            return
        values = dict(parse_qsl(self.path.partition("?")[2], keep_blank_values=True))
        try:
            answer = question(Query(**values))
        except StillBuilding as building:
            answer = {"building": building.progress}
        except SomagentError as error:
            answer = {"error": str(error)}
        self._respond(HTTPStatus.OK, single_file.to_json(answer), "application/json")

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
        self.send_header("Referrer-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        with suppress(ConnectionError):  # The reader has moved on.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: requests hold the token and the words that were searched for."""
