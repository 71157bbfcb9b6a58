"""Viterbi and forward-backward over a lattice, under an automaton's transitions.

A hypothesis is a history that some path reaches after so many steps. Paths that reach the same
history merge: Viterbi keeps the best and the forward pass adds them up. Scores are probabilities,
rescaled at each step so that the best is 1, which needs no logarithm and cannot underflow.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import log
from cython.cimports.tagger.hmm.lattice import Lattice
from cython.cimports.tagger.hmm.tally import Tally

from tagger.arrays import Doubles, Ints, Longs, grown
from tagger.hmm.automaton import Automaton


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
    """One thread's workspace. It drops hypotheses that score under `beam` times the best.

    Indices are not checked: every column needs a candidate, and every state must be one of the
    automaton's.
    """

    def __init__(self, automaton: Automaton, beam: float) -> None:
        self.groups, self.to_group, self.to_state, self.successors = automaton
        self.start, self.edge = automaton.start, automaton.edge
        self.beam = beam
        self.arcs: Tally | None = None
        self.scores, self.futures, self.scales = (np.zeros(1024) for _ in range(3))
        self.histories, self.states, self.parents = (np.zeros(1024, np.int32) for _ in range(3))
        self.steps = np.zeros(1024, np.int64)
        self.place_of = np.zeros(self.to_group.shape[0], np.int32)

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
                out[k] = self._log_total(bounds[k + 1] - bounds[k])
        return np.asarray(out)

    def hypotheses(self, lattice: Lattice) -> Hypotheses:
        """The Viterbi trellis of a lattice that holds one sequence."""
        self._forward(lattice, 0, lattice.length, False)
        steps = np.array(self.steps[: lattice.length + 2])
        count = steps[lattice.length + 1]
        log_scales = np.cumsum(np.log(self.scales[: lattice.length + 1]))
        return Hypotheses(
            steps,
            np.array(self.states[:count]),
            np.array(self.histories[:count]),
            np.array(self.parents[:count]),
            np.log(self.scores[:count]) + np.repeat(log_scales, np.diff(steps)),
        )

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
        best: cython.double = 0
        score: cython.double
        last: cython.Py_ssize_t
        for last in range(self.steps[step], self.steps[step + 1]):
            score = self.scores[last] * self._transition(last, self.edge)
            if score > best:
                best, winner = score, last
        while step > 0:
            step -= 1
            path[step] = self.states[winner]
            winner = self.steps[step] + self.parents[winner]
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
        last: cython.Py_ssize_t
        for last in range(self.steps[step], self.steps[step + 1]):
            total += self.scores[last] * self._transition(last, self.edge)
        for last in range(self.steps[step], self.steps[step + 1]):
            self.futures[last] = self._transition(last, self.edge) / total
            self._count(last, self.edge, self.scores[last] * self.futures[last])
        while step > 0:
            step -= 1
            self._retreat(lattice, first + step, step, posteriors)
        return 0

    def _forward(
        self,
        lattice: Lattice,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        summing: cython.bint,
    ) -> cython.int:
        if stop - first + 2 > self.steps.shape[0]:
            with cython.gil:
                self.steps = grown(self.steps, stop - first + 2)
                self.scales = grown(self.scales, stop - first + 2)
        self.steps[0], self.steps[1] = 0, 1
        self.histories[0], self.states[0] = self.start, self.edge
        self.scores[0] = self.scales[0] = 1
        step: cython.Py_ssize_t
        for step in range(stop - first):
            self._advance(lattice, first + step, step, summing)
        return 0

    def _advance(
        self,
        lattice: Lattice,
        column: cython.Py_ssize_t,
        step: cython.Py_ssize_t,
        summing: cython.bint,
    ) -> cython.int:
        """Extend each hypothesis of `step` by each candidate of `column`."""
        old: cython.Py_ssize_t = self.steps[step]
        new: cython.Py_ssize_t = self.steps[step + 1]
        first: cython.Py_ssize_t = lattice.bounds[column]
        stop: cython.Py_ssize_t = lattice.bounds[column + 1]
        if new + (new - old) * (stop - first) >= self.scores.shape[0]:
            with cython.gil:
                self._make_room(new + (new - old) * (stop - first) + 1)
        count: cython.int = 0
        best: cython.double = 0
        previous: cython.Py_ssize_t
        candidate: cython.Py_ssize_t
        for previous in range(old, new):
            for candidate in range(first, stop):
                state: cython.int = lattice.states[candidate]
                score: cython.double = (
                    self._transition(previous, state) * lattice.weights[candidate]
                )
                score *= self.scores[previous]
                history: cython.int = self._successor(previous, state)
                # `place_of` is never cleared: an entry counts only if it points back at itself.
                place: cython.int = self.place_of[history]
                if place >= count or self.histories[new + place] != history:
                    self.place_of[history] = place = count
                    self.histories[new + place] = history
                    count += 1
                elif summing:
                    score += self.scores[new + place]
                elif score <= self.scores[new + place]:
                    continue
                self.scores[new + place] = score
                self.states[new + place] = state
                self.parents[new + place] = cython.cast(cython.int, previous - old)
                best = max(best, score)
        self._prune(step + 1, count, best)
        return 0

    def _prune(
        self, step: cython.Py_ssize_t, count: cython.Py_ssize_t, best: cython.double
    ) -> None:
        """Keep the hypotheses within the beam, and rescale them."""
        kept: cython.Py_ssize_t = self.steps[step]
        floor: cython.double = best * self.beam
        rescale: cython.double = 1 / best
        hypothesis: cython.Py_ssize_t
        for hypothesis in range(kept, kept + count):
            score: cython.double = self.scores[hypothesis]
            self.scores[kept] = score * rescale
            self.histories[kept] = self.histories[hypothesis]
            self.states[kept] = self.states[hypothesis]
            self.parents[kept] = self.parents[hypothesis]
            kept += not score < floor
        self.steps[step + 1] = kept
        self.scales[step] = best

    def _retreat(
        self,
        lattice: Lattice,
        column: cython.Py_ssize_t,
        step: cython.Py_ssize_t,
        posteriors: cython.p_double,
    ) -> cython.int:
        """Carry the backward scores from the hypotheses after `column` to those before it."""
        later: cython.Py_ssize_t = self.steps[step + 1]
        count: cython.int = cython.cast(cython.int, self.steps[step + 2] - later)
        rescale: cython.double = 1 / self.scales[step + 1]
        place: cython.int
        previous: cython.Py_ssize_t
        candidate: cython.Py_ssize_t
        for place in range(count):
            self.place_of[self.histories[later + place]] = place
        for candidate in range(lattice.bounds[column], lattice.bounds[column + 1]):
            posteriors[candidate] = 0
        for previous in range(self.steps[step], later):
            future: cython.double = 0
            for candidate in range(lattice.bounds[column], lattice.bounds[column + 1]):
                state: cython.int = lattice.states[candidate]
                successor: cython.int = self._successor(previous, state)
                place = self.place_of[successor]
                if place < count and self.histories[later + place] == successor:
                    arc: cython.double = self._transition(previous, state) * rescale
                    arc *= lattice.weights[candidate] * self.futures[later + place]
                    future += arc
                    posteriors[candidate] += self.scores[previous] * arc
                    self._count(previous, state, self.scores[previous] * arc)
            self.futures[previous] = future
        return 0

    def _count(
        self, hypothesis: cython.Py_ssize_t, state: cython.int, uses: cython.double
    ) -> cython.int:
        """Uses that are far outside the beam are many, and add up to little."""
        if self.arcs is not None and uses > 0.1 * self.beam:
            self.arcs.reserve(1)
            self.arcs.add(self.histories[hypothesis] * self.groups.shape[0] + state, uses)
        return 0

    def _transition(self, hypothesis: cython.Py_ssize_t, state: cython.int) -> cython.double:
        to_group: cython.double = self.to_group[self.histories[hypothesis], self.groups[state]]
        return to_group * self.to_state[self.states[hypothesis], state]

    def _successor(self, hypothesis: cython.Py_ssize_t, state: cython.int) -> cython.int:
        return self.successors[self.groups[self.states[hypothesis]], state]

    def _log_total(self, length: cython.Py_ssize_t) -> cython.double:
        """The log likelihood that a summing forward pass has just found."""
        total: cython.double = 0
        at: cython.Py_ssize_t
        for at in range(self.steps[length], self.steps[length + 1]):
            total += self.scores[at] * self._transition(at, self.edge)
        total = log(total)
        for at in range(length + 1):
            total += log(self.scales[at])
        return total

    def _make_room(self, size: int) -> None:
        self.scores, self.futures = grown(self.scores, size), grown(self.futures, size)
        self.histories, self.states = grown(self.histories, size), grown(self.states, size)
        self.parents = grown(self.parents, size)
