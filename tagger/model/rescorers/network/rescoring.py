"""Join the context network's opinion to the HMM's, as new emission weights on the lattice.

The two have read the same sentence, so their plain product would count its evidence twice. Each
is raised to a power under 1, and the search then runs as it does for any other lattice.

Most features depend on one word alone. So each word has a profile, made when it is first met, with
its traits and the summed rows that it adds to the word at each distance from it. Those sums give a
first opinion. Only if that leaves a doubt are the features that join several words looked up.
"""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import expf, logf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.model.hashing import MAX_FEATURES
from cython.cimports.tagger.model.rescorers.network.context import (
    DISTANCES,
    REACH,
    UNITS,
    WORD_TRAITS,
    Context,
    dot,
)
from cython.cimports.tagger.model.rescorers.network.rescoring import Profile, Query
from cython.cimports.tagger.model.rescorers.rescorer import Rescorer
from cython.cimports.tagger.native import prefetch

from tagger.arrays import aligned_zeros, grown
from tagger.model.rescorers.network.weights import NEVER_SURE, ContextTables, Network, by_distance
from tagger.model.settings import Settings

# No candidate falls more than this many nats under its word's best, so no path's weight is 0.
DEEPEST = cython.declare(cython.float, 50)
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
        super().__init__(tables.state_priors, settings.chain_power)
        self.table, self.tag_vectors = network.table, network.tag_vectors
        self.context = Context(tables, network.templates, len(network.table))
        self.templates, self.template_bounds = by_distance(network.templates, REACH)
        self.joint_templates = len(network.templates) - self.template_bounds[DISTANCES]
        self.word_power, self.network_power = settings.word_power, settings.network_power
        self.least_doubt = network.least_doubt
        self.sure_lead = network.sure_lead if settings.beam else NEVER_SURE
        self.floor = settings.candidate_floor if self.sure_lead < NEVER_SURE else 0
        self.log_shares, self.scores = np.zeros((2, len(tables.state_priors)), np.float32)
        self.rows = np.zeros(len(network.templates) + MAX_FEATURES, np.int32)
        self.sentence = np.zeros(0, np.int32)
        self.storage = aligned_zeros((MAX_PROFILES, cython.sizeof(Profile)), np.uint8)
        self.sums = aligned_zeros((MAX_SUMS + 8192, UNITS), np.int16)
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

    def expect(self, known: cython.int) -> None:
        profile: cython.pointer[Profile] = self.profiles + self.profile_of[known]
        prefetch(profile.traits)
        prefetch(profile.sums)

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
        rows: cython.p_int = cython.address(self.rows[0])
        at: cython.int
        for at in range(more):
            prefetch(cython.address(self.table[rows[at], 0]))
        count: cython.Py_ssize_t = more + self._find_rows(position, REACH + distance, rows + more)
        sums: cython.p_short = cython.address(self.sums[self.sum_count, 0])
        memset(sums, 0, 2 * UNITS)
        self._add_rows(rows, count, sums)
        self.sum_count += 1
        return self.sum_count - 1

    def rescore(self, lattice: Lattice) -> cython.int:
        self.context.close_sentence(self.length)
        bounds: cython.p_longlong = cython.address(lattice.bounds[lattice.length - self.length])
        start: cython.Py_ssize_t = bounds[0]
        if lattice.filled - start > self.scores.shape[0]:
            with cython.gil:
                self.log_shares, self.scores = np.zeros((2, 2 * (lattice.filled - start)), "f4")
        self._score_sentence(lattice, bounds)
        first: cython.Py_ssize_t = start
        lattice.filled = start
        position: cython.Py_ssize_t
        for position in range(self.length):
            count: cython.int = cython.cast(cython.int, bounds[position + 1] - first)
            if count == 1:
                lattice.keep(first)
            else:
                self._find_odds(cython.address(self.scores[first - start]), count)
                # Where the network was not asked, only the transitions can speak for the context.
                asked: cython.bint = self.profiles[self.sentence[REACH + position]].doubtful
                self.reweigh(lattice, first, count, self.floor if asked else 0)
            first += count
            bounds[position + 1] = lattice.filled
        return 0

    def _score_sentence(self, lattice: Lattice, bounds: cython.p_const_longlong) -> cython.int:
        """For a word in no doubt, P(tag | word) stands in for the network's opinion."""
        # Words wait here for their joint features' rows to come from memory.
        queue = cython.declare(Query[8])
        waiting: cython.int = 0
        position: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for position in range(self.length):
            if self.profiles[self.sentence[REACH + position]].doubtful:
                self._expect_sums(position)
        for position in range(self.length):
            query: cython.pointer[Query] = cython.address(queue[waiting])
            query.states = cython.address(lattice.states[bounds[position]])
            query.first = bounds[position] - bounds[0]
            query.count = bounds[position + 1] - bounds[position]
            for at in range(query.count if query.count > 1 else 0):
                weight: cython.double = lattice.weights[bounds[position] + at]
                share: cython.float = logf(weight * self.priors[query.states[at]])
                self.log_shares[query.first + at] = share
                self.scores[query.first + at] = (self.word_power + self.network_power) * share
            if self.profiles[self.sentence[REACH + position]].doubtful:
                self._add_sums(position, query.sums)
                if self._score(query) < self.sure_lead:
                    self._find_rows(position, DISTANCES, query.rows)
                    waiting += 1
            if waiting == 8 or position == self.length - 1:
                for at in range(waiting):
                    self._add_rows(queue[at].rows, self.joint_templates, queue[at].sums)
                    self._score(cython.address(queue[at]))
                waiting = 0
        return 0

    def _expect_sums(self, position: cython.Py_ssize_t) -> cython.int:
        """Make the sums that its neighbours give the word, or else start to load them."""
        at: cython.int
        for at in range(DISTANCES):
            profile: cython.pointer[Profile] = self.profiles + self.sentence[position + at]
            if not profile.sums[at]:
                profile.sums[at] = self._new_sum(position, at - REACH, 0)
            prefetch(cython.address(self.sums[profile.sums[at], 0]))
            prefetch(cython.address(self.sums[profile.sums[at], UNITS - 1]))
        return 0

    def _add_sums(self, position: cython.Py_ssize_t, out: cython.p_short) -> None:
        sums = cython.declare(cython.short[UNITS])
        row = cython.declare(cython.short[UNITS])
        at: cython.int
        unit: cython.int
        memset(sums, 0, 2 * UNITS)
        for at in range(DISTANCES):
            kept: cython.int = self.profiles[self.sentence[position + at]].sums[at]
            memcpy(row, cython.address(self.sums[kept, 0]), 2 * UNITS)
            for unit in range(UNITS):
                sums[unit] += row[unit]
        memcpy(out, sums, 2 * UNITS)

    def _find_rows(
        self, position: cython.Py_ssize_t, group: cython.int, rows: cython.p_int
    ) -> cython.Py_ssize_t:
        """Write the rows that a group of templates picks, start to load them, and count them."""
        first: cython.Py_ssize_t = self.template_bounds[group]
        count: cython.Py_ssize_t = self.template_bounds[group + 1] - first
        self.context.template_rows(position, cython.address(self.templates[first]), count, rows)
        at: cython.Py_ssize_t
        for at in range(count):
            prefetch(cython.address(self.table[rows[at], 0]))
        return count

    def _add_rows(
        self, rows: cython.p_const_int, count: cython.Py_ssize_t, out: cython.p_short
    ) -> None:
        sums = cython.declare(cython.short[UNITS])
        row = cython.declare(cython.schar[UNITS])
        feature: cython.Py_ssize_t
        unit: cython.int
        memcpy(sums, out, 2 * UNITS)
        for feature in range(count):
            # Without this copy, compilers swap the loops and lose the vector instructions.
            memcpy(row, cython.address(self.table[rows[feature], 0]), UNITS)
            for unit in range(UNITS):
                sums[unit] += row[unit]
        memcpy(out, sums, 2 * UNITS)

    def _score(self, query: cython.pointer[Query]) -> cython.float:
        """Write each candidate's score to `scores`, and return the lead of the best."""
        hidden = cython.declare(cython.float[UNITS])
        at: cython.Py_ssize_t
        for at in range(UNITS):
            total: cython.int = query.sums[at]
            # The larger of it and 0, in a form that compiles to vector instructions.
            hidden[at] = total & ~(total >> 31)
        best: cython.float = -1e30
        second: cython.float = best
        for at in range(query.count):
            tag: cython.int = self.context.tag_of_state[query.states[at]]
            score: cython.float = dot(hidden, cython.address(self.tag_vectors[tag, 0]), UNITS)
            score = self.network_power * score + self.word_power * self.log_shares[query.first + at]
            self.scores[query.first + at] = score
            second = max(second, min(best, score))
            best = max(best, score)
        return best - second

    def _find_odds(self, scores: cython.p_const_float, count: cython.int) -> None:
        best: cython.float = scores[0]
        at: cython.int
        for at in range(1, count):
            best = max(best, scores[at])
        for at in range(count):
            self.odds[at] = expf(max(scores[at] - best, -DEEPEST))
