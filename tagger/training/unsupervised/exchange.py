"""The exchange algorithm: move each word in turn to the class that suits it best.

The classes are the states of a bigram HMM in which a word has only one state. Up to a constant, its
log likelihood is the sum of n log n over the counts of class pairs, less the same over the classes'
totals on either side (Kneser and Ney 1993). Each class also generates the spelling of its words,
once a word, which decides where contexts are too few to (Clark 2003).
"""

from __future__ import annotations

import cython
import numpy as np

from tagger.arrays import Ints
from tagger.lattice.lattice import Columns

# Added to each count of a clue in a class.
CLUE_PSEUDOCOUNT = 0.1


@cython.final
@cython.cclass
class _Side:
    """What stands on one side of the words. `pairs[k, c]` counts class k on that side of c."""

    bounds: cython.const_longlong[::1]
    neighbours: cython.const_int[::1]
    counts: cython.const_int[::1]
    pairs: cython.int[:, ::1]
    totals: cython.int[::1]
    # Of the word in hand: its neighbours by class, those classes, and how often it is its own.
    near: cython.int[::1]
    near_classes: cython.int[::1]
    near_count: cython.Py_ssize_t
    itself: cython.int
    total: cython.int

    def __init__(self, neighbours: Columns, classes: Ints, size: int) -> None:
        self.bounds, self.neighbours = neighbours.bounds, neighbours.labels
        self.counts = neighbours.weights.astype(np.int32)
        cells = classes[neighbours.labels].astype(np.int64) * size + classes[neighbours.owners()]
        pairs = np.bincount(cells, neighbours.weights, size * size).reshape(size, size)
        self.pairs, self.totals = pairs.astype(np.int32), pairs.sum(axis=0).astype(np.int32)
        self.near, self.near_classes = np.zeros((2, size), np.int32)
        self.near_count = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def look(self, word: cython.int, classes: cython.p_int) -> cython.void:
        at: cython.Py_ssize_t
        for at in range(self.near_count):
            self.near[self.near_classes[at]] = 0
        self.near_count = self.itself = self.total = 0
        for at in range(self.bounds[word], self.bounds[word + 1]):
            self.total += self.counts[at]
            if self.neighbours[at] == word:
                self.itself = self.counts[at]
                continue
            near: cython.int = classes[self.neighbours[at]]
            if not self.near[near]:
                self.near_classes[self.near_count] = near
                self.near_count += 1
            self.near[near] += self.counts[at]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def move(self, other: _Side, home: cython.int, sign: cython.int) -> cython.void:
        """Add the word in hand to a class, or with a sign of -1 take it out."""
        self.totals[home] += sign * self.total
        self.pairs[home, home] += sign * self.itself
        at: cython.Py_ssize_t
        for at in range(self.near_count):
            near: cython.int = self.near_classes[at]
            self.pairs[near, home] += sign * self.near[near]
            other.pairs[home, near] += sign * self.near[near]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_gains(self, gains: cython.p_double, n_log_n: cython.p_double) -> cython.void:
        """What the likelihood gains on this side if the word in hand joins each class."""
        size: cython.Py_ssize_t = self.totals.shape[0]
        home: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for home in range(size):
            gains[home] -= n_log_n[self.totals[home] + self.total] - n_log_n[self.totals[home]]
        for at in range(self.near_count):
            pairs: cython.p_int = cython.address(self.pairs[self.near_classes[at], 0])
            more: cython.int = self.near[self.near_classes[at]]
            for home in range(size):
                gains[home] += n_log_n[pairs[home] + more] - n_log_n[pairs[home]]


@cython.final
@cython.cclass
class Exchange:
    """Words in `size` classes. Those of the extra class `size` are context, and stay there.

    `before` and `after` have a column for each word, of its neighbours and their whole counts.
    `clues[word]` holds one number for each kind of clue to its spelling; no two kinds share one.
    Indices are not checked.
    """

    classes: cython.int[::1]
    size: cython.int
    before: _Side
    after: _Side
    clues: cython.const_int[:, ::1]
    clue_counts: cython.int[:, ::1]
    members: cython.int[::1]
    n_log_n: cython.double[::1]
    log_clue: cython.double[::1]
    log_members: cython.double[::1]
    gains: cython.double[::1]

    def __init__(
        self,
        before: Columns,
        after: Columns,
        clues: Ints,
        clue_weight: float,
        classes: Ints,
        size: int,
    ) -> None:
        self.classes, self.size, self.clues = classes.copy(), size, clues
        self.before, self.after = _Side(before, classes, size + 1), _Side(after, classes, size + 1)
        clue_counts = np.zeros((clues.max() + 1, size + 1), np.int32)
        np.add.at(clue_counts, (clues, classes[:, None]), 1)
        self.clue_counts = clue_counts
        self.members = np.bincount(classes, minlength=size + 1).astype(np.int32)
        self.gains = np.zeros(size + 1)

        n = np.arange(int(after.weights.sum()) + 1)
        self.n_log_n = n * np.log(np.maximum(n, 1))
        n = np.arange(len(classes) + 1)
        self.log_clue = clue_weight * np.log(n + CLUE_PSEUDOCOUNT)
        kinds = [np.log(n + CLUE_PSEUDOCOUNT * len(np.unique(kind))) for kind in clues.T]
        self.log_members = np.log(n + 1) - clue_weight * sum(kinds)

    def assignment(self) -> Ints:
        return np.array(self.classes)

    def sweep(self, words: cython.const_int[::1]) -> int:
        """Give each of these words its best class, and return how many moved."""
        moved: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(words.shape[0]):
                word: cython.int = words[at]
                old: cython.int = self.classes[word]
                if self.members[old] == 1:
                    continue
                self.before.look(word, cython.address(self.classes[0]))
                self.after.look(word, cython.address(self.classes[0]))
                self._move(word, old, -1)
                self.classes[word] = self._best_class(word)
                self._move(word, self.classes[word], 1)
                moved += self.classes[word] != old
        return moved

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _move(self, word: cython.int, home: cython.int, sign: cython.int) -> cython.void:
        self.before.move(self.after, home, sign)
        self.after.move(self.before, home, sign)
        self.members[home] += sign
        kind: cython.Py_ssize_t
        for kind in range(self.clues.shape[1]):
            self.clue_counts[self.clues[word, kind], home] += sign

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _best_class(self, word: cython.int) -> cython.int:
        gains: cython.p_double = cython.address(self.gains[0])
        home: cython.int
        kind: cython.Py_ssize_t
        for home in range(self.size):
            gains[home] = self.log_members[self.members[home]] + self._overlap(home)
        for kind in range(self.clues.shape[1]):
            alike: cython.p_int = cython.address(self.clue_counts[self.clues[word, kind], 0])
            for home in range(self.size):
                gains[home] += self.log_clue[alike[home]]
        self.before.add_gains(gains, cython.address(self.n_log_n[0]))
        self.after.add_gains(gains, cython.address(self.n_log_n[0]))
        best: cython.int = 0
        for home in range(self.size):
            if gains[home] > gains[best]:
                best = home
        return best

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _overlap(self, home: cython.int) -> cython.double:
        """Both sides add to the pair (home, home). This corrects for scoring them apart."""
        left: cython.int = self.before.near[home]
        right: cython.int = self.after.near[home]
        if not (left and right) and not self.after.itself:
            return 0
        n_log_n: cython.p_double = cython.address(self.n_log_n[self.after.pairs[home, home]])
        together: cython.double = n_log_n[left + right + self.after.itself] + n_log_n[0]
        return together - n_log_n[left] - n_log_n[right]
