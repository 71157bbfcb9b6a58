"""Transitions of any order, as an automaton over the histories that a model tells apart."""

from typing import NamedTuple

from tagger.arrays import Floats, Ints


class Automaton(NamedTuple):
    """States come in groups, and a transition picks a group and then one of its states.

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
