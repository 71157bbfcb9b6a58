"""Tables of probabilities: taken from arrays or dicts, checked, normalised and counted."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tagger.arrays import Doubles, Flags
from tagger.errors import HMMError
from tagger.hmm.names import Name, Names, listing
from tagger.limits import MAX_HMM_STATES

Probabilities = ArrayLike | Mapping[Any, Any]
# Wide enough for a table printed to six places, or kept in single precision.
SUM_TOLERANCE = 1e-5


class SufficientStatistics(NamedTuple):
    """How often each parameter was used, and the log-likelihood of each sequence."""

    start: Doubles  # [state]
    transitions: Doubles  # [from, to]
    emissions: Doubles  # [symbol, state], or [symbol, from, to] for emissions on arcs
    end: Doubles  # [state]
    log_likelihoods: Doubles = np.empty(0)  # [sequence]


def as_table(
    title: str, values: ArrayLike, *shapes: tuple[int | str, ...], most: float = 1
) -> Doubles:
    """A copy of `values`, which must have one of `shapes`. An axis given as a word is free."""
    expected = " or ".join(f"[{', '.join(map(str, shape))}]" for shape in shapes)
    try:
        table = np.array(values, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise HMMError(f"{title}: expected a table of numbers of shape {expected}") from None
    if not table.size or not any(_fits(table.shape, shape) for shape in shapes):
        raise HMMError(f"{title}: expected shape {expected}, got {list(table.shape)}")
    if not (table.min() >= 0 and table.max() <= most + SUM_TOLERANCE):
        cell = np.argwhere(~((table >= 0) & (table <= most + SUM_TOLERANCE)))[0].tolist()
        wanted = "probabilities from 0 to 1" if most == 1 else f"weights from 0 to {most:g}"
        raise HMMError(f"{title}{cell} is {table[tuple(cell)]:g}: expected {wanted}")
    return table


def distributions(
    title: str,
    table: Doubles,
    states: Sequence[Name],
    needed: Flags | bool = True,
    *,
    excerpt: bool | None = None,
) -> Doubles:
    """Check that the `needed` rows sum to 1, take out any rounding, and lock the table.

    The rows of an `excerpt` may sum to less. It is None for a model that cannot be one.
    """
    sums = table.sum(axis=-1)
    errors = (sums - 1 if excerpt else np.abs(sums - 1)) * needed
    if errors.max() > SUM_TOLERANCE:
        row = tuple(np.argwhere(errors > SUM_TOLERANCE)[0])
        owner = " -> ".join(repr(states[state]) for state in row)
        subject = f"{title}: the row of {owner}" if owner else title
        advice = ". For part of a larger table, pass excerpt=True"
        raise HMMError(
            f"{subject} sums to {sums[row]:.7g}: expected {'at most 1' if excerpt else 1}"
            f"{advice if excerpt is False and sums[row] < 1 else ''}"
        )
    if errors.max() > 1e-12:
        table /= np.where(errors > 1e-12, sums, 1)[..., None]
    table.flags.writeable = False
    return table


def normalised(counts: Doubles, fallback: Doubles | float) -> Doubles:
    """Relative frequencies along the last axis. A row without counts is taken from `fallback`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), fallback)


def log(probabilities: ArrayLike) -> Doubles:
    with np.errstate(divide="ignore"):
        return np.log(probabilities, order="C")


def softmax(log_weights: Doubles) -> Doubles:
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def reachable(arcs: Flags, origins: Flags) -> Flags:
    """The states that arcs[from, to] lead to from `origins`, in zero or more steps."""
    reached = frontier = origins
    while frontier.any():
        frontier = arcs[frontier].any(axis=0) & ~reached
        reached = reached | frontier
    return reached


def check_count(title: str, value: object, least: int = 0) -> None:
    if not isinstance(value, Integral) or value < least:
        raise HMMError(f"{title}: expected a whole number, {least} or more, got {value!r}")


def check_smoothing(value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise HMMError(f"smoothing: expected a pseudo-count, 0 or more, got {value!r}")


def check_size(states: int) -> None:
    """Refuse to build a transition table that would not fit in memory."""
    if states > MAX_HMM_STATES:
        raise HMMError(f"the model would have {states:,} states: the limit is {MAX_HMM_STATES:,}")


def _fits(actual: tuple[int, ...], shape: tuple[int | str, ...]) -> bool:
    return len(actual) == len(shape) and all(
        isinstance(wanted, str) or size == wanted
        for size, wanted in zip(actual, shape, strict=True)
    )


def as_arrays(
    tables: dict[str, Any], states: Iterable[Name] | None, symbols: Iterable[Name] | None = None
) -> tuple[dict[str, Any], Iterable[Name] | None, Iterable[Name] | None]:
    """The tables with no dict left, and the names, which default to the keys in their order.

    A dict is {from: {to: p}} or {(from, to): p}, and what it leaves out has probability 0.
    """
    if not any(isinstance(table, Mapping) for table in tables.values()):
        return tables, states, symbols
    tables = {
        title: _nested(table) if title in ("transitions", "emissions") else table
        for title, table in tables.items()
    }
    keys = {title: _keys(table) for title, table in tables.items()}
    axes = {"start": 1, "transitions": 2, "end": 1, "emissions": 1}
    axes["emissions"] += len(keys.get("emissions", ())) > 2
    if states is None:
        levels = [level for title in tables for level in keys[title][: axes[title]]]
        # The first table that lists them all gives the order.
        states = dict.fromkeys(
            name for level in sorted(levels, key=len, reverse=True) for name in level
        )
    state_names = _named("state", states)
    check_size(len(state_names.names))
    by_axis = {title: [state_names] * axes[title] for title in tables}
    if len(emitted := keys.get("emissions", [])) > 1:
        symbol_names = _named("symbol", emitted[-1] if symbols is None else symbols)
        by_axis["emissions"].append(symbol_names)
        symbols = symbol_names.names
    filled = {title: _filled(title, table, by_axis[title]) for title, table in tables.items()}
    return filled, state_names.names, symbols


def _nested(table: Any) -> Any:
    """Turn {(from, to): p} into {from: {to: p}}."""
    if not isinstance(table, Mapping) or not all(
        isinstance(key, tuple) and key and np.isscalar(value) for key, value in table.items()
    ):
        return table
    nested: dict[Name, Any] = {}
    for key, value in table.items():
        row = nested
        for name in key[:-1]:
            row = row.setdefault(name, {})
        row[key[-1]] = value
    return nested


def _keys(table: Any) -> list[list[Name]]:
    """The distinct keys at each depth of a dict of dicts. Rows that are lists have none."""
    levels: list[list[Name]] = []
    rows = [table] if isinstance(table, Mapping) else []
    while not all(map(np.isscalar, rows)) and len(levels) < 3:
        dicts = [row for row in rows if isinstance(row, Mapping)]
        levels.append(list(dict.fromkeys(key for row in dicts for key in row)))
        rows = [value for row in dicts for value in row.values()]
    return levels


def _named(kind: str, names: Iterable[Name]) -> Names:
    listed = names if isinstance(names, np.ndarray | set | frozenset) else list(names)
    if not len(listed):
        raise HMMError(f"the dicts name no {kind}: use {kind}s as their keys, or pass {kind}s=")
    return Names(kind, listed, len(listed))


def _filled(title: str, table: Any, axes: list[Names]) -> Any:
    if not isinstance(table, Mapping) or not axes:
        return table
    names, *inner = axes
    rows: list[Any] = [np.zeros([len(axis.names) for axis in inner])] * len(names.names)
    for name, row in table.items():
        if name not in names.index:
            known = listing(names.names)
            raise HMMError(f"{title}: unknown {names.kind} {name!r:.60}: expected one of {known}")
        rows[names.index[name]] = _filled(title, row, inner)
    return rows
