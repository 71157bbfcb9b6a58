"""The classifier that settles each doubtful point of a text.

A question comes with the log odds that a general rule gives it, and with clues from its context.
The answer is yes if the rule plus the clues' learned weights is positive, so a corpus changes a
rule only as far as it has evidence against it. Clues are hashed into one table of weights.
"""

import cython
import numpy as np
from cython.cimports.libc.math import expf, sqrtf
from cython.cimports.libc.stdint import uint16_t, uint64_t
from cython.cimports.tagger.tokenizer.layout import (
    LOWER,
    MOST_CLUES,
    TITLE,
    VOWEL,
    Piece,
    is_word,
    mix,
)
from numpy.typing import NDArray

from tagger.arrays import Ints

# Weights are stored as signed bytes, in these steps to one unit of log odds.
STEPS = cython.declare(cython.float, 24)
MOST_WEIGHT_BITS = 17
MOST_CLASS_BITS = 15
# A small corpus needs more passes, and can afford them.
FEWEST_PASSES, MOST_PASSES = 3, 12
VISITS = 300_000
LEARNING_RATE = 0.5
DAMPING = 0.3
# A corpus does not say which of its sentences ended at a blank line, so it overstates how often
# one ends in mid-paragraph with no punctuation. Such an end needs this much more in log odds.
CAUTION = 1.5


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scramble(key: uint64_t) -> uint64_t:
    return mix(key ^ key >> 29, 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _clue_hash(clues: cython.pointer[cython.const[uint64_t]], index: cython.int) -> uint64_t:
    """The first clue names the situation. The others count only within that situation."""
    return _scramble(clues[index] + mix(clues[0] * MOST_CLUES + index, 0) * 31)


@cython.cclass
class Judge:
    """Answers questions from learned weights. Both tables' sizes must be powers of two."""

    def __init__(self, weights: bytes, classes: bytes) -> None:
        self.weights = np.frombuffer(weights, np.int8)
        self.classes = np.frombuffer(classes, "<u2").astype(np.uint16)
        self.caution = CAUTION
        self.shift = 65 - len(weights).bit_length()

    def decide(
        self,
        question: cython.int,
        position: cython.int,
        rule: cython.float,
        clues: cython.pointer[cython.const[uint64_t]],
        count: cython.int,
    ) -> cython.bint:
        """Whether a token, sentence or multiword, as `question` says, starts at `position`."""
        total: cython.int = 0
        index: cython.int
        for index in range(count):
            total += self.weights[_clue_hash(clues, index) >> self.shift]
        return rule * STEPS + total > 0

    def word_class(self, key: uint64_t) -> uint64_t:
        """The class that `class_table` gave a word, or 0."""
        hashed: uint64_t = _scramble(key)
        entry: uint16_t = self.classes[hashed >> 40 & self.classes.shape[0] - 1]
        return entry & 255 if entry >> 8 == hashed >> 56 else 0

    def is_abbreviation(self, word: cython.pointer[cython.const[Piece]]) -> cython.bint:
        """An initial, a short word with no vowel, or one that the corpus has with a stop."""
        # Not the end of a longer word, as in 3rd, we'll or AT&T.
        before = word - 1
        if not word.gap and (
            is_word(before) or before.key == ord("&") or (before.key == ord("'") and not before.gap)
        ):
            return False
        if word.kind == TITLE and word.length == 1:
            return True
        if word.kind in (TITLE, LOWER) and 1 < word.length < 5 and not word.shape & VOWEL:
            return True
        dotted: uint64_t = self.word_class(mix(word.key, ord(".")))
        bare: uint64_t = self.word_class(word.key)
        return dotted != 0 and (bare == 0 or (bare == dotted and word.kind == TITLE))


def class_table(keys: uint64_t[::1], classes: Ints) -> bytes:
    """Pack words' classes, each beside a check byte. Where two words collide, the later stays."""
    size: uint64_t = 1 << min(MOST_CLASS_BITS, (4 * len(keys)).bit_length())
    table: uint16_t[::1] = np.zeros(size, np.uint16)
    numbers: cython.const_int[::1] = classes
    index: cython.Py_ssize_t
    for index in range(len(keys)):
        hashed: uint64_t = _scramble(keys[index])
        table[hashed >> 40 & size - 1] = hashed >> 56 << 8 | numbers[index] % 255 + 1
    return np.asarray(table, "<u2").tobytes()


@cython.cclass
class Pupil(Judge):
    """Gives the right answers, from flags on each byte of a text, and notes the questions."""

    answers: cython.const_uchar[::1]
    noted: cython.int
    # [question, clue]: the top bits of each clue's hash.
    hashes: cython.uint[:, ::1]
    counts: cython.uchar[::1]
    rules: cython.float[::1]
    truths: cython.uchar[::1]

    def __init__(self, answers: NDArray[np.uint8], classes: bytes, room: int) -> None:
        super().__init__(bytes(2), classes)
        self.answers = answers
        self.caution = 0
        self.hashes = np.empty((room, MOST_CLUES), np.uint32)
        self.counts = np.empty(room, np.uint8)
        self.rules = np.empty(room, np.float32)
        self.truths = np.empty(room, np.uint8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def decide(
        self,
        question: cython.int,
        position: cython.int,
        rule: cython.float,
        clues: cython.pointer[cython.const[uint64_t]],
        count: cython.int,
    ) -> cython.bint:
        truth: cython.bint = self.answers[position] & question != 0
        index: cython.int
        if self.noted < self.counts.shape[0]:
            for index in range(count):
                self.hashes[self.noted, index] = _clue_hash(clues, index) >> 32
            self.counts[self.noted] = count
            self.rules[self.noted] = rule
            self.truths[self.noted] = truth
            self.noted += 1
        return truth

    def fit(self) -> bytes:
        """Weights for a `Judge`, by logistic regression on the noted questions with AdaGrad."""
        bits = min(MOST_WEIGHT_BITS, max(12, (32 * int(self.noted)).bit_length()))
        # [slot, 2]: each weight, and the sum of its squared gradients.
        table = np.zeros((1 << bits, 2), np.float32)
        table[:, 1] = DAMPING
        for _ in range(min(MOST_PASSES, max(FEWEST_PASSES, VISITS // (self.noted + 1)))):
            self._learn(table, 32 - bits, LEARNING_RATE)
        return np.rint(table[:, 0] * STEPS).clip(-127, 127).astype(np.int8).tobytes()

    @cython.cfunc
    def _learn(self, table: cython.float[:, ::1], shift: cython.int, rate: cython.float) -> None:
        step: cython.longlong
        index: cython.int
        slot: cython.uint
        for step in range(self.noted):
            # Striding by a large prime visits every question once, out of the corpus's order.
            row: cython.int = step * 2_147_483_647 % self.noted
            odds: cython.float = self.rules[row]
            for index in range(self.counts[row]):
                odds += table[self.hashes[row, index] >> shift, 0]
            error: cython.float = self.truths[row] - 1 / (1 + expf(-odds))
            if abs(error) < 0.003:
                continue
            for index in range(self.counts[row]):
                slot = self.hashes[row, index] >> shift
                table[slot, 1] += error * error
                table[slot, 0] += rate * error / sqrtf(table[slot, 1])
