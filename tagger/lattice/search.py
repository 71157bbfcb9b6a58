"""What Viterbi and forward-backward share: the transitions, and the trellis that they fill.

The trellis has a step for each column of a lattice. A hypothesis stands for the paths that end in
the same two states after so many steps, and so have the same history. A step's hypotheses that end
in one state lie together, as a run. Scores are probabilities, rescaled now and then so that the
best is 1, which needs no logarithm and cannot underflow.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.tagger.lattice.records import Hypothesis, Tables

from tagger.arrays import Floats, Ints, grown


class Automaton(NamedTuple):
    """Transitions of any order, as an automaton over the histories that a model tells apart.

    States come in groups, and a transition picks a group and then one of its states:
    P(state | history) = to_group[history, groups[state]] * to_state[previous, state], where
    `previous` is the state that the history ends in. The history that follows is
    `successors[groups[previous], state]`. Two small tables stay in the processor's cache where
    their product would not. The last state is the edge: sequences start and end in it.
    """

    groups: Ints
    to_group: Floats
    to_state: Floats
    successors: Ints

    @property
    def edge(self) -> int:
        return len(self.groups) - 1

    @property
    def start(self) -> int:
        """The history before the first step."""
        return self.successor(self.edge, self.edge)

    def probability(self, history: int, previous: int, state: int) -> float:
        group = self.groups[state]
        return float(self.to_group[history, group]) * float(self.to_state[previous, state])

    def successor(self, previous: int, state: int) -> int:
        return int(self.successors[self.groups[previous], state])


@cython.cclass
class BeamSearch:
    """One thread's workspace. Step i is `trellis[steps[i]:steps[i + 1]]`, divided by `scales[i]`.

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
        self.steps, self.scales = np.zeros(1, np.int64), np.zeros(1)
        self.storage = np.zeros((1, cython.sizeof(Hypothesis)), np.uint8)
        self.make_room(256, 1024)

    def begin(self, length: cython.Py_ssize_t) -> cython.int:
        """Write step 0 of a sequence, which is the start."""
        if length + 2 > self.steps.shape[0]:
            self.make_room(length + 2, 0)
        self.steps[0], self.steps[1], self.scales[0] = 0, 1, 1
        self.trellis[0] = Hypothesis(
            score=1, future=0, history=self.start, state=self.edge, candidate=0, parent=0
        )
        return 0

    def prune(
        self,
        found: cython.pointer[Hypothesis],
        count: cython.Py_ssize_t,
        best: cython.double,
    ) -> cython.Py_ssize_t:
        """Drop those under `beam` times the best. Rescale and count the rest and their `runs`."""
        floor: cython.double = best * self.beam
        rescale: cython.double = 1 / best
        kept: cython.pointer[Hypothesis] = found
        next_one: cython.pointer[Hypothesis] = found
        while next_one != found + count:
            # A score that is not a number is kept, so that no step is ever empty.
            stays: cython.bint = not next_one.score < floor
            kept[0] = next_one[0]
            kept, next_one = kept + stays, next_one + 1
        runs: cython.Py_ssize_t = 0
        state: cython.int = -1
        next_one = found
        while next_one != kept:
            next_one.score *= rescale
            runs += next_one.state != state
            state, next_one = next_one.state, next_one + 1
        self.runs = runs
        return kept - found

    def ending(self, last: cython.pointer[Hypothesis]) -> cython.double:
        """The probability that the sequence ends after this hypothesis."""
        tables: cython.pointer[Tables] = cython.address(self.tables)
        cell: cython.Py_ssize_t = last.history * tables.group_count + tables.groups[self.edge]
        to_group: cython.double = tables.to_group[cell]
        return to_group * tables.to_state[last.state * tables.state_count + self.edge]

    def make_room(self, steps: cython.Py_ssize_t, hypotheses: cython.Py_ssize_t) -> cython.int:
        if steps:
            self.steps, self.scales = grown(self.steps, steps), grown(self.scales, steps)
        if hypotheses:
            self.storage = grown(self.storage, hypotheses)
            self.trellis = cython.cast(
                cython.pointer[Hypothesis], cython.address(self.storage[0, 0])
            )
        return 0
