# cython: infer_types=True
"""Forward, backward and Viterbi in log space over a list of arcs: the general path.

Nothing here underflows, and time goes with the number of arcs. Nothing here checks an index
either; `graph.py` builds the arguments. Row t of a table [time + 1, node] is the moment when
t symbols are out. An arc into an emitting node leads to the next row; an arc into a silent node
stays in its row. The last two nodes are BEGIN and END.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, log

from tagger.arrays import Doubles, Flags, Ints, Longs


@cython.final
@cython.cclass
class Arcs:
    """Arcs grouped by one of their ends: those of node i are first[i]:first[i + 1]."""

    first: cython.int[::1]
    other: cython.int[::1]
    log_weights: cython.double[::1]

    def __init__(self, ends: Ints, others: Ints, log_weights: Doubles, nodes: int) -> None:
        order = np.argsort(ends, kind="stable")
        self.first = np.searchsorted(ends[order], np.arange(nodes + 1)).astype(np.int32)
        self.other, self.log_weights = others[order], log_weights[order]

    def arrays(self) -> tuple[Ints, Ints, Doubles]:
        return np.asarray(self.first), np.asarray(self.other), np.asarray(self.log_weights)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def best(
        self, node: cython.Py_ssize_t, scores: cython.p_double, winner: cython.p_int
    ) -> cython.double:
        """The maximum of scores[other end] + log weight. That end, or -1, goes to `winner`."""
        best_score: cython.double = -INFINITY
        winner[0] = -1
        for arc in range(self.first[node], self.first[node + 1]):
            score = scores[self.other[arc]] + self.log_weights[arc]
            if score > best_score:
                best_score, winner[0] = score, self.other[arc]
        return best_score

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, node: cython.Py_ssize_t, scores: cython.p_double) -> cython.double:
        """log Σ exp(scores[other end] + log weight)"""
        winner: cython.int = -1
        best_score = self.best(node, scores, cython.address(winner))
        if winner < 0:
            return best_score
        total = 1.0
        for arc in range(self.first[node], self.first[node + 1]):
            gap = scores[self.other[arc]] + self.log_weights[arc] - best_score
            if gap > -50 and self.other[arc] != winner:  # a smaller term is lost in rounding
                total += exp(gap)
        return best_score + log(total)


@cython.final
@cython.cclass
class Recurrences:
    """The recurrences. `order` lists emitting nodes, then silent ones, each after its sources."""

    incoming: Arcs
    outgoing: Arcs
    log_emissions: cython.double[:, ::1]
    silent: cython.uchar[::1]
    order: cython.int[::1]

    def __init__(
        self, incoming: Arcs, outgoing: Arcs, log_emissions: Doubles, silent: Flags, order: Ints
    ) -> None:
        self.incoming, self.outgoing, self.log_emissions = incoming, outgoing, log_emissions
        self.silent, self.order = silent.astype(np.uint8), order

    def forward(
        self,
        symbols: cython.const_int[::1],
        table: cython.double[:, ::1],
        pointers: cython.int[:, ::1],
    ) -> None:
        """Fill `table` with log alpha or, if `pointers` has rows, with Viterbi's scores.

        Both come filled, with -inf and -1. Two rows are enough: they are then used in turn.
        """
        begin = table.shape[1] - 2
        with cython.nogil:
            for t in range(symbols.shape[0] + 1):
                row = cython.address(table[t % table.shape[0], 0])
                previous = cython.address(table[(t - 1) % table.shape[0], 0]) if t else row
                row[begin] = -INFINITY if t else 0
                for position in range(self.order.shape[0]):
                    node = self.order[position]
                    if self.silent[node]:
                        sources, emission = row, 0.0
                    elif t:
                        sources, emission = previous, self.log_emissions[symbols[t - 1], node]
                    else:
                        continue
                    if emission == -INFINITY:
                        row[node] = emission
                    elif pointers.shape[0]:
                        pointer = cython.address(pointers[t, node])
                        row[node] = self.incoming.best(node, sources, pointer) + emission
                    else:
                        row[node] = self.incoming.total(node, sources) + emission

    def backward(self, symbols: cython.const_int[::1]) -> Doubles:
        """log beta[t, node] = log P(the symbols after t, and the end | node at t)"""
        length, nodes = symbols.shape[0], self.silent.shape[0]
        table: cython.double[:, ::1] = np.full((length + 1, nodes), -np.inf)
        ahead: cython.double[::1] = np.empty(nodes)
        with cython.nogil:
            table[length, nodes - 1] = 0
            for t in range(length, -1, -1):
                self._look_ahead(symbols, t, table, ahead)
                for position in range(self.order.shape[0] - 2, -1, -1):  # all but END
                    node = self.order[position]
                    table[t, node] = self.outgoing.total(node, cython.address(ahead[0]))
                    if self.silent[node]:
                        ahead[node] = table[t, node]
        return np.asarray(table)

    def count(
        self,
        symbols: cython.const_int[::1],
        alpha: cython.double[:, ::1],
        beta: cython.double[:, ::1],
        arc_counts: cython.double[::1],
        emission_counts: cython.double[:, ::1],
    ) -> None:
        """Add a possible sequence's expected counts: [outgoing arc] and [symbol, node]."""
        length, nodes = symbols.shape[0], self.silent.shape[0]
        log_likelihood = alpha[length, nodes - 1]
        ahead: cython.double[::1] = np.empty(nodes)
        arcs = self.outgoing
        with cython.nogil:
            for t in range(length + 1):
                self._look_ahead(symbols, t, beta, ahead)
                for node in range(nodes):
                    so_far = alpha[t, node] - log_likelihood
                    if so_far + beta[t, node] < -746 and node != nodes - 2:  # exp gives 0
                        continue
                    for arc in range(arcs.first[node], arcs.first[node + 1]):
                        target = arcs.other[arc]
                        count = exp(so_far + arcs.log_weights[arc] + ahead[target])
                        arc_counts[arc] += count
                        if t < length and not self.silent[target]:
                            emission_counts[symbols[t], target] += count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _look_ahead(
        self,
        symbols: cython.const_int[::1],
        t: cython.Py_ssize_t,
        beta: cython.double[:, ::1],
        ahead: cython.double[::1],
    ) -> cython.void:
        """ahead[node] = log P(the symbols after t, and the end | an arc enters node from row t)"""
        for node in range(ahead.shape[0]):
            if self.silent[node]:
                ahead[node] = beta[t, node]
            elif t < symbols.shape[0]:
                ahead[node] = self.log_emissions[symbols[t], node] + beta[t + 1, node]
            else:
                ahead[node] = -INFINITY

    def trace(self, pointers: cython.int[:, ::1], cell: cython.Py_ssize_t) -> Longs:
        """The best path to a cell, backwards to BEGIN. Cells are numbered row by row."""
        cells, width = [], pointers.shape[1]
        t, node = cell // width, cell % width
        while node >= 0:
            cells.append(t * width + node)
            node, t = pointers[t, node], t - (not self.silent[node])
        return np.array(cells, np.int64)
