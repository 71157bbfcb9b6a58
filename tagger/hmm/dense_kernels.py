# cython: infer_types=True
"""Forward, backward and Viterbi over a full transition matrix: the fast path.

Nothing here checks an index; `dense.py` does. Sequence s is `symbols[bounds[s]:bounds[s + 1]]`.
For sums, matrices are padded to a multiple of four columns, so that four stay in registers.

Forward probabilities are rescaled as they shrink. One scale cannot serve states that drift
hundreds of orders of magnitude apart, so the forward pass answers NaN as soon as underflow
could matter, and the caller repeats that sequence in log space.
"""

import cython
import numpy as np
from cython.cimports.libc.math import NAN, isnan, log

from tagger.arrays import Doubles, Ints
from tagger.hmm.tables import SufficientStatistics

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
        a, b = vector[0] * matrix[j], vector[0] * matrix[j + 1]
        c, d = vector[0] * matrix[j + 2], vector[0] * matrix[j + 3]
        for i in range(1, n):
            cells = matrix + i * width + j
            a += vector[i] * cells[0]
            b += vector[i] * cells[1]
            c += vector[i] * cells[2]
            d += vector[i] * cells[3]
        out[j], out[j + 1], out[j + 2], out[j + 3] = a, b, c, d


@cython.final
@cython.cclass
class Buffers:
    """The memory of one call, so that threads can share a model.

    pairs[i, j] gathers alpha[t, i] × ahead[t + 1, j], where ahead is emission × beta. It lacks
    only the factor transitions[i, j] to be an expected count. Unless there are very few states,
    the rows wait in `alphas` and `aheads` until one matrix product can add many of them.
    """

    table: cython.double[:, ::1]  # [time, state + 1]: alpha, and the factor that rescaled it
    vector: cython.double[::1]
    alphas: cython.double[:, ::1]
    aheads: cython.double[:, ::1]
    waiting: cython.Py_ssize_t
    pairs: cython.double[:, ::1]

    def __init__(self, rows: int, n: int) -> None:
        self.table, self.vector = np.empty((rows, n + 1)), np.empty(n + 3)
        self.alphas, self.aheads = np.empty((2, 16 + 16_000 // n, n))
        self.waiting, self.pairs = 0, np.zeros((n, n))

    def flush(self) -> None:
        alphas, aheads = np.asarray(self.alphas), np.asarray(self.aheads)
        self.pairs = np.asarray(self.pairs) + alphas[: self.waiting].T @ aheads[: self.waiting]
        self.waiting = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add(self, alpha: cython.p_double, n: cython.Py_ssize_t) -> cython.int:
        """Count `alpha` against the row that was just written to aheads[waiting]."""
        if n <= 3:
            pairs, ahead = cython.address(self.pairs[0, 0]), cython.address(self.aheads[0, 0])
            for i in range(n):
                for j in range(n):
                    pairs[i * n + j] += alpha[i] * ahead[j]
            return 0
        for i in range(n):
            self.alphas[self.waiting, i] = alpha[i]
        self.waiting += 1
        if self.waiting == self.alphas.shape[0]:
            with cython.gil:
                self.flush()
        return 0


@cython.final
@cython.cclass
class SumProduct:
    """Sums over all paths, from start, transitions[from, to], emissions[symbol, state] and end."""

    start: cython.double[::1]
    outgoing: cython.double[:, ::1]
    incoming: cython.double[:, ::1]
    emissions: cython.const_double[:, ::1]
    end: cython.double[::1]
    zeros_are_exact: cython.bint

    def __init__(
        self, start: Doubles, transitions: Doubles, emissions: Doubles, end: Doubles
    ) -> None:
        self.start, self.emissions, self.end = start.copy(), emissions, end.copy()
        self.outgoing, self.incoming = _padded(transitions), _padded(transitions.T)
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
        buffers = Buffers(1, self.start.shape[0])
        with cython.nogil:
            for s in range(result.shape[0]):
                seen = cython.address(symbols[bounds[s]])
                result[s] = self._run_forward(seen, bounds[s + 1] - bounds[s], buffers)
        return np.asarray(result)

    def expect(
        self, symbols: cython.const_int[::1], bounds: cython.const_longlong[::1]
    ) -> tuple[SufficientStatistics, Doubles]:
        """Expected counts, and a table [time, state] headed by the last sequence's posteriors."""
        n = self.start.shape[0]
        result: cython.double[::1] = np.empty(bounds.shape[0] - 1)
        starts: cython.double[::1] = np.zeros(n)
        ends: cython.double[::1] = np.zeros(n)
        emitted: cython.double[:, ::1] = np.zeros((self.emissions.shape[0], n))
        counts = cython.address(emitted[0, 0])
        buffers = Buffers(np.diff(bounds).max(initial=1), n)
        with cython.nogil:
            for s in range(result.shape[0]):
                seen, length = cython.address(symbols[bounds[s]]), bounds[s + 1] - bounds[s]
                result[s] = self._run_forward(seen, length, buffers)
                if isnan(result[s]):
                    continue
                if n == 2:
                    self._backward(seen, length, buffers, counts, 2)
                elif n == 3:
                    self._backward(seen, length, buffers, counts, 3)
                else:
                    self._backward(seen, length, buffers, counts, n)
                for i in range(n):
                    starts[i] += buffers.table[0, i]
                    ends[i] += buffers.table[length - 1, i]
        buffers.flush()
        moves = np.asarray(self.outgoing)[:, :n] * buffers.pairs
        tables = map(np.asarray, (starts, moves, emitted, ends, result))
        return SufficientStatistics(*tables), np.asarray(buffers.table)[:, :n]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _run_forward(
        self, symbols: cython.p_const_int, length: cython.Py_ssize_t, buffers: Buffers
    ) -> cython.double:
        # Given a constant, the compiler unrolls the loops over states.
        if self.start.shape[0] == 2:
            return self._forward(symbols, length, buffers, 2)
        if self.start.shape[0] == 3:
            return self._forward(symbols, length, buffers, 3)
        return self._forward(symbols, length, buffers, self.start.shape[0])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _forward(
        self,
        symbols: cython.p_const_int,
        length: cython.Py_ssize_t,
        buffers: Buffers,
        n: cython.Py_ssize_t,
    ) -> cython.double:
        """Put alpha[t] in row t of the table, or in its only row. An empty sequence gives NaN."""
        step = n + 1 if buffers.table.shape[0] > 1 else 0
        alpha, outgoing = cython.address(buffers.table[0, 0]), cython.address(self.outgoing[0, 0])
        registers = cython.declare(cython.double[4])
        reach = cython.address(registers[0]) if n <= 4 else cython.address(buffers.vector[0])
        log_scale = 0.0
        for j in range(n):
            reach[j] = self.start[j]
        for t in range(length):
            if t:
                _sum_product(alpha, outgoing, reach, n)
                alpha += step
            emissions, total = cython.address(self.emissions[symbols[t], 0]), 0.0
            for j in range(n):
                if reach[j] < SMALLEST_REACH and t and (reach[j] > 0 or not self.zeros_are_exact):
                    return NAN
                alpha[j] = reach[j] * emissions[j]
                total += alpha[j]
            alpha[n] = 1
            if not LOW < total < HIGH:
                if total < SMALLEST_SUM:
                    return NAN
                log_scale += log(total)
                alpha[n] = scale = 1 / total
                for j in range(n):
                    alpha[j] *= scale
        total = self._ending(alpha) if length else 0
        return log_scale + log(total) if total >= SMALLEST_REACH else NAN

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def _backward(
        self,
        symbols: cython.p_const_int,
        length: cython.Py_ssize_t,
        buffers: Buffers,
        emission_counts: cython.p_double,
        n: cython.Py_ssize_t,
    ) -> cython.int:
        """Turn the table of alpha into posteriors, and count emissions and pairs."""
        incoming = cython.address(self.incoming[0, 0])
        registers = cython.declare(cython.double[4])
        beta = cython.address(registers[0]) if n <= 4 else cython.address(buffers.vector[0])
        total = self._ending(cython.address(buffers.table[length - 1, 0]))
        for i in range(n):
            beta[i] = self.end[i] / total
        for t in range(length - 1, -1, -1):
            alpha, symbol = cython.address(buffers.table[t, 0]), symbols[t]
            ahead = cython.address(buffers.aheads[buffers.waiting, 0])
            emissions = cython.address(self.emissions[symbol, 0])
            for i in range(n):
                # The beta of a state out of reach has no bound, and must not spread.
                scale = alpha[n] if alpha[i] > 0 else 0
                ahead[i] = scale * emissions[i] * beta[i]
                alpha[i] *= beta[i]
                emission_counts[symbol * n + i] += alpha[i]
            if t:
                _sum_product(ahead, incoming, beta, n)
                buffers.add(alpha - (n + 1), n)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _ending(self, alpha: cython.p_double) -> cython.double:
        total = 0.0
        for i in range(self.end.shape[0]):
            total += alpha[i] * self.end[i]
        return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _max_sum(
    vector: cython.p_double, matrix: cython.p_double, out: cython.p_double, n: cython.Py_ssize_t
) -> cython.void:
    """out[j] = max_i vector[i] + matrix[i, j], four rows at a time so that it vectorises."""
    for j in range(n):
        out[j] = vector[0] + matrix[j]
    for i in range(1, n - 3, 4):
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for j in range(n):
            cells = matrix + i * n + j
            upper = max(a + cells[0], b + cells[n])
            lower = max(c + cells[2 * n], d + cells[3 * n])
            out[j] = max(out[j], max(upper, lower))
    for i in range(n - (n - 1) % 4, n):
        a = vector[i]
        for j in range(n):
            out[j] = max(out[j], a + matrix[i * n + j])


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


@cython.final
@cython.cclass
class MaxSum:
    """Best paths, from the logs of start, transitions[from, to], emissions[symbol, state], end."""

    start: cython.double[::1]
    outgoing: cython.double[:, ::1]
    incoming: cython.double[:, ::1]
    emissions: cython.double[:, ::1]
    end: cython.double[::1]

    def __init__(
        self, start: Doubles, transitions: Doubles, emissions: Doubles, end: Doubles
    ) -> None:
        self.start, self.emissions, self.end = start, emissions, end
        self.outgoing, self.incoming = transitions, transitions.T.copy()

    def viterbi(
        self, symbols: cython.const_int[::1], bounds: cython.const_longlong[::1]
    ) -> tuple[Ints, Doubles]:
        """Each symbol's best state, and each sequence's log P(path, sequence) (NaN if empty)."""
        n = self.start.shape[0]
        states: cython.int[::1] = np.empty(symbols.shape[0], np.int32)
        result: cython.double[::1] = np.full(bounds.shape[0] - 1, np.nan)
        table: cython.double[::1] = np.empty(np.diff(bounds).max(initial=1) * n)
        scores = cython.address(table[0])
        with cython.nogil:
            for s in range(result.shape[0]):
                length: cython.Py_ssize_t = bounds[s + 1] - bounds[s]
                if not length:
                    continue
                seen, path = cython.address(symbols[bounds[s]]), cython.address(states[bounds[s]])
                # Given a constant, the compiler unrolls the loops over states.
                if n == 2:
                    self._fill(seen, length, scores, 2)
                    result[s] = self._trace(scores, length, path, 2)
                elif n == 3:
                    self._fill(seen, length, scores, 3)
                    result[s] = self._trace(scores, length, path, 3)
                elif n == 4:
                    self._fill(seen, length, scores, 4)
                    result[s] = self._trace(scores, length, path, 4)
                else:
                    self._fill(seen, length, scores, n)
                    result[s] = self._trace(scores, length, path, n)
        return np.asarray(states), np.asarray(result)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _fill(
        self,
        symbols: cython.p_const_int,
        length: cython.Py_ssize_t,
        scores: cython.p_double,
        n: cython.Py_ssize_t,
    ) -> cython.void:
        """scores[t, j] = the log probability of the best path that emits symbol t from j."""
        outgoing = cython.address(self.outgoing[0, 0])
        registers = cython.declare(cython.double[4])
        for j in range(n):
            scores[j] = self.start[j] + self.emissions[symbols[0], j]
        for t in range(1, length):
            row, emissions = scores + t * n, cython.address(self.emissions[symbols[t], 0])
            reach = cython.address(registers[0]) if n <= 4 else row
            _max_sum(row - n, outgoing, reach, n)
            for j in range(n):
                row[j] = reach[j] + emissions[j]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _trace(
        self,
        scores: cython.p_double,
        length: cython.Py_ssize_t,
        path: cython.p_int,
        n: cython.Py_ssize_t,
    ) -> cython.double:
        """Walk back. Finding one pointer a step again is cheaper than storing them all."""
        onward, incoming = cython.address(self.end[0]), cython.address(self.incoming[0, 0])
        for t in range(length - 1, -1, -1):
            path[t] = state = _best_state(scores + t * n, onward, n)
            onward = incoming + state * n
        return scores[(length - 1) * n + path[length - 1]] + self.end[path[length - 1]]
