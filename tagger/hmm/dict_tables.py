"""Tables given as dicts: {from: {to: p}} or {(from, to): p}. What is left out has probability 0."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tagger.hmm.distributions import check_size
from tagger.hmm.errors import HMMError
from tagger.hmm.names import Name, Names, listing

Probabilities = ArrayLike | Mapping[Any, Any]


def as_arrays(
    tables: dict[str, Any], states: Iterable[Name] | None, symbols: Iterable[Name] | None = None
) -> tuple[dict[str, Any], Iterable[Name] | None, Iterable[Name] | None]:
    """The tables with no dict left, and the names, which default to the keys in their order."""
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
