"""Building a run's index in the background, so that the page can show how far it has got."""

import threading
from concurrent.futures import Future, wait
from functools import cached_property
from typing import TYPE_CHECKING

from somagent.runs.run import Run

if TYPE_CHECKING:
    from somagent.society.run_index import RunIndex

_PATIENCE = 0.25  # A question waits so many seconds for a part before the page is told to wait.


class StillBuilding(Exception):
    """A question needs a part of the index that is not ready. The page asks again."""

    def __init__(self, step: str, done: int, total: int) -> None:
        self.progress = {"step": step, "done": done, "total": total}


class _Build:
    """One part of the index, which a thread of its own is building."""

    def __init__(self, index: "RunIndex", part: str) -> None:
        self.progress = (part, 0, 0)
        self.outcome = Future[None]()
        # Unlike an executor's threads, a daemon does not keep Ctrl-C waiting for the build.
        threading.Thread(target=self._build, args=(index, part), daemon=True).start()

    def _build(self, index: "RunIndex", part: str) -> None:
        try:
            index.build(part, self._note_progress)
        except Exception as error:
            self.outcome.set_exception(error)
        else:
            self.outcome.set_result(None)

    def _note_progress(self, step: str, done: int, total: int) -> None:
        self.progress = (step, done, total)


class BackgroundIndex:
    """A run's index, whose parts are built when a question first needs them."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._builds: dict[str, _Build] = {}
        self._lock = threading.Lock()

    @cached_property
    def _index(self) -> "RunIndex":
        from somagent.society.run_index import RunIndex  # A pair is served before this slow import.

        return RunIndex(self._run)

    def with_parts(self, *parts: str) -> "RunIndex":
        """Return the index once it has the text and these parts, or raise `StillBuilding`."""
        for part in ("text", *parts):
            if not self._index.is_built(part):
                self._await(part)
        return self._index

    def _await(self, part: str) -> None:
        with self._lock:
            if part not in self._builds:
                self._builds[part] = _Build(self._index, part)
            build = self._builds[part]
        if not wait([build.outcome], _PATIENCE).done:
            raise StillBuilding(*build.progress)
        with self._lock:
            self._builds.pop(part, None)  # After a failure, the next question tries again.
        build.outcome.result()
