"""Choose the features that get a row in the student's table, and list each word's rows."""

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.corpus.batch import Spans
from tagger.model.rescorers.student.word_features import OWN_KEYS, STAND_IN_KEYS, key_table, keys_of

# For each kind of feature: how often it must occur, and how many of the commonest get a row.
# Words count by their tokens, and affixes and shapes by the different words that have them.
WORDS, CASED_WORDS, SPELLINGS = (2, 50_000), (20, 5_000), (6, 16_000)


def choose_features(words: list[str], counts: Doubles) -> Longs:
    """The keys that get a row."""
    spans = Spans.of(words)
    own = keys_of(spans, key_table(np.zeros(0, np.int64)))[:, OWN_KEYS]
    common = _commonest(own[:, :1], counts, *WORDS)
    cased = counts * np.array([word != word.lower() for word in words])
    spellings = keys_of(spans, key_table(common))[:, STAND_IN_KEYS.stop - 1 :]
    return np.concatenate(
        [
            common,
            _commonest(own[:, 1:], cased, *CASED_WORDS),
            _commonest(spellings, np.minimum(counts, 1), *SPELLINGS),
        ]
    )


def bags_of(words: list[str], chosen: Longs) -> Ints:
    """Bag 2w lists the rows of word w, and bag 2w + 1 those that it would have if it were new.

    The last bag is the edge of a sentence. Bags are padded with -1.
    """
    keys, order = keys_of(Spans.of(words), key_table(chosen)), np.argsort(chosen)
    places = order[np.searchsorted(chosen[order], keys).clip(max=len(chosen) - 1)]
    rows = np.where(chosen[places] == keys, places, -1).astype(np.int32)
    as_new = rows[:, OWN_KEYS.stop :]
    as_known = np.where(rows[:, :1] >= 0, np.delete(rows, STAND_IN_KEYS, 1), as_new)
    edge = np.full((1, as_new.shape[1]), -1, np.int32)
    edge[0, 0] = len(chosen)
    return np.concatenate([np.stack([as_known, as_new], 1).reshape(-1, edge.size), edge])


def _commonest(keys: Longs, weights: Doubles, least: int, most: int) -> Longs:
    distinct, places = np.unique(keys.ravel(), return_inverse=True)
    sums = np.bincount(places, np.repeat(weights, keys.shape[1])) * (distinct != 0)
    order = np.argsort(-sums, kind="stable")[:most]
    # However small the text, the table needs a row.
    return distinct[order[sums[order] >= min(least, max(sums.max(), 1))]]
