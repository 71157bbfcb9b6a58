"""Markov chains, whose states are seen, and random walks through them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Self

import numpy as np

from tagger.arrays import Doubles, Flags
from tagger.errors import HMMError
from tagger.hmm.display import transition_table
from tagger.hmm.names import Name, Names, are_strings, as_rows, flat_list_error, names_in
from tagger.hmm.tables import (
    Probabilities,
    as_arrays,
    as_table,
    check_count,
    check_size,
    check_smoothing,
    distributions,
    log,
    normalised,
    reachable,
)

Seed = int | np.random.Generator | None


class MarkovChain:
    """A first-order chain, from start[state] and transitions[from, to]. It never changes.

    The tables may be dicts, whose keys name the states. Otherwise states are the integers from 0
    unless they are named. An end state is one that leads to itself.
    """

    def __init__(
        self, start: Probabilities, transitions: Probabilities, states: Iterable[Name] | None = None
    ) -> None:
        tables, states, _ = as_arrays({"start": start, "transitions": transitions}, states)
        start = as_table("start", tables["start"], ("states",))
        transitions = as_table("transitions", tables["transitions"], (len(start), len(start)))
        self._states = Names("state", states, len(start))
        self.states = self._states.names
        self.start = distributions("start", start, self.states)
        self.transitions = distributions("transitions", transitions, self.states)

    @classmethod
    def estimate(
        cls,
        sequences: Iterable[Iterable[Name]],
        *,
        smoothing: float = 0,
        states: Iterable[Name] | None = None,
    ) -> Self:
        """The most likely chain, with `smoothing` added to every count.

        States default to those seen, sorted. One that is never left gets a uniform row.
        """
        check_smoothing(smoothing)
        rows = as_rows(sequences, "state")
        if states is None and are_strings(rows):
            raise flat_list_error(rows, "state")
        names = names_in(rows) if states is None else list(states)
        n = len(names)
        check_count("the number of states", n, 1)
        check_size(n)
        numbering = Names("state", names, n)
        codes, bounds = numbering.encode_all(numbering.sequences(rows))
        previous = np.roll(codes, 1)
        previous[bounds[:-1][np.diff(bounds) > 0]] = n  # an extra row counts the starts
        counts = np.full((n + 1, n), float(smoothing))
        np.add.at(counts, (previous, codes), 1)
        table = normalised(counts, 1 / n)
        return cls(table[n], table[:n], names)

    def starting_in(self, state: Name) -> Self:
        """The same chain, given its first state."""
        start = np.zeros_like(self.start)
        start[self._states.encode([state])] = 1
        return type(self)(start, self.transitions, self.states)

    def log_likelihood(self, sequence: Iterable[Name]) -> float:
        """log P(the chain begins with `sequence`)"""
        codes = self._states.encode(sequence)
        steps = self.transitions[codes[:-1], codes[1:]]
        return float(log(self.start[codes[:1]]).sum() + log(steps).sum())

    def probability(self, sequence: Iterable[Name]) -> float:
        """P(the chain begins with `sequence`). A long one needs `log_likelihood`."""
        return float(np.exp(self.log_likelihood(sequence)))

    def transitions_after(self, steps: int) -> Doubles:
        """[from, to]: P(being in `to` after `steps` steps | being in `from` now)"""
        check_count("steps", steps)
        result = np.eye(len(self.states))
        for bit in f"{steps:b}":
            # Squaring doubles any rounding error in the row sums, unless it is taken out.
            result = normalised(result @ result, 0)
            if bit == "1":
                result = result @ self.transitions
        return result

    def distribution_after(self, steps: int) -> Doubles:
        """P(state) after `steps` steps from the start."""
        return self.start @ self.transitions_after(steps)

    def stationary(self) -> Doubles:
        """The one distribution that a step leaves unchanged. It is an error if there are more."""
        recurrent = self._only_closed_class()
        # Grassmann, Taksar and Heyman's elimination never subtracts, so rare moves stay exact.
        moves = self.transitions[np.ix_(recurrent, recurrent)]
        for last in range(len(moves) - 1, 0, -1):
            moves[:last, last] /= moves[last, :last].sum()
            moves[:last, :last] += np.outer(moves[:last, last], moves[last, :last])
        weights = np.ones(len(moves))
        for state in range(1, len(moves)):
            weights[state] = weights[:state] @ moves[:state, state]
            weights[: state + 1] /= weights[: state + 1].sum()
        result = np.zeros_like(self.start)
        result[recurrent] = weights
        return result

    def sample(self, length: int, *, seed: Seed = None) -> list[Name]:
        check_count("length", length)
        states = walk(self.start, self.transitions, np.random.default_rng(seed))
        return [self.states[state] for state in islice(states, length)]

    def __repr__(self) -> str:
        return f"<MarkovChain: {len(self.states)} states>"

    def __str__(self) -> str:
        return transition_table(self.states, self.start, self.transitions)

    def _only_closed_class(self) -> Flags:
        """The states that the chain ends up among, wherever it starts."""
        arcs, numbers = self.transitions > 0, np.arange(len(self.states))
        state = 0
        while True:
            ahead, behind = reachable(arcs, numbers == state), reachable(arcs.T, numbers == state)
            if not (ahead & ~behind).any():
                break
            state = np.flatnonzero(ahead & ~behind)[-1]
        if not behind.all():
            raise HMMError(
                f"there are many stationary distributions, as neither {self.states[state]!r} nor "
                f"{self.states[behind.argmin()]!r} leads to the other: use distribution_after()"
            )
        return ahead


def drawing_from(table: Doubles, rng: np.random.Generator) -> Callable[..., int]:
    """A function that draws a column from the row of probabilities that its arguments index."""

    @cache
    def thresholds(row: tuple[int, ...]) -> list[float]:
        sums = table[row].cumsum()
        return (sums / sums[-1]).tolist()

    return lambda *row: bisect_right(thresholds(row), rng.random())


def walk(start: Doubles, moves: Doubles, rng: np.random.Generator) -> Iterator[int]:
    """The states of a Markov chain. An extra last column in `moves` ends the walk."""
    state, state_after = drawing_from(start, rng)(), drawing_from(moves, rng)
    while state < len(start):
        yield state
        state = state_after(state)
