"""Sums by key: a `Tally` to add to, and the frozen `Table` that models are made of."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Array, Columns, Floats, Keys
from somagent.corpus.compiled import kernel

_SECOND_HASH = np.uint64(0xD6E8FEB86659FD93)  # Multiplying by this gives a key's second slot.
_HALF_BITS = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_SLOTS_PER_KEY = 2.2  # A cuckoo table with two hashes must be less than half full.
_MOST_EVICTIONS = 500  # A longer chain of evictions is taken for a cycle.
_SLOT = np.dtype([("key", np.uint64), ("sum", np.float32)])


@dataclass(frozen=True, eq=False)
class Table(Columns):
    """Float32 values by key; a missing key has the value zero."""

    keys: Keys
    values: Floats

    @cached_property
    def slots(self) -> Keys:
        """The entries as a cuckoo hash table, in which `look_up` needs no branch.

        A slot holds the high half of a key, and in its low half the bits of the value.
        """
        size = 1 << (int(_SLOTS_PER_KEY * len(self.keys)) + 1).bit_length()
        while not len(slots := _cuckoo_table(self.keys, self.values.view(np.uint32), size)):
            size *= 2
        return slots

    def __getitem__(self, keys: Keys) -> Floats:
        return _look_up_all(self.slots, np.require(keys, requirements=["C", "W"]))


class Tally:
    """Float32 sums by non-zero key. The same additions in the same order give the same table."""

    def __init__(self) -> None:
        self._slots = np.zeros(16, _SLOT)
        self._used = 0

    def add(self, keys: Keys, values: Floats) -> "Tally":
        """Add each value to the sum of its key, and return the tally."""
        needed = 3 * (self._used + len(keys)) // 2  # Probing slows down past two thirds full.
        if needed >= len(self._slots):
            old, self._slots = self.table(), np.zeros(1 << needed.bit_length(), _SLOT)
            _add(self._slots, old.keys, old.values)
        # A Table makes these views read-only, so that `_add` is compiled for one type only.
        batch = Table(keys.view(), values.astype(np.float32, copy=False).view())
        self._used += _add(self._slots, batch.keys, batch.values)
        return self

    def merge(self, table: Table) -> None:
        self.add(table.keys, table.values)

    def table(self, discount: float = 0.0) -> Table:
        """Freeze the sums, less `discount`. Those that do not exceed it are left out."""
        keys, values = _entries(self._slots, float(discount))
        return Table(keys, values - np.float32(discount))


def total(tables: Iterable[Table], discount: float = 0.0) -> Table:
    """Add tables up by key, and take `discount` from each sum."""
    tally = Tally()
    for table in tables:
        tally.merge(table)
    return tally.table(discount)


@kernel
def _add(slots: Array, keys: Keys, values: Floats) -> int:
    """Add to a hash table with linear probing, and return the number of new keys."""
    mask, added = np.uint64(len(slots) - 1), 0
    for n in range(len(keys)):
        at = keys[n] & mask
        while slots[at].key != keys[n] and slots[at].key != 0:
            at = (at + np.uint64(1)) & mask
        added += slots[at].key == 0
        slots[at].key = keys[n]
        slots[at].sum += values[n]
    return added


@kernel
def _entries(slots: Array, above: float) -> tuple[Keys, Floats]:
    """The keys and the sums of the slots whose sum is more than `above`."""
    keys, values = np.empty(len(slots), np.uint64), np.empty(len(slots), np.float32)
    found = 0
    for at in range(len(slots)):  # Every slot is written and only some are kept, to save a branch.
        keys[found], values[found] = slots[at].key, slots[at].sum
        found += (slots[at].key != 0) & (slots[at].sum > above)
    return keys[:found].copy(), values[:found].copy()


@kernel
def _two_slots(key: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """The two slots that a key may be in, in a cuckoo table whose size is a power of two."""
    mask = np.uint64(size - 1)
    return key & mask, (key * _SECOND_HASH >> _HALF_BITS) & mask


@kernel
def _cuckoo_table(keys: Keys, bits: Keys, size: int) -> Keys:
    """Place each key in one of its two slots, or return an empty array if they do not fit."""
    occupant = np.full(size, -1, np.int32)
    for n in range(len(keys)):
        first, second = _two_slots(keys[n], size)
        at = first if occupant[first] < 0 else second
        moving = n
        for _ in range(_MOST_EVICTIONS):
            moving, occupant[at] = occupant[at], moving
            if moving < 0:
                break
            first, second = _two_slots(keys[moving], size)
            at = second if at == first else first
        else:
            return np.zeros(0, np.uint64)
    slots = np.zeros(size, np.uint64)
    for slot in range(size):
        if occupant[slot] >= 0:
            slots[slot] = keys[occupant[slot]] & ~_LOW_HALF | np.uint64(bits[occupant[slot]])
    return slots


@kernel
def look_up(slots: Keys, key: np.uint64) -> np.float32:
    """The value of a key in `Table.slots`, or zero if it is missing."""
    first, second = _two_slots(key, len(slots))
    tag = key & ~_LOW_HALF
    bits = min(slots[first] ^ tag, slots[second] ^ tag)  # The high half is zero on a match.
    # A product, not an `if`: hits and misses alternate at random, so a branch is mispredicted.
    return np.uint32(bits * np.uint64(bits <= _LOW_HALF)).view(np.float32)


@kernel
def _look_up_all(slots: Keys, keys: Keys) -> Floats:
    values = np.empty(len(keys), np.float32)
    for n in range(len(keys)):
        values[n] = look_up(slots, keys[n])
    return values
