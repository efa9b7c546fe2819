"""Which society runs when none is named, and how its encoder is fetched."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath

import huggingface_hub.constants
import pytest
from conftest import SAMPLE
from tiny_encoders import save_encoder

import somagent
from somagent.cli import terminal
from somagent.errors import ConfigError
from somagent.methods.contextual.backends import load_tokeniser
from somagent.methods.contextual.loading import exact_revision
from somagent.society.choosing import SMALL_CORPUS_VARIABLE

PAIR = ("Yesterday she wanted to buy her bicycle.", "Gestern wollte sie ihr Fahrrad kaufen.")
COMMIT = "3" * 40


@pytest.fixture(autouse=True)
def as_for_users(monkeypatch):
    monkeypatch.delenv(SMALL_CORPUS_VARIABLE)


def society_for(pairs, **options):
    with somagent.convene(pairs, notify=lambda notice: None, **options) as live_run:
        return live_run.society.config.outline.name


def test_one_pair_gets_the_encoder():
    run = somagent.align([PAIR], notify=lambda notice: None)
    assert run.summary.society == "contextual"
    assert {("buy", "kaufen"), ("her", "ihr"), ("bicycle", "Fahrrad")} <= set(run[0].words)


def test_the_line_is_in_characters_and_no_pair_is_lost_in_finding_it(monkeypatch):
    thousand_characters = ("a" * 500, "b" * 500)
    assert society_for([thousand_characters] * 499) == "contextual"
    assert society_for([thousand_characters] * 500) == "fast"
    assert society_for([]) == society_for([PAIR], society="fast") == "fast"
    monkeypatch.setenv(SMALL_CORPUS_VARIABLE, "100")
    pairs = [(f"{PAIR[0]} {number}", PAIR[1]) for number in range(5)]
    run = somagent.align(iter(pairs))
    assert run.summary.society == "fast"
    assert [(pair.source.text, pair.target.text) for pair in run] == pairs
    monkeypatch.setenv(SMALL_CORPUS_VARIABLE, "off")
    with pytest.raises(ConfigError, match="SOMAGENT_SMALL_CORPUS must be a number"):
        society_for([PAIR])


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on the loopback interface that has one model, and an empty cache."""
    model, requests = save_encoder(tmp_path / "model"), []
    with (model / "tokenizer.json").open("a") as file:
        file.write(" " * 2_000_000)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = model / PurePosixPath(self.path).name
            found = self.path.startswith("/tests/tiny/") and path.is_file()
            self.send_response(200 if found else 503)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(path.name.encode()).hexdigest())
            self.send_header("Content-Length", str(path.stat().st_size if found else 0))
            self.end_headers()
            if found and self.command == "GET":
                self.wfile.write(path.read_bytes())

        do_GET = do_HEAD

        def log_request(self, *_):
            requests.append((self.command, PurePosixPath(self.path).name))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address, constants = f"http://127.0.0.1:{server.server_port}", huggingface_hub.constants
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield requests
        server.shutdown()


def test_an_encoder_is_downloaded_once_with_progress(hub, monkeypatch, capsys):
    monkeypatch.setattr(terminal, "_LOG_EVERY", -1)
    with terminal.progress():
        load_tokeniser("tests/tiny", exact_revision("tests/tiny", None))
    shown = set(capsys.readouterr().err.splitlines())
    assert {f"downloading tokenizer.json (2 MB): {done} of 2" for done in (0, 2)} <= shown
    fetched = [name for command, name in hub if command == "GET"]
    assert fetched == ["config.json", "tokenizer.json", "model.safetensors"]
    hub.clear()
    load_tokeniser("tests/tiny", exact_revision("tests/tiny", None))
    assert not hub


def test_without_the_encoder_the_run_goes_on_at_once_and_says_what_that_costs(hub):
    notices = []
    run = somagent.align([PAIR], notify=notices.append)
    assert run.links() == somagent.align([PAIR], society="fast").links()
    [notice] = notices
    assert "`fast` runs instead" in notice
    assert "as many errors" in notice
    assert "hf download sentence-transformers/" in notice
    assert len(hub) == 1
    with pytest.raises(ConfigError, match="Cannot load the encoder"):
        somagent.align([PAIR], society="contextual")


def test_without_the_encoder_given_trees_are_still_used(hub, write):
    files = [write(path.name, path.read_text().split("\n\n")[0] + "\n\n") for path in SAMPLE]
    with pytest.warns(UserWarning, match="`default` runs instead"):
        assert somagent.align_files(*files).summary.society == "default"
