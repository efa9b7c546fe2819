"""A heap and a hash table for kernels, both kept in arrays that the caller allocates once."""

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints, Keys
from somagent.corpus.compiled import inner_step, kernel

_SMALLEST_TABLE = 16


@inner_step
def push(priorities: Floats, heap: Ints, size: int, priority: float | np.float32, item: int) -> int:
    """Add an item to a heap whose highest priority is at index 0, and return the new size."""
    at = size
    while at and priorities[(at - 1) >> 1] < priority:
        parent = (at - 1) >> 1
        priorities[at], heap[at] = priorities[parent], heap[parent]
        at = parent
    priorities[at], heap[at] = priority, item
    return size + 1


@inner_step
def pop(priorities: Floats, heap: Ints, size: int) -> int:
    """Remove the item at index 0 of a heap, and return the new size."""
    size -= 1
    at, priority, item = 0, priorities[size], heap[size]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        # The higher child is chosen by addition, since a branch here cannot be predicted.
        child += priorities[child + 1] > priorities[child]
        if priorities[child] <= priority:
            break
        priorities[at], heap[at] = priorities[child], heap[child]
        at = child
    priorities[at], heap[at] = priority, item
    return size


@kernel
def new_table(entries: int) -> tuple[Keys, Ints]:
    """Make the keys and numbers of an empty hash table, which `entries` fill half at most."""
    size = _SMALLEST_TABLE
    while size < 2 * entries:
        size *= 2
    return np.zeros(size, np.uint64), np.full(size, -1, np.int32)


@inner_step
def number_for(keys: Array, numbers: Ints, key: np.uint64, first: int, new: int) -> int:
    """Return the key's number in a hash table. A key that has none is given the number `new`.

    Numbers below `first` count as absent, so raising `first` empties the table at no cost.
    """
    mask = np.uint64(len(keys) - 1)
    at = key & mask
    while numbers[at] >= first and keys[at] != key:
        at = (at + np.uint64(1)) & mask
    if numbers[at] < first:
        keys[at], numbers[at] = key, new
    return int(numbers[at])
