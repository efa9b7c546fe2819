"""Work on shards, on all cores, with results in shard order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # the step, shards done, shards in all
_TASKS_PER_THREAD = 2  # More would only leave more results waiting in memory.


def cores() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """A pool of threads.

    Threads suffice, since kernels and numpy release the GIL and parsers have their own processes.
    """

    is_local = True  # All work is done in this process.

    def __init__(self, count: int | None = None, progress: Progress | None = None) -> None:
        self.count = count or cores()
        self.progress = progress or (lambda step, done, total: None)
        self._pool = ThreadPoolExecutor(self.count)

    def map(
        self, step: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """Yield the result for each item in order, and report the progress of `step`."""
        self.progress(step, 0, len(items))
        for done, result in enumerate(self.quietly(work, items), 1):
            self.progress(step, done, len(items))
            yield result

    def quietly(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield the result for each item in order, and report no progress."""
        rest = iter(items)
        head = list(islice(rest, 2 if self.count > 1 else 0))
        if len(head) < 2:  # One item, or one worker, needs no thread but the caller's.
            yield from map(work, chain(head, rest))
            return
        submitted = (self._pool.submit(work, item) for item in chain(head, rest))
        running = deque(islice(submitted, _TASKS_PER_THREAD * self.count))
        while running:
            result = running.popleft().result()
            running.extend(islice(submitted, 1))
            yield result

    def meanwhile(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Start work on a thread, if there are several, and return a function that awaits it."""
        return self._pool.submit(work).result if self.count > 1 else work

    def anywhere(self, work: Callable[[Item], Result]) -> Callable[[Item], Result]:
        """Mark work that needs nothing of this process. A cluster does it on another machine."""
        return work

    def finish(self) -> None:
        """Drop the work that is queued, and wait for what is running."""
        self._pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
