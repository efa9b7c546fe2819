"""The processes that a run starts. Neither they nor their files outlive it, however it ends."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import orjson

_FOLDER_VARIABLE = "SOMAGENT_CHILD_FOLDER"


class Child:
    """Runs `python -m module` in a process group of its own, with a private temporary folder.

    The child's arguments may hold a password, so they go through its standard input. When that
    pipe closes, the child knows that its parent has died.
    """

    def __init__(self, module: str, *, prints: bool = False) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="somagent-xmpp-"))  # Only its owner can enter.
        variables = dict.fromkeys(("TMPDIR", _FOLDER_VARIABLE), str(self.folder))
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if prints else subprocess.DEVNULL,
                env=os.environ | variables,
                start_new_session=True,  # Windows ignores this, and has the flag below instead.
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError:
            self.folder.rmdir()
            raise

    def send_arguments(self, arguments: dict[str, Any]) -> None:
        """Set the child to work. It is waiting for this in `receive_arguments`."""
        assert self._process.stdin is not None
        self._process.stdin.write(orjson.dumps(arguments) + b"\n")
        self._process.stdin.flush()

    def read_line(self) -> bytes:
        """Wait for a line from a child that `prints`. The line is empty if the child has ended."""
        assert self._process.stdout is not None
        return self._process.stdout.readline()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """End the child and the processes that it started, and remove its folder."""
        _kill_with_descendants(self._process.pid)
        self._process.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)


def receive_arguments() -> dict[str, Any]:
    """In the child, return what the parent sent, and arrange to end when the parent does."""
    folder = os.environ[_FOLDER_VARIABLE]
    # On Windows, a thread that waits on standard input itself can block the loading of libraries.
    pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    line = pipe.readline()
    if not line.endswith(b"\n"):
        _end_with_parent(pipe, folder)
    threading.Thread(target=_end_with_parent, args=(pipe, folder), daemon=True).start()
    arguments: dict[str, Any] = orjson.loads(line)
    return arguments


def _end_with_parent(pipe: BinaryIO, folder: str) -> None:
    pipe.read()  # It returns when the parent's end closes.
    shutil.rmtree(folder, ignore_errors=True)
    _kill_with_descendants(os.getpid())


def _kill_with_descendants(process_id: int) -> None:
    if hasattr(os, "killpg"):  # A group can be killed even after its first process has died.
        with suppress(ProcessLookupError, PermissionError):  # The latter is macOS's, for zombies.
            os.killpg(process_id, signal.SIGKILL)
        return
    import psutil

    with suppress(psutil.NoSuchProcess):
        ancestor = psutil.Process(process_id)
        for process in (*ancestor.children(recursive=True), ancestor):
            with suppress(psutil.NoSuchProcess):
                process.kill()
