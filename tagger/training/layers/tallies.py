"""Counting the rows of a few columns of numbers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Doubles, Longs
from tagger.model.layers.parameters import VALUE_MASK, Entries, Keys

Numbers = NDArray[Any]


class Tally(NamedTuple):
    """The distinct rows, in order: a place where each stands, and the sum of its weights.

    `ids[i]` is the number of row i among them.
    """

    places: Longs
    totals: Doubles
    ids: Longs


def tally(*columns: Numbers, weights: Numbers | None = None) -> Tally:
    """Columns hold numbers from -1 up."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        radix = int(column.max(initial=0)) + 2
        if int(keys.max(initial=0)) * radix >= 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * radix + column + 1
    distinct, ids = np.unique(keys, return_inverse=True)
    places = np.empty(len(distinct), np.int64)
    places[ids] = np.arange(len(ids))
    return Tally(places, np.bincount(ids, weights, len(distinct)).astype(np.float64), ids)


def ranks(groups: Numbers, totals: Numbers) -> Longs:
    """Each row's place in its group, where the highest total has 0. Ties keep their order."""
    order = np.lexsort((-totals, groups))
    result = np.empty(len(order), np.int64)
    result[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return result


def entries_of(keys: Keys, values: Numbers, counts: Numbers | None = None) -> Entries:
    """A dictionary, in which the counts of equal keys and values are added up."""
    rows, ids = np.unique(keys & ~VALUE_MASK | values.astype(np.uint64), return_inverse=True)
    totals = np.bincount(ids, counts, len(rows))
    order = np.lexsort((-totals, rows & ~VALUE_MASK))
    return Entries(rows[order], totals[order].clip(max=np.iinfo(np.int16).max).astype(np.int16))
