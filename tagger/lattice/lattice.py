"""The few states that each position of a sequence may take, with their emission weights."""

from __future__ import annotations

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.lattice.records import BLOCK

from tagger.arrays import Doubles, Ints, Longs, grown


class Columns(NamedTuple):
    """A sparse table. Column i holds the entries from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: Longs
    # What each entry stands for: in a lattice a state, and in a table of words a tag.
    labels: Ints
    weights: Doubles

    def owners(self) -> Longs:
        """The column of each entry."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))


def gather(bounds: Longs, rows: Ints | Longs) -> tuple[Longs, Longs]:
    """The bounds of the chosen rows of a ragged table, laid end to end, and their items' places."""
    firsts = bounds[rows]
    sizes = bounds[rows + 1] - firsts
    ends = np.cumsum(sizes)
    return np.append(0, ends), np.arange(sizes.sum()) + np.repeat(firsts + sizes - ends, sizes)


@cython.final
@cython.cclass
class Lattice:
    """`Columns` that kernels can extend: `reserve`, `add` each candidate, then `close_column`."""

    def __init__(self, columns: Columns | None = None, capacity: int = 0) -> None:
        bounds, states, weights = columns or ([0], [], [])
        self.length = len(bounds) - 1
        self.filled = len(states)
        self.bounds = grown(np.asarray(bounds, np.int64), capacity + 1)
        self.states = grown(np.asarray(states, np.int32), self.filled + BLOCK + 4 * capacity)
        self.weights = grown(np.asarray(weights, np.float64), self.filled + BLOCK + 4 * capacity)

    def columns(self) -> Columns:
        """These share the lattice's memory."""
        return Columns(
            np.asarray(self.bounds)[: self.length + 1],
            np.asarray(self.states)[: self.filled],
            np.asarray(self.weights)[: self.filled],
        )

    def clear(self) -> None:
        self.length = self.filled = 0

    def reserve(self, candidates: cython.Py_ssize_t) -> cython.int:
        """Make room for one more column of that many candidates."""
        if (
            self.filled + candidates + BLOCK > self.states.shape[0]
            or self.length + 2 > self.bounds.shape[0]
        ):
            self._grow(candidates)
        return 0

    def _grow(self, candidates: cython.Py_ssize_t) -> cython.int:
        with cython.gil:
            if self.length + 2 > self.bounds.shape[0]:
                self.bounds = grown(self.bounds, self.length + 2)
            if self.filled + candidates + BLOCK > self.states.shape[0]:
                self.states = grown(self.states, self.filled + candidates + BLOCK)
                self.weights = grown(self.weights, self.states.shape[0])
        return 0

    def add(self, state: cython.int, weight: cython.double) -> None:
        self.states[self.filled] = state
        self.weights[self.filled] = weight
        self.filled += 1

    def keep(self, candidate: cython.Py_ssize_t) -> None:
        """`add` a candidate that lies at or past `filled`, as when columns shrink in place."""
        self.add(self.states[candidate], self.weights[candidate])

    def close_column(self) -> None:
        self.length += 1
        self.bounds[self.length] = self.filled

    def copy_column(self, source: Lattice, column: cython.int) -> cython.int:
        self.copy_columns(source, cython.address(column), 1)
        return 0

    def copy_columns(
        self, source: Lattice, columns: cython.p_const_int, count: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Append those columns, up to the first that `source` lacks. Return how many."""
        filled: cython.Py_ssize_t = self.filled
        length: cython.Py_ssize_t = self.length
        copied: cython.Py_ssize_t = 0
        while copied < count and 0 <= columns[copied] < source.length:
            first: cython.Py_ssize_t = source.bounds[columns[copied]]
            size: cython.Py_ssize_t = source.bounds[columns[copied] + 1] - first
            if filled + size + BLOCK > self.states.shape[0] or length + 2 > self.bounds.shape[0]:
                self.filled, self.length = filled, length
                self._grow(size)
            states: cython.p_int = cython.address(self.states[filled])
            weights: cython.p_double = cython.address(self.weights[filled])
            filled, length, copied = filled + size, length + 1, copied + 1
            self.bounds[length] = filled
            while size > 0:
                memcpy(states, cython.address(source.states[first]), 4 * BLOCK)
                memcpy(weights, cython.address(source.weights[first]), 8 * BLOCK)
                states, weights = states + BLOCK, weights + BLOCK
                first, size = first + BLOCK, size - BLOCK
        self.filled, self.length = filled, length
        return copied
