"""Sums by key over a whole corpus, split by key so that many threads can add at once.

Each part adds its keys in the order in which they were given, so the sums are the same for any
number of threads.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol, Self

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys
from somagent.corpus.compiled import in_place_kernel
from somagent.methods.kernels.tables import Table, Tally

_PART_BITS = 5  # The highest so many bits of a key, which must be a hash, choose its part.
PARTS = 1 << _PART_BITS
_PART_SHIFT = np.uint64(64 - _PART_BITS)
_BATCH = 2_000_000  # So many addends are gathered before the threads add them.
_STEP = 32_000  # A tally makes room for all that it is given at once, so it gets so many at a time.


class SideBySide(Protocol):
    def __call__[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item], /
    ) -> Iterable[Result]:
        """Do `work` on each item, perhaps in several threads, and give the results in order."""


class Divisible(Protocol):
    def split(self, shares: int) -> Sequence[Self]:
        """Divide counts by key, so that each share can be added up on another machine."""


# This adds up all shards' counts.
type Summing[Counted: Divisible, Result] = Callable[[Iterable[Counted], SideBySide], Result]


class Addends(NamedTuple):
    """Values to add to the sums of their keys, which may repeat. They are sorted by part."""

    keys: Keys
    values: Floats
    starts: Ints  # Part n has the rows starts[n]:starts[n + 1].

    @classmethod
    def of(cls, keys: Keys, values: Floats) -> Addends:
        given = Table.viewing(keys, values)
        starts = np.zeros(PARTS + 2, np.int64)
        addends = cls(np.empty_like(given.keys), np.empty_like(given.values), starts[:-1])
        _sort_by_part(given.keys, given.values, addends.keys, addends.values, starts)
        return addends

    def split(self, shares: int) -> list[Addends]:
        """Give each share the rows of some consecutive parts, and none of the others."""
        bounds = [int(self.starts[share * PARTS // shares]) for share in range(shares + 1)]
        return [
            Addends(
                self.keys[begin:end], self.values[begin:end], self.starts.clip(begin, end) - begin
            )
            for begin, end in pairwise(bounds)
        ]


class SplitTally:
    """Like a `Tally`, for keys that are hashes."""

    def __init__(self, side_by_side: SideBySide = map) -> None:
        self._side_by_side = side_by_side
        self._parts = [Tally() for _ in range(PARTS)]
        self._waiting: list[Addends] = []

    def add(self, addends: Addends) -> None:
        self._waiting.append(addends)
        if sum(len(waiting.keys) for waiting in self._waiting) >= _BATCH:
            self._each_part(lambda part: None)

    def table(self, freeze: Callable[[Tally], Table] = Tally.table) -> Table:
        """Join the tables that `freeze` makes of the parts."""
        return Table.join(self._each_part(freeze))

    def _each_part[Result](self, work: Callable[[Tally], Result]) -> list[Result]:
        """Add what is waiting to each part, and then do `work` on it."""
        waiting, self._waiting = self._waiting, []

        def catch_up(part: int) -> Result:
            if waiting:
                rows = [slice(*addends.starts[part : part + 2].tolist()) for addends in waiting]
                keys = np.concatenate([a.keys[r] for a, r in zip(waiting, rows, strict=True)])
                values = np.concatenate([a.values[r] for a, r in zip(waiting, rows, strict=True)])
                for at in range(0, len(keys), _STEP):
                    self._parts[part].add(keys[at : at + _STEP], values[at : at + _STEP])
            return work(self._parts[part])

        return list(self._side_by_side(catch_up, range(PARTS)))


@in_place_kernel
def _sort_by_part(keys: Keys, values: Floats, out: Keys, out_values: Floats, starts: Ints) -> None:
    """A counting sort. `starts[n + 1]` is part n's next free row, and ends as its end."""
    for n in range(len(keys)):
        starts[(keys[n] >> _PART_SHIFT) + np.uint64(2)] += 1
    for part in range(PARTS):
        starts[part + 2] += starts[part + 1]
    for n in range(len(keys)):
        cursor = (keys[n] >> _PART_SHIFT) + np.uint64(1)
        row = np.uint64(starts[cursor])
        out[row], out_values[row] = keys[n], values[n]
        starts[cursor] += 1
