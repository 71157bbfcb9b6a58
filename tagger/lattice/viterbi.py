"""The Viterbi algorithm: the likeliest path through a lattice, under a second-order HMM.

    best[i](previous, state) = max over earlier of
        best[i - 1](earlier, previous) * P(state | earlier, previous) * emission[i](state)

Each hypothesis remembers which `earlier` won, and the path is traced back from the end.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.lattice.records import Hypothesis, Tables, needs_pruning
from cython.cimports.tagger.lattice.search import BeamSearch

from tagger.arrays import Doubles, Ints, Longs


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
class Viterbi(BeamSearch):
    def best_paths(self, lattice: Lattice, bounds: cython.const_int[::1]) -> Ints:
        """The state of each column. Sequence k spans `bounds[k]` to `bounds[k + 1]`."""
        path: cython.int[::1] = np.empty(lattice.length, np.int32)
        k: cython.Py_ssize_t
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                self.best_path(lattice, bounds[k], bounds[k + 1], cython.address(path[bounds[k]]))
        return np.asarray(path)

    def hypotheses(self, lattice: Lattice) -> Hypotheses:
        """The trellis of a lattice that holds one sequence."""
        self._fill(lattice, 0, lattice.length, True)
        steps = np.array(self.steps[: lattice.length + 2])
        found = [self.trellis[at] for at in range(self.steps[lattice.length + 1])]
        states, histories, parents, scores = (
            np.array([hypothesis[field] for hypothesis in found])
            for field in ("state", "history", "parent", "score")
        )
        log_scales = np.cumsum(np.log(self.scales[: lattice.length + 1]))
        log_scores = np.log(scores) + np.repeat(log_scales, np.diff(steps))
        return Hypotheses(steps, states, histories, parents, log_scores)

    def best_path(
        self,
        lattice: Lattice,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        path: cython.p_int,
    ) -> cython.int:
        """Write the likeliest states of the columns from `first` up to `stop` to `path`."""
        self._fill(lattice, first, stop, False)
        trellis: cython.pointer[Hypothesis] = self.trellis
        steps: cython.p_longlong = cython.address(self.steps[0])
        step: cython.Py_ssize_t = stop - first
        winner: cython.Py_ssize_t = steps[step]
        best_score: cython.double = 0
        last: cython.Py_ssize_t
        for last in range(steps[step], steps[step + 1]):
            score: cython.double = trellis[last].score * self.ending(trellis + last)
            if score > best_score:
                winner, best_score = last, score
        while step > 0:
            step -= 1
            path[step] = trellis[winner].state
            winner = steps[step] + trellis[winner].parent
        return 0

    def _fill(
        self,
        lattice: Lattice,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        whole: cython.bint,
    ) -> cython.int:
        """Unless the scores must be `whole`, factors that all paths share are left out of them."""
        self.begin(stop - first)
        tables: cython.pointer[Tables] = cython.address(self.tables)
        filled: cython.Py_ssize_t = 1
        count: cython.Py_ssize_t = 1
        runs: cython.Py_ssize_t = 1
        step: cython.Py_ssize_t
        for step in range(1, stop - first + 1):
            start: cython.Py_ssize_t = lattice.bounds[first + step - 1]
            width: cython.Py_ssize_t = lattice.bounds[first + step] - start
            if filled + runs * width > self.storage.shape[0]:
                self.make_room(0, filled + runs * width)
            old: cython.pointer[Hypothesis] = self.trellis + filled - count
            states: cython.p_const_int = cython.address(lattice.states[start])
            emissions: cython.p_const_double = cython.address(lattice.weights[start])
            if count * width == 1 and not whole:
                best: cython.double = _follow(tables, old, states[0])
            # Most steps have one run or one candidate, and a constant lets that loop compile away.
            elif runs == 1:
                best = _extend(tables, old, count, 1, states, emissions, width)
            elif width == 1:
                best = _extend(tables, old, count, runs, states, emissions, 1)
            else:
                best = _extend(tables, old, count, runs, states, emissions, width)
            count, runs, self.scales[step] = runs * width, width, 1
            if needs_pruning(count, best):
                count = self.prune(self.trellis + filled, count, best)
                runs, self.scales[step] = self.runs, best
            filled += count
            self.steps[step + 1] = filled
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _follow(
    tables: cython.pointer[Tables], old: cython.pointer[Hypothesis], state: cython.int
) -> cython.double:
    """Write the only step that can come after `old`, with the same score."""
    history: cython.int = tables.successors[tables.groups[old.state] * tables.state_count + state]
    old[1].score, old[1].state, old[1].history, old[1].parent = old.score, state, history, 0
    return old.score


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend(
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
    first: cython.Py_ssize_t = 0
    run: cython.Py_ssize_t
    candidate: cython.Py_ssize_t
    earlier: cython.Py_ssize_t
    for run in range(runs):
        previous: cython.int = old[first].state
        stop: cython.Py_ssize_t = count if runs == 1 else first + 1
        while stop < count and old[stop].state == previous:
            stop += 1
        to_group: cython.p_const_float = tables.to_group + old[first].history * tables.group_count
        to_state: cython.p_const_float = tables.to_state + previous * tables.state_count
        successors: cython.p_const_int = (
            tables.successors + tables.groups[previous] * tables.state_count
        )
        first_score: cython.double = old[first].score
        new: cython.pointer[Hypothesis] = old + count + run
        for candidate in range(width):
            state: cython.int = states[candidate]
            group: cython.int = tables.groups[state]
            score: cython.double = first_score * to_group[group]
            parent: cython.Py_ssize_t = first
            for earlier in range(first + 1, stop):
                cell: cython.Py_ssize_t = old[earlier].history * tables.group_count + group
                rival: cython.double = old[earlier].score * tables.to_group[cell]
                parent = earlier if rival > score else parent
                score = max(score, rival)
            score *= to_state[state] * emissions[candidate]
            new.score, new.state, new.history = score, state, successors[state]
            new.parent = cython.cast(cython.int, parent)
            best = max(best, score)
            new += runs
        first = stop
    return best
