"""Check, normalise and count tables of probabilities."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tagger.arrays import Doubles, Flags
from tagger.hmm.errors import HMMError
from tagger.limits import MAX_HMM_STATES

# Wide enough for a table printed to six places, or kept in single precision.
SUM_TOLERANCE = 1e-5


class SufficientStatistics(NamedTuple):
    """How often each parameter was used, and the log-likelihood of each sequence."""

    start: Doubles  # [state]
    transitions: Doubles  # [from, to]
    emissions: Doubles  # [symbol, state], or [symbol, from, to] for emissions on arcs
    end: Doubles  # [state]
    log_likelihoods: Doubles  # [sequence]


def as_table(title: str, values: ArrayLike, *shapes: tuple[int | str, ...]) -> Doubles:
    """A copy of `values`, which must have one of `shapes`. An axis given as a word is free."""
    expected = " or ".join(f"[{', '.join(map(str, shape))}]" for shape in shapes)
    try:
        table = np.array(values, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise HMMError(f"{title}: expected a table of numbers of shape {expected}") from None
    if not table.size or not any(_fits(table.shape, shape) for shape in shapes):
        raise HMMError(f"{title}: expected shape {expected}, got {list(table.shape)}")
    if not (table.min() >= 0 and table.max() <= 1 + SUM_TOLERANCE):
        cell = np.argwhere(~((table >= 0) & (table <= 1 + SUM_TOLERANCE)))[0]
        raise HMMError(
            f"{title}{cell.tolist()} is {table[tuple(cell)]:g}: expected probabilities "
            "from 0 to 1, in rows that sum to 1"
        )
    return table


def distributions(
    title: str, table: Doubles, states: Sequence[Any], needed: Flags | bool = True
) -> Doubles:
    """Check that the `needed` rows sum to 1, take out any rounding, and lock the table."""
    sums = table.sum(axis=-1)
    errors = np.abs(sums - 1) * needed
    if errors.max() > SUM_TOLERANCE:
        row = np.argwhere(errors > SUM_TOLERANCE)[0]
        owner = " -> ".join(repr(states[state]) for state in row)
        subject = f"{title}: the row of {owner}" if owner else title
        raise HMMError(f"{subject} sums to {sums[tuple(row)]:.7g}: expected 1")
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
