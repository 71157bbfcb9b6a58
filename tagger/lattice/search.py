"""Viterbi and forward-backward over a lattice, under an automaton's transitions.

A hypothesis stands for the paths that end in the same two states after so many steps, and so have
the same history: Viterbi keeps the best, and the forward pass adds them up. Scores are
probabilities, rescaled now and then so that the best is 1, which needs no logarithm and cannot
underflow.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import log
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.lattice.records import Hypothesis, Tables
from cython.cimports.tagger.lattice.tally import Tally

from tagger.arrays import Doubles, Ints, Longs, grown
from tagger.lattice.automaton import Automaton

# Pruning a step with no more hypotheses than this would cost more than it saved.
CROWD = cython.declare(cython.int, 4)


class Hypotheses(NamedTuple):
    """Those of step i run from `steps[i]` up to `steps[i + 1]`. Step 0 is the start."""

    steps: Longs
    states: Ints
    histories: Ints
    # The place, within the step before, of the hypothesis that this one extends.
    parents: Ints
    log_scores: Doubles


@cython.final
@cython.cclass
class LatticeSearch:
    """One thread's workspace. A crowded step drops the hypotheses under `beam` times its best.

    Indices are not checked: every column needs a candidate, and every state must be one of the
    automaton's.
    """

    def __init__(self, automaton: Automaton, beam: float) -> None:
        groups: cython.const_int[::1] = automaton.groups
        to_group: cython.const_float[:, ::1] = automaton.to_group
        to_state: cython.const_float[:, ::1] = automaton.to_state
        successors: cython.const_int[:, ::1] = automaton.successors
        # The pointers are good for as long as the automaton is held.
        self.automaton = automaton
        self.tables = Tables(
            groups=cython.address(groups[0]),
            to_group=cython.address(to_group[0, 0]),
            to_state=cython.address(to_state[0, 0]),
            successors=cython.address(successors[0, 0]),
            group_count=to_group.shape[1],
            state_count=groups.shape[0],
        )
        self.start, self.edge, self.beam = automaton.start, automaton.edge, beam
        self.arcs: Tally | None = None
        self.steps, self.scales = np.zeros(1, np.int64), np.zeros(1)
        self.storage = np.zeros((1, cython.sizeof(Hypothesis)), np.uint8)
        self._make_room(256, 1024)

    def best_paths(self, lattice: Lattice, bounds: cython.const_int[::1]) -> Ints:
        """The Viterbi state of each column. Sequence k spans `bounds[k]` to `bounds[k + 1]`."""
        path: cython.int[::1] = np.empty(lattice.length, np.int32)
        k: cython.Py_ssize_t
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                self.viterbi(lattice, bounds[k], bounds[k + 1], cython.address(path[bounds[k]]))
        return np.asarray(path)

    def posteriors(self, lattice: Lattice, bounds: cython.const_int[::1]) -> Doubles:
        """P(candidate | its sequence), for each candidate of the lattice."""
        out: cython.double[::1] = np.empty(lattice.filled)
        k: cython.Py_ssize_t
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                self.forward_backward(lattice, bounds[k], bounds[k + 1], cython.address(out[0]))
        return np.asarray(out)

    def log_likelihoods(self, lattice: Lattice, bounds: cython.const_int[::1]) -> Doubles:
        """The log of the summed weight of all paths, for each sequence."""
        out: cython.double[::1] = np.zeros(bounds.shape[0] - 1)
        k: cython.Py_ssize_t
        with cython.nogil:
            for k in range(out.shape[0]):
                self._forward(lattice, bounds[k], bounds[k + 1], True)
                out[k] = self.log_total(bounds[k + 1] - bounds[k])
        return np.asarray(out)

    def hypotheses(self, lattice: Lattice) -> Hypotheses:
        """The Viterbi trellis of a lattice that holds one sequence."""
        self._forward(lattice, 0, lattice.length, False)
        steps = np.array(self.steps[: lattice.length + 2])
        fields: cython.int[:, ::1] = np.empty((3, steps.max()), np.int32)
        scores: cython.double[::1] = np.empty(steps.max())
        at: cython.Py_ssize_t
        for at in range(scores.shape[0]):
            fields[0, at], fields[1, at] = self.trellis[at].state, self.trellis[at].history
            fields[2, at], scores[at] = self.trellis[at].parent, self.trellis[at].score
        states, histories, parents = np.asarray(fields)
        log_scales = np.cumsum(np.log(self.scales[: lattice.length + 1]))
        log_scores = np.log(scores) + np.repeat(log_scales, np.diff(steps))
        return Hypotheses(steps, states, histories, parents, log_scores)

    def viterbi(
        self,
        lattice: Lattice,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        path: cython.p_int,
    ) -> cython.int:
        """Write the likeliest states of the columns from `first` up to `stop` to `path`."""
        self._forward(lattice, first, stop, False)
        step: cython.Py_ssize_t = stop - first
        winner: cython.Py_ssize_t = self.steps[step]
        last: cython.Py_ssize_t
        for last in range(winner + 1, self.steps[step + 1]):
            if self._finished(last) > self._finished(winner):
                winner = last
        while step > 0:
            step -= 1
            path[step] = self.trellis[winner].state
            winner = self.steps[step] + self.trellis[winner].parent
        return 0

    def forward_backward(
        self,
        lattice: Lattice,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        posteriors: cython.p_double,
    ) -> cython.int:
        """Write the posterior of each candidate of those columns, at its index in the lattice."""
        self._forward(lattice, first, stop, True)
        step: cython.Py_ssize_t = stop - first
        total: cython.double = 0
        at: cython.Py_ssize_t
        for at in range(lattice.bounds[first], lattice.bounds[stop]):
            posteriors[at] = 0
        for at in range(self.steps[step], self.steps[step + 1]):
            total += self._finished(at)
        for at in range(self.steps[step], self.steps[step + 1]):
            last: cython.pointer[Hypothesis] = self.trellis + at
            last.future = self._ending(last) / total
            self._count(last, self.edge, last.score * last.future)
        while step > 0:
            step -= 1
            self._retreat(lattice, first + step, step, posteriors)
        return 0

    def log_total(self, length: cython.Py_ssize_t) -> cython.double:
        """The log likelihood that a summing forward pass has just found."""
        total: cython.double = 0
        at: cython.Py_ssize_t
        for at in range(self.steps[length], self.steps[length + 1]):
            total += self._finished(at)
        total = log(total)
        for at in range(length + 1):
            if self.scales[at] != 1:
                total += log(self.scales[at])
        return total

    def _forward(
        self,
        lattice: Lattice,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        summing: cython.bint,
    ) -> cython.int:
        if stop - first + 2 > self.steps.shape[0]:
            self._make_room(stop - first + 2, 0)
        self.steps[0], self.steps[1], self.scales[0] = 0, 1, 1
        self.trellis[0] = Hypothesis(
            score=1, future=0, history=self.start, state=self.edge, candidate=0, parent=0
        )
        filled: cython.Py_ssize_t = 1
        count: cython.Py_ssize_t = 1
        best: cython.double = 1
        step: cython.Py_ssize_t
        for step in range(1, stop - first + 1):
            start: cython.Py_ssize_t = lattice.bounds[first + step - 1]
            width: cython.Py_ssize_t = lattice.bounds[first + step] - start
            if filled + count * width > self.storage.shape[0]:
                self._make_room(0, filled + count * width)
            count = _advance(
                cython.address(self.tables),
                self.trellis + filled - count,
                count,
                cython.address(lattice.states[start]),
                cython.address(lattice.weights[start]),
                width,
                summing,
                cython.address(best),
            )
            self.scales[step] = 1
            if count > CROWD or not 1e-100 < best < 1e100:
                count = self._prune(step, count, best)
            filled += count
            self.steps[step + 1] = filled
        return 0

    def _prune(
        self, step: cython.Py_ssize_t, count: cython.Py_ssize_t, best: cython.double
    ) -> cython.Py_ssize_t:
        """Keep the step's hypotheses that are within the beam, rescale them, and count them."""
        found: cython.pointer[Hypothesis] = self.trellis + self.steps[step]
        floor: cython.double = best * self.beam
        rescale: cython.double = 1 / best
        kept: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(count):
            score: cython.double = found[at].score
            found[kept] = found[at]
            found[kept].score = score * rescale
            kept += not score < floor
        self.scales[step] = best
        return kept

    def _retreat(
        self,
        lattice: Lattice,
        column: cython.Py_ssize_t,
        step: cython.Py_ssize_t,
        posteriors: cython.p_double,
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
            onward: cython.double = _to_state(tables, previous, new.state) * rescale
            onward *= lattice.weights[candidate] * new.future
            while source != end and source.state == previous:
                arc: cython.double = _to_group(tables, source, tables.groups[new.state]) * onward
                source.future += arc
                self._count(source, new.state, source.score * arc)
                source += 1
        return 0

    def _count(
        self, source: cython.pointer[Hypothesis], state: cython.int, uses: cython.double
    ) -> cython.int:
        """Uses that are far outside the beam are many, and add up to little."""
        if self.arcs is not None and uses > 0.1 * self.beam:
            self.arcs.reserve(1)
            self.arcs.add(source.history * self.tables.state_count + state, uses)
        return 0

    def _finished(self, hypothesis: cython.Py_ssize_t) -> cython.double:
        """The hypothesis's score if the sequence ends there."""
        return self.trellis[hypothesis].score * self._ending(self.trellis + hypothesis)

    def _ending(self, last: cython.pointer[Hypothesis]) -> cython.double:
        tables: cython.pointer[Tables] = cython.address(self.tables)
        to_group: cython.double = _to_group(tables, last, tables.groups[self.edge])
        return to_group * _to_state(tables, last.state, self.edge)

    def _make_room(self, steps: cython.Py_ssize_t, hypotheses: cython.Py_ssize_t) -> cython.int:
        if steps:
            self.steps, self.scales = grown(self.steps, steps), grown(self.scales, steps)
        if hypotheses:
            self.storage = grown(self.storage, hypotheses)
            self.trellis = cython.cast(
                cython.pointer[Hypothesis], cython.address(self.storage[0, 0])
            )
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance(
    tables: cython.pointer[Tables],
    old: cython.pointer[Hypothesis],
    old_count: cython.Py_ssize_t,
    states: cython.p_const_int,
    weights: cython.p_const_double,
    width: cython.Py_ssize_t,
    summing: cython.bint,
    best: cython.p_double,
) -> cython.Py_ssize_t:
    """Extend the old hypotheses by each candidate. The new ones follow; return their count.

    Old hypotheses with the same state lie together, and each such run makes one new hypothesis.
    """
    end: cython.pointer[Hypothesis] = old + old_count
    new: cython.pointer[Hypothesis] = end
    top: cython.double = 0
    candidate: cython.Py_ssize_t
    for candidate in range(width):
        state: cython.int = states[candidate]
        group: cython.int = tables.groups[state]
        source: cython.pointer[Hypothesis] = old
        while source != end:
            parent: cython.pointer[Hypothesis] = source
            previous: cython.int = source.state
            score: cython.double = source.score * _to_group(tables, source, group)
            source += 1
            while source != end and source.state == previous:
                rival: cython.double = source.score * _to_group(tables, source, group)
                parent = source if not summing and rival > score else parent
                score = score + rival if summing else max(score, rival)
                source += 1
            new.score = score * (_to_state(tables, previous, state) * weights[candidate])
            new.history = tables.successors[tables.groups[previous] * tables.state_count + state]
            new.state, new.candidate = state, cython.cast(cython.int, candidate)
            new.parent = cython.cast(cython.int, parent - old)
            top = max(top, new.score)
            new += 1
    best[0] = top
    return new - end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _to_group(
    tables: cython.pointer[Tables], source: cython.pointer[Hypothesis], group: cython.int
) -> cython.double:
    return tables.to_group[source.history * tables.group_count + group]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _to_state(
    tables: cython.pointer[Tables], previous: cython.int, state: cython.int
) -> cython.double:
    return tables.to_state[previous * tables.state_count + state]
