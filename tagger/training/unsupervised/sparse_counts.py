"""Arithmetic on the sparse tables of counts that learning from raw text passes around."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tagger.arrays import Doubles, Floats, Ints, Longs
from tagger.lattice.lattice import Columns, gather
from tagger.model.counts import Trigrams, totals

# Scaled trigram counts under this are dropped. They would be most of a model file.
NEGLIGIBLE = 0.002
# A guess that is spread over more tags than this keeps only its likeliest.
MAX_ENTRIES = 100
NO_TRIGRAMS = Trigrams._make([*np.zeros((3, 0), np.int32), np.zeros(0)])


def empty_columns(count: int) -> Columns:
    return Columns(np.zeros(count + 1, np.int64), np.zeros(0, np.int32), np.zeros(0))


def sparse(table: Floats | Doubles, floor: float = 0) -> Columns:
    """A column for each row of a table, of the entries over `floor` times its largest."""
    kept = table > floor * table.max(axis=1, keepdims=True)
    [crowded] = np.nonzero(kept.sum(axis=1) > MAX_ENTRIES)
    if len(crowded):
        least = np.argpartition(table[crowded], -MAX_ENTRIES, axis=1)[:, :-MAX_ENTRIES]
        kept[crowded[:, None], least] = False
    rows, places = np.nonzero(kept)
    bounds = np.searchsorted(rows, np.arange(len(table) + 1))
    return Columns(bounds, places.astype(np.int32), table[rows, places].astype(np.float64))


def joined(*tables: Columns) -> Columns:
    """The columns of several tables, one table after another."""
    sizes = np.concatenate([np.diff(table.bounds) for table in tables])
    states = np.concatenate([table.labels for table in tables])
    weights = np.concatenate([table.weights for table in tables])
    return Columns(np.append(0, np.cumsum(sizes)), states, weights)


def chosen(table: Columns, columns: Ints | Longs) -> Columns:
    bounds, places = gather(table.bounds, columns)
    return Columns(bounds, table.labels[places], table.weights[places])


def scaled(table: Columns, factors: Doubles) -> Columns:
    """Multiply each column by its factor."""
    return table._replace(weights=table.weights * np.repeat(factors, np.diff(table.bounds)))


def with_totals(table: Columns, wanted: Doubles | float) -> Columns:
    """Scale each column to the wanted total. An empty column stays empty."""
    sums = totals(table.owners(), table.weights, len(table.bounds) - 1)
    return scaled(table, wanted / np.where(sums > 0, sums, 1))


def weighted_trigrams(*parts: tuple[Trigrams, float]) -> Trigrams:
    """The sum of several tables, each scaled to the total that it is paired with."""
    tables = [NO_TRIGRAMS]
    for table, total in parts:
        counts = table.counts * (total / (table.counts.sum() or 1))
        [kept] = np.nonzero(counts >= NEGLIGIBLE)
        columns: Iterable[Any] = table._replace(counts=counts)
        tables.append(Trigrams._make(column[kept] for column in columns))
    return Trigrams._make(map(np.concatenate, zip(*tables, strict=True)))


def entries_at(table: Columns, places: Columns) -> Doubles:
    """The weight that `table` has at each entry of `places`, or 0. Its tags must be in order."""
    cells, wanted = (each.owners() << 32 | each.labels for each in (table, places))
    found = np.searchsorted(cells, wanted).clip(max=len(cells) - 1)
    return np.where(cells[found] == wanted, table.weights[found], 0)
