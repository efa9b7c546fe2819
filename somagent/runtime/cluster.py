"""The same work on shards, done by the workers of a Dask cluster. They share no disk with the run:
each task takes its shard along, and the agent is sent once a step."""

import logging
import pickle
import sys
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from somagent.errors import AgentError, ConfigError
from somagent.runtime.config import USER_MODULES
from somagent.runtime.workers import Item, Progress, Result, Workers
from somagent.version import __version__

try:
    import cloudpickle
    import distributed
except ImportError:
    raise ConfigError(
        '--cluster needs the `cluster` extra. In a checkout, run: pip install ".[cluster]"'
    ) from None

_CONNECTING, _PATIENCE = 10, 60  # seconds: to reach the scheduler, and to wait for a first worker


@lru_cache(maxsize=1)
def _unpacked(work: bytes) -> Any:
    return pickle.loads(work)


def _do(work: bytes, item: bytes, version: str) -> bytes:
    if version != __version__:
        raise ConfigError(f"A worker has SOMAgent {__version__}, not {version}. Install the same.")
    return pickle.dumps(_unpacked(work)(pickle.loads(item)), protocol=5)


class Cluster(Workers):
    """A thread here waits for each task there, so results keep their order and their bound."""

    def __init__(self, address: str, progress: Progress | None = None) -> None:
        self._address = address
        warnings.filterwarnings("ignore", "Sending large graph")  # a model is large by nature
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # failures are raised here
        try:
            self._client: Any = distributed.Client(
                address, timeout=_CONNECTING, set_as_default=False, direct_to_workers=False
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
        super().__init__(2 * sum(self._client.nthreads().values()), progress)

    def _await_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except (TimeoutError, OSError):
            raise AgentError(
                f"The Dask scheduler at {self._address} has no workers. Start `dask worker`."
            ) from None

    def anywhere(self, work: Callable[[Item], Result]) -> Callable[[Item], Result]:
        for name in [name for name in sys.modules if name.startswith(USER_MODULES)]:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        # A task and not scattered data, so that the scheduler restores it when a worker dies.
        sent = self._client.submit(bytes, cloudpickle.dumps(work), pure=False)

        def there(item: Item) -> Result:
            packed = cloudpickle.dumps(item)
            task = self._client.submit(_do, sent, packed, __version__, pure=False)
            result: Result = pickle.loads(self._result(task))
            return result

        return there

    def _result(self, task: Any) -> bytes:
        while True:
            try:
                packed: bytes = task.result(timeout=_CONNECTING)
                return packed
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
