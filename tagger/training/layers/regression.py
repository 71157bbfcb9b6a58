"""Fit the weights of a `Choice`: logistic regression over its candidates, by AdaGrad."""

# Some attributes are declared only in the .pxd file.
# mypy: disable-error-code="attr-defined"

import cython
import numpy as np
from cython.cimports.libc.math import expf, fabsf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tagger.model.layers.choice import (
    LANES,
    MAX_CANDIDATES,
    OWN,
    SHARED,
    TAG_PARTS,
    Choice,
)
from cython.cimports.tagger.native import adagrad, prefetch

from tagger.arrays import Bytes, Floats, Longs

# The sums of squared gradients start here, so that a small first gradient makes a small step.
DAMPING = 1.0
# Errors under this change no weight, which keeps the updates few.
TOLERANCE = cython.declare(cython.float, 0.02)
# Of the examples with so small an error, this share goes on to the next pass.
REVIEWED = 0.3


@cython.cclass
class Examples:
    """Numbered decisions whose answers are known."""

    def pose(self, example: cython.Py_ssize_t) -> cython.int:
        """Set up `choice`, and return the right candidate's place, or -1 if it is not there."""
        return -1


def blank_weights(cells: int, fewest: int, most: int) -> Bytes:
    return np.zeros(min(max(cells, fewest), most) + TAG_PARTS, np.int8)


def fit(examples: Examples, numbers: Longs, passes: int, rate: float) -> Bytes:
    """The weights, scaled to fill a byte. Their scale does not change which candidate is best."""
    regression: _Regression = _Regression(examples, rate)
    random = np.random.default_rng(0)
    order = numbers
    for _ in range(passes):
        order = random.permutation(order)
        errors = regression.learn(order)
        reviewed = (errors >= 0) & (random.random(len(order)) < REVIEWED)
        order = order[(errors > TOLERANCE) | reviewed]
    weights = np.asarray(regression.weights)
    weights *= 127 / max(weights.max(), -weights.min(), 1)
    return weights.round().astype(np.int8)


@cython.final
@cython.cclass
class _Regression:
    examples: Examples
    choice: Choice
    weights: cython.float[::1]
    squares: cython.float[::1]
    # Of each candidate, and of each part: first its score, and then the gradient of that score.
    errors: cython.float[::1]
    part_errors: cython.float[256]
    rate: cython.float

    def __init__(self, examples: Examples, rate: float) -> None:
        self.examples, self.choice, self.rate = examples, examples.choice, rate
        self.weights = np.zeros(len(self.choice.weights), np.float32)
        self.errors = np.zeros(MAX_CANDIDATES, np.float32)
        self.squares = np.full(len(self.weights), DAMPING, np.float32)

    def learn(self, order: cython.const_longlong[::1]) -> Floats:
        """One pass. Return each example's chance of a wrong answer, or -1 if it has no choice."""
        losses: cython.float[::1] = np.full(order.shape[0], -1, np.float32)
        turn: cython.Py_ssize_t
        with cython.nogil:
            for turn in range(order.shape[0]):
                right: cython.int = self.examples.pose(order[turn])
                if right >= 0 and self.choice.size > 1:
                    self._score()
                    self._normalise()
                    self.errors[right] -= 1
                    losses[turn] = -self.errors[right]
                    if losses[turn] > TOLERANCE:
                        self._step()
        return np.asarray(losses)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _score(self) -> cython.void:
        sums = cython.declare(cython.float[16])
        candidate: cython.int
        at: cython.int
        part: cython.int
        parts: cython.int
        block: cython.int
        lane: cython.int
        if self.choice.widths[OWN]:
            memset(self.part_errors + TAG_PARTS, 0, TAG_PARTS * cython.sizeof(cython.float))
        for parts in range(2):
            for at in range(self.choice.window_counts[parts]):
                for block in range(self.choice.widths[parts] // LANES + 1):
                    prefetch(
                        cython.address(self.weights[self.choice.windows[parts][at] + block * LANES])
                    )
        for parts in range(2):
            for block in range(self.choice.widths[parts] // LANES):
                part = block * LANES
                memset(sums, 0, cython.sizeof(sums))
                for at in range(self.choice.window_counts[parts]):
                    start: cython.Py_ssize_t = self.choice.windows[parts][at] + part
                    weights: cython.p_float = cython.address(self.weights[start])
                    for lane in range(LANES):
                        sums[lane] += weights[lane]
                memcpy(self.part_errors + parts * TAG_PARTS + part, sums, cython.sizeof(sums))
        for candidate in range(self.choice.size):
            score: cython.float = 0
            for at in range(
                self.choice.own_bounds[candidate], self.choice.own_bounds[candidate + 1]
            ):
                score += self.weights[self.choice.own[at]]
            for at in range(self.choice.part_counts[candidate]):
                score += self.part_errors[self.choice.parts[candidate][at]]
            self.errors[candidate] = score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _normalise(self) -> cython.void:
        scores: cython.p_float = cython.address(self.errors[0])
        best: cython.float = scores[0]
        total: cython.float = 0
        at: cython.int
        for at in range(self.choice.size):
            best = max(best, scores[at])
        for at in range(self.choice.size):
            scores[at] = expf(scores[at] - best) if best - scores[at] < 8 else 0
            total += scores[at]
        for at in range(self.choice.size):
            scores[at] /= total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step(self) -> cython.void:
        candidate: cython.int
        at: cython.int
        if self.choice.widths[OWN]:
            memset(self.part_errors, 0, cython.sizeof(self.part_errors))
        for candidate in range(self.choice.size):
            error: cython.float = self.errors[candidate]
            for at in range(self.choice.part_counts[candidate] if error else 0):
                self.part_errors[self.choice.parts[candidate][at]] += error
            if fabsf(error) > TOLERANCE / 4:
                for at in range(
                    self.choice.own_bounds[candidate], self.choice.own_bounds[candidate + 1]
                ):
                    cell: cython.int = self.choice.own[at]
                    self.weights[cell] -= adagrad(
                        cython.address(self.squares[cell]), error * error, self.rate * error
                    )
        self._step_windows(OWN)
        self._step_windows(SHARED)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step_windows(self, parts: cython.int) -> cython.void:
        """A window's weights share one sum of squares, so they move together."""
        errors = cython.declare(cython.float[128])
        width: cython.Py_ssize_t = self.choice.widths[parts]
        square: cython.float = 0
        at: cython.int
        part: cython.Py_ssize_t
        block: cython.int
        lane: cython.int
        for part in range(width if self.choice.window_counts[parts] else 0):
            errors[part] = self.part_errors[parts * TAG_PARTS + part]
            square = max(square, errors[part] * errors[part])
        for at in range(self.choice.window_counts[parts]):
            cell: cython.int = self.choice.windows[parts][at]
            rate: cython.float = adagrad(cython.address(self.squares[cell]), square, self.rate)
            for block in range(width // LANES):
                part = block * LANES
                weights: cython.p_float = cython.address(self.weights[cell + part])
                for lane in range(LANES):
                    weights[lane] -= rate * errors[part + lane]
