# cython: infer_types=True
"""The best path of a general HMM, over a full transition matrix. Nothing here checks an index."""

import cython
import numpy as np

from tagger.arrays import Doubles, Ints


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
        """The best state for each symbol, and log P(path, sequence) for each sequence.

        Sequence s is `symbols[bounds[s]:bounds[s + 1]]`. An empty one is left as NaN.
        """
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
