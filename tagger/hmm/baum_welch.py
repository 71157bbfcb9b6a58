"""Learning: from known paths, and by Baum-Welch. Both count, then share one M step."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.errors import HMMError, ImpossibleSequenceError
from tagger.hmm.definition import Definition, Ties
from tagger.hmm.names import Name, listing
from tagger.hmm.tables import (
    SufficientStatistics,
    check_count,
    check_size,
    log,
    normalised,
    reachable,
)

AnyHMM = TypeVar("AnyHMM", bound=Definition)
TABLES = ("start", "transitions", "emissions")
# Rows that differ by less than this in all are drawn apart too slowly for a round to show a gain.
ALIKE = 0.01


class Fit(NamedTuple, Generic[AnyHMM]):
    """The outcome of Baum-Welch."""

    model: AnyHMM
    log_likelihoods: list[float]  # before the first round and after each; the last is the model's
    # Whether the last round gained no more than the tolerance, and symmetry was not the reason.
    converged: bool

    @property
    def symmetric_states(self) -> list[list[Name]]:
        """The groups of states that the model cannot tell apart. `restarts` can part them."""
        return [[self.model.states[i] for i in group] for group in symmetric_states(self.model)]


def frozen_tables(frozen: Iterable[str]) -> set[str]:
    names = {frozen} if isinstance(frozen, str) else set(frozen)
    if unknown := names.difference(TABLES):
        raise HMMError(f"frozen: expected some of {listing(TABLES)}, got {listing(list(unknown))}")
    return names


class BaumWelch(NamedTuple):
    """Expectation maximisation on the sequences `symbols[bounds[s]:bounds[s + 1]]`."""

    symbols: Ints
    bounds: Longs
    tolerance: float
    smoothing: float
    frozen: Collection[str]

    def run(
        self, model: AnyHMM, iterations: int, on_round: Callable[[Fit[AnyHMM]], object] | None
    ) -> Fit[AnyHMM]:
        counts, log_likelihood = self.e_step(model, counting=iterations > 0)
        fit, first = Fit(model, [log_likelihood], False), None
        for rounds_left in reversed(range(iterations)):
            before = log_likelihood + self.log_prior(model)
            assert counts is not None
            model = m_step(model, counts, self.frozen, self.smoothing)
            first = first or model
            counts, log_likelihood = self.e_step(model, counting=rounds_left > 0)
            stalled = log_likelihood + self.log_prior(model) - before <= self.tolerance
            # States that have been alike all along hold the run at a saddle, not at a maximum.
            converged = stalled and not (symmetric_states(model) and symmetric_states(first))
            fit = Fit(model, [*fit.log_likelihoods, log_likelihood], converged)
            if on_round:
                on_round(fit)
            if stalled:
                break
        return fit

    def e_step(
        self, model: Definition, *, counting: bool
    ) -> tuple[SufficientStatistics | None, float]:
        """The expected counts, if another round will need them, and the log-likelihood."""
        engine, sequences = model._engine, (self.symbols, self.bounds)
        counts = engine.expected_counts(*sequences) if counting else None
        each = counts.log_likelihoods if counts else engine.log_likelihoods(*sequences)
        if each.min() == -np.inf:
            raise ImpossibleSequenceError(f"sequence {each.argmin()}")
        return counts, float(each.sum())

    def log_prior(self, model: Definition) -> float:
        """The log probability of the pseudocounts, as if they had been seen."""
        if not self.smoothing:
            return 0
        tables = zip(TABLES, (model.start, model._moves, model.emissions), strict=True)
        learnt = (table[table > 0] for name, table in tables if name not in self.frozen)
        return self.smoothing * sum(float(np.log(values).sum()) for values in learnt)


def m_step(
    model: AnyHMM, counts: SufficientStatistics, frozen: Collection[str] = (), smoothing: float = 0
) -> AnyHMM:
    """The model under which `counts` are most likely. Zeros stay zero, and unused rows stay."""

    def smoothed(observed: Doubles, old: Doubles) -> Doubles:
        return np.where(old > 0, observed + smoothing, 0) if smoothing else observed

    n = len(model.states)
    tables: dict[str, Any] = {}
    if "start" not in frozen:
        tables["start"] = normalised(smoothed(counts.start, model.start), model.start)
    if "transitions" not in frozen:
        old = model._moves
        moves = np.column_stack([counts.transitions, counts.end])[:, : old.shape[1]]
        new = _estimate_transitions(smoothed(moves, old), old, model._transition_ties)
        tables["transitions"] = new[:, :n]
        tables["end"] = None if model.end is None else new[:, n]
    if "emissions" not in frozen:
        emitted = smoothed(np.moveaxis(counts.emissions, 0, -1), model.emissions)
        tables["emissions"] = _estimate_emissions(emitted, model.emissions, model._emission_ties)
    return model.replace(**tables)


def _estimate_emissions(counts: Doubles, old: Doubles, ties: Ties) -> Doubles:
    """Relative frequencies, with the rows of each group pooled."""
    pooled = counts.copy()
    for rows in ties.cells:
        pooled[rows] = counts[rows].sum(axis=0)
    return normalised(pooled, old)


def _estimate_transitions(counts: Doubles, old: Doubles, ties: Ties) -> Doubles:
    """Tied arcs get their pooled frequency, and the other arcs of a row share what is left."""
    if not ties.cells:
        return normalised(counts, old)
    tied, free = np.zeros_like(old), np.ones(old.shape, np.bool_)
    for arcs in ties.cells:
        free[arcs] = False
    left = np.ones(len(old))
    for arcs in ties.cells:
        sources = arcs[0]
        # The remainder comes from counts, as 1 - tied would round a small one to zero.
        basis = counts if counts[sources].any() else old
        total = basis[sources].sum()
        tied[arcs] = basis[arcs].sum() / total
        left[sources] = (basis[sources] * free[sources]).sum() / total
    return tied + left[:, None] * normalised(counts * free, normalised(old * free, 0))


def symmetric_states(model: Definition) -> list[list[int]]:
    """The groups of states that emit alike, and move alike to each group (they are lumpable).

    Baum-Welch gives them equal counts, so it cannot part them.
    """
    emissions = model.emissions
    if emissions.ndim == 3:
        emissions = np.einsum("ij,ijk->ik", model.transitions, emissions)
    used = np.flatnonzero(reachable(model.transitions > 0, model.start > 0))
    groups, count = _split(used.tolist(), emissions), 0
    while count < len(groups) < len(used):
        count = len(groups)
        onward = np.column_stack([model.transitions[:, group].sum(axis=1) for group in groups])
        groups = [part for group in groups for part in _split(group, onward)]
    return sorted(group for group in groups if len(group) > 1)


def _split(states: list[int], rows: Doubles) -> list[list[int]]:
    groups, rest = [], np.array(states)
    while len(rest):
        alike = np.abs(rows[rest] - rows[rest[0]]).sum(axis=1) < ALIKE
        groups.append(rest[alike].tolist())
        rest = rest[~alike]
    return groups


def randomised(model: AnyHMM, rng: np.random.Generator, frozen: Collection[str] = ()) -> AnyHMM:
    """Fresh values for every parameter that is neither zero nor frozen."""
    start, transitions, emissions, end = (
        rng.exponential(size=table.shape) * (table > 0) for table in model._tables
    )
    return m_step(model, SufficientStatistics(start, transitions, emissions, end), frozen)


def uniform_tables(
    states: int | Iterable[Name], symbols: int | Iterable[Name], end: bool, jump: int | None = None
) -> dict[str, Any]:
    """The arguments of an HMM with even odds: fully connected or, given `jump`, left to right."""
    states, symbols = _names("states", states), _names("symbols", symbols)
    n = len(states)
    check_size(n)
    start, allowed = np.ones(n), np.ones((n, n + bool(end)))
    if jump is not None:
        start[1:] = 0
        allowed = np.triu(np.tril(allowed, jump))
    moves = normalised(allowed, 0)
    return {
        "start": normalised(start, 0),
        "transitions": moves[:, :n],
        "emissions": np.full((n, len(symbols)), 1 / len(symbols)),
        "states": states,
        "symbols": symbols,
        "end": moves[:, n] if end else None,
    }


def path_counts(model: Definition, sequences: list[Any], paths: list[Any]) -> SufficientStatistics:
    """How often the given paths use each parameter."""
    if len(sequences) != len(paths):
        raise HMMError(f"expected a path for each of {len(sequences)} sequences, got {len(paths)}")
    symbols, symbol_bounds = model._symbols.encode_all(sequences)
    states, bounds = model._states.encode_all(paths)
    n, lengths = len(model.states), np.diff(bounds)
    owners = np.repeat(np.arange(len(paths)), lengths)
    inside = owners[:-1] == owners[1:]
    arcs = states[:-1][inside], states[1:][inside]
    if model.emissions.ndim == 3:
        emitters, emitted = arcs, lengths - 1
    else:
        emits = ~model._silent[states]
        emitters = (states[emits],)  # type: ignore[assignment]
        emitted = np.bincount(owners[emits], minlength=len(paths))
    for number in np.flatnonzero(emitted != np.diff(symbol_bounds))[:1]:
        which = f"path {number}" if len(paths) > 1 else "the path"
        rule = "arc" if model.emissions.ndim == 3 else "emitting state"
        raise HMMError(
            f"{which} does not fit its sequence: expected one {rule} for each of "
            f"{len(sequences[number])} symbols, got {emitted[number]}"
        )
    return SufficientStatistics(
        _tally((states[bounds[:-1][lengths > 0]],), (n,)),
        _tally(arcs, (n, n)),
        _tally((symbols, *emitters), model._tables[2].shape),
        _tally((states[bounds[1:][lengths > 0] - 1],), (n,)),
    )


def log_joint(model: Definition, counts: SufficientStatistics) -> float:
    """The log probability of using each parameter so many times."""
    pairs = zip(counts[:4], model._tables, strict=True)
    return sum(float(used[used > 0] @ log(table[used > 0])) for used, table in pairs)


def _tally(cells: tuple[Ints, ...], shape: tuple[int, ...]) -> Doubles:
    counts = np.zeros(shape)
    np.add.at(counts, cells, 1)
    return counts


def _names(title: str, names: int | Iterable[Name]) -> list[Name]:
    if isinstance(names, Iterable):
        listed = names.tolist() if isinstance(names, np.ndarray) else list(names)
        check_count(f"the number of {title}", len(listed), 1)
        return sorted(listed, key=repr) if isinstance(names, set | frozenset) else listed
    check_count(title, names, 1)
    return list(range(names))
