"""Fit the context network by backpropagation, with a sampled softmax and a step size per row."""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import expf, fabsf
from cython.cimports.libc.string import memset
from cython.cimports.tagger.model.hashing import mix, window
from cython.cimports.tagger.model.rescorers.network.context import MEMBER_UNITS, dot
from cython.cimports.tagger.native import adagrad, prefetch

from tagger.arrays import Floats, Ints, Longs

ROW_RATE = cython.declare(cython.float, 0.1)
TAG_RATE = cython.declare(cython.float, 0.05)
# The chance that a feature is left out of a step, and that all which give the word away are.
DROPOUT = cython.declare(cython.float, 0.3)
WORD_DROPOUT = cython.declare(cython.float, 0.3)
# The chance that all joint features are, as they are from the first opinion.
JOINT_DROPOUT = cython.declare(cython.float, 0.2)
# Besides its candidates, a token's tag must beat those of this many tokens drawn at random.
RIVALS = cython.declare(cython.int, 12)
# The sums of squared gradients start here, so that a small first gradient makes a small step.
DAMPING = 0.5
# Errors under this change no weight.
TOLERANCE = cython.declare(cython.float, 0.005)


class TokenExamples(NamedTuple):
    """Example i has the right tag `tags[i]`, and its stretch of `rows` and of `candidates`."""

    tags: Ints
    row_bounds: Longs
    rows: Ints
    candidate_bounds: Longs
    candidates: Ints


@cython.final
@cython.cclass
class NetworkTrainer:
    """Changes `table` and `tag_vectors` in place.

    `kinds[k]` is 1 if an example's k-th feature gives its word away, plus 2 if it is a joint one.
    """

    table: cython.float[:, ::1]
    tag_vectors: cython.float[:, ::1]
    row_squares: cython.float[::1]
    tag_squares: cython.float[::1]
    tags: cython.const_int[::1]
    row_bounds: cython.const_longlong[::1]
    rows: cython.const_int[::1]
    candidate_bounds: cython.const_longlong[::1]
    candidates: cython.const_int[::1]
    kinds: cython.const_uchar[::1]
    draws: cython.ulonglong
    # The step in hand: its rows, the tags that compete, and their errors.
    kept: cython.int[::1]
    kept_count: cython.int
    sample: cython.int[::1]
    sample_count: cython.int
    in_sample: cython.uchar[::1]
    errors: cython.float[::1]

    def __init__(
        self, examples: TokenExamples, kinds: np.ndarray, table: Floats, tag_vectors: Floats
    ) -> None:
        self.tags, self.row_bounds, self.rows, self.candidate_bounds, self.candidates = examples
        tag_count, most = len(tag_vectors), np.diff(examples.row_bounds).max()
        self.kinds = np.append(kinds, np.zeros(most)).astype(np.uint8)
        self.table, self.tag_vectors = table, tag_vectors
        self.row_squares = np.full(len(table), DAMPING, np.float32)
        self.tag_squares = np.full(tag_count, DAMPING, np.float32)
        self.kept, self.sample = np.zeros(most, np.int32), np.zeros(tag_count + 1, np.int32)
        self.in_sample, self.errors = np.zeros(tag_count, np.uint8), np.zeros(tag_count, np.float32)

    def learn(self, order: cython.const_longlong[::1], decays: cython.const_double[::1]) -> None:
        """Take a step for each of these examples, at its fraction of the full rates."""
        hidden = cython.declare(cython.float[MEMBER_UNITS])
        gradient = cython.declare(cython.float[MEMBER_UNITS])
        step: cython.Py_ssize_t
        with cython.nogil:
            for step in range(order.shape[0]):
                if step + 2 < order.shape[0]:
                    self._expect(order[step + 1], order[step + 2])
                self._choose_rows(order[step])
                self._choose_sample(order[step])
                self._activate(hidden)
                if self._compare(hidden) > TOLERANCE:
                    self._move_tags(hidden, gradient, decays[step])
                    self._move_rows(hidden, gradient, decays[step])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _expect(self, following: cython.Py_ssize_t, later: cython.Py_ssize_t) -> cython.void:
        """Start to load the next two examples, which in a large corpus are in no cache."""
        prefetch(cython.address(self.tags[later]))
        prefetch(cython.address(self.row_bounds[later]))
        prefetch(cython.address(self.candidate_bounds[later]))
        prefetch(cython.address(self.candidates[self.candidate_bounds[following]]))
        at: cython.Py_ssize_t
        for at in range(self.row_bounds[following], self.row_bounds[following + 1], 16):
            prefetch(cython.address(self.rows[at]))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _draw(self, size: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """A number under `size`, from a sequence that is the same in every run."""
        self.draws += 1
        return window(mix(mix(0, self.draws), 0), size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _choose_rows(self, example: cython.Py_ssize_t) -> cython.void:
        left_out: cython.int = self._draw(1000) < 1000 * WORD_DROPOUT
        left_out += 2 * (self._draw(1000) < 1000 * JOINT_DROPOUT)
        first: cython.Py_ssize_t = self.row_bounds[example]
        count: cython.int = 0
        feature: cython.Py_ssize_t
        for feature in range(self.row_bounds[example + 1] - first):
            self.kept[count] = self.rows[first + feature]
            dropped: cython.bint = self._draw(1000) < 1000 * DROPOUT
            count += not dropped | (left_out & self.kinds[feature])
        self.kept_count = count
        for feature in range(count):
            prefetch(cython.address(self.table[self.kept[feature], 0]))
            prefetch(cython.address(self.table[self.kept[feature], MEMBER_UNITS - 1]))
            prefetch(cython.address(self.row_squares[self.kept[feature]]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _choose_sample(self, example: cython.Py_ssize_t) -> cython.void:
        """The right tag comes first. A step then costs the same however large the tagset is."""
        at: cython.Py_ssize_t
        for at in range(self.sample_count):
            self.in_sample[self.sample[at]] = False
        self.sample_count = 0
        self._enter(self.tags[example])
        for at in range(self.candidate_bounds[example], self.candidate_bounds[example + 1]):
            self._enter(self.candidates[at])
        for _ in range(RIVALS):
            self._enter(self.tags[self._draw(self.tags.shape[0])])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _enter(self, tag: cython.int) -> cython.void:
        self.sample[self.sample_count] = tag
        self.sample_count += not self.in_sample[tag]
        self.in_sample[tag] = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _activate(self, hidden: cython.p_float) -> cython.void:
        sums = cython.declare(cython.float[MEMBER_UNITS])
        memset(sums, 0, 4 * MEMBER_UNITS)
        feature: cython.int
        unit: cython.int
        for feature in range(self.kept_count):
            _add(sums, cython.address(self.table[self.kept[feature], 0]), 1)
        boost: cython.float = 1 / (1 - DROPOUT)
        for unit in range(MEMBER_UNITS):
            hidden[unit] = max(boost * sums[unit], 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _compare(self, hidden: cython.p_const_float) -> cython.float:
        """Set `errors` to the sample's softmax less the truth. Return the share of wrong tags."""
        best: cython.float = -1e30
        total: cython.float = 0
        at: cython.int
        for at in range(self.sample_count):
            vector: cython.p_float = cython.address(self.tag_vectors[self.sample[at], 0])
            self.errors[at] = dot(hidden, vector, MEMBER_UNITS)
            best = max(best, self.errors[at])
        for at in range(self.sample_count):
            self.errors[at] = expf(max(self.errors[at] - best, -30))
            total += self.errors[at]
        for at in range(self.sample_count):
            self.errors[at] /= total
        self.errors[0] -= 1
        return -self.errors[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _move_tags(
        self, hidden: cython.p_const_float, gradient: cython.p_float, decay: cython.float
    ) -> cython.void:
        """This also sets `gradient` to that of the loss by the hidden units."""
        memset(gradient, 0, 4 * MEMBER_UNITS)
        energy: cython.float = dot(hidden, hidden, MEMBER_UNITS) / MEMBER_UNITS
        at: cython.int
        for at in range(self.sample_count):
            error: cython.float = self.errors[at]
            tag: cython.int = self.sample[at]
            if fabsf(error) > TOLERANCE:
                vector: cython.p_float = cython.address(self.tag_vectors[tag, 0])
                _add(gradient, vector, error)
                squares: cython.p_float = cython.address(self.tag_squares[tag])
                step: cython.float = -decay * TAG_RATE * error
                _add(vector, hidden, adagrad(squares, error * error * energy, step))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _move_rows(
        self, hidden: cython.p_const_float, gradient: cython.p_float, decay: cython.float
    ) -> cython.void:
        boost: cython.float = 1 / (1 - DROPOUT)
        unit: cython.int
        feature: cython.int
        for unit in range(MEMBER_UNITS):
            gradient[unit] *= boost if hidden[unit] > 0 else 0
        energy: cython.float = dot(gradient, gradient, MEMBER_UNITS) / MEMBER_UNITS
        for feature in range(self.kept_count):
            row: cython.int = self.kept[feature]
            squares: cython.p_float = cython.address(self.row_squares[row])
            step: cython.float = adagrad(squares, energy, -decay * ROW_RATE)
            _add(cython.address(self.table[row, 0]), gradient, step)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(target: cython.p_float, vector: cython.p_const_float, scale: cython.float) -> cython.void:
    unit: cython.int
    for unit in range(MEMBER_UNITS):
        target[unit] += scale * vector[unit]
