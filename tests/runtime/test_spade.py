"""The SPADE runtime, through real XMPP servers on the loopback interface."""

import os
import random
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import psutil
import pytest
from conftest import ROOT, SAMPLE
from spade.container import Container

import somagent
from somagent.errors import AgentError
from somagent.runtime.xmpp import protocol
from somagent.runtime.xmpp.private_server import PrivateServer, write_certificate
from somagent.runtime.xmpp.wire import Account, Wire

SLOW = """
import time
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.topics import PRIORS

class Slow(Agent):
    def behaviours(self):
        yield Behaviour(self.think, posts=(PRIORS,))

    def think(self, view):
        open("thinking", "w").close()
        time.sleep(300)
        yield from ()
"""
WORKER = """
import subprocess, sys, tempfile, time
from somagent.runtime.xmpp.child import receive_arguments

receive_arguments()
tempfile.mkdtemp()
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
print("started", flush=True)
time.sleep(60)
"""
PARENT = """
import sys
from somagent.runtime.xmpp.child import Child

child = Child("worker", prints=True)
child.send_arguments({})
print(child.read_line().decode(), end="", flush=True)
sys.stdin.read()
child.kill()
"""


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def listeners(process):
    return {link.laddr for link in process.net_connections() if link.status == "LISTEN"}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_spade_gives_mesas_links_and_trace(demo):
    run = somagent.align_files(*SAMPLE, src_lang="de", tgt_lang="es", runtime="spade")
    assert run.trace == demo.trace
    assert list(run) == list(demo)


@pytest.mark.parametrize("victim", ["xmpp.host", "private_server", "the run itself"])
def test_a_killed_process_ends_the_run_cleanly(write, tmp_path, request, victim):
    write("slow.py", SLOW)
    write("s.yaml", "extends: fast\nagents: {slow: {class: 'slow.py:Slow'}}")
    write("c.txt", "a ||| b")
    (scratch := tmp_path / "scratch").mkdir()
    arguments = ["align", "c.txt", "--society", "s.yaml", "--runtime", "spade", "--out", "run"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    run = psutil.Popen(
        [sys.executable, "-m", "somagent", *arguments],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    )
    request.addfinalizer(lambda: run.poll() is None and run.kill())
    wait_until((tmp_path / "thinking").exists)
    family = run.children(recursive=True)
    open_ports = set().union(*map(listeners, (run, *family)))
    assert {address.ip for address in open_ports} <= {"127.0.0.1", "::1"}
    assert 1 <= len(open_ports) == len({address.ip for address in open_ports})  # no admin port
    assert {folder.stat().st_mode & 0o777 for folder in scratch.iterdir()} == {0o700}
    next((child for child in family if victim in child.cmdline()[-1]), run).kill()
    errors = run.communicate(timeout=30)[1]
    assert run.returncode != 0
    assert "Traceback" not in errors
    assert (
        re.search("in the middle of the run|server was lost", errors) or victim == "the run itself"
    )
    wait_until(lambda: all(map(is_gone, family)), 10)
    assert not any(scratch.iterdir())
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("victim", ["child", "parent"])
def test_processes_end_on_a_system_without_process_groups(write, tmp_path, victim):
    """Windows has no `killpg`. The child starts a process of its own, as a parser does."""
    write("sitecustomize.py", "import os; del os.killpg")
    write("worker.py", WORKER)
    (scratch := tmp_path / "scratch").mkdir()
    variables = {"TMPDIR": str(scratch), "PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    parent = psutil.Popen([sys.executable, "-c", PARENT], env=os.environ | variables, **pipes)
    assert parent.stdout.readline() == b"started\n"
    family = parent.children(recursive=True)
    assert len(family) == 2
    if victim == "parent":
        parent.kill()
    parent.communicate(timeout=30)
    wait_until(lambda: all(map(is_gone, family)), 10)
    assert not any(scratch.iterdir())


def test_a_models_memories_are_not_sent_back(fast_folder, pairs, monkeypatch):
    unpack, keys = protocol.Carrier.unpack_memory, []
    monkeypatch.setattr(
        protocol.Carrier, "unpack_memory", lambda *given: keys.append(given[1]) or unpack(*given)
    )
    run = somagent.align(pairs[:5], model=fast_folder, runtime="spade")
    assert not keys
    model = somagent.load(fast_folder)
    assert run.links() == model.links()[:5]
    assert run.learned.keys() == model.learned.keys()


def test_big_payloads_arrive_whole_and_strangers_are_ignored():
    with ExitStack() as stack:
        server = stack.enter_context(closing(PrivateServer()))
        port, certificate = server.wait_for_port(), str(server.certificate)

        def wire(name):
            account = Account(f"{name}@localhost", secrets.token_hex(), port, certificate, True)
            return stack.enter_context(closing(Wire(account, {"friend@localhost"}, "run")))

        receiver, friend, stranger = map(wire, ("receiver", "friend", "stranger"))
        Container().unregister("receiver@localhost")  # or SPADE would deliver without the server
        payload = random.Random(0).randbytes(2_000_000)
        stranger.send("receiver@localhost", "run", "inform", {"from": "a stranger"})
        friend.send("receiver@localhost", "another run", "inform", {})
        friend.send("receiver@localhost", "run", "inform", {"text": "\x00</body>"}, payload)
        packet = receiver.poll(30)
        assert (packet.header, packet.body) == ({"text": "\x00</body>"}, payload)
        assert receiver.poll(0) is None


def test_what_was_sent_before_closing_arrives():
    """A served agent that missed its run's last word would turn the next run away."""
    with closing(PrivateServer()) as server:
        port, certificate = server.wait_for_port(), str(server.certificate)

        def wire(name):
            account = Account(f"{name}@localhost", secrets.token_hex(), port, certificate, True)
            return closing(Wire(account, {"friend@localhost"}, "run"))

        with wire("receiver") as receiver:
            Container().unregister(
                "receiver@localhost"
            )  # or SPADE would deliver without the server
            with wire("friend") as friend:
                for number in range(50):
                    friend.send("receiver@localhost", "run", "inform", {"number": number})
            assert [receiver.poll(10).header["number"] for _ in range(50)] == [*range(50)]


@pytest.fixture(scope="module")
def prosody(tmp_path_factory):
    """Yields the `xmpp` section that reaches it, and the password of its accounts."""
    folder, password = tmp_path_factory.mktemp("prosody"), secrets.token_hex()
    certificate = write_certificate(folder)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (config := folder / "prosody.cfg.lua").write_text(f"""
        run_as_root = true
        data_path = "{folder}"
        certificates = "{folder}"
        interfaces = {{ "127.0.0.1" }}
        c2s_ports = {{ {port} }}
        modules_enabled = {{ "tls", "saslauth", "roster", "ping" }}
        modules_disabled = {{ "s2s", "s2s_auth_certs", "offline" }}
        authentication = "internal_plain"
        ssl = {{ certificate = "{certificate}", key = "{folder}/localhost_key.pem" }}
        VirtualHost "localhost"
    """)
    for name in ("blackboard", "cognate", "lexical", "arbiter"):
        register = ["prosodyctl", "--config", config, "register", name, "localhost", password]
        subprocess.run(register, check=True, capture_output=True)
    server = psutil.Popen(["prosody", "-F", "--config", config], stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: listeners(server))
        assert listeners(server) == {("127.0.0.1", port)}
        yield {"domain": "localhost", "port": port, "ca_file": str(certificate)}, password
    finally:
        server.kill()
        server.wait()


def test_an_agent_is_served_through_prosody(prosody, pairs, write, tmp_path, monkeypatch):
    xmpp, password = prosody
    monkeypatch.setenv("SOMAGENT_PASSWORD", password)
    society = write("s.yaml", f"extends: fast\nxmpp: {xmpp | {'remote': ['lexical']}}")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    serve = [sys.executable, "-m", "somagent", "agent", "serve", "lexical", "--society", society]
    with subprocess.Popen(serve, cwd=elsewhere, stderr=subprocess.PIPE, text=True) as host:
        try:
            assert host.stderr.readline() == "Serving as lexical@localhost.\n"
            expected = somagent.align(pairs, society=society)
            for _ in range(2):
                run = somagent.align(pairs, society=society, runtime="spade")
                assert (list(run), run.trace) == (list(expected), expected.trace)
            with somagent.convene(pairs, society=society, runtime="spade") as live_run:
                host.kill()
                with pytest.raises(AgentError, match="'lexical' has been silent for 20 s"):
                    live_run.finish()
        finally:
            host.kill()


@pytest.mark.parametrize(
    ("fault", "message"), [("authority", "not trusted"), ("password", "wrong account or password")]
)
def test_an_outside_server_is_verified(prosody, monkeypatch, fault, message):
    xmpp, password = prosody
    monkeypatch.setenv("SOMAGENT_PASSWORD", "other" if fault == "password" else password)
    xmpp = xmpp | {"ca_file": None} if fault == "authority" else xmpp
    with pytest.raises(AgentError, match=message):
        somagent.align([("a", "b")], settings={"xmpp": xmpp}, runtime="spade")
