"""P(tag | spelling), by multinomial logistic regression on hashed features.

A feature's key picks a window in one table of small integers, and the window holds its weight for
each tag. Windows overlap, but nearly all weights are 0, so features seldom disturb each other. In
return a guess needs no search and no branch: it adds up a few dozen short vectors.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.model.hashing import LANES, MAX_SCORES, window

from tagger.arrays import Bytes

STEPS_PER_NAT = 24
# A tag this many nats under the best gets probability 0.
HOPELESS = 14


class GuesserWeights(NamedTuple):
    """Both are in steps of 1 / STEPS_PER_NAT, the bias times 4."""

    bias: Bytes
    table: Bytes


@cython.final
@cython.cclass
class Guesser:
    def __init__(self, weights: GuesserWeights) -> None:
        self.tag_count = len(weights.bias)
        self.windows = len(weights.table) - self.tag_count
        self.table = np.append(weights.table, np.zeros(LANES, np.int8))
        self.bias = np.append(4 * weights.bias.astype(np.int16), np.zeros(LANES, np.int16))
        nats = np.append(np.arange(HOPELESS * STEPS_PER_NAT) / STEPS_PER_NAT, np.inf)
        self.exponentials = np.exp(-nats).astype(np.float32)

    def guess(
        self, keys: cython.p_const_ulonglong, count: cython.int, shares: cython.p_float
    ) -> None:
        """Write P(tag | the features with these keys) to `shares`."""
        scores = cython.declare(cython.short[MAX_SCORES])
        sums = cython.declare(cython.short[LANES])
        weights = cython.declare(cython.schar[LANES])
        block: cython.Py_ssize_t
        tag: cython.Py_ssize_t
        feature: cython.int
        for block in range((self.tag_count + LANES - 1) // LANES):
            table: cython.p_const_schar = cython.address(self.table[block * LANES])
            memcpy(sums, cython.address(self.bias[block * LANES]), 2 * LANES)
            for feature in range(count):
                # Without this copy, compilers swap the loops and lose the vector instructions.
                memcpy(weights, table + window(keys[feature], self.windows), LANES)
                for tag in range(LANES):
                    sums[tag] += weights[tag]
            memcpy(cython.address(scores[block * LANES]), sums, 2 * LANES)
        best: cython.short = -32768
        for tag in range(self.tag_count):
            best = max(best, scores[tag])
        total: cython.float = 0
        for tag in range(self.tag_count):
            shares[tag] = self.exponentials[min(best - scores[tag], self.exponentials.shape[0] - 1)]
            total += shares[tag]
        total = 1 / total
        for tag in range(self.tag_count):
            shares[tag] *= total
