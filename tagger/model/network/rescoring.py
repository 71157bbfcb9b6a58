"""Join the context network's opinion to the HMM's, as new emission weights on the lattice.

The two have read the same sentence, so their plain product would count its evidence twice. Each
is raised to a power under 1, and the search then runs as it does for any other lattice.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import exp, log
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.machine import prefetch
from cython.cimports.tagger.model.hashing import MAX_FEATURES
from cython.cimports.tagger.model.network.context import Context
from cython.cimports.tagger.model.network.vectors import UNITS, dot

from tagger.model.network.weights import MAX_TEMPLATES, ContextTables, Network
from tagger.model.settings import Settings

# No candidate falls more than this many nats under its word's best, so no path's weight is 0.
DEEPEST = cython.declare(cython.double, 50)


@cython.final
@cython.cclass
class Rescorer:
    """One thread's workspace: `note` each word of a sentence, then `rescore`."""

    def __init__(self, network: Network, tables: ContextTables, settings: Settings) -> None:
        self.table = network.table.reshape(-1, UNITS)
        self.tag_vectors = network.tag_vectors.reshape(-1, UNITS)
        self.context = Context(tables, network.templates, self.table.shape[0])
        self.word_power, self.network_power = settings.word_power, settings.network_power
        # An emission weight is P(tag | word) / P(state), and the two have powers of their own.
        self.state_terms = (self.word_power - settings.chain_power) * np.log(tables.state_priors)
        self.rows = np.zeros(MAX_TEMPLATES + MAX_FEATURES, np.int32)

    def note(
        self,
        word: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        known: cython.int,
        lattice: Lattice,
    ) -> cython.int:
        """Add the word whose column is the lattice's last. `known` is its number, or -1."""
        # A sentence that was given up halfway has left its words here, but not in the lattice.
        self.context.length = min(self.context.length, lattice.length - 1)
        ambiguous: cython.bint = lattice.filled - lattice.bounds[lattice.length - 1] > 1
        return self.context.note(word, size, known, lattice, ambiguous)

    def rescore(self, lattice: Lattice) -> None:
        """Reweigh the columns of the sentence that the lattice ends with."""
        hidden = cython.declare(cython.float[UNITS])
        self.context.length = min(self.context.length, lattice.length)
        self.context.close_sentence()
        position: cython.Py_ssize_t
        for position in range(self.context.length):
            column: cython.Py_ssize_t = lattice.length - self.context.length + position
            if lattice.bounds[column + 1] - lattice.bounds[column] > 1:
                self._activate(position, hidden)
                self._reweigh(lattice, column, hidden)
            else:
                lattice.weights[lattice.bounds[column]] = 1
        self.context.length = 0

    def _activate(self, position: cython.Py_ssize_t, hidden: cython.p_float) -> None:
        sums = cython.declare(cython.short[UNITS])
        row = cython.declare(cython.schar[UNITS])
        count: cython.int = self.context.features(position, cython.address(self.rows[0]))
        feature: cython.int
        unit: cython.int
        for feature in range(count):
            prefetch(cython.address(self.table[self.rows[feature], 0]))
        for unit in range(UNITS):
            sums[unit] = 0
        for feature in range(count):
            # Without this copy, compilers swap the loops and lose the vector instructions.
            memcpy(row, cython.address(self.table[self.rows[feature], 0]), UNITS)
            for unit in range(UNITS):
                sums[unit] += row[unit]
        for unit in range(UNITS):
            hidden[unit] = max(sums[unit], 0)

    def _reweigh(
        self, lattice: Lattice, column: cython.Py_ssize_t, hidden: cython.p_const_float
    ) -> None:
        """The column's weights hold logarithms between the two loops."""
        best: cython.double = -1e300
        at: cython.Py_ssize_t
        for at in range(lattice.bounds[column], lattice.bounds[column + 1]):
            state: cython.int = lattice.states[at]
            tag: cython.int = self.context.tag_of_state[state]
            score: cython.double = dot(hidden, cython.address(self.tag_vectors[tag, 0]), UNITS)
            score = self.network_power * score + self.word_power * log(lattice.weights[at])
            lattice.weights[at] = score + self.state_terms[state]
            best = max(best, lattice.weights[at])
        for at in range(lattice.bounds[column], lattice.bounds[column + 1]):
            lattice.weights[at] = exp(max(lattice.weights[at] - best, -DEEPEST))
