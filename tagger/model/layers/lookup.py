"""A read-only table from hashed keys to counted values, which is searched as the file has it."""

import cython
import numpy as np
from cython.cimports.tagger.model.layers.lookup import VALUE_BITS, Range

from tagger.model.layers.parameters import Entries


@cython.final
@cython.cclass
class Lookup:
    """`buckets` says where the rows with each value of the first few bits start."""

    def __init__(self, entries: Entries) -> None:
        self.rows, self.counts = entries
        bits = max(len(entries.rows).bit_length(), 1)
        self.shift = 64 - bits
        sizes = np.bincount((entries.rows >> np.uint64(self.shift)).view(np.int64), None, 1 << bits)
        self.buckets = np.concatenate(([0], sizes.cumsum()), dtype=np.int32)

    def find(self, key: cython.ulonglong) -> Range:
        found = cython.declare(Range)
        found.first = self.buckets[key >> self.shift]
        end: cython.int = self.buckets[(key >> self.shift) + 1]
        while found.first < end and (self.rows[found.first] ^ key) >> VALUE_BITS:
            found.first += 1
        found.stop = found.first
        while found.stop < end and not (self.rows[found.stop] ^ key) >> VALUE_BITS:
            found.stop += 1
        return found
