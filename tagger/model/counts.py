"""What a model has seen. Everything that it believes about sequences is estimated from this."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Ints
from tagger.corpus.batch import Spans
from tagger.lattice.lattice import Columns

# The kinds of state: for any word, by whether it starts with a capital; for words that end in one
# letter; and for one family of words.
LOWER_CASE, CAPITALISED, ENDING, FAMILY = range(4)


class States(NamedTuple):
    """Each state has one tag. Its owner is a letter, or a word that stands for its family, or 0."""

    tags: Ints
    kinds: Ints
    owners: Ints


class Trigrams(NamedTuple):
    """How often each state followed a tag two back and a previous state.

    The number after the last tag, or after the last state, is the edge of the sentence.
    """

    earlier_tags: Ints
    previous_states: Ints
    states: Ints
    counts: Doubles


class Counts(NamedTuple):
    tags: list[str]
    words: Spans
    # A column for each word: its tags, and how often it had each.
    word_tags: Columns
    states: States
    trigrams: Trigrams
    # In a partly labelled corpus: each tag's tokens, and last the sentences, that gaps left out of
    # the trigrams.
    unchained: Doubles | None = None

    def word_totals(self) -> Doubles:
        return totals(self.word_tags.owners(), self.word_tags.weights, len(self.words))

    def state_totals(self) -> Doubles:
        """How often each state was entered. The last entry, for the edge, counts sentences."""
        return totals(self.trigrams.states, self.trigrams.counts, len(self.states.tags) + 1)


def totals(groups: np.ndarray, weights: Doubles, size: int) -> Doubles:
    """The sum of the weights in each of `size` groups."""
    return np.bincount(groups, weights, size).astype(np.float64, copy=False)


class ExpectedCounts(NamedTuple):
    """What untagged text adds to the labelled counts, whose words and states it shares."""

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
