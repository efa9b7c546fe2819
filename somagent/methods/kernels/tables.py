"""Sums by key: a `Tally` to add to, and the frozen `Table` that models are made of."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from somagent.corpus.caching import cached_property
from somagent.corpus.columns import Array, Columns, Floats, Ints, Keys
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.methods.kernels.simd import TILE, equal_bits, lowest_bit, prefetch

_HALF_BITS = np.uint64(32)
# A bucket of `Table.slots` is a row of 32-bit numbers: the high halves of its keys, the number of
# keys that came to it, the bits of their values, and a zero. It fills one line of the cache.
_BUCKET_KEYS = TILE - 1
_COUNT, _VALUES, _BUCKET_WIDTH = _BUCKET_KEYS, TILE, 2 * TILE
_CACHE_LINE = 64  # bytes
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
    def viewing(cls, keys: Keys, values: Floats) -> Table:
        """A table of read-only views, so that kernels are compiled for one type of array only."""
        values = np.ascontiguousarray(values, np.float32)
        return cls(np.ascontiguousarray(keys).view(), values.view())

    @classmethod
    def join(cls, tables: Sequence[Table]) -> Table:
        """Concatenate tables that have no key in common."""
        keys = np.concatenate([table.keys for table in tables])
        return cls(keys, np.concatenate([table.values for table in tables]))

    @property
    def slots(self) -> Ints:
        """The entries as a hash table, in which `look_up` mostly reads one line of memory."""
        with _INDEXING:
            return self._slots

    @cached_property
    def _slots(self) -> Ints:
        buckets = 1 << (2 * len(self.keys) // _BUCKET_KEYS).bit_length()  # It is at most half full.
        room = np.zeros((buckets + 1) * _CACHE_LINE, np.uint8)
        aligned = room[-room.ctypes.data % _CACHE_LINE :][: buckets * _CACHE_LINE]
        slots = aligned.view(np.uint32).reshape(buckets, _BUCKET_WIDTH)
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

    def add(self, keys: Keys, values: Floats) -> Tally:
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
def _bucket_of(slots: Ints, key: np.uint64) -> np.uint64:
    """A key's first bucket. If that is full, the key is in the next one that is not."""
    return key & np.uint64(len(slots) - 1)


@inner_step
def fetch(slots: Ints, key: np.uint64) -> None:
    """Begin to read a key's bucket from memory, so that a later `look_up` need not wait."""
    prefetch(slots, _bucket_of(slots, key) * np.uint64(_BUCKET_WIDTH))


@in_place_kernel
def _fill(slots: Ints, keys: Keys, bits: Ints) -> None:
    """Put each key and the bits of its value into the first of its buckets that has room."""
    for n in range(len(keys)):
        fetch(slots, keys[min(n + _AHEAD, len(keys) - 1)])
        bucket = _bucket_of(slots, keys[n])
        while slots[bucket, _COUNT] >= _BUCKET_KEYS:
            slots[bucket, _COUNT] += 1
            bucket = _bucket_of(slots, bucket + np.uint64(1))
        place = slots[bucket, _COUNT]
        slots[bucket, place], slots[bucket, _VALUES + place] = keys[n] >> _HALF_BITS, bits[n]
        slots[bucket, _COUNT] += 1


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
def look_up(slots: Ints, key: np.uint64) -> np.float32:
    """The value of a key in `Table.slots`, or zero if it is missing."""
    bucket = _bucket_of(slots, key)
    while True:
        matches = equal_bits(slots, bucket * np.uint64(_BUCKET_WIDTH), np.uint32(key >> _HALF_BITS))
        # Hits and misses alternate at random, so a miss takes no branch: it reads the last zero.
        place = np.uint64(lowest_bit(matches | np.uint64(1 << _COUNT)))
        has_overflowed = np.uint64(slots[bucket, _COUNT] > _BUCKET_KEYS)
        if place + has_overflowed <= np.uint64(_COUNT):
            return np.uint32(slots[bucket, np.uint64(_VALUES) + place]).view(np.float32)
        bucket = _bucket_of(slots, bucket + np.uint64(1))


@in_place_kernel
def _look_up_all(slots: Ints, keys: Keys, values: Floats) -> None:
    for n in range(len(keys)):
        fetch(slots, keys[min(n + _AHEAD, len(keys) - 1)])
        values[n] = look_up(slots, keys[n])
