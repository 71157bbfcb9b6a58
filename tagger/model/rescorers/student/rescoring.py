"""Put the student's opinion on the lattice, as emission weights, and have it choose analyses.

A candidate's weight is P(tag | sentence) / P(state), each to its own power. Few candidates are left
with any chance, and the others are dropped, so the search has little to do.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import pow
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.model.rescorers.rescorer import Rescorer
from cython.cimports.tagger.model.rescorers.student.compiled import CompiledStudent
from cython.cimports.tagger.model.rescorers.student.records import MAX_UNITS, Layer
from cython.cimports.tagger.model.words.respelling import Respeller, Word
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.native import prefetch

from tagger.arrays import Doubles, Ints, aligned_zeros
from tagger.model.rescorers.student.weights import DOUBT, STEPS_PER_NAT
from tagger.model.settings import Settings

# A longer sentence is read in stretches of this many words, which bounds the buffers.
STRETCH = cython.declare(cython.int, 1024)
# The codes of rare words start afresh when either of these is passed.
MAX_RARE_WORDS = cython.declare(cython.int, 32_768)
MAX_RARE_BYTES = cython.declare(cython.int, 1 << 20)
# No candidate falls further than this under its word's best, so no path's weight is 0.
DEEPEST = cython.declare(cython.int, 30 * STEPS_PER_NAT)
CLOSE = cython.declare(cython.int, DOUBT * STEPS_PER_NAT)


@cython.final
@cython.cclass
class StudentRescorer(Rescorer):
    """`codes` points to the code of each word so far, after that of the sentence's edge."""

    student: CompiledStudent
    respeller: Respeller
    spelling: Spelling
    rare_words: WordTable
    rare_codes: cython.uchar[:, ::1]
    codes: cython.p_const_uchar[1026]
    length: cython.int
    contexts: cython.uchar[:, ::1]

    tag_of_state: cython.const_int[::1]
    chain_power: cython.double
    floor: cython.double
    every_tag: cython.const_int[::1]
    # A candidate's odds against the best, by how many steps its score is under that one's.
    shares: cython.const_double[::1]
    # The units of a head that are being compared, and their scores.
    units: cython.int[::1]
    scores: cython.int[::1]

    def __init__(
        self, student: CompiledStudent, tag_of_state: Ints, priors: Doubles, settings: Settings
    ) -> None:
        super().__init__(priors, settings.chain_power)
        self.student, self.spelling, self.rare_words = student, Spelling(), WordTable(capacity=4096)
        self.respeller = Respeller()
        self.rare_codes = aligned_zeros((MAX_RARE_WORDS + STRETCH, 5 * student.width), np.uint8)
        context_bytes = 4 * student.width * student.kernels.number_bytes
        self.contexts = aligned_zeros((STRETCH, context_bytes), np.uint8)
        self.codes[0] = cython.address(student.codes[student.coded_words, 0])
        self.tag_of_state, self.every_tag = tag_of_state, np.unique(tag_of_state)
        self.chain_power, self.floor = settings.chain_power, settings.beam
        self.shares = np.exp(-settings.network_power * np.arange(DEEPEST + 1) / STEPS_PER_NAT)
        self.chooses_analyses = student.analyses is not None
        analyses = len(student.analyses) if self.chooses_analyses else 0
        self.units, self.scores = np.zeros((2, max(len(tag_of_state), analyses)), np.int32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def begin(self, length: cython.Py_ssize_t) -> cython.int:
        self.length = 0
        rare: cython.int = self.rare_words.size
        if rare > MAX_RARE_WORDS or self.rare_words.offsets[rare] > MAX_RARE_BYTES:
            self.rare_words.clear()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def note(
        self,
        word: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        known: cython.int,
        lattice: Lattice,
    ) -> cython.int:
        self._read(word, size, known)
        if self.length == STRETCH:
            self.rescore(lattice)
            self.begin(0)
            if self.given:
                self.given += STRETCH
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rescore(self, lattice: Lattice) -> cython.int:
        self._contextualize()
        bounds: cython.p_longlong = cython.address(lattice.bounds[lattice.length - self.length])
        first: cython.Py_ssize_t = bounds[0]
        lattice.filled = first
        word: cython.Py_ssize_t
        at: cython.int
        for word in range(self.length):
            count: cython.int = cython.cast(cython.int, bounds[word + 1] - first)
            if count == 1:
                lattice.keep(first)
            elif self.given and (self._is_overruled(word - 1) or self._is_overruled(word + 1)):
                self._leave_to_hmm(lattice, first, count)
            else:
                for at in range(count):
                    self.units[at] = self.tag_of_state[lattice.states[first + at]]
                best: cython.int = self._score(self.student.tag_head, word, count)
                for at in range(count):
                    self.odds[at] = self.shares[min(best - self.scores[at], DEEPEST)]
                self.reweigh(lattice, first, count, self.floor)
            first += count
            bounds[word + 1] = lattice.filled
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def analyse(
        self,
        words: cython.pointer[cython.const[Word]],
        length: cython.Py_ssize_t,
        known: cython.p_const_int,
        tags: cython.p_const_int,
        analyses: cython.p_int,
    ) -> cython.int:
        start: cython.Py_ssize_t = 0
        word: cython.Py_ssize_t
        while start < length:
            self.begin(0)
            for word in range(start, min(start + STRETCH, length)):
                spelled: Word = words[word]
                if known[word] < 0:
                    self.respeller.respell(cython.address(spelled))
                self._read(spelled.text, spelled.size, known[word])
            self._contextualize()
            for word in range(self.length):
                analyses[start + word] = self._best_analysis(word, tags[start + word])
            start += STRETCH
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _best_analysis(self, word: cython.Py_ssize_t, tag: cython.int) -> cython.int:
        first: cython.int = self.student.tag_units[tag]
        count: cython.int = self.student.tag_units[tag + 1] - first
        at: cython.int
        if count <= 1:
            return self.student.analyses[first] if count else -1
        for at in range(count):
            self.units[at] = first + at
        best: cython.int = self._score(self.student.analysis_head, word, count)
        at = 0
        while self.scores[at] < best:
            at += 1
        return self.student.analyses[first + at]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _read(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, known: cython.int
    ) -> cython.int:
        """Add a word's code to `codes`."""
        code: cython.p_uchar
        if 0 <= known < self.student.coded_words:
            code = cython.address(self.student.codes[known, 0])
        else:
            seen: cython.int = self.rare_words.size
            number: cython.int = self.rare_words.add(word, size)
            code = cython.address(self.rare_codes[number, 0])
            if number == seen:
                self.spelling.read(word, size)
                self.student.encode(self.spelling, code)
        part: cython.int
        for part in range(5):
            prefetch(code + part * self.student.width)
        self.length += 1
        self.codes[self.length] = code
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _contextualize(self) -> cython.void:
        self.codes[self.length + 1] = self.codes[0]
        self.student.kernels.contextualize(
            self.codes, self.length, self.student.width, cython.address(self.contexts[0, 0])
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _score(
        self, head: cython.pointer[Layer], word: cython.Py_ssize_t, count: cython.int
    ) -> cython.int:
        """Write the `scores` of the first `count` `units`, at least two, and return the best."""
        hidden = cython.declare(cython.short[MAX_UNITS])
        kernels = cython.address(self.student.kernels)
        context: cython.p_uchar = cython.address(self.contexts[word, 0])
        units: cython.p_int = cython.address(self.units[0])
        scores: cython.p_int = cython.address(self.scores[0])
        at: cython.int
        for at in range(count):
            scores[at] = 0
        kernels.score(head, context, units, count, scores)
        best: cython.int = max(scores[0], scores[1])
        second: cython.int = min(scores[0], scores[1])
        for at in range(2, count):
            second = max(second, min(best, scores[at]))
            best = max(best, scores[at])
        if best - second >= CLOSE:
            return best
        kernels.hidden(
            cython.address(self.student.hidden), context, self.student.hidden_units, hidden
        )
        kernels.score(head + 1, hidden, units, count, scores)
        best = scores[0]
        for at in range(1, count):
            best = max(best, scores[at])
        return best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_overruled(self, word: cython.Py_ssize_t) -> cython.bint:
        """Whether the word must keep a tag that the student does not expect."""
        if not 0 <= word < self.length or self.given[word] < 0:
            return False
        count: cython.int = self.every_tag.shape[0]
        self.scores[:count] = 0
        self.student.kernels.score(
            self.student.tag_head,
            cython.address(self.contexts[word, 0]),
            cython.address(self.every_tag[0]),
            count,
            cython.address(self.scores[0]),
        )
        best: cython.int = self.scores[0]
        tag: cython.int
        for tag in range(count):
            best = max(best, self.scores[tag])
        return best > self.scores[self.given[word]]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _leave_to_hmm(
        self, lattice: Lattice, first: cython.Py_ssize_t, count: cython.int
    ) -> cython.void:
        """The student cannot see a kept tag, so beside one that it rejects, the HMM decides.

        Its emissions take the power that its transitions have.
        """
        coverage: cython.double = 0
        mass: cython.double = 0
        at: cython.Py_ssize_t
        for at in range(count):
            state: cython.int = lattice.states[first + at]
            weight: cython.double = lattice.weights[first + at]
            lattice.states[lattice.filled + at] = state
            lattice.weights[lattice.filled + at] = pow(weight, self.chain_power)
            coverage += weight * self.priors[state]
            mass += lattice.weights[lattice.filled + at] * self.priors[state]
        for at in range(count):
            lattice.weights[lattice.filled + at] *= coverage / mass
        lattice.filled += count
