"""Work on shards, on all cores, with results in shard order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TYPE_CHECKING, Protocol, Self

if TYPE_CHECKING:
    from somagent.blackboard.store import Handle, Store
    from somagent.corpus.columns import Columns
    from somagent.methods.kernels.split_tally import Divisible, Summing


class OfShard(Protocol):
    """Something to work on that belongs to one shard, such as a view of it."""

    @property
    def shard(self) -> int: ...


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

    def map[Item, Result](
        self, step: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """Yield the result for each item in order, and report the progress of `step`."""
        return self.reporting(step, self.quietly(work, items), len(items))

    def reporting[Result](
        self, step: str, results: Iterable[Result], total: int
    ) -> Iterator[Result]:
        """Pass the results on, and report the progress of `step`."""
        self.progress(step, 0, total)
        for done, result in enumerate(results, 1):
            self.progress(step, done, total)
            yield result

    def quietly[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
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

    def meanwhile[Result](self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Start work on a thread, if there are several, and return a function that awaits it."""
        return self._pool.submit(work).result if self.count > 1 else work

    def on_shards[ShardItem: OfShard, Result](
        self, work: Callable[[ShardItem], Result], items: Iterable[ShardItem]
    ) -> Iterator[Result]:
        """Like `quietly`, for work that needs nothing of this process.

        A cluster does this, and the work of `keep` and `reduce`, on the machine that has the shard.
        """
        return self.quietly(work, items)

    def keep[ShardItem: OfShard, Result](
        self,
        work: Callable[[ShardItem], tuple[Sequence["Columns"], Result]],
        items: Iterable[ShardItem],
        store: "Store",
    ) -> Iterator[tuple[list["Handle"], Result]]:
        """Do work that gives payloads and a small note. Yield handles to those, and the note."""

        def work_and_store(item: ShardItem) -> tuple[list["Handle"], Result]:
            payloads, note = work(item)
            return list(map(store.put, payloads)), note

        return self.quietly(work_and_store, items)

    def reduce[ShardItem: OfShard, Counted: "Divisible", Result](
        self,
        step: str,
        count: Callable[[ShardItem], Counted],
        items: Iterable[ShardItem],
        total: int,
        add_up: "Summing[Counted, Result]",
        earlier: Sequence[Counted] = (),
    ) -> list[Result]:
        """Do what `Corpus.reduce` describes, on `total` items. One process needs only one share."""
        counts = self.reporting(step, self.quietly(count, items), total)
        # The counts of one shard are not worth handing to other threads.
        return [add_up(chain(earlier, counts), self.quietly if total > 1 else map)]

    def finish(self) -> None:
        """Drop the work that is queued, and wait for what is running."""
        self._pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
