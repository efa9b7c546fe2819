"""Sums by key: a `Tally` to add to, and the frozen `Table` that models are made of."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from somagent.corpus.caching import cached_property
from somagent.corpus.columns import Array, Columns, Floats, Ints, Keys
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.methods.kernels.simd import prefetch

_SECOND_HASH = np.uint64(0xD6E8FEB86659FD93)  # Multiplying by this gives a key's second slot.
_HALF_BITS = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_SLOTS_PER_KEY = 2.2  # A cuckoo table with two hashes must be less than half full.
_MOST_EVICTIONS = 500  # A longer chain of evictions is taken for a cycle.
_KEYS_PER_FILTER_WORD = 8  # At most so many keys share 64 bits, so 5% of absent keys pass.
_BIT_OF_WORD, _BIT_CHOICE = np.uint64(63), np.uint64(6)  # Six bits of a key choose one of 64.
_AHEAD = 16  # A slot is fetched from memory so many keys before it is needed.
_SLOT = np.dtype([("key", np.uint64), ("sum", np.float64)])
_INDEXING = threading.Lock()  # All threads ask for a new model's slots at once; one makes them.


@dataclass(frozen=True, eq=False)
class Table(Columns):
    """Float32 values by key; a missing key has the value zero."""

    keys: Keys
    values: Floats

    @classmethod
    def viewing(cls, keys: Keys, values: Floats) -> "Table":
        """A table of read-only views, so that kernels are compiled for one type of array only."""
        values = np.ascontiguousarray(values, np.float32)
        return cls(np.ascontiguousarray(keys).view(), values.view())

    @property
    def slots(self) -> Keys:
        """The entries as a cuckoo hash table, in which `look_up` needs no branch.

        A slot holds the high half of a key, and in its low half the bits of the value.
        """
        with _INDEXING:
            return self._slots

    @cached_property
    def _slots(self) -> Keys:
        size = 1 << (int(_SLOTS_PER_KEY * len(self.keys)) + 1).bit_length()
        while not _place(self.keys, slots := np.zeros(size, np.uint64)):
            size *= 2
        _fill(slots, self.keys, self.values.view(np.uint32))
        return slots

    @property
    def filter(self) -> Keys:
        """A Bloom filter of the keys, for `may_hold`. It is far smaller than the slots."""
        with _INDEXING:
            return self._filter

    @cached_property
    def _filter(self) -> Keys:
        words = np.zeros(1 << (len(self.keys) // _KEYS_PER_FILTER_WORD).bit_length(), np.uint64)
        _set_bits(words, self.keys)
        return words

    def __getitem__(self, keys: Keys) -> Floats:
        values = np.empty(len(keys), np.float32)
        _look_up_all(self.slots, np.require(keys, requirements=["C", "W"]), values)
        return values


class Tally:
    """Sums by non-zero key. The same additions in the same order give the same table."""

    def __init__(self) -> None:
        self._slots = np.zeros(16, _SLOT)
        self._used = 0

    def add(self, keys: Keys, values: Floats) -> "Tally":
        """Add each value to the sum of its key, and return the tally."""
        needed = 3 * (self._used + len(keys)) // 2  # Probing slows down past two thirds full.
        if needed >= len(self._slots):
            old, self._slots = self._slots, np.zeros(1 << needed.bit_length(), _SLOT)
            _move(old, self._slots)
        batch = Table.viewing(keys, values)
        self._used += _add(self._slots, batch.keys, batch.values)
        return self

    def merge(self, table: Table) -> None:
        self.add(table.keys, table.values)

    def table(self, discount: float = 0.0) -> Table:
        """Freeze the sums, less `discount`. Those that do not exceed it are left out."""
        sums = self.between(discount, np.inf)
        return Table(sums.keys, sums.values - np.float32(discount))

    def between(self, low: float, high: float) -> Table:
        """Freeze the sums that exceed `low`, and do not exceed `high`."""
        keys, values = np.empty(self._used + 1, np.uint64), np.empty(self._used + 1, np.float32)
        size = _list_entries(self._slots, float(low), float(high), keys, values)
        return Table(keys[:size].copy(), values[:size].copy())


def total(tables: Iterable[Table], discount: float = 0.0) -> Table:
    """Add tables up by key, and take `discount` from each sum."""
    tally = Tally()
    for table in tables:
        tally.merge(table)
    return tally.table(discount)


@inner_step
def _slot_of(slots: Array, key: np.uint64) -> np.uint64:
    """Find a key's slot in a tally by linear probing, or the free one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    at = key & mask
    while min(slots[at].key ^ key, slots[at].key):  # It is neither this key's slot nor free.
        at = (at + np.uint64(1)) & mask
    return at


@in_place_kernel
def _add(slots: Array, keys: Keys, values: Floats) -> int:
    """Add to a tally's slots, and return the number of new keys."""
    added = 0
    for n in range(len(keys)):
        prefetch(slots, keys[min(n + _AHEAD, len(keys) - 1)] & np.uint64(len(slots) - 1))
        at = _slot_of(slots, keys[n])
        added += slots[at].key == 0
        slots[at].key = keys[n]
        slots[at].sum += values[n]
    return added


@in_place_kernel
def _move(old: Array, slots: Array) -> None:
    """Copy a tally's sums into larger, empty slots."""
    for n in range(len(old)):
        if old[n].key:
            at = _slot_of(slots, old[n].key)
            slots[at].key, slots[at].sum = old[n].key, old[n].sum


@in_place_kernel
def _list_entries(slots: Array, low: float, high: float, keys: Keys, values: Floats) -> int:
    """Write the keys and sums that `Tally.between` asks for, and return their number."""
    found = 0
    for at in range(len(slots)):  # Every slot is written and only some are kept, to save a branch.
        value = np.float32(slots[at].sum)
        keys[np.uint64(found)], values[np.uint64(found)] = slots[at].key, value
        found += (slots[at].key != 0) & (value > low) & (value <= high)
    return found


@inner_step
def _two_slots(key: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """The two slots that a key may be in, in a cuckoo table whose size is a power of two."""
    mask = np.uint64(size - 1)
    return key & mask, (key * _SECOND_HASH >> _HALF_BITS) & mask


@in_place_kernel
def _place(keys: Keys, slots: Keys) -> bool:
    """Write each key's row, from 1, to one of its two slots. Return false if they do not fit."""
    for n in range(len(keys)):
        prefetch(slots, _two_slots(keys[min(n + _AHEAD, len(keys) - 1)], len(slots))[0])
        first, second = _two_slots(keys[n], len(slots))
        at = second if slots[first] else first
        moving = np.uint64(n + 1)
        for _ in range(_MOST_EVICTIONS):
            moving, slots[at] = slots[at], moving
            if not moving:
                break
            first, second = _two_slots(keys[moving - np.uint64(1)], len(slots))
            at = second if at == first else first
        else:
            return False
    return True


@in_place_kernel
def _fill(slots: Keys, keys: Keys, bits: Ints) -> None:
    """Replace the rows that `_place` wrote by what `Table.slots` holds."""
    for slot in range(len(slots) if len(keys) else 0):
        is_taken = np.uint64(slots[slot] > 0)  # A product with this saves a branch.
        row = slots[slot] - is_taken
        slots[slot] = (keys[row] & ~_LOW_HALF | np.uint64(bits[row])) * is_taken


@inner_step
def _filter_bits(words: Keys, key: np.uint64) -> tuple[np.uint64, np.uint64, np.uint64]:
    """The word of a filter that stands for a key, and the positions of its two bits there."""
    word = (key >> _HALF_BITS) & np.uint64(len(words) - 1)
    return word, key & _BIT_OF_WORD, (key >> _BIT_CHOICE) & _BIT_OF_WORD


@in_place_kernel
def _set_bits(words: Keys, keys: Keys) -> None:
    for n in range(len(keys)):
        word, first, second = _filter_bits(words, keys[n])
        words[word] |= np.uint64(1) << first | np.uint64(1) << second


@inner_step
def may_hold(words: Keys, key: np.uint64) -> np.uint64:
    """One if the table that has this `filter` may hold a key, and zero if it surely does not."""
    word, first, second = _filter_bits(words, key)
    passes: np.uint64 = words[word] >> first & words[word] >> second & np.uint64(1)
    return passes


@inner_step
def look_up(slots: Keys, key: np.uint64) -> np.float32:
    """The value of a key in `Table.slots`, or zero if it is missing."""
    first, second = _two_slots(key, len(slots))
    tag = key & ~_LOW_HALF
    bits = min(slots[first] ^ tag, slots[second] ^ tag)  # The high half is zero on a match.
    # Hits and misses alternate at random, and LLVM would turn any comparison into a branch.
    ones_if_found = ((bits >> _HALF_BITS) - np.uint64(1)) >> _HALF_BITS
    return np.uint32(bits & ones_if_found).view(np.float32)


@in_place_kernel
def _look_up_all(slots: Keys, keys: Keys, values: Floats) -> None:
    for n in range(len(keys)):
        values[n] = look_up(slots, keys[n])
