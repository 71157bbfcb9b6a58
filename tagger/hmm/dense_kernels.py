# cython: infer_types=True
"""Forward, backward and Viterbi over a full transition matrix: the fast path.

Nothing here checks an index; `dense.py` does. Sequence s is `symbols[bounds[s]:bounds[s + 1]]`.
Matrices are padded to a multiple of four columns, so that four sums at a time stay in registers.

Forward probabilities are rescaled as they shrink. One scale cannot serve states that drift
hundreds of orders of magnitude apart, so the forward pass answers NaN as soon as underflow
could matter, and the caller repeats that sequence in log space.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, isnan, log

from tagger.arrays import Doubles, Ints

# A row of forward probabilities is rescaled when its sum leaves this range.
LOW = cython.declare(cython.double, 1e-40)
HIGH = cython.declare(cython.double, 1e6)
# Underflow loses under 1e-323 a cell, and so under 1e-193 after rescaling a sum above
# SMALLEST_SUM. That is nothing to a state that is then reached with SMALLEST_REACH or more.
SMALLEST_SUM = cython.declare(cython.double, 1e-130)
SMALLEST_REACH = cython.declare(cython.double, 1e-170)


def _padded(matrix: Doubles) -> Doubles:
    padded = np.zeros((len(matrix), (matrix.shape[1] + 3) // 4 * 4))
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _smallest_positive(values: cython.const_double[::1]) -> float:
    smallest: cython.double = 1
    for i in range(values.shape[0]):
        smallest = min(smallest, values[i] if values[i] > 0 else 1)
    return smallest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sum_product(
    vector: cython.p_double, matrix: cython.p_double, out: cython.p_double, n: cython.Py_ssize_t
) -> cython.void:
    """out[j] = Σ_i vector[i] × matrix[i, j]"""
    width: cython.Py_ssize_t = (n + 3) & ~3
    for j in range(0, width, 4):
        a = b = c = d = 0.0
        for i in range(n):
            cells = matrix + i * width + j
            a += vector[i] * cells[0]
            b += vector[i] * cells[1]
            c += vector[i] * cells[2]
            d += vector[i] * cells[3]
        out[j], out[j + 1], out[j + 2], out[j + 3] = a, b, c, d


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _max_sum(
    vector: cython.p_double, matrix: cython.p_double, out: cython.p_double, n: cython.Py_ssize_t
) -> cython.void:
    """out[j] = max_i vector[i] + matrix[i, j]"""
    width: cython.Py_ssize_t = (n + 3) & ~3
    for j in range(0, width, 4):
        a: cython.double = -INFINITY
        b = c = d = a
        for i in range(n):
            cells = matrix + i * width + j
            a = max(vector[i] + cells[0], a)
            b = max(vector[i] + cells[1], b)
            c = max(vector[i] + cells[2], c)
            d = max(vector[i] + cells[3], d)
        out[j], out[j + 1], out[j + 2], out[j + 3] = a, b, c, d


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_outer(
    left: cython.p_double, right: cython.p_double, matrix: cython.p_double, n: cython.Py_ssize_t
) -> cython.void:
    """matrix[i, j] += left[i] × right[j]"""
    width: cython.Py_ssize_t = (n + 3) & ~3
    for j in range(0, width, 4):
        a, b, c, d = right[j], right[j + 1], right[j + 2], right[j + 3]
        for i in range(n):
            cells, factor = matrix + i * width + j, left[i]
            cells[0] += factor * a
            cells[1] += factor * b
            cells[2] += factor * c
            cells[3] += factor * d


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _best_state(
    scores: cython.p_double, onward: cython.p_double, n: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """The first i that maximises scores[i] + onward[i]."""
    best: cython.Py_ssize_t = 0
    best_score = scores[0] + onward[0]
    for i in range(1, n):
        score = scores[i] + onward[i]
        best = i if score > best_score else best
        best_score = max(score, best_score)
    return best


@cython.cclass
class Tables:
    """start[state], transitions[from, to], emissions[symbol, state] and end[state]."""

    n: cython.Py_ssize_t
    start: cython.double[::1]
    outgoing: cython.double[:, ::1]
    incoming: cython.double[:, ::1]
    emissions: cython.const_double[:, ::1]
    end: cython.double[::1]

    def __init__(
        self, start: Doubles, transitions: Doubles, emissions: Doubles, end: Doubles
    ) -> None:
        self.n = len(start)
        self.start, self.emissions, self.end = start.copy(), emissions, end.copy()
        self.outgoing, self.incoming = _padded(transitions), _padded(transitions.T)


@cython.final
@cython.cclass
class Summer(Tables):
    """Sums over all paths, from tables of probabilities. Empty sequences are left as NaN."""

    zeros_are_exact: cython.bint

    def __init__(
        self, start: Doubles, transitions: Doubles, emissions: Doubles, end: Doubles
    ) -> None:
        super().__init__(start, transitions, emissions, end)
        # If no product can underflow, a state reached with probability 0 is truly out of reach.
        smallest_product = (
            min(SMALLEST_REACH, _smallest_positive(start))
            * _smallest_positive(emissions.ravel())
            * _smallest_positive(transitions.ravel())
        )
        self.zeros_are_exact = smallest_product > 1e-301

    def log_likelihoods(
        self, symbols: cython.const_int[::1], bounds: cython.const_longlong[::1]
    ) -> Doubles:
        """log P(sequence) for each sequence, in constant memory."""
        result: cython.double[::1] = np.empty(bounds.shape[0] - 1)
        alpha: cython.double[:, ::1] = np.empty((1, self.n + 1))
        reach: cython.double[::1] = np.empty(self.outgoing.shape[1])
        with cython.nogil:
            for s in range(result.shape[0]):
                result[s] = self._forward(symbols[bounds[s] : bounds[s + 1]], alpha, reach)
        return np.asarray(result)

    def expect(
        self,
        symbols: cython.const_int[::1],
        bounds: cython.const_longlong[::1],
        start_counts: cython.double[::1],
        emission_counts: cython.double[:, ::1],
        end_counts: cython.double[::1],
    ) -> tuple[Doubles, Doubles, Doubles]:
        """Add expected counts to the arguments.

        Returns log P(sequence) for each, the transition counts, and a table [time, state] that
        begins with the posteriors of the last sequence.
        """
        result: cython.double[::1] = np.empty(bounds.shape[0] - 1)
        table: cython.double[:, ::1] = np.empty((np.diff(bounds).max(initial=1), self.n + 1))
        pairs: cython.double[:, ::1] = np.zeros_like(self.outgoing)
        beta: cython.double[::1] = np.empty(pairs.shape[1])
        ahead: cython.double[::1] = np.zeros(pairs.shape[1])
        with cython.nogil:
            for s in range(result.shape[0]):
                first, stop = bounds[s], bounds[s + 1]
                result[s] = self._forward(symbols[first:stop], table, beta)
                if not isnan(result[s]):
                    self._backward(symbols[first:stop], table, beta, ahead, pairs, emission_counts)
                    for i in range(self.n):
                        start_counts[i] += table[0, i]
                        end_counts[i] += table[stop - first - 1, i]
        transition_counts = np.multiply(pairs, self.outgoing)[:, : self.n]
        return np.asarray(result), transition_counts, np.asarray(table)[:, : self.n]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _forward(
        self,
        symbols: cython.const_int[::1],
        table: cython.double[:, ::1],
        reach: cython.double[::1],
    ) -> cython.double:
        """Fill row t of `table`, or its only row, with alpha[t] and then that row's scale."""
        n = self.n
        step: cython.Py_ssize_t = table.shape[0] > 1
        alpha = cython.address(table[0, 0])
        log_scale = 0.0
        for j in range(n):
            reach[j] = self.start[j]
        for t in range(symbols.shape[0]):
            if t:
                _sum_product(
                    alpha, cython.address(self.outgoing[0, 0]), cython.address(reach[0]), n
                )
                alpha += step * (n + 1)
            symbol, total = symbols[t], 0.0
            for j in range(n):
                if reach[j] < SMALLEST_REACH and t and (reach[j] > 0 or not self.zeros_are_exact):
                    return NAN
                alpha[j] = reach[j] * self.emissions[symbol, j]
                total += alpha[j]
            alpha[n] = 1
            if not LOW < total < HIGH:
                if total < SMALLEST_SUM:
                    return NAN
                log_scale += log(total)
                alpha[n] = scale = 1 / total
                for j in range(n):
                    alpha[j] *= scale
        total = self._ending(alpha) if symbols.shape[0] else 0
        return log_scale + log(total) if total >= SMALLEST_REACH else NAN

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _backward(
        self,
        symbols: cython.const_int[::1],
        table: cython.double[:, ::1],
        beta: cython.double[::1],
        ahead: cython.double[::1],
        pairs: cython.double[:, ::1],
        emission_counts: cython.double[:, ::1],
    ) -> cython.void:
        """Turn the forward table into posteriors, and count.

        ahead[j] is emission × beta one step later. pairs[i, j] gathers alpha[i] × ahead[j],
        which lacks only the factor transitions[i, j] to be an expected count.
        """
        n, last = self.n, symbols.shape[0] - 1
        total = self._ending(cython.address(table[last, 0]))
        for i in range(n):
            beta[i] = self.end[i] / total
        later = cython.address(ahead[0])
        for t in range(last, -1, -1):
            alpha = cython.address(table[t, 0])
            if t < last:
                _sum_product(later, cython.address(self.incoming[0, 0]), cython.address(beta[0]), n)
                _add_outer(alpha, later, cython.address(pairs[0, 0]), n)
            symbol, scale = symbols[t], alpha[n]
            for i in range(n):
                # The beta of a state out of reach has no bound, and must not spread.
                reachable: cython.double = alpha[i] > 0
                later[i] = reachable * scale * self.emissions[symbol, i] * beta[i]
                alpha[i] *= beta[i]
                emission_counts[symbol, i] += alpha[i]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _ending(self, alpha: cython.p_double) -> cython.double:
        total = 0.0
        for i in range(self.n):
            total += alpha[i] * self.end[i]
        return total


@cython.final
@cython.cclass
class Maximiser(Tables):
    """Best paths, from tables of log probabilities. Empty sequences are left as NaN."""

    def viterbi(
        self, symbols: cython.const_int[::1], bounds: cython.const_longlong[::1]
    ) -> tuple[Ints, Doubles]:
        """The best state for each symbol, and log P(path, sequence) for each sequence."""
        states: cython.int[::1] = np.empty(symbols.shape[0], np.int32)
        result: cython.double[::1] = np.full(bounds.shape[0] - 1, np.nan)
        scores: cython.double[:, ::1] = np.empty((np.diff(bounds).max(initial=1), self.n))
        reach: cython.double[::1] = np.empty(self.outgoing.shape[1])
        with cython.nogil:
            for s in range(result.shape[0]):
                first, stop = bounds[s], bounds[s + 1]
                if stop > first:
                    self._fill(symbols[first:stop], scores, cython.address(reach[0]))
                    result[s] = self._trace(scores, states[first:stop])
        return np.asarray(states), np.asarray(result)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _fill(
        self, symbols: cython.const_int[::1], scores: cython.double[:, ::1], reach: cython.p_double
    ) -> cython.void:
        """scores[t, j] = the log probability of the best path that emits symbol t from j."""
        n, outgoing = self.n, cython.address(self.outgoing[0, 0])
        for j in range(n):
            scores[0, j] = self.start[j] + self.emissions[symbols[0], j]
        for t in range(1, symbols.shape[0]):
            _max_sum(cython.address(scores[t - 1, 0]), outgoing, reach, n)
            symbol = symbols[t]
            for j in range(n):
                scores[t, j] = reach[j] + self.emissions[symbol, j]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _trace(self, scores: cython.double[:, ::1], states: cython.int[::1]) -> cython.double:
        """Walk back. Finding one pointer a step again is cheaper than storing them all."""
        last = states.shape[0] - 1
        onward = cython.address(self.end[0])
        for t in range(last, -1, -1):
            state = _best_state(cython.address(scores[t, 0]), onward, self.n)
            states[t] = state
            onward = cython.address(self.incoming[state, 0])
        return scores[last, states[last]] + self.end[states[last]]
