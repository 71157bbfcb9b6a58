"""Plain first-order HMMs on plain arrays: the fast kernels, backed by the exact ones."""

from functools import cached_property, partial

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.errors import HMMError
from tagger.hmm.dense_kernels import MaxSum, SumProduct
from tagger.hmm.graph import Graph
from tagger.hmm.tables import SufficientStatistics, as_table, log

# The kernels' bounds on underflow assume weights no larger than this.
MAX_WEIGHT = 1e12


def expected_counts(
    start: Doubles,
    transitions: Doubles,
    emissions: Doubles,
    symbols: Ints,
    bounds: Ints | Longs,
    *,
    end: Doubles | None = None,
) -> SufficientStatistics:
    """The E step of Baum-Welch, for callers that have their own M step.

    The tables are start[state], transitions[from, to], emissions[symbol, state] and end[state].
    Their rows need not sum to 1. Sequence s is `symbols[bounds[s]:bounds[s + 1]]`. The counts
    have the shapes of the tables; an impossible sequence adds none, and scores minus infinity.

    The GIL is released. Transitions above 1e-100 keep ordinary sequences on the fast path.
    """
    weights = partial(as_table, most=MAX_WEIGHT)
    n = len(start := weights("start", start, ("states",)))
    transitions = weights("transitions", transitions, (n, n))
    emissions = weights("emissions", emissions, ("symbols", n))
    end = None if end is None else weights("end", end, (n,))
    symbols = _indices("symbols", symbols, len(emissions) - 1).astype(np.int32, copy=False)
    bounds = _indices("bounds", bounds, len(symbols)).astype(np.int64, copy=False)
    if not len(bounds) or (np.diff(bounds) < 0).any():
        raise HMMError("bounds: expected rising offsets, one more than there are sequences")
    return DenseInference(start, transitions, emissions, end).expected_counts(symbols, bounds)


class DenseInference:
    """Inference on valid tables and symbols. `emissions` is [symbol, state]."""

    def __init__(
        self, start: Doubles, transitions: Doubles, emissions: Doubles, end: Doubles | None
    ) -> None:
        stops = np.ones(len(start)) if end is None else end
        self._tables = start, transitions, np.ascontiguousarray(emissions), stops
        self._end = end

    @cached_property
    def graph(self) -> Graph:
        start, transitions, emissions, _ = self._tables
        return Graph(start, transitions, emissions, self._end, np.zeros(len(start), np.bool_))

    @cached_property
    def max_sum(self) -> MaxSum:
        return MaxSum(*map(log, self._tables))

    @cached_property
    def _sum_product(self) -> SumProduct:
        return SumProduct(*self._tables)

    def log_likelihoods(self, symbols: Ints, bounds: Longs) -> Doubles:
        result = self._sum_product.log_likelihoods(symbols, bounds)
        for number in np.flatnonzero(np.isnan(result)):
            result[number] = self.graph.log_likelihood(symbols[bounds[number] : bounds[number + 1]])
        return result

    def posteriors(self, symbols: Ints) -> Doubles:
        counts, posteriors = self._sum_product.expect(
            symbols, np.array([0, len(symbols)], np.int64)
        )
        if np.isnan(counts.log_likelihoods[0]):
            return self.graph.posteriors(symbols)
        return np.ascontiguousarray(posteriors)

    def expected_counts(self, symbols: Ints, bounds: Longs) -> SufficientStatistics:
        counts, _ = self._sum_product.expect(symbols, bounds)
        doubtful = np.isnan(counts.log_likelihoods)
        lengths = np.diff(bounds)
        if doubtful.any():
            exact = self.graph.expected_counts(
                symbols[bounds[0] : bounds[-1]][np.repeat(doubtful, lengths)],
                np.append(0, np.cumsum(lengths[doubtful])),
            )
            counts.log_likelihoods[doubtful] = exact.log_likelihoods
            for table, more in zip(counts[:4], exact[:4], strict=True):
                table += more
        return counts


def _indices(title: str, values: Ints | Longs, highest: int) -> np.ndarray:
    array = np.ascontiguousarray(values)
    is_flat = array.ndim == 1 and array.dtype.kind in "iu"
    if not is_flat or array.min(initial=0) < 0 or array.max(initial=0) > highest:
        raise HMMError(f"{title}: expected a flat array of integers from 0 to {highest}")
    return array
