"""The hidden Markov model that users build and question."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.errors import HMMError, ImpossibleSequenceError
from tagger.hmm import baum_welch
from tagger.hmm.baum_welch import BaumWelch, Fit
from tagger.hmm.chain import Seed, drawing_from, walk
from tagger.hmm.definition import Definition
from tagger.hmm.dense import DenseInference
from tagger.hmm.display import text_table, transition_table
from tagger.hmm.names import (
    Name,
    are_strings,
    as_rows,
    decode_paths,
    flat_list_error,
    listing,
    names_in,
)
from tagger.hmm.tables import check_count, check_smoothing, reachable
from tagger.hmm.trellis import Path, Trellis, fill_trellis

Sequence = Iterable[Name]


class Sample(NamedTuple):
    """A sequence, and the path that produced it."""

    symbols: list[Name]
    states: list[Name]


class HMM(Definition):
    """A first-order hidden Markov model over discrete symbols. It never changes.

    The tables are start[state], transitions[from, to] and emissions[state, symbol], as arrays or
    as dicts that leave zeros out. States and symbols are the dicts' keys, or else the integers from
    0, unless they are named. Logarithms are natural.

    - `end[state]` is the probability of stopping; each row of transitions sums to 1 with it.
    - emissions[from, to, symbol] puts emissions on arcs, so that n symbols take n + 1 states.
    - `silent` states emit nothing: their emission rows are zero, and they form no loop.
    - `tied_emissions` are groups of states (or arcs) that learn one emission row together, and
      `tied_transitions` are groups of (from, to) arcs that learn one probability.
    - An `excerpt` is part of larger tables, as a book prints them: its rows may sum to less than 1.
      Its probabilities are those of the paths through the states that it has.
    """

    @classmethod
    def random(
        cls, states: int | Sequence, symbols: int | Sequence, *, end: bool = False, seed: Seed = 0
    ) -> Self:
        """A fully connected model to start Baum-Welch from. Give names, or how many."""
        uniform = cls(**baum_welch.uniform_tables(states, symbols, end))
        return baum_welch.randomised(uniform, np.random.default_rng(seed))

    @classmethod
    def left_to_right(
        cls,
        states: int | Sequence,
        symbols: int | Sequence,
        *,
        jump: int = 1,
        end: bool = False,
        seed: Seed = 0,
    ) -> Self:
        """A random model that starts in its first state, and stays or moves up to `jump` on."""
        check_count("jump", jump, 1)
        uniform = cls(**baum_welch.uniform_tables(states, symbols, end, jump))
        return baum_welch.randomised(uniform, np.random.default_rng(seed))

    @classmethod
    def estimate(
        cls,
        sequences: Iterable[Sequence],
        paths: Iterable[Sequence],
        *,
        smoothing: float = 0,
        states: Sequence | None = None,
        symbols: Sequence | None = None,
        end: bool = False,
    ) -> Self:
        """The most likely model for sequences whose paths are known.

        `smoothing` is added to every count. States and symbols default to those seen, sorted.
        """
        sequences, paths = as_rows(sequences, "symbol"), as_rows(paths, "state")
        # With no names to go by, strings are paths only if they are spelled in a few letters.
        spelled = "".join(set(paths)) if states is None and are_strings(paths) else ""
        if 2 * len(set(spelled)) > len(spelled):
            raise flat_list_error(paths, "state")
        states = names_in(paths) if states is None else states
        symbols = names_in(sequences) if symbols is None else symbols
        uniform = cls(**baum_welch.uniform_tables(states, symbols, end))
        return uniform.reestimate(sequences, paths, smoothing=smoothing)

    def probability(self, sequence: Sequence) -> float:
        """P(sequence), summed over all paths. A long sequence needs `log_likelihood`."""
        return float(np.exp(self.log_likelihood(sequence)))

    def log_likelihood(self, sequence: Sequence) -> float:
        """log P(sequence), summed over all paths; minus infinity if there are none."""
        return float(self._engine.log_likelihoods(*self._symbols.encode_all([sequence]))[0])

    def log_likelihoods(self, sequences: Iterable[Sequence]) -> Doubles:
        """`log_likelihood` of many sequences at once."""
        return self._engine.log_likelihoods(*self._encode_many(sequences))

    def log_joint(self, sequence: Sequence, path: Sequence) -> float:
        """log P(sequence, path). The path lists silent states too."""
        sequences, paths = as_rows([sequence], "symbol"), as_rows([path], "state")
        counts = baum_welch.path_counts(self, sequences, paths)
        if not len(paths[0]):
            return 0.0 if self.end is None else -np.inf
        return baum_welch.log_joint(self, counts)

    def log_odds(self, sequence: Sequence, other: "HMM") -> float:
        """log P(sequence | this model) - log P(sequence | other)"""
        sequence = as_rows([sequence], "symbol")[0]
        ours, theirs = self.log_likelihood(sequence), other.log_likelihood(sequence)
        if ours == theirs == -np.inf:
            raise HMMError("the sequence is impossible under both models, so it has no odds")
        return ours - theirs

    def forward(self, sequence: Sequence) -> Doubles:
        """[time, state]: log P(the symbols up to this one, and this state).

        With silent states or emissions on arcs, an extra first row comes before any symbol.
        """
        table = self._graph.forward(self._symbols.encode(sequence))
        return table[self._graph.first_row :, : len(self.states)]

    def backward(self, sequence: Sequence) -> Doubles:
        """[time, state]: log P(the rest of the sequence | this state). Rows as in `forward`."""
        table = self._graph.recurrences.backward(self._symbols.encode(sequence))
        return table[self._graph.first_row :, : len(self.states)]

    def filter(self, sequence: Sequence) -> Doubles:
        """[time, state]: P(state | the symbols so far). Rows as in `posteriors`."""
        return self._graph.occupancy(self._graph.forward(self._symbols.encode(sequence)))

    def posteriors(self, sequence: Sequence) -> Doubles:
        """[time, state]: P(the state emitted this symbol | the whole sequence), or smoothing.

        With emissions on arcs, the rows are the n + 1 moments around the n symbols.
        """
        return self._engine.posteriors(self._symbols.encode(sequence))

    def predict(self, sequence: Sequence, steps: int = 1) -> Doubles:
        """P(state `steps` symbols later | sequence). What it lacks of 1 has ended by then."""
        nodes = self._predict(sequence, steps)
        return np.where(self._silent, 0, nodes[: len(self.states)])

    def predict_symbols(self, sequence: Sequence, steps: int = 1) -> Doubles:
        """P(symbol `steps` symbols later | sequence). What it lacks of 1 has ended by then."""
        nodes, emitting = self._predict(sequence, steps), ~self._graph.silent
        return np.exp(self._graph.log_emissions[:-1, emitting]) @ nodes[emitting]

    def viterbi(self, sequence: Sequence) -> Path:
        """The most probable path. Ties go to earlier states."""
        return self._viterbi_paths(*self._symbols.encode_all([sequence]))[0]

    def viterbi_paths(self, sequences: Iterable[Sequence]) -> list[Path]:
        """`viterbi` of many sequences at once."""
        return self._viterbi_paths(*self._encode_many(sequences))

    def best_paths(self, sequence: Sequence, k: int) -> list[Path]:
        """The k most probable paths, best first; fewer if no more are possible."""
        check_count("k", k, 1)
        return self._best_paths(self._symbols.encode(sequence), k, "the sequence")

    def posterior_decode(self, sequence: Sequence) -> list[Name]:
        """The most probable state in each row of `posteriors`. They need not form a path."""
        return self._states.decode(self.posteriors(sequence).argmax(axis=1))

    def trellis(
        self, sequence: Sequence, kind: Literal["viterbi", "forward", "backward"] = "viterbi"
    ) -> Trellis:
        """An algorithm's table, to print or draw, for an impossible sequence too."""
        return fill_trellis(self, self._symbols.encode(sequence), kind)

    def sample(self, length: int | None = None, *, seed: Seed = None) -> Sample:
        """Draw symbols and their path, until the model ends or `length` symbols are out."""
        self._check_sample(length)
        rng = np.random.default_rng(seed)
        emitted, on_arcs = drawing_from(self.emissions, rng), self.emissions.ndim == 3
        silent = self._silent.tolist()
        states: list[int] = []
        symbols: list[int] = []
        for state in walk(self.start, self._moves, rng):
            emits = bool(states) if on_arcs else not silent[state]
            # Silent states after the last symbol matter only on the way to an end state.
            if len(symbols) == length and (emits or (self.end is None and not on_arcs)):
                break
            if emits:
                symbols.append(emitted(states[-1], state) if on_arcs else emitted(state))
            states.append(state)
        return Sample([self.symbols[i] for i in symbols], [self.states[i] for i in states])

    def reestimate(
        self, sequences: Iterable[Sequence], paths: Iterable[Sequence], *, smoothing: float = 0
    ) -> Self:
        """Like `estimate`, but with this model's zeros, ties and silent states."""
        check_smoothing(smoothing)
        sequences, paths = self._symbols.sequences(sequences), self._states.sequences(paths)
        counts = baum_welch.path_counts(self, sequences, paths)
        if baum_welch.log_joint(self, counts) == -np.inf:
            raise HMMError("a path needs a zero of this model's tables: check it with log_joint()")
        return baum_welch.m_step(self, counts, smoothing=smoothing)

    def baum_welch(
        self,
        sequences: Iterable[Sequence],
        iterations: int = 100,
        *,
        tolerance: float = 1e-6,
        smoothing: float = 0,
        frozen: Iterable[str] = (),
        restarts: int = 0,
        seed: Seed = 0,
        on_round: Callable[[Fit[Self]], object] | None = None,
    ) -> Fit[Self]:
        """Raise the likelihood of `sequences` until a round gains `tolerance` nats or less.

        `smoothing` is a pseudocount added to every expected count; what rises is then the
        likelihood times that prior. `frozen` names tables to leave alone: "start", "transitions"
        (with the end) or "emissions". Each restart draws the others afresh, and the best of all
        runs is returned. `on_round` gets the run's fit so far after each round.
        Zeros stay zero, and without smoothing a state that is never visited keeps its rows.
        """
        check_count("iterations", iterations)
        check_count("restarts", restarts)
        check_smoothing(smoothing)
        symbols, bounds = self._encode_many(sequences)
        learner = BaumWelch(symbols, bounds, tolerance, smoothing, baum_welch.frozen_tables(frozen))
        if not len(symbols):
            raise HMMError("there is nothing to learn from: expected a sequence that is not empty")
        rng = np.random.default_rng(seed)
        starts = (
            baum_welch.randomised(self, rng, learner.frozen) if run else self
            for run in range(restarts + 1)
        )
        fits = (learner.run(model, iterations, on_round) for model in starts)
        return max(fits, key=lambda fit: fit.log_likelihoods[-1] + learner.log_prior(fit.model))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.states)} states, {len(self.symbols)} symbols>"

    def __str__(self) -> str:
        emitters, rows = list(self.states), self.emissions
        if rows.ndim == 3:
            arcs = np.argwhere(self.transitions).tolist()
            emitters = [f"{self.states[i]} → {self.states[j]}" for i, j in arcs]
            rows = rows[self.transitions > 0]
        emitted = text_table("emissions", emitters, self.symbols, lambda *at: f"{rows[at]:.4g}")
        return f"{transition_table(self.states, self.start, self._moves)}\n\n{emitted}"

    def _encode_many(self, sequences: Iterable[Sequence]) -> tuple[Ints, Longs]:
        return self._symbols.encode_all(self._symbols.sequences(sequences))

    def _viterbi_paths(self, symbols: Ints, bounds: Longs) -> list[Path]:
        count = len(bounds) - 1
        found: list[Any] = [None] * count
        pending: Iterable[int] = range(count)
        if isinstance(self._engine, DenseInference):
            states, log_probs = self._engine.max_sum.viterbi(symbols, bounds)
            found = decode_paths(Path, self.states, states, bounds, log_probs)
            pending = np.flatnonzero(~np.isfinite(log_probs)).tolist()  # empty or impossible
        for number in pending:
            which = f"sequence {number}" if count > 1 else "the sequence"
            (found[number],) = self._best_paths(
                symbols[bounds[number] : bounds[number + 1]], 1, which
            )
        return found

    def _best_paths(self, symbols: Ints, k: int, which: str) -> list[Path]:
        found = self._graph.best_paths(symbols, k)
        if not found:
            raise ImpossibleSequenceError(which)
        return [Path(self._states.decode(states), log_prob) for states, log_prob in found]

    def _predict(self, sequence: Sequence, steps: int) -> Doubles:
        check_count("steps", steps, 1)
        return self._graph.predict(self._symbols.encode(sequence), steps)

    def _check_sample(self, length: int | None) -> None:
        if self.excerpt:
            raise HMMError("an excerpt lacks some states or symbols, so it cannot be sampled")
        if length is not None:
            return check_count("length", length)
        if self.end is None:
            raise HMMError("a model without an end state never stops: give sample() a length")
        arcs = self.transitions > 0
        traps = reachable(arcs, self.start > 0) & ~reachable(arcs.T, self.end > 0)
        if traps.any():
            names = listing(self._states.decode(np.flatnonzero(traps)))
            raise HMMError(f"the end cannot be reached from {names}: give sample() a length")
