"""What a model has learned from unlabelled text. It is kept apart from the labelled counts."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Doubles
from tagger.lattice.lattice import Columns
from tagger.model.counts import Counts, Trigrams


class ExpectedCounts(NamedTuple):
    """Fractional counts to add to the labelled ones, whose words and states they share."""

    # How often each word was met without a tag.
    frequency: Doubles
    word_tags: Columns
    trigrams: Trigrams


def with_expected(counts: Counts, expected: ExpectedCounts | None) -> Counts:
    """The counts that a model is estimated from."""
    if expected is None:
        return counts
    pairs: Iterable[Any] = zip(counts.trigrams, expected.trigrams, strict=True)
    return counts._replace(
        word_tags=add_columns(counts.word_tags, expected.word_tags),
        trigrams=Trigrams._make(map(np.concatenate, pairs)),
    )


def word_frequency(counts: Counts, expected: ExpectedCounts | None) -> Doubles:
    """How often each word was met, with a tag or without."""
    return counts.word_totals() + (0 if expected is None else expected.frequency)


def add_columns(*tables: Columns) -> Columns:
    """The sum of sparse tables, each with the tags of a column in rising order, and no zeros."""
    cells = np.concatenate([table.owners() << 32 | table.labels for table in tables])
    # Merging runs that are nearly sorted is what a stable sort is quickest at.
    order = np.argsort(cells, kind="stable")
    cells, weights = cells[order], np.concatenate([table.weights for table in tables])[order]
    cells, weights = cells[weights > 0], weights[weights > 0]
    [firsts] = np.nonzero(np.diff(cells, prepend=-1))
    sizes = np.bincount(cells[firsts] >> 32, minlength=max(len(t.bounds) for t in tables) - 1)
    return Columns(
        np.append(0, np.cumsum(sizes)),
        cells[firsts].astype(np.int32),
        np.add.reduceat(weights, firsts),
    )
