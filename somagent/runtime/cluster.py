"""The same work on shards, done by the workers of a Dask cluster.

A few consecutive shards form a group, which has one worker for its home. Each step is one task a
group. What the task makes stays on the worker, and the run's own process has only handles to it.
Dask knows the task behind every result, so it does again those whose results a dead worker held.
"""

import logging
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from operator import getitem
from typing import Any

from somagent.blackboard.store import Handle, Store
from somagent.corpus.columns import Columns
from somagent.errors import AgentError, ConfigError
from somagent.methods.kernels.split_tally import PARTS, Divisible, Summing
from somagent.runtime.workers import OfShard, Progress, Workers

try:
    import distributed

    from somagent.runtime import cluster_tasks as tasks
except ImportError:
    raise ConfigError(
        '--cluster needs the `cluster` extra. In a checkout, run: pip install ".[cluster]"'
    ) from None

Future = Any  # This is Dask's, which has no types.

_CONNECT_TIMEOUT = 10  # seconds to reach the scheduler
_WORKER_TIMEOUT = 60  # seconds to wait while the cluster has no worker
_POLL_INTERVAL = 10  # seconds that a task is awaited before checking that there still are workers
_TASKS_PER_THREAD = 3  # So many are under way, so that a worker seldom waits for its next.
_LARGEST_GROUP = 8  # shards; the first groups are smaller, so that a small corpus is spread too
# A share of the counts must fit into one worker's memory, so there is one for so many shards.
_SHARDS_PER_SHARE = 128


@dataclass(frozen=True)
class _Group:
    """Consecutive shards that stay together."""

    first_shard: int
    size: int
    home: str  # the address of a worker


class Cluster(Workers):
    """Workers that hand all work on shards to a Dask scheduler."""

    is_local = False

    def __init__(self, address: str, progress: Progress | None = None) -> None:
        self._address = address
        warnings.filterwarnings("ignore", "Sending large graph")  # A model is large by nature.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Failures are raised here.
        try:
            self._client: Any = distributed.Client(
                address, timeout=_CONNECT_TIMEOUT, set_as_default=False, direct_to_workers=False
            )
        except (OSError, ValueError) as error:
            raise AgentError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Check the address."
            ) from None
        try:
            self._threads = self._await_workers()
        except AgentError:
            self._client.close()
            raise
        self._group_of_shard: list[_Group] = []
        self._shards_at = Counter[str]()  # by worker
        super().__init__(None, progress)

    def on_shards[ShardItem: OfShard, Result](
        self, work: Callable[[ShardItem], Result], items: Iterable[ShardItem]
    ) -> Iterator[Result]:
        for future in self._ahead(self._submit_groups(tasks.results, self._send(work), items)):
            yield from self._fetch(future)

    def keep[ShardItem: OfShard, Result](
        self,
        work: Callable[[ShardItem], tuple[Sequence[Columns], Result]],
        items: Iterable[ShardItem],
        store: Store,
    ) -> Iterator[tuple[list[Handle], Result]]:
        submitted = self._submit_groups(tasks.payloads, self._send(work), items)
        with_notes = ((kept, self._submit(None, tasks.notes, kept)) for kept in submitted)
        for kept, notes in self._ahead(with_notes):
            for item, (payloads, note) in enumerate(self._fetch(notes)):
                places = (tasks.OnWorker(kept, item, n, self._payload) for n in range(payloads))
                yield list(map(Handle, places)), note

    def reduce[ShardItem: OfShard, Counted: Divisible, Result](
        self,
        step: str,
        count: Callable[[ShardItem], Counted],
        items: Iterable[ShardItem],
        total: int,
        add_up: Summing[Counted, Result],
        earlier: Sequence[Counted] = (),
    ) -> list[Result]:
        """Each share of the keys is added up on one worker, in the order of the shards."""
        self.progress(step, 0, total)
        homes = list(self._await_workers())
        shares = min(PARTS, max(min(len(homes), total), total // _SHARDS_PER_SHARE, 1))
        work = self._send(tasks.Reduction(count, add_up, shares))
        pieces = [
            self._client.map(getitem, [counts] * shares, range(shares), pure=False)
            for counts in self._submit_groups(tasks.counts_by_share, work, items)
        ]
        for done, of_group in enumerate(pieces, 1):
            self._await(of_group[0])
            self.progress(step, total * done // len(pieces), total)
        earlier_pieces = [counts.split(shares) for counts in earlier]
        sums = [
            self._submit(
                homes[share % len(homes)],
                tasks.sum_of_share,
                work,
                tasks.packed([split[share] for split in earlier_pieces]),
                *(of_group[share] for of_group in pieces),
            )
            for share in range(shares)
        ]
        return list(map(self._fetch, sums))

    def _send(self, work: object) -> Future:
        """Send a step's function, which holds the agent, once for all its tasks.

        It goes as a task, not as scattered data, so that the scheduler restores it if lost.
        """
        return self._submit(None, bytes, tasks.packed_step(work))

    def _submit_groups(
        self, task: Callable[..., object], work: Future, items: Iterable[OfShard]
    ) -> Iterator[Future]:
        """Submit a task for the items of each group, as the futures are asked for."""
        for group, of_group in groupby(items, lambda item: self._group(item.shard)):
            packed, inputs = tasks.packed_with_inputs(list(of_group))
            yield self._submit(group.home, task, work, packed, *inputs)

    def _group(self, shard: int) -> _Group:
        """The shard's group. A new one goes to the worker that has the fewest shards a thread."""
        while shard >= len(self._group_of_shard):
            self._threads = threads = self._await_workers()
            home = min(threads, key=lambda worker: self._shards_at[worker] / threads[worker])
            # A group adds at most about a quarter to a worker's shards, so all get nearly as many.
            size = min(1 + self._shards_at[home] // (4 * threads[home]), _LARGEST_GROUP)
            self._shards_at[home] += size
            self._group_of_shard += [_Group(len(self._group_of_shard), size, home)] * size
        return self._group_of_shard[shard]

    def _submit(self, home: str | None, task: Callable[..., object], *arguments: object) -> Future:
        """Another worker takes the task if its `home` is dead, or has far too much to do."""
        placement = {"workers": [home], "allow_other_workers": True} if home else {}
        return self._client.submit(task, *arguments, pure=False, **placement)

    def _ahead[Result](self, submitted: Iterator[Result]) -> Iterator[Result]:
        """Give the tasks in order, with enough later ones submitted to keep all workers busy."""
        waiting = deque[Result]()
        while True:
            wanted = _TASKS_PER_THREAD * sum(self._threads.values())
            waiting.extend(islice(submitted, max(wanted - len(waiting), 1)))
            if not waiting:
                return
            yield waiting.popleft()

    def _payload(self, kept: Future, item: int, number: int) -> Columns:
        payload: Columns = self._fetch(self._submit(None, tasks.payload, kept, item, number))
        return payload

    def _fetch(self, future: Future) -> Any:
        self._await(future)
        with self._noticing_losses():
            return tasks.unpacked(future.result())  # A large model may take long to come.

    def _await(self, future: Future) -> None:
        """Wait until a task has ended, for as long as the cluster has workers."""
        while not future.done():
            with self._noticing_losses():
                try:
                    future.exception(timeout=_POLL_INTERVAL)  # It waits, and fetches no result.
                except TimeoutError:
                    self._threads = self._await_workers()

    def _await_workers(self) -> dict[str, int]:
        """Return each worker's number of threads, once there is a worker."""
        with self._noticing_losses():
            while not (threads := self._client.nthreads()):
                try:
                    self._client.wait_for_workers(1, timeout=_WORKER_TIMEOUT)
                except TimeoutError:
                    raise AgentError(
                        f"The Dask scheduler at {self._address} has no workers. "
                        "Start `dask worker`."
                    ) from None
        return dict(threads)

    @contextmanager
    def _noticing_losses(self) -> Iterator[None]:
        try:
            yield
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise AgentError(
                f"The cluster at {self._address} lost a task ({type(error).__name__}). Check "
                "that its scheduler runs, and that its workers have SOMAgent and memory enough."
            ) from None

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._client.close()
