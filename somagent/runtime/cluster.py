"""The same work on shards, done by the workers of a Dask cluster.

They share no disk with the run: each task takes its shard along, and the agent is sent once a step.
"""

import logging
import pickle
import sys
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from somagent.corpus.columns import USER_MODULES
from somagent.errors import AgentError, ConfigError
from somagent.runtime.workers import Item, Progress, Result, Workers
from somagent.version import __version__

try:
    import cloudpickle
    import distributed
except ImportError:
    raise ConfigError(
        '--cluster needs the `cluster` extra. In a checkout, run: pip install ".[cluster]"'
    ) from None

_CONNECT_TIMEOUT = 10  # seconds to reach the scheduler
_WORKER_TIMEOUT = 60  # seconds to wait while the cluster has no worker
_POLL_INTERVAL = 10  # seconds that a task is awaited before checking that there still are workers
_TASKS_PER_THREAD = 2  # One is on its way while a worker's thread is busy with the other.


@lru_cache(maxsize=1)
def _unpickled(work: bytes) -> Any:
    """Unpickle a step's function once, for all the shards that a worker gets."""
    return pickle.loads(work)


def _run_task(work: bytes, item: bytes, version: str) -> bytes:
    """On a worker, apply a pickled function to a pickled item, and pickle the result."""
    if version != __version__:
        raise ConfigError(f"A worker has SOMAgent {__version__}, not {version}. Install the same.")
    return pickle.dumps(_unpickled(work)(pickle.loads(item)), protocol=5)


class Cluster(Workers):
    """Workers that hand their tasks to a Dask scheduler.

    A local thread waits for each task, so results keep their order and few are held at a time.
    """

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
            self._await_workers()
        except AgentError:
            self._client.close()
            raise
        super().__init__(_TASKS_PER_THREAD * sum(self._client.nthreads().values()), progress)

    def _await_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_TIMEOUT)
        except (TimeoutError, OSError):
            raise AgentError(
                f"The Dask scheduler at {self._address} has no workers. Start `dask worker`."
            ) from None

    def anywhere(self, work: Callable[[Item], Result]) -> Callable[[Item], Result]:
        """Send `work` to the cluster, and return a function that applies it there."""
        # The workers cannot import a user's agent from a file, so its code is sent too.
        for name in [name for name in sys.modules if name.startswith(USER_MODULES)]:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        # It goes as a task, not as scattered data, so that the scheduler restores it if lost.
        sent_work = self._client.submit(bytes, cloudpickle.dumps(work), pure=False)

        def work_on_cluster(item: Item) -> Result:
            task = self._client.submit(
                _run_task, sent_work, cloudpickle.dumps(item), __version__, pure=False
            )
            result: Result = pickle.loads(self._result(task))
            return result

        return work_on_cluster

    def _result(self, task: Any) -> bytes:
        """Wait for a task's pickled result, for as long as the cluster has workers."""
        while True:
            try:
                pickled: bytes = task.result(timeout=_POLL_INTERVAL)
                return pickled
            except TimeoutError:
                self._await_workers()
            except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
                raise AgentError(
                    f"The cluster at {self._address} lost a task ({type(error).__name__}). Check "
                    "that its scheduler runs, and that its workers have SOMAgent and memory enough."
                ) from None

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._client.close()
