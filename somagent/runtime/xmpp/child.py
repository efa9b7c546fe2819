"""The processes that a run starts. None outlives it, however the run ends."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

import orjson


class Child:
    """Runs `python -m module` in a process group of its own. Its orders, which may hold a
    password, go through its standard input, and that pipe's closing tells it to stop."""

    def __init__(self, module: str, orders: dict[str, Any], *, reply: bool = False) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if reply else subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        assert self._process.stdin is not None
        self._process.stdin.write(orjson.dumps(orders) + b"\n")
        self._process.stdin.flush()

    def reply(self) -> bytes:
        return self._process.stdout.readline() if self._process.stdout else b""

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()


def take_orders(tidy: Callable[[dict[str, Any]], None] = lambda orders: None) -> dict[str, Any]:
    """In the child. If the parent dies, it tidies up and ends its whole process group."""
    orders: dict[str, Any] = orjson.loads(sys.stdin.buffer.readline())

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        tidy(orders)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    return orders
