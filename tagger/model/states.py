"""Which hidden state a word is in when it has a given tag."""

from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.lattice.lattice import Columns
from tagger.limits import MAX_STATES
from tagger.model.counts import CAPITALISED, ENDING, FAMILY, LOWER_CASE, States, totals
from tagger.model.settings import Settings
from tagger.model.words.vocabulary import Vocabulary

MAX_ENDINGS = 100


class StateMap(NamedTuple):
    """`table[row, tag]` is a state.

    A word has its family's row, or else its ending's, or else row 0; with a capital, the next one.
    """

    family_rows: Ints
    ending_rows: Ints
    table: Ints

    def rows(self, vocabulary: Vocabulary) -> Ints:
        """The row of each known word."""
        own = self.family_rows[np.asarray(vocabulary.family_of)]
        shared = self.ending_rows.take(vocabulary.ending_of, mode="clip")
        return np.where(own, own, shared) + np.asarray(vocabulary.capital_of)


def map_states(states: States, vocabulary: Vocabulary, tag_count: int) -> StateMap:
    tags, kinds, owners = states
    lower, capital, by_ending, by_family = (
        np.flatnonzero(kinds == kind) for kind in (LOWER_CASE, CAPITALISED, ENDING, FAMILY)
    )
    family_of = np.asarray(vocabulary.family_of)
    families, family_groups = np.unique(family_of[owners[by_family]], return_inverse=True)
    endings, ending_groups = np.unique(owners[by_ending], return_inverse=True)
    # Group 0 has no states of its own; then come the families, then the endings.
    rows = 2 * np.arange(1 + len(families) + len(endings), dtype=np.int32)
    family_rows = np.zeros(len(family_of), np.int32)
    family_rows[families] = rows[1 : 1 + len(families)]
    ending_rows = np.zeros(endings.max(initial=0) + 2, np.int32)
    ending_rows[endings] = rows[1 + len(families) :]

    table = np.zeros((len(rows), 2, tag_count), np.int32)
    # Where a tag has only one open state, it serves both cases.
    table[:, :, tags[capital]] = capital
    table[:, :, tags[lower]] = lower
    table[:, 1, tags[capital]] = capital
    table[1 + family_groups, :, tags[by_family]] = by_family[:, None]
    table[1 + len(families) + ending_groups, 0, tags[by_ending]] = by_ending
    return StateMap(family_rows, ending_rows, table.reshape(-1, tag_count))


def choose_states(
    word_tags: Columns, vocabulary: Vocabulary, tag_count: int, settings: Settings
) -> States:
    """Split each tag by capitalisation, by the commonest words, and by the commonest endings."""
    words, tags, counts = word_tags.owners(), word_tags.labels, word_tags.weights
    families = np.asarray(vocabulary.family_of)[words]
    in_family = _among_commonest(
        families, counts, settings.own_state_words, settings.own_state_word_count
    )
    by_family, has_own = _frequent_pairs(
        families, tags, counts * in_family, settings.own_state_pair_count
    )
    endings = np.asarray(vocabulary.ending_of)[words]
    ending_counts = counts * (~in_family & (endings > 0))
    ending_counts *= _among_commonest(endings, ending_counts, MAX_ENDINGS, settings.ending_count)
    by_ending, has_ending = _frequent_pairs(
        endings, tags, ending_counts, settings.ending_pair_count
    )

    shared = ~(has_own | (has_ending & ~in_family))
    is_open = np.zeros((2, tag_count), bool)
    is_open[np.asarray(vocabulary.capital_of)[words[shared]], tags[shared]] = True
    # Any word may be given any tag, so every tag needs an open state.
    is_open[LOWER_CASE, tags[by_ending]] = True
    is_open[LOWER_CASE] |= ~is_open[CAPITALISED]
    cases, open_tags = np.nonzero(is_open)
    columns: tuple[list[np.ndarray], ...] = (
        [open_tags, tags[by_ending], tags[by_family]],
        [cases, np.full(len(by_ending), ENDING), np.full(len(by_family), FAMILY)],
        [np.zeros_like(cases), endings[by_ending], words[by_family]],
    )
    return States(*(np.concatenate(parts)[:MAX_STATES].astype(np.int32) for parts in columns))


def _among_commonest(groups: Ints, counts: Doubles, how_many: int, least: float) -> Flags:
    """Whether each item is in one of the commonest groups, and that has the least count."""
    sizes = totals(groups, counts, 0)
    large = np.flatnonzero(sizes >= least)
    common = np.zeros(len(sizes), bool)
    common[large[np.argsort(-sizes[large], kind="stable")[:how_many]]] = True
    return common[groups]


def _frequent_pairs(groups: Ints, tags: Ints, counts: Doubles, least: float) -> tuple[Longs, Flags]:
    """An item for each frequent pair of group and tag, and whether each item is of such a pair.

    The commonest come first, so that the busy parts of the transition tables lie together.
    """
    pairs = groups.astype(np.int64) << 32 | tags
    _, firsts, pair_of = np.unique(pairs, return_index=True, return_inverse=True)
    sizes = totals(pair_of, counts, 0)
    [frequent] = np.nonzero(sizes >= least)
    return firsts[frequent[np.argsort(-sizes[frequent], kind="stable")]], sizes[pair_of] >= least
