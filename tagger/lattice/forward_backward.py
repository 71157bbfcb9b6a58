"""The forward-backward algorithm: sums over all paths through a lattice, under a second-order HMM.

    forward[i](previous, state) = sum over earlier of
        forward[i - 1](earlier, previous) * P(state | earlier, previous) * emission[i](state)
    backward[i - 1](earlier, previous) = sum over state of
        P(state | earlier, previous) * emission[i](state) * backward[i](previous, state)

A hypothesis holds the first as its `score`, and the second, over the sum of all paths, as its
`future`. Their product is its posterior probability.
"""

import cython
import numpy as np
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memmove
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.lattice.records import Hypothesis, Tables, needs_pruning
from cython.cimports.tagger.lattice.search import BeamSearch
from cython.cimports.tagger.lattice.tally import Tally

from tagger.arrays import Doubles
from tagger.lattice.lattice import Columns


@cython.final
@cython.cclass
class ForwardBackward(BeamSearch):
    """In each method, sequence k spans `bounds[k]` to `bounds[k + 1]`."""

    def log_likelihoods(self, lattice: Lattice, bounds: cython.const_int[::1]) -> Doubles:
        """The log of the summed weight of all paths, for each sequence."""
        out: cython.double[::1] = np.zeros(bounds.shape[0] - 1)
        k: cython.Py_ssize_t
        with cython.nogil:
            for k in range(out.shape[0]):
                self._forward(lattice, bounds[k], bounds[k + 1], False)
                out[k] = self._log_total(bounds[k + 1] - bounds[k])
        return np.asarray(out)

    def posteriors(self, lattice: Lattice, bounds: cython.const_int[::1]) -> Doubles:
        """P(candidate | its sequence), for each candidate of the lattice."""
        out: cython.double[::1] = np.empty(lattice.filled)
        k: cython.Py_ssize_t
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                self._forward(lattice, bounds[k], bounds[k + 1], True)
                self._backward(lattice, bounds[k], bounds[k + 1], cython.address(out[0]), None)
        return np.asarray(out)

    def expected_uses(
        self,
        emissions: Columns,
        symbols: cython.const_int[::1],
        bounds: cython.const_int[::1],
        arcs: Tally,
    ) -> tuple[Doubles, float]:
        """How often the sequences are expected to use each emission, and their log likelihood.

        `emissions` has a column for each symbol. The uses of transitions are added to `arcs`,
        under history * states + state.
        """
        table: Lattice = Lattice(emissions)
        lattice: Lattice = Lattice()
        uses: cython.double[::1] = np.zeros(table.filled)
        posteriors: cython.double[::1] = np.zeros(1)
        log_likelihood: cython.double = 0
        k: cython.Py_ssize_t
        at: cython.Py_ssize_t
        candidate: cython.Py_ssize_t
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                sequence: cython.p_const_int = cython.address(symbols[bounds[k]])
                lattice.clear()
                lattice.copy_columns(table, sequence, bounds[k + 1] - bounds[k])
                if lattice.filled > posteriors.shape[0]:
                    with cython.gil:
                        posteriors = np.zeros(2 * lattice.filled)
                self._forward(lattice, 0, lattice.length, True)
                self._backward(lattice, 0, lattice.length, cython.address(posteriors[0]), arcs)
                log_likelihood += self._log_total(lattice.length)
                for at in range(lattice.length):
                    shift: cython.Py_ssize_t = table.bounds[sequence[at]] - lattice.bounds[at]
                    for candidate in range(lattice.bounds[at], lattice.bounds[at + 1]):
                        uses[shift + candidate] += posteriors[candidate]
        return np.asarray(uses), log_likelihood

    def _forward(
        self, lattice: Lattice, first: cython.Py_ssize_t, stop: cython.Py_ssize_t, keep: cython.bint
    ) -> cython.int:
        """Without `keep`, each step replaces the one before, and no backward pass can follow."""
        self.begin(stop - first)
        tables: Tables = self.tables
        filled: cython.Py_ssize_t = 1
        count: cython.Py_ssize_t = 1
        runs: cython.Py_ssize_t = 1
        step: cython.Py_ssize_t
        for step in range(1, stop - first + 1):
            start: cython.Py_ssize_t = lattice.bounds[first + step - 1]
            width: cython.Py_ssize_t = lattice.bounds[first + step] - start
            if filled + runs * width > self.storage.shape[0]:
                self.make_room(0, filled + runs * width)
            best: cython.double = _advance(
                cython.address(tables),
                self.trellis + filled - count,
                count,
                runs,
                cython.address(lattice.states[start]),
                cython.address(lattice.weights[start]),
                width,
            )
            count, runs, self.scales[step] = runs * width, width, 1
            if needs_pruning(count, best):
                count = self.prune(self.trellis + filled, count, best)
                runs, self.scales[step] = self.runs, best
            if not keep:
                memmove(self.trellis, self.trellis + filled, count * cython.sizeof(Hypothesis))
                filled = self.steps[step] = 0
            filled += count
            self.steps[step + 1] = filled
        return 0

    def _total(self, length: cython.Py_ssize_t) -> cython.double:
        """The summed weight of all paths, on the scale of the last step."""
        total: cython.double = 0
        at: cython.Py_ssize_t
        for at in range(self.steps[length], self.steps[length + 1]):
            total += self.trellis[at].score * self.ending(self.trellis + at)
        return total

    def _log_total(self, length: cython.Py_ssize_t) -> cython.double:
        total: cython.double = log(self._total(length))
        step: cython.Py_ssize_t
        for step in range(length + 1):
            if self.scales[step] != 1:
                total += log(self.scales[step])
        return total

    def _backward(
        self,
        lattice: Lattice,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        posteriors: cython.p_double,
        arcs: Tally | None,
    ) -> cython.int:
        """Write the posterior of each candidate of those columns, at its index in the lattice."""
        step: cython.Py_ssize_t = stop - first
        total: cython.double = self._total(step)
        at: cython.Py_ssize_t
        for at in range(lattice.bounds[first], lattice.bounds[stop]):
            posteriors[at] = 0
        for at in range(self.steps[step], self.steps[step + 1]):
            last: cython.pointer[Hypothesis] = self.trellis + at
            last.future = self.ending(last) / total
            self._count(arcs, last, self.edge, last.score * last.future)
        while step > 0:
            step -= 1
            self._retreat(lattice, first + step, step, posteriors, arcs)
        return 0

    def _retreat(
        self,
        lattice: Lattice,
        column: cython.Py_ssize_t,
        step: cython.Py_ssize_t,
        posteriors: cython.p_double,
        arcs: Tally | None,
    ) -> cython.int:
        """Carry the backward scores from the hypotheses after `column` to those before it."""
        tables: cython.pointer[Tables] = cython.address(self.tables)
        old: cython.pointer[Hypothesis] = self.trellis + self.steps[step]
        end: cython.pointer[Hypothesis] = self.trellis + self.steps[step + 1]
        rescale: cython.double = 1 / self.scales[step + 1]
        at: cython.Py_ssize_t
        for at in range(end - old):
            old[at].future = 0
        for at in range(self.steps[step + 1], self.steps[step + 2]):
            new: cython.pointer[Hypothesis] = self.trellis + at
            candidate: cython.Py_ssize_t = lattice.bounds[column] + new.candidate
            posteriors[candidate] += new.score * new.future
            source: cython.pointer[Hypothesis] = old + new.parent
            previous: cython.int = source.state
            to_group: cython.p_const_float = tables.to_group + tables.groups[new.state]
            onward: cython.double = tables.to_state[previous * tables.state_count + new.state]
            onward = onward * rescale * (lattice.weights[candidate] * new.future)
            while source != end and source.state == previous:
                arc: cython.double = to_group[source.history * tables.group_count] * onward
                source.future += arc
                self._count(arcs, source, new.state, source.score * arc)
                source += 1
        return 0

    def _count(
        self,
        arcs: Tally | None,
        source: cython.pointer[Hypothesis],
        state: cython.int,
        uses: cython.double,
    ) -> cython.int:
        """Uses that are far outside the beam are many, and add up to little."""
        if arcs is not None and uses > 0.1 * self.beam:
            arcs.reserve(1)
            arcs.add(source.history * self.tables.state_count + state, uses)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance(
    tables: cython.pointer[Tables],
    old: cython.pointer[Hypothesis],
    count: cython.Py_ssize_t,
    runs: cython.Py_ssize_t,
    states: cython.p_const_int,
    emissions: cython.p_const_double,
    width: cython.Py_ssize_t,
) -> cython.double:
    """After `old`, write the next step as a [candidate, run] table. Return its best score."""
    best: cython.double = 0
    end: cython.pointer[Hypothesis] = old + count
    new: cython.pointer[Hypothesis] = end
    candidate: cython.Py_ssize_t
    for candidate in range(width):
        state: cython.int = states[candidate]
        to_group: cython.p_const_float = tables.to_group + tables.groups[state]
        source: cython.pointer[Hypothesis] = old
        for _ in range(runs):
            previous: cython.int = source.state
            new.parent = cython.cast(cython.int, source - old)
            score: cython.double = source.score * to_group[source.history * tables.group_count]
            source += 1
            while source != end and source.state == previous:
                score += source.score * to_group[source.history * tables.group_count]
                source += 1
            score *= tables.to_state[previous * tables.state_count + state] * emissions[candidate]
            new.score, new.state, new.candidate = score, state, cython.cast(cython.int, candidate)
            new.history = tables.successors[tables.groups[previous] * tables.state_count + state]
            best = max(best, score)
            new += 1
    return best
