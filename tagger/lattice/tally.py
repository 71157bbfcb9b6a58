"""Sums of weights by key, for tables that are too large and too empty to lay out in full."""

import cython
import numpy as np

from tagger.arrays import Doubles, Longs

EMPTY = cython.declare(cython.longlong, -1)
GOLDEN_RATIO = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)


@cython.final
@cython.cclass
class Tally:
    """A hash table from keys of 0 and up to sums. Kernels `reserve` room and then `add`."""

    def __init__(self) -> None:
        self.keys, self.sums, self.size = np.full(1024, EMPTY), np.zeros(1024), 0

    def __len__(self) -> int:
        return self.size

    def update(self, keys: cython.const_longlong[::1], weights: cython.const_double[::1]) -> None:
        at: cython.Py_ssize_t
        with cython.nogil:
            self.reserve(keys.shape[0])
            for at in range(min(keys.shape[0], weights.shape[0])):
                self.add(keys[at], weights[at])

    def items(self) -> tuple[Longs, Doubles]:
        """The keys in rising order, and their sums."""
        keys = np.asarray(self.keys)
        used = np.flatnonzero(keys != EMPTY)
        used = used[keys[used].argsort()]
        return keys[used], np.asarray(self.sums)[used]

    def add(self, key: cython.longlong, weight: cython.double) -> None:
        last: cython.Py_ssize_t = self.keys.shape[0] - 1
        slot: cython.Py_ssize_t = (key * GOLDEN_RATIO >> 32) & last
        while self.keys[slot] != key:
            if self.keys[slot] == EMPTY:
                self.keys[slot] = key
                self.size += 1
                break
            slot = (slot + 1) & last
        self.sums[slot] += weight

    def reserve(self, more: cython.Py_ssize_t) -> cython.int:
        """Make sure that the table is still half empty after that many new keys."""
        if 2 * (self.size + more) > self.keys.shape[0]:
            with cython.gil:
                self._rehash(1 << int(2 * (self.size + more)).bit_length())
        return 0

    def _rehash(self, slots: int) -> None:
        keys: cython.longlong[::1] = self.keys
        sums: cython.double[::1] = self.sums
        self.keys, self.sums, self.size = np.full(slots, EMPTY), np.zeros(slots), 0
        at: cython.Py_ssize_t
        for at in range(keys.shape[0]):
            if keys[at] != EMPTY:
                self.add(keys[at], sums[at])
