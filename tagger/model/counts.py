"""What a model has seen. Everything that it believes about sequences is estimated from this."""

from typing import NamedTuple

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
