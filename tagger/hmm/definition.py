"""What defines an HMM, λ = (π, A, B): its tables and their names, checked once, and saved."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, partial
from graphlib import CycleError
from typing import Any, Self

import numpy as np

from tagger.arrays import Doubles
from tagger.errors import HMMError
from tagger.files import StrPath
from tagger.hmm.dense import DenseInference
from tagger.hmm.graph import Graph, silent_order
from tagger.hmm.names import Name, Names, as_rows, listing
from tagger.hmm.tables import Probabilities, as_arrays, as_table, distributions
from tagger.tensor_file import GENERAL_HMM, open_tensors, write_tensors

# The constructor's arguments, which a file holds as arrays and as JSON.
ARRAYS = ("start", "transitions", "emissions", "end")
VALUES = ("states", "symbols", "silent", "tied_emissions", "tied_transitions", "excerpt")


class Definition:
    """The part of `HMM` that the algorithms read."""

    def __init__(
        self,
        start: Probabilities,
        transitions: Probabilities,
        emissions: Probabilities,
        states: Iterable[Name] | None = None,
        symbols: Iterable[Name] | None = None,
        end: Probabilities | None = None,
        *,
        silent: Iterable[Name] = (),
        tied_emissions: Iterable[Iterable[Name]] = (),
        tied_transitions: Iterable[Iterable[tuple[Name, Name]]] = (),
        excerpt: bool = False,
    ) -> None:
        self.excerpt = bool(excerpt)
        checked = partial(distributions, excerpt=self.excerpt)
        given = {"start": start, "transitions": transitions, "emissions": emissions, "end": end}
        tables, states, symbols = as_arrays(given, states, symbols)
        start = as_table("start", tables["start"], ("states",))
        n = len(start)
        moves = as_table("transitions", tables["transitions"], (n, n))
        emissions = as_table("emissions", tables["emissions"], (n, "symbols"), (n, n, "symbols"))
        on_arcs = emissions.ndim == 3
        self._states = Names("state", states, n)
        self._symbols = Names("symbol", symbols, emissions.shape[-1])
        self.states, self.symbols = self._states.names, self._symbols.names
        self._silent = np.zeros(n, np.bool_)
        self._silent[self._states.encode(silent)] = True
        self.silent = tuple(self._states.decode(np.flatnonzero(self._silent)))

        self.start = checked("start", start, self.states)
        if end is not None:
            moves = np.column_stack([moves, as_table("end", tables["end"], (n,))])
        title = "transitions" if end is None else "transitions with end"
        self._moves = checked(title, moves, self.states)
        self.transitions = self._moves[:, :n]
        self.end = None if end is None else self._moves[:, n]
        emitting = self.transitions > 0 if on_arcs else ~self._silent
        self.emissions = checked("emissions", emissions, self.states, emitting)
        if self.silent:
            self._check_silent_states()

        self._emission_ties = Ties(
            "tied_emissions", tied_emissions, self._states, self.emissions, on_arcs
        )
        self._transition_ties = Ties(
            "tied_transitions", tied_transitions, self._states, self.transitions, True
        )
        _check_transition_ties(self._transition_ties)
        self.tied_emissions = self._emission_ties.groups
        self.tied_transitions = self._transition_ties.groups

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with open_tensors(path, GENERAL_HMM) as (header, tables):
            header.setdefault("excerpt", False)
            values: dict[str, Any] = {key: _from_json(header[key]) for key in VALUES}
            values.update(tables)
            return cls(**values)

    def save(self, path: StrPath) -> None:
        given = {key: value for key, value in self._arguments().items() if value is not None}
        tables = {key: np.ascontiguousarray(given[key]) for key in ARRAYS if key in given}
        write_tensors(path, GENERAL_HMM, {key: _to_json(given[key]) for key in VALUES}, tables)

    def replace(self, **changes: Any) -> Self:
        """A new model, with some arguments of the constructor changed."""
        return type(self)(**self._arguments() | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._arguments()), ()

    @property
    def _tables(self) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        """Start, transitions, emissions and end, laid out as their counts are."""
        stops = np.where(self._silent, 0.0, 1.0) if self.end is None else self.end
        return self.start, self.transitions, np.moveaxis(self.emissions, -1, 0), stops

    @cached_property
    def _engine(self) -> DenseInference | Graph:
        tables = *self._tables[:3], self.end
        is_plain = self.emissions.ndim == 2 and not self.silent
        return DenseInference(*tables) if is_plain else Graph(*tables, self._silent)

    @property
    def _graph(self) -> Graph:
        return self._engine.graph if isinstance(self._engine, DenseInference) else self._engine

    def _arguments(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ARRAYS + VALUES}

    def _check_silent_states(self) -> None:
        if self.emissions.ndim == 3:
            raise HMMError("silent: expected no silent states when emissions are on arcs")
        if self.emissions[self._silent].any():
            raise HMMError(f"emissions: expected zeros for silent states {listing(self.silent)}")
        try:
            silent_order(self.transitions, self._silent)
        except CycleError as error:
            loop = " -> ".join(repr(self.states[state]) for state in error.args[1])
            raise HMMError(f"silent states form the loop {loop}: expected one to emit") from None


class Ties:
    """Disjoint groups of states, or of (from, to) arcs, that have the same values in `table`."""

    def __init__(
        self,
        title: str,
        groups: Iterable[Iterable[Name]],
        states: Names,
        table: Doubles,
        arcs: bool,
    ) -> None:
        # Each group as an index into the table: (states,) or (sources, targets).
        self.cells: list[tuple[Any, ...]] = []
        named = []
        for group in as_rows(groups, "tied member"):
            members = as_rows(group, "state") if arcs else [[state] for state in group]
            if not members or any(len(member) != 1 + arcs for member in members):
                wanted = "(from, to) pairs" if arcs else "states"
                raise HMMError(f"{title}: expected groups of {wanted}, got {group!r:.80}")
            codes = states.encode_all(members)[0].reshape(len(members), -1)
            names = [tuple(states.decode(row)) if arcs else states.names[row[0]] for row in codes]
            values = table[tuple(codes.T)]
            if not np.allclose(values, values[0], rtol=1e-4, atol=0):
                raise HMMError(f"{title}: expected equal probabilities for {listing(names)}")
            self.cells.append(tuple(codes.T))
            named.append(tuple(names))
        self.groups = tuple(named)
        uses = Counter(member for group in named for member in group)
        if repeated := [member for member, count in uses.items() if count > 1]:
            raise HMMError(f"{title}: expected each member once, but not {listing(repeated)}")


def _check_transition_ties(ties: Ties) -> None:
    """Accept only the ties for which the most likely values have a closed form."""
    partners: dict[Name, set[Name]] = {}
    for group in ties.groups:
        shares = Counter(source for source, _ in group)
        if len(set(shares.values())) > 1 or any(
            partners.setdefault(source, set(shares)) != set(shares) for source in shares
        ):
            raise HMMError(
                f"tied_transitions: cannot tie {listing(group)}: a group must take equally many "
                "arcs from each of its states, and two groups must leave the same states or "
                "have none in common"
            )


def _to_json(name: Any) -> Any:
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, tuple):
        return [_to_json(part) for part in name]
    if name is None or type(name) in (str, int, float, bool):
        return name
    raise HMMError(f"cannot save the name {name!r:.60}: use strings, numbers or tuples of them")


def _from_json(value: Any) -> Any:
    return tuple(map(_from_json, value)) if isinstance(value, list) else value
