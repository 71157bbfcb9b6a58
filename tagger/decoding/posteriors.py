"""Read tags and confidences off the posteriors of a lattice."""

import cython
import numpy as np
from cython.cimports.libc.math import powf

from tagger.arrays import Doubles, Ints
from tagger.lattice.lattice import Columns


def soften(posteriors: Columns, power: cython.float) -> None:
    """Raise each column's probabilities to a power, and make them sum to 1 again, in place."""
    bounds: cython.const_longlong[::1] = posteriors.bounds
    weights: cython.double[::1] = posteriors.weights
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for column in range(bounds.shape[0] - 1):
            if bounds[column + 1] - bounds[column] > 1:
                total: cython.double = 0
                for at in range(bounds[column], bounds[column + 1]):
                    weights[at] = powf(weights[at], power)
                    total += weights[at]
                for at in range(bounds[column], bounds[column + 1]):
                    weights[at] /= total


def probability_of(posteriors: Columns, chosen: cython.const_int[::1]) -> Doubles:
    """The probability of the chosen tag of each column."""
    bounds: cython.const_longlong[::1] = posteriors.bounds
    tags: cython.const_int[::1] = posteriors.labels
    weights: cython.const_double[::1] = posteriors.weights
    found: cython.double[::1] = np.zeros(chosen.shape[0])
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for column in range(chosen.shape[0]):
            for at in range(bounds[column], bounds[column + 1]):
                found[column] += weights[at] * (tags[at] == chosen[column])
            found[column] = min(found[column], 1)
    return np.asarray(found)


def likeliest(
    posteriors: Columns, count: cython.int, skipped: cython.const_int[::1] = None
) -> tuple[Ints, Doubles]:
    """[column, rank]: the best `count` tags and their probabilities, padded with -1 and 0.

    Each column's `skipped` tag is left out.
    """
    bounds: cython.const_longlong[::1] = posteriors.bounds
    tags: cython.const_int[::1] = posteriors.labels
    weights: cython.const_double[::1] = posteriors.weights
    best: cython.int[:, ::1] = np.full((bounds.shape[0] - 1, count), -1, np.int32)
    shares: cython.double[:, ::1] = np.zeros((bounds.shape[0] - 1, count))
    skipping: cython.bint = skipped is not None
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    rank: cython.int
    with cython.nogil:
        for column in range(best.shape[0]):
            for at in range(bounds[column], bounds[column + 1]):
                if skipping and tags[at] == skipped[column]:
                    continue
                tag: cython.int = tags[at]
                share: cython.double = weights[at]
                for rank in range(count):
                    if share > shares[column, rank]:
                        best[column, rank], tag = tag, best[column, rank]
                        shares[column, rank], share = share, shares[column, rank]
    return np.asarray(best), np.asarray(shares)


def allow_for_pruning(
    posteriors: cython.double[::1],
    lattice: Columns,
    state_priors: cython.const_double[::1],
    beam: cython.double,
    doubt: cython.double,
) -> None:
    """Cap each posterior at the share of its word's probability that the search did weigh.

    The weights of a column, times their states' priors, add up to the share that its candidates
    cover. A candidate that fell out of the beam may have had up to `beam` of its own share.
    """
    bounds: cython.const_longlong[::1] = lattice.bounds
    states: cython.const_int[::1] = lattice.labels
    weights: cython.const_double[::1] = lattice.weights
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for column in range(bounds.shape[0] - 1):
            pruned: cython.double = 1
            for at in range(bounds[column], bounds[column + 1]):
                share: cython.double = weights[at] * state_priors[states[at]]
                pruned -= share if posteriors[at] else share * (1 - beam)
            # Less than this is the rounding of single precision.
            cap: cython.double = 1 - doubt * pruned if pruned > 1e-6 else 1
            for at in range(bounds[column], bounds[column + 1]):
                posteriors[at] = min(posteriors[at], cap)
