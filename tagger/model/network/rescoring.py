"""Join the context network's opinion to the HMM's, as new emission weights on the lattice.

The two have read the same sentence, so their plain product would count its evidence twice. Each
is raised to a power under 1, and the search then runs as it does for any other lattice.

Most features depend on one word alone. So each word has a profile, made when it is first met, with
its traits and the summed rows that it adds to the word at each distance from it.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import exp, log
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.machine import prefetch
from cython.cimports.tagger.model.hashing import MAX_FEATURES
from cython.cimports.tagger.model.network.context import Context
from cython.cimports.tagger.model.network.records import DISTANCES, REACH, WORD_TRAITS, Profile
from cython.cimports.tagger.model.network.vectors import UNITS, dot
from cython.cimports.tagger.model.rescorer import Rescorer

from tagger.arrays import grown
from tagger.model.network.templates import by_distance
from tagger.model.network.weights import ContextTables, Network
from tagger.model.settings import Settings

# No candidate falls more than this many nats under its word's best, so no path's weight is 0.
DEEPEST = cython.declare(cython.double, 50)
# The profiles start afresh when any of these is passed, which bounds their memory.
MAX_PROFILES = cython.declare(cython.int, 65_536)
MAX_SUMS = cython.declare(cython.int, 120_000)
MAX_WORD_BYTES = cython.declare(cython.int, 4 << 20)


@cython.final
@cython.cclass
class NetworkRescorer(Rescorer):
    """`sentence` has each word's profile, between REACH of profile 0, which is the outside.

    `profile_of` has that of each known word and then each of `unknown_words`, or 0.
    """

    def __init__(self, network: Network, tables: ContextTables, settings: Settings) -> None:
        self.table, self.tag_vectors = network.table, network.tag_vectors
        self.context = Context(tables, network.templates, len(network.table))
        self.templates, self.template_bounds = by_distance(network.templates, REACH)
        self.word_power, self.network_power = settings.word_power, settings.network_power
        self.least_doubt = network.least_doubt
        # An emission weight is P(tag | word) / P(state), and the two have powers of their own.
        powers = np.array([self.word_power + self.network_power, self.word_power])
        self.state_terms = np.outer(powers - settings.chain_power, np.log(tables.state_priors))
        self.rows = np.zeros(len(network.templates) + MAX_FEATURES, np.int32)
        self.sentence = np.zeros(0, np.int32)
        self.storage = np.zeros((MAX_PROFILES, cython.sizeof(Profile)), np.uint8)
        self.sums = np.zeros((MAX_SUMS + 8192, UNITS), np.int16)
        self._forget()

    def _forget(self) -> cython.int:
        self.unknown_words = WordTable(capacity=4096)
        words = self.context.vocabulary.words.size + self.storage.shape[0]
        self.profile_of = np.zeros(words, np.int32)
        self.profile_count = self.sum_count = 1
        self._make_room()
        memset(self.profiles, 0, cython.sizeof(Profile))
        return 0

    def _make_room(self) -> cython.int:
        """For one more of each thing. Only a long sentence can pass the bounds."""
        if self.profile_count == self.storage.shape[0]:
            self.storage, self.profile_of = grown(self.storage, 0), grown(self.profile_of, 0)
        if self.sum_count == self.sums.shape[0]:
            self.sums = grown(self.sums, 0)
        self.profiles = cython.cast(cython.pointer[Profile], cython.address(self.storage[0, 0]))
        return 0

    def begin(self, length: cython.Py_ssize_t) -> cython.int:
        words: cython.longlong = self.unknown_words.offsets[self.unknown_words.size]
        full: cython.bint = self.profile_count + length >= MAX_PROFILES
        if full or self.sum_count > MAX_SUMS or words > MAX_WORD_BYTES:
            self._forget()
        if length + 2 * REACH > self.sentence.shape[0]:
            with cython.gil:
                self.sentence = np.zeros(2 * (length + REACH), np.int32)
        memset(cython.address(self.sentence[REACH + length]), 0, 4 * REACH)
        self.length = 0
        return self.context.begin(length)

    def note(
        self,
        word: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        known: cython.int,
        lattice: Lattice,
    ) -> cython.int:
        number: cython.int = known
        if known < 0:
            number = self.context.vocabulary.words.size + self.unknown_words.add(word, size)
        first: cython.Py_ssize_t = lattice.bounds[lattice.length - 1]
        found: cython.int = self.profile_of[number]
        profile: cython.pointer[Profile] = self.profiles + found
        if profile.width == lattice.filled - first and profile.state == lattice.states[first]:
            memcpy(self.context.traits_at(self.length), profile.traits, 8 * WORD_TRAITS)
        else:
            found = self._new_profile(word, size, known, lattice)
            self.profile_of[number] = found
        self.sentence[REACH + self.length] = found
        self.length += 1
        return 0

    def _new_profile(
        self,
        word: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        known: cython.int,
        lattice: Lattice,
    ) -> cython.int:
        number: cython.int = self.profile_count
        profile: cython.pointer[Profile] = self.profiles + number
        column: cython.Py_ssize_t = lattice.length - 1
        traits: cython.p_ulonglong = self.context.traits_at(self.length)
        doubt: cython.double = self.context.describe(word, size, known, lattice, column, traits)
        memcpy(profile.traits, traits, 8 * WORD_TRAITS)
        memset(profile.sums, 0, 4 * DISTANCES)
        profile.state = lattice.states[lattice.bounds[column]]
        profile.width = cython.cast(cython.int, lattice.filled - lattice.bounds[column])
        profile.doubtful = profile.width > 1 and not doubt < self.least_doubt
        if profile.doubtful:
            clues: cython.int = self.context.spelling_rows(cython.address(self.rows[0]))
            profile.sums[REACH] = self._new_sum(self.length, 0, clues)
        self.profile_count += 1
        if self.profile_count == self.storage.shape[0]:
            self._make_room()
        return number

    def _new_sum(
        self, position: cython.Py_ssize_t, distance: cython.int, more: cython.int
    ) -> cython.int:
        """Add up the first `more` of `rows`, and what the word so far from `position` gives it."""
        if self.sum_count == self.sums.shape[0]:
            self._make_room()
        first: cython.Py_ssize_t = self.template_bounds[REACH + distance]
        count: cython.Py_ssize_t = self.template_bounds[REACH + distance + 1] - first
        rows: cython.p_int = cython.address(self.rows[0])
        self.context.template_rows(
            position, cython.address(self.templates[first]), count, rows + more
        )
        sums: cython.p_short = cython.address(self.sums[self.sum_count, 0])
        _add_rows(cython.address(self.table[0, 0]), rows, more + count, sums)
        self.sum_count += 1
        return self.sum_count - 1

    def rescore(self, lattice: Lattice) -> cython.int:
        hidden = cython.declare(cython.float[UNITS])
        self.context.close_sentence(self.length)
        position: cython.Py_ssize_t
        for position in range(self.length):
            column: cython.Py_ssize_t = lattice.length - self.length + position
            profile: cython.pointer[Profile] = self.profiles + self.sentence[REACH + position]
            if profile.doubtful:
                self._activate(position, hidden)
                self._reweigh(lattice, column, hidden)
            elif profile.width > 1:
                self._reweigh(lattice, column, cython.NULL)
        return 0

    def _activate(self, position: cython.Py_ssize_t, hidden: cython.p_float) -> cython.int:
        sums = cython.declare(cython.short[UNITS])
        row = cython.declare(cython.short[UNITS])
        kept = cython.declare(cython.int[DISTANCES])
        at: cython.int
        unit: cython.int
        for at in range(DISTANCES):
            profile: cython.pointer[Profile] = self.profiles + self.sentence[position + at]
            if not profile.sums[at]:
                profile.sums[at] = self._new_sum(position, at - REACH, 0)
            kept[at] = profile.sums[at]
            prefetch(cython.address(self.sums[kept[at], 0]))
            prefetch(cython.address(self.sums[kept[at], UNITS - 1]))
        first: cython.Py_ssize_t = self.template_bounds[DISTANCES]
        count: cython.Py_ssize_t = self.templates.shape[0] - first
        rows: cython.p_int = cython.address(self.rows[0])
        self.context.template_rows(position, cython.address(self.templates[first]), count, rows)
        _add_rows(cython.address(self.table[0, 0]), rows, count, sums)
        for at in range(DISTANCES):
            memcpy(row, cython.address(self.sums[kept[at], 0]), 2 * UNITS)
            for unit in range(UNITS):
                sums[unit] += row[unit]
        for unit in range(UNITS):
            total: cython.int = sums[unit]
            # The larger of it and 0, in a form that compiles to vector instructions.
            hidden[unit] = total & ~(total >> 31)
        return 0

    def _reweigh(
        self, lattice: Lattice, column: cython.Py_ssize_t, hidden: cython.p_const_float
    ) -> None:
        """With no `hidden` units, P(tag | word) stands in for the network's opinion."""
        power: cython.double = self.word_power + (0 if hidden else self.network_power)
        best: cython.double = -1e300
        coverage: cython.double = 0
        mass: cython.double = 0
        at: cython.Py_ssize_t
        # The weights hold logarithms between the two loops.
        for at in range(lattice.bounds[column], lattice.bounds[column + 1]):
            state: cython.int = lattice.states[at]
            coverage += lattice.weights[at] * self.context.state_priors[state]
            score: cython.double = power * log(lattice.weights[at])
            if hidden:
                tag: cython.int = self.context.tag_of_state[state]
                vector: cython.p_const_float = cython.address(self.tag_vectors[tag, 0])
                score += self.network_power * dot(hidden, vector, UNITS)
            lattice.weights[at] = score + self.state_terms[1 if hidden else 0, state]
            best = max(best, lattice.weights[at])
        for at in range(lattice.bounds[column], lattice.bounds[column + 1]):
            lattice.weights[at] = exp(max(lattice.weights[at] - best, -DEEPEST))
            mass += lattice.weights[at] * self.context.state_priors[lattice.states[at]]
        for at in range(lattice.bounds[column], lattice.bounds[column + 1]):
            lattice.weights[at] *= coverage / mass


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_rows(
    table: cython.p_const_schar,
    rows: cython.p_const_int,
    count: cython.Py_ssize_t,
    out: cython.p_short,
) -> cython.void:
    sums = cython.declare(cython.short[UNITS])
    row = cython.declare(cython.schar[UNITS])
    feature: cython.Py_ssize_t
    unit: cython.int
    for feature in range(count):
        prefetch(table + cython.cast(cython.Py_ssize_t, rows[feature]) * UNITS)
    for unit in range(UNITS):
        sums[unit] = 0
    for feature in range(count):
        # Without this copy, compilers swap the loops and lose the vector instructions.
        memcpy(row, table + cython.cast(cython.Py_ssize_t, rows[feature]) * UNITS, UNITS)
        for unit in range(UNITS):
            sums[unit] += row[unit]
    memcpy(out, sums, 2 * UNITS)
