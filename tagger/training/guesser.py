"""Train the guesser on the rare words of a corpus, by AdaGrad."""

import cython
import numpy as np
from cython.cimports.libc.math import expf, fabsf
from cython.cimports.tagger.model.hashing import window
from cython.cimports.tagger.native import adagrad

from tagger.arrays import Longs
from tagger.lattice.lattice import Columns, gather
from tagger.model.counts import Counts, totals
from tagger.model.guesser import STEPS_PER_NAT, GuesserWeights, features_of
from tagger.model.settings import Settings
from tagger.model.words.dictionary import DictionaryTables
from tagger.model.words.vocabulary import Vocabulary

# The table grows with the examples, so that it stays mostly empty.
CELLS_PER_WORD = 64
MIN_CELLS, MAX_CELLS = 1 << 18, 1 << 24
# The sums of squared gradients start here, so that a small first gradient makes a small step.
DAMPING = 0.1
# Errors under this change no weight, which keeps the table sparse and the updates few.
TOLERANCE = cython.declare(cython.float, 0.002)


def train_guesser(
    counts: Counts,
    settings: Settings,
    max_examples: int | None = None,
    *,
    dictionary: DictionaryTables | None = None,
) -> GuesserWeights:
    """Each rare word is one example, whose target is the distribution of its tags."""
    frequency = counts.word_totals()
    rare = max(settings.rare_count, frequency[frequency > 0].min())
    words = np.flatnonzero((frequency > 0) & (frequency <= rare)).astype(np.int32)
    if max_examples and len(words) > max_examples:
        words = np.random.default_rng(0).choice(words, max_examples, replace=False)
    bounds, places = gather(counts.word_tags.bounds, words)
    targets = Columns(bounds, counts.word_tags.labels[places], counts.word_tags.weights[places])
    targets.weights[:] /= frequency[words][targets.owners()]
    keys, bounds = features_of(
        words, Vocabulary(counts.words, counts.word_tags, settings, dictionary)
    )
    return fit(keys, bounds, targets, len(counts.tags), settings)


def fit(
    keys: Longs,
    bounds: Longs,
    targets: Columns,
    tag_count: int,
    settings: Settings,
    cells_per_word: int = CELLS_PER_WORD,
) -> GuesserWeights:
    """Example i has the keys from `bounds[i]` up to `bounds[i + 1]`, and column i of `targets`."""
    tag_totals = totals(targets.labels, targets.weights, tag_count)
    bias = np.log(tag_totals / tag_totals.max() + 1e-5)
    windows = min(max(MIN_CELLS, cells_per_word * (len(bounds) - 1)), MAX_CELLS)
    regression: _Regression = _Regression(bias, windows, settings)
    random = np.random.default_rng(0)
    for _ in range(settings.guesser_passes):
        regression.learn(random.permutation(len(bounds) - 1), keys, bounds, *targets)
    weights = np.asarray(regression.weights) * np.float32(STEPS_PER_NAT)
    bias, table = weights[windows + tag_count :] / 4, weights[: windows + tag_count]
    return GuesserWeights(*(w.round().clip(-127, 127).astype(np.int8) for w in (bias, table)))


@cython.final
@cython.cclass
class _Regression:
    """The table in floating point, followed by the bias as one more window."""

    weights: cython.float[::1]
    squares: cython.float[::1]
    errors: cython.float[::1]
    starts: cython.Py_ssize_t[::1]
    windows: cython.Py_ssize_t
    rate: cython.float

    def __init__(self, bias: np.ndarray, windows: int, settings: Settings) -> None:
        self.windows = windows
        self.weights = np.append(np.zeros(windows + len(bias), np.float32), bias.astype(np.float32))
        self.squares = np.full(len(self.weights), DAMPING, np.float32)
        self.errors = np.zeros(len(bias), np.float32)
        self.rate = settings.guesser_rate

    def learn(
        self,
        order: cython.const_longlong[::1],
        keys: cython.const_longlong[::1],
        bounds: cython.const_longlong[::1],
        target_bounds: cython.const_longlong[::1],
        target_tags: cython.const_int[::1],
        target_shares: cython.const_double[::1],
    ) -> None:
        """One pass over the examples."""
        self.starts = np.full(np.diff(bounds).max() + 1, self.windows + len(self.errors), np.intp)
        turn: cython.Py_ssize_t
        at: cython.Py_ssize_t
        with cython.nogil:
            for turn in range(order.shape[0]):
                example: cython.Py_ssize_t = order[turn]
                count: cython.Py_ssize_t = 1
                for at in range(bounds[example], bounds[example + 1]):
                    self.starts[count] = window(keys[at], self.windows)
                    count += 1
                self._predict(count)
                for at in range(target_bounds[example], target_bounds[example + 1]):
                    self.errors[target_tags[at]] -= target_shares[at]
                self._step(count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _predict(self, count: cython.Py_ssize_t) -> cython.void:
        """Set `errors` to the softmax of the sum of the first `count` windows of `starts`."""
        scores: cython.p_float = cython.address(self.errors[0])
        tag_count: cython.Py_ssize_t = self.errors.shape[0]
        feature: cython.Py_ssize_t
        tag: cython.Py_ssize_t
        self.errors[:] = 0
        for feature in range(count):
            weights: cython.p_float = cython.address(self.weights[self.starts[feature]])
            for tag in range(tag_count):
                scores[tag] += weights[tag]
        best: cython.float = scores[0]
        for tag in range(tag_count):
            best = max(best, scores[tag])
        total: cython.float = 0
        for tag in range(tag_count):
            scores[tag] = expf(scores[tag] - best) if best - scores[tag] < 10 else 0
            total += scores[tag]
        for tag in range(tag_count):
            scores[tag] /= total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(self, count: cython.Py_ssize_t) -> cython.void:
        feature: cython.Py_ssize_t
        tag: cython.Py_ssize_t
        for tag in range(self.errors.shape[0]):
            error: cython.float = self.errors[tag]
            if fabsf(error) > TOLERANCE:
                for feature in range(count):
                    at: cython.Py_ssize_t = self.starts[feature] + tag
                    squares: cython.p_float = cython.address(self.squares[at])
                    self.weights[at] -= adagrad(squares, error * error, self.rate * error)
