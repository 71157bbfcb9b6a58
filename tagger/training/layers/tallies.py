"""Counting: the forms of a corpus, and the rows of a few columns of numbers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Doubles, Flags, Longs
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, Spans
from tagger.corpus.splice import take
from tagger.model.layers.forms import Forms, families_of
from tagger.model.layers.parameters import VALUE_MASK, Entries, Keys

Numbers = NDArray[Any]

# Of the pairs of a word and a tag that the gold lacks, the commonest are remembered.
MAX_FURTHER_FORMS = 60_000


class CorpusForms:
    """Token i is the form `ids[i]`, and the other arrays have a row for each form."""

    def __init__(self, corpus: IndexedCorpus, gold: Flags, dotless_i: bool) -> None:
        # Words without a tag are only context, under one more tag.
        self.tag_count = len(corpus.tags)
        tags = np.where(corpus.tag_ids == UNLABELLED, np.int32(self.tag_count), corpus.tag_ids)
        words, self.compiled = take(Spans.of(corpus.words), corpus.word_ids), Forms(dotless_i)
        self.ids = np.empty_like(tags)
        self.compiled.number(words, tags, self.ids)
        samples, self.counts, _ = tally(self.ids)
        self.words, self.tags = take(words, samples), tags[samples]
        self.families, self.casings = families_of(self.words, dotless_i)
        # A number that the forms share if they differ only in case.
        self.caseless = tally(np.unique(self.families, return_inverse=True)[1], self.tags).ids
        seen = np.bincount(self.ids[gold], minlength=len(self.tags)) > 0
        counts = np.where(seen, 0, self.counts)
        # Which of them go into the lookups.
        self.remembered = seen | (
            counts > np.sort(np.append(counts, 0))[-MAX_FURTHER_FORMS - 1 :][0]
        )


class DistinctRows(NamedTuple):
    """The distinct rows, in order: a place where each stands, and the sum of its weights.

    `ids[i]` is the number of row i among them.
    """

    places: Longs
    totals: Doubles
    ids: Longs


def tally(*columns: Numbers, weights: Numbers | None = None) -> DistinctRows:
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
    return DistinctRows(places, np.bincount(ids, weights, len(distinct)).astype(np.float64), ids)


def ranks(groups: Numbers, totals: Numbers) -> Longs:
    """Each row's place in its group, where the highest total has 0. Ties keep their order."""
    order = np.lexsort((-totals, groups))
    result = np.empty(len(order), np.int64)
    result[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return result


def entries_of(keys: Keys, values: Numbers, counts: Numbers | None = None) -> Entries:
    """A lookup, in which the counts of equal keys and values are added up."""
    rows, ids = np.unique(keys & ~VALUE_MASK | values.astype(np.uint64), return_inverse=True)
    totals = np.bincount(ids, counts, len(rows))
    order = np.lexsort((-totals, rows & ~VALUE_MASK))
    return Entries(rows[order], totals[order].clip(max=np.iinfo(np.int16).max).astype(np.int16))
