"""What the workers of a Dask cluster run, and how its arguments and results travel.

Everything travels as bytes, so that Dask neither looks into it nor needs a user's classes.
"""

import io
import pickle
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import cloudpickle

from somagent.blackboard.store import Handle, Remote
from somagent.corpus.columns import USER_MODULES, Columns
from somagent.errors import ConfigError
from somagent.methods.kernels.split_tally import Summing
from somagent.version import __version__


@dataclass(frozen=True)
class Kept:
    """What one task has made and left on its worker: the payloads of each item, and its note."""

    payloads: list[Sequence[Columns]]
    notes: bytes

    def __sizeof__(self) -> int:
        """By this, Dask decides what to spill to the worker's disk and what is worth moving."""
        return len(self.notes) + sum(payload.nbytes for payload in chain(*self.payloads))


@dataclass(frozen=True, eq=False)
class OnWorker(Remote):
    """One payload of a `Kept`, as the run's own process knows it."""

    kept: Any  # Dask's future
    item: int
    number: int
    fetch: Callable[[Any, int, int], Columns]

    def get(self) -> Columns:
        return self.fetch(self.kept, self.item, self.number)


class Reduction(NamedTuple):
    """A step that counts in each shard, and adds the counts up in so many shares."""

    count: Callable[[Any], Any]
    add_up: Summing[Any, Any]
    shares: int


class _ItemPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes, for a payload that is on a worker, its place among the task's `inputs`."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.inputs: dict[Any, int] = {}

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Handle) and isinstance(place := value.held, OnWorker):
            position = self.inputs.setdefault(place.kept, len(self.inputs))
            return _input, (position, place.item, place.number)
        return super().reducer_override(value)


def _input(position: int, item: int, number: int) -> Handle:
    """Stands in a pickle for the function that `_ItemUnpickler` puts in its place."""
    raise pickle.UnpicklingError("a task's items can be read only with its inputs")


class _ItemUnpickler(pickle.Unpickler):
    def __init__(self, items: bytes, inputs: Sequence[Kept]) -> None:
        super().__init__(io.BytesIO(items))
        self._inputs = inputs

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != (__name__, _input.__name__):
            return super().find_class(module, name)
        inputs = self._inputs
        return lambda position, item, number: Handle(inputs[position].payloads[item][number])


def packed(value: object) -> bytes:
    """Pickle a value. Workers cannot import a user's agent from a file, so its code goes too."""
    for name in [name for name in sys.modules if name.startswith(USER_MODULES)]:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    pickled: bytes = cloudpickle.dumps(value)
    return pickled


def packed_with_inputs(items: list[Any]) -> tuple[bytes, list[Any]]:
    """Pickle a task's items, and list the futures of the payloads that they refer to."""
    pickler = _ItemPickler(file := io.BytesIO())
    pickler.dump(items)
    return file.getvalue(), list(pickler.inputs)


def unpacked(value: bytes) -> Any:
    return pickle.loads(value)


def packed_step(work: object) -> bytes:
    """Pickle a step's function, with the version that a worker must have to read it."""
    return packed((__version__, packed(work)))


@lru_cache(maxsize=1)
def _step(work: bytes) -> Any:
    """Unpickle a step's function once, for all the tasks that a worker gets."""
    version, function = unpacked(work)
    if version != __version__:
        raise ConfigError(f"A worker has SOMAgent {__version__}, not {version}. Install the same.")
    return unpacked(function)


def _items(items: bytes, inputs: Sequence[Kept]) -> Iterable[Any]:
    listed: list[Any] = _ItemUnpickler(items, inputs).load()
    return listed


def results(work: bytes, items: bytes, *inputs: Kept) -> bytes:
    return packed(list(map(_step(work), _items(items, inputs))))


def payloads(work: bytes, items: bytes, *inputs: Kept) -> Kept:
    made = list(map(_step(work), _items(items, inputs)))
    counted_notes = [(len(of_item), note) for of_item, note in made]
    return Kept([of_item for of_item, _ in made], packed(counted_notes))


def notes(kept: Kept) -> bytes:
    """Each item's number of payloads, and its note."""
    return kept.notes


def payload(kept: Kept, item: int, number: int) -> bytes:
    return packed(kept.payloads[item][number])


def counts_by_share(work: bytes, items: bytes, *inputs: Kept) -> list[bytes]:
    """For each share, its piece of every item's counts."""
    count, _, shares = _step(work)
    by_item = [count(item).split(shares) for item in _items(items, inputs)]
    return [packed(pieces) for pieces in zip(*by_item, strict=True)]


def sum_of_share(work: bytes, *pieces: bytes) -> bytes:
    return packed(_step(work).add_up(chain.from_iterable(map(unpacked, pieces)), map))
