"""The classifier that settles each doubtful point of a text.

A question comes with the log odds that a general rule gives it, and with features from its context.
The answer is yes if the rule plus the features' learned weights is positive, so a corpus changes a
rule only as far as it has evidence against it. Features are hashed into one table of weights.
"""

import cython
import numpy as np
from cython.cimports.libc.math import expf
from cython.cimports.libc.stdint import uint16_t, uint32_t, uint64_t
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.native import adagrad
from cython.cimports.tagger.tokenizer.structs import (
    LOWER,
    MAX_BOUNDARY_FEATURES,
    TITLE,
    VOWEL,
    PieceView,
    cased_key,
    is_word,
    mix,
    scramble,
)
from numpy.typing import NDArray

from tagger.arrays import Ints, grown
from tagger.tokenizer.conventions import UNSPACED_SCRIPTS, Conventions
from tagger.tokenizer.pieces import keys_of

# Weights are stored as signed bytes, in these steps to one unit of log odds.
STEPS = cython.declare(cython.float, 24)
MAX_WEIGHT_BITS = 17
MAX_CLASS_BITS = 15
# A small corpus needs more passes, and can afford them.
MIN_PASSES, MAX_PASSES = 3, 12
VISITS = 300_000
LEARNING_RATE = 0.5
DAMPING = 0.3


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _feature_hash(features: cython.pointer[cython.const[uint64_t]], index: cython.int) -> uint64_t:
    """The first feature names the situation. The others count only within that situation."""
    return scramble(features[index] + mix(features[0] * MAX_BOUNDARY_FEATURES + index, 0) * 31)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _trait_code(key: uint64_t, trait: cython.int) -> uint32_t:
    return scramble(scramble(mix(key, trait))) >> 32


def trait_codes(keys: uint64_t[::1], trait: cython.int) -> NDArray[np.uint32]:
    """What `Conventions.traits` holds for these words to have a trait."""
    codes: uint32_t[::1] = np.empty(len(keys), np.uint32)
    index: cython.Py_ssize_t
    for index in range(len(keys)):
        codes[index] = _trait_code(keys[index], trait)
    return np.asarray(codes)


@cython.cclass
class BoundaryClassifier:
    """Logistic regression over hashed features, and what is known of single words."""

    def __init__(self, conventions: Conventions) -> None:
        self.weights = np.frombuffer(conventions.weights, np.int8)
        self.classes = np.frombuffer(conventions.classes, "<u2").astype(np.uint16)
        self.shift = 65 - len(conventions.weights).bit_length()
        self.traits = np.frombuffer(conventions.traits, "<u4").astype(np.uint32)
        self.has_traits = bool(conventions.traits)
        self.guesses_reporting_verbs = self.has_traits and not conventions.reporting_verbs_known
        self.splits_units, self.edition = conventions.splits_units, conventions.edition
        self.unmarked_ends, self.clitic_class = conventions.unmarked_ends, conventions.clitic_class
        self.spaced_words = conventions.spaced_words
        self.spaced_numbers = conventions.spaced_numbers
        self.opening_apostrophes = conventions.opening_apostrophes
        self.closing_apostrophes = conventions.closing_apostrophes
        self.final_marks = _key_table(conventions.final_marks)
        if segmenter := conventions.segmenter:
            self.inner_marks = _key_table(segmenter.inner_marks)
            self.unspaced = not UNSPACED_SCRIPTS.keys().isdisjoint(segmenter.scripts)

    def decide(
        self,
        question: cython.int,
        position: cython.int,
        rule: cython.float,
        features: cython.pointer[cython.const[uint64_t]],
        count: cython.int,
    ) -> cython.bint:
        """Whether a token, sentence or multiword, as `question` says, starts at `position`."""
        total: cython.int = 0
        index: cython.int
        for index in range(count):
            total += self.weights[_feature_hash(features, index) >> self.shift]
        return rule * STEPS + total > 0

    def word_class(self, key: uint64_t) -> uint64_t:
        """The class that `class_table` gave a word, or 0."""
        hashed: uint64_t = scramble(key)
        entry: uint16_t = self.classes[hashed >> 40 & self.classes.shape[0] - 1]
        return entry & 255 if entry >> 8 == hashed >> 56 else 0

    def has(self, key: uint64_t, trait: cython.int) -> cython.bint:
        """Whether the word with this `cased_key` has a trait, by binary search."""
        code: uint32_t = _trait_code(key, trait)
        low: cython.Py_ssize_t = 0
        size: cython.Py_ssize_t = self.traits.shape[0]
        while size > 1:
            half: cython.Py_ssize_t = size >> 1
            low += half if self.traits[low + half] <= code else 0
            size -= half
        return size > 0 and self.traits[low] == code

    def is_final_mark(self, piece: PieceView) -> cython.bint:
        return self.final_marks.size and self.final_marks.find_key(piece.key) >= 0

    def word_has(self, word: PieceView, trait: cython.int) -> cython.bint:
        return is_word(word) and self.has(cased_key(word), trait)

    def is_abbreviation(self, word: PieceView) -> cython.bint:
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


def _key_table(marks: str) -> WordTable:
    table: WordTable = WordTable()
    for key in keys_of(list(marks)):
        table.add_key(key)
    return table


def class_table(keys: uint64_t[::1], classes: Ints) -> bytes:
    """Pack words' classes, each beside a check byte. Where two words collide, the later stays."""
    size: uint64_t = 1 << min(MAX_CLASS_BITS, (4 * len(keys)).bit_length())
    table: uint16_t[::1] = np.zeros(size, np.uint16)
    numbers: cython.const_int[::1] = classes
    index: cython.Py_ssize_t
    for index in range(len(keys)):
        hashed: uint64_t = scramble(keys[index])
        table[hashed >> 40 & size - 1] = hashed >> 56 << 8 | numbers[index] % 255 + 1
    return np.asarray(table, "<u2").tobytes()


@cython.cclass
class BoundaryTrainer(BoundaryClassifier):
    """Answers from gold flags on each byte of a text, and keeps each question as an example."""

    answers: cython.const_uchar[::1]
    examples: cython.int
    # [question, feature]: the top bits of each feature's hash.
    hashes: cython.uint[:, ::1]
    counts: cython.uchar[::1]
    rules: cython.float[::1]
    labels: cython.uchar[::1]

    def __init__(self, conventions: Conventions, answers: NDArray[np.uint8]) -> None:
        super().__init__(conventions)
        room = 1 << 10
        self.answers = answers
        self.training = True
        self.hashes = np.empty((room, MAX_BOUNDARY_FEATURES), np.uint32)
        self.counts = np.empty(room, np.uint8)
        self.rules = np.empty(room, np.float32)
        self.labels = np.empty(room, np.uint8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def decide(
        self,
        question: cython.int,
        position: cython.int,
        rule: cython.float,
        features: cython.pointer[cython.const[uint64_t]],
        count: cython.int,
    ) -> cython.bint:
        label: cython.bint = self.answers[position] & question != 0
        index: cython.int
        if self.examples == self.counts.shape[0]:
            with cython.gil:
                self.hashes, self.counts = grown(self.hashes, 0), grown(self.counts, 0)
                self.rules, self.labels = grown(self.rules, 0), grown(self.labels, 0)
        for index in range(count):
            self.hashes[self.examples, index] = _feature_hash(features, index) >> 32
        self.counts[self.examples] = count
        self.rules[self.examples] = rule
        self.labels[self.examples] = label
        self.examples += 1
        return label

    def fit(self) -> bytes:
        """The classifier's weights, by logistic regression on the examples with AdaGrad."""
        bits = min(MAX_WEIGHT_BITS, max(12, (32 * int(self.examples)).bit_length()))
        # [slot, 2]: each weight, and the sum of its squared gradients.
        table = np.zeros((1 << bits, 2), np.float32)
        table[:, 1] = DAMPING
        for _ in range(min(MAX_PASSES, max(MIN_PASSES, VISITS // (self.examples + 1)))):
            self._learn(table, 32 - bits, LEARNING_RATE)
        return np.rint(table[:, 0] * STEPS).clip(-127, 127).astype(np.int8).tobytes()

    @cython.cfunc
    def _learn(self, table: cython.float[:, ::1], shift: cython.int, rate: cython.float) -> None:
        step: cython.longlong
        index: cython.int
        slot: cython.uint
        for step in range(self.examples):
            # Striding by a large prime visits every question once, out of the corpus's order.
            row: cython.int = step * 2_147_483_647 % self.examples
            odds: cython.float = self.rules[row]
            for index in range(self.counts[row]):
                odds += table[self.hashes[row, index] >> shift, 0]
            error: cython.float = self.labels[row] - 1 / (1 + expf(-odds))
            if abs(error) < 0.003:
                continue
            for index in range(self.counts[row]):
                slot = self.hashes[row, index] >> shift
                squares: cython.p_float = cython.address(table[slot, 1])
                table[slot, 0] += adagrad(squares, error * error, rate * error)
