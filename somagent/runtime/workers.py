"""Work on shards, on all cores, with results in shard order."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # the step, shards done, shards in all


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Threads: kernels and numpy release the GIL, and parsers have processes of their own."""

    def __init__(self, count: int | None = None, progress: Progress | None = None) -> None:
        self.count = count or cores()
        self.progress = progress or (lambda step, done, total: None)
        self._pool = ThreadPoolExecutor(self.count)

    def map(
        self, step: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        self.progress(step, 0, len(items))
        for done, result in enumerate(self.quietly(work, items), 1):
            self.progress(step, done, len(items))
            yield result

    def quietly(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        if len(items) == 1:
            yield work(items[0])
            return
        ahead = 2 * self.count  # bounds the results that wait in memory
        running: deque[Future[Result]] = deque(self._pool.submit(work, i) for i in items[:ahead])
        for done in range(len(items)):
            result = running.popleft().result()
            running.extend(
                self._pool.submit(work, i) for i in items[done + ahead : done + ahead + 1]
            )
            yield result

    def anywhere(self, work: Callable[[Item], Result]) -> Callable[[Item], Result]:
        """Marks work that needs nothing of this process. A cluster does it on another machine."""
        return work

    def finish(self) -> None:
        """Drops the work that is queued, and waits for what is running."""
        self._pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
