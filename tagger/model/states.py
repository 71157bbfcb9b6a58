"""Which hidden state a word is in when it has a given tag."""

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.hmm.lattice import Columns
from tagger.model.counts import CAPITALISED, LOWER_CASE, States, totals
from tagger.model.settings import Settings
from tagger.model.vocabulary import Vocabulary


class StateMap:
    """`table[2 * groups[family] + capital, tag]` is a state. Group 0 has no states of its own."""

    def __init__(self, states: States, vocabulary: Vocabulary, tag_count: int) -> None:
        self._family_of = np.asarray(vocabulary.family_of)
        self._capital_of = np.asarray(vocabulary.capital_of)
        numbers = np.arange(len(states.tags), dtype=np.int32)
        owned = states.owners >= 0
        families, group_of_state = np.unique(
            self._family_of[states.owners[owned]], return_inverse=True
        )
        self.groups = np.zeros(len(self._family_of), np.int32)
        self.groups[families] = np.arange(1, len(families) + 1)

        table = np.zeros((len(families) + 1, 2, tag_count), np.int32)
        lower, capital = states.owners == LOWER_CASE, states.owners == CAPITALISED
        # Where a tag has only one open state, it serves both cases.
        table[:, :, states.tags[capital]] = numbers[capital]
        table[:, :, states.tags[lower]] = numbers[lower]
        table[:, 1, states.tags[capital]] = numbers[capital]
        table[group_of_state + 1, :, states.tags[owned]] = numbers[owned, None]
        self.table = table.reshape(-1, tag_count)

    def states_of(self, words: Ints | Longs, tags: Ints) -> Ints:
        return self.table[2 * self.groups[self._family_of[words]] + self._capital_of[words], tags]


def choose_states(
    word_tags: Columns, vocabulary: Vocabulary, tag_count: int, settings: Settings
) -> States:
    """Split each tag by capitalisation, and give the commonest words states of their own."""
    words, tags, counts = word_tags.owners(), word_tags.states, word_tags.weights
    families = np.asarray(vocabulary.family_of)[words].astype(np.int64)
    family_totals = totals(families, counts, 0)
    common = np.zeros(len(family_totals), bool)
    common[np.argsort(-family_totals, kind="stable")[: settings.own_state_words]] = True
    common &= family_totals >= settings.own_state_word_count

    _, firsts, pair_of = np.unique(families * tag_count + tags, True, True)
    pair_totals = totals(pair_of, counts, 0)
    owning = common[families[firsts]] & (pair_totals >= settings.own_state_pair_count)
    # Commonest first, so that the busy parts of the transition table lie together.
    owned = firsts[owning][np.argsort(-pair_totals[owning], kind="stable")]
    shared = ~owning[pair_of]
    is_open = np.zeros((2, tag_count), bool)
    is_open[np.asarray(vocabulary.capital_of)[words[shared]], tags[shared]] = True
    # Any word may be given any tag, so every tag needs an open state.
    is_open[0] |= ~is_open[1]
    capitals, open_tags = np.nonzero(is_open)
    return States(
        np.concatenate([open_tags, tags[owned]]).astype(np.int32),
        np.concatenate([np.where(capitals, CAPITALISED, LOWER_CASE), words[owned]]).astype(
            np.int32
        ),
    )
