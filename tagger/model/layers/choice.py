"""One decision of a log-linear model: candidates, their hashed features, and the best of them."""

# Some attributes are declared only in the .pxd file.
# mypy: disable-error-code="attr-defined"

import cython
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tagger.model.layers.choice import (
    ATTRIBUTES,  # noqa: F401 (other modules import it from here)
    LANES,
    OWN,
    TAG_PARTS,
)

from tagger.arrays import Bytes


@cython.cclass
class Choice:
    """A reusable list of candidates. `choice.pxd` has the functions that fill it.

    A candidate's score is the sum of its own features' weights and of its parts' scores. A part's
    score is the sum of its weight in each window, which is a feature of the word or its context.
    So `Case=Gen` is learned from every analysis that has it. All of this is done in integers,
    of which `unit` make one in the natural logarithm of the odds.
    """

    def __init__(self, weights: Bytes, unit: int) -> None:
        self.weights, self.unit = weights, unit
        self.cells = len(weights) - TAG_PARTS

    def score(self) -> None:
        """Fill `scores`."""
        part_scores = cython.declare(cython.short[256])
        candidate: cython.int
        at: cython.int
        part: cython.int
        parts: cython.int
        block: cython.int
        lane: cython.int
        if self.widths[OWN]:
            memset(part_scores + TAG_PARTS, 0, TAG_PARTS * cython.sizeof(cython.short))
        for parts in range(2):
            for block in range(self.widths[parts] // LANES):
                part = block * LANES
                sums = cython.declare(cython.short[16])
                memset(sums, 0, cython.sizeof(sums))
                for at in range(self.window_counts[parts]):
                    weights: cython.p_const_schar = cython.address(
                        self.weights[self.windows[parts][at] + part]
                    )
                    for lane in range(LANES):
                        sums[lane] += weights[lane]
                memcpy(part_scores + parts * TAG_PARTS + part, sums, cython.sizeof(sums))
        for candidate in range(self.size):
            score: cython.int = 0
            for at in range(self.own_bounds[candidate], self.own_bounds[candidate + 1]):
                score += self.weights[self.own[at]]
            for at in range(self.part_counts[candidate]):
                score += part_scores[self.parts[candidate][at]]
            self.scores[candidate] = score

    def total(self, cells: cython.p_const_int, count: cython.int) -> cython.float:
        """The sum of some weights."""
        total: cython.int = 0
        at: cython.int
        for at in range(count):
            total += self.weights[cells[at]]
        return total

    def best(self) -> cython.int:
        """The place of the highest of `scores`. A tie goes to the earlier."""
        best: cython.int = 0
        at: cython.int
        for at in range(1, self.size):
            if self.scores[at] > self.scores[best]:
                best = at
        return best
