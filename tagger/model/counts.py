"""What a model has seen. Everything that it believes about sequences is estimated from this."""

from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Ints
from tagger.corpus.batch import Spans
from tagger.hmm.lattice import Columns

# The owners of the states that are open to any word, by whether it starts with a capital.
LOWER_CASE, CAPITALISED = -1, -2


class States(NamedTuple):
    """Each state has one tag. Its owner is a word, standing for its family, or a case."""

    tags: Ints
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

    def word_totals(self) -> Doubles:
        return totals(self.word_tags.owners(), self.word_tags.weights, len(self.words))

    def state_totals(self) -> Doubles:
        """How often each state was entered. The last entry, for the edge, counts sentences."""
        return totals(self.trigrams.states, self.trigrams.counts, len(self.states.tags) + 1)


def totals(groups: np.ndarray, weights: Doubles, size: int) -> Doubles:
    """The sum of the weights in each of `size` groups."""
    return np.bincount(groups, weights, size).astype(np.float64, copy=False)
