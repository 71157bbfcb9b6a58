"""A guesser that sees a word's classes as well as its spelling.

Only the words of the raw text have classes. So this guesser is asked once about each of them, and a
model keeps its answers and not its weights.
"""

import cython
import numpy as np
from cython.cimports.tagger.model.guesser import Guesser
from cython.cimports.tagger.model.hashing import mix

from tagger.arrays import Floats, Ints, Longs
from tagger.lattice.lattice import Columns
from tagger.model.guesser import GuesserWeights, features_of
from tagger.model.settings import Settings
from tagger.model.words.vocabulary import Vocabulary
from tagger.training.guesser import CELLS_PER_WORD, fit
from tagger.training.unsupervised.sparse_counts import (
    chosen,
    empty_columns,
    joined,
    sparse,
    with_totals,
)

# Words are guessed this many at a time, since a table of all words by all tags may be huge.
BLOCK_WORDS = 1024
# The kinds of feature from here up are free for classes.
FIRST_KIND = cython.declare(cython.int, 1000)


class ClassGuesser:
    """`classes[word]` has a class for each clustering, or a negative number where there is none."""

    def __init__(self, vocabulary: Vocabulary, classes: Ints, tag_count: int) -> None:
        self._vocabulary, self._classes, self._tag_count = vocabulary, classes, tag_count

    def learn(self, words: Longs, word_tags: Columns, settings: Settings) -> GuesserWeights:
        """Each of the words is one example, whose target is its column of `word_tags`."""
        targets = with_totals(chosen(word_tags, words), 1)
        # These weights are never saved, so a large tagset can have the room that it needs.
        room = CELLS_PER_WORD + self._tag_count
        return fit(*self._features(words), targets, self._tag_count, settings, room)

    def guess(self, weights: GuesserWeights, wanted: np.ndarray, floor: float) -> Columns:
        """A column for each word: P(tag | word) where it is `wanted`, and empty elsewhere."""
        [words], guesser = np.nonzero(wanted), Guesser(weights)
        blocks = np.split(words, range(BLOCK_WORDS, len(words), BLOCK_WORDS))
        guesses = [sparse(_guess_all(guesser, *self._features(block)), floor) for block in blocks]
        return chosen(joined(empty_columns(1), *guesses), np.cumsum(wanted) * wanted)

    def _features(self, words: Longs) -> tuple[Longs, Longs]:
        keys, bounds = features_of(words.astype(np.int32), self._vocabulary)
        classes = self._classes[words]
        present = classes >= 0
        more = present.sum(axis=1)
        keys = np.insert(keys, np.repeat(bounds[1:], more), _class_keys(classes)[present])
        return keys, bounds + np.append(0, np.cumsum(more))


def _class_keys(classes: cython.const_int[:, :]) -> Longs:
    keys: cython.longlong[:, ::1] = np.empty((classes.shape[0], classes.shape[1]), np.int64)
    word: cython.Py_ssize_t
    kind: cython.Py_ssize_t
    for word in range(keys.shape[0]):
        for kind in range(keys.shape[1]):
            keys[word, kind] = mix(mix(0, FIRST_KIND + kind), classes[word, kind])
    return np.asarray(keys)


def _guess_all(
    guesser: Guesser, keys: cython.const_longlong[::1], bounds: cython.const_longlong[::1]
) -> Floats:
    """[example, tag]: P(tag | the keys from `bounds[example]` up to the next bound)."""
    shares: cython.float[:, ::1] = np.empty((bounds.shape[0] - 1, guesser.tag_count), np.float32)
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(shares.shape[0]):
            first = cython.cast(cython.p_const_ulonglong, cython.address(keys[bounds[i]]))
            count = cython.cast(cython.int, bounds[i + 1] - bounds[i])
            guesser.guess(first, count, cython.address(shares[i, 0]))
    return np.asarray(shares)
