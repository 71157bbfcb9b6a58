"""The E step of Baum-Welch over lattices."""

import cython
import numpy as np
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.lattice.search import LatticeSearch
from cython.cimports.tagger.lattice.tally import Tally

from tagger.arrays import Doubles
from tagger.lattice.lattice import Columns


def expected_uses(
    search: LatticeSearch,
    emissions: Columns,
    symbols: cython.const_int[::1],
    bounds: cython.const_int[::1],
    arcs: Tally,
) -> tuple[Doubles, float]:
    """How often the sequences are expected to use each emission, and their log likelihood.

    `emissions` has a column for each symbol, and sequence k spans `bounds[k]` to `bounds[k + 1]`.
    The uses of transitions are added to `arcs`, under history * states + state. Indices are not
    checked.
    """
    table: Lattice = Lattice(emissions)
    lattice: Lattice = Lattice()
    uses: cython.double[::1] = np.zeros(table.filled)
    posteriors: cython.double[::1] = np.zeros(1)
    log_likelihood: cython.double = 0
    k: cython.Py_ssize_t
    at: cython.Py_ssize_t
    candidate: cython.Py_ssize_t
    search.arcs = arcs
    with cython.nogil:
        for k in range(bounds.shape[0] - 1):
            lattice.clear()
            for at in range(bounds[k], bounds[k + 1]):
                lattice.copy_column(table, symbols[at])
            if lattice.filled > posteriors.shape[0]:
                with cython.gil:
                    posteriors = np.zeros(2 * lattice.filled)
            search.forward_backward(lattice, 0, lattice.length, cython.address(posteriors[0]))
            log_likelihood += search.log_total(lattice.length)
            for at in range(lattice.length):
                shift: cython.Py_ssize_t = (
                    table.bounds[symbols[bounds[k] + at]] - lattice.bounds[at]
                )
                for candidate in range(lattice.bounds[at], lattice.bounds[at + 1]):
                    uses[shift + candidate] += posteriors[candidate]
    search.arcs = None
    return np.asarray(uses), log_likelihood
