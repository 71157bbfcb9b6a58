"""Random walks through a model."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles
from tagger.hmm.definition import Definition
from tagger.hmm.distributions import check_count, reachable
from tagger.hmm.errors import HMMError
from tagger.hmm.names import Name, listing

Seed = int | np.random.Generator | None


class Sample(NamedTuple):
    """A sequence, and the path that produced it."""

    symbols: list[Name]
    states: list[Name]


class Categorical:
    """Draws from the rows of a table of probabilities."""

    def __init__(self, table: Doubles, rng: np.random.Generator) -> None:
        @cache
        def thresholds(row: tuple[int, ...]) -> list[float]:
            sums = table[row].cumsum()
            return (sums / sums[-1]).tolist()

        self._thresholds, self._uniform = thresholds, rng.random

    def draw(self, *row: int) -> int:
        return bisect_right(self._thresholds(row), self._uniform())


def walk(start: Doubles, moves: Doubles, rng: np.random.Generator) -> Iterator[int]:
    """The states of a Markov chain. An extra last column in `moves` ends the walk."""
    onward = Categorical(moves, rng)
    state = Categorical(start, rng).draw()
    while state < len(start):
        yield state
        state = onward.draw(state)


def sample(model: Definition, length: int | None, seed: Seed) -> Sample:
    if length is None:
        _check_that_it_ends(model)
    else:
        check_count("length", length)
    rng = np.random.default_rng(seed)
    emitted, on_arcs = Categorical(model.emissions, rng), model.emissions.ndim == 3
    silent = model._silent.tolist()
    states: list[int] = []
    symbols: list[int] = []
    for state in walk(model.start, model._moves, rng):
        emits = bool(states) if on_arcs else not silent[state]
        # Silent states after the last symbol matter only on the way to an end state.
        if len(symbols) == length and (emits or (model.end is None and not on_arcs)):
            break
        if emits:
            symbols.append(emitted.draw(states[-1], state) if on_arcs else emitted.draw(state))
        states.append(state)
    return Sample([model.symbols[i] for i in symbols], [model.states[i] for i in states])


def _check_that_it_ends(model: Definition) -> None:
    if model.end is None:
        raise HMMError("a model without an end state never stops: give sample() a length")
    arcs = model.transitions > 0
    traps = reachable(arcs, model.start > 0) & ~reachable(arcs.T, model.end > 0)
    if traps.any():
        names = listing(model._states.decode(np.flatnonzero(traps)))
        raise HMMError(f"the end cannot be reached from {names}: give sample() a length")
