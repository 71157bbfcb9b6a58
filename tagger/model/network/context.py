"""The features of a word in its sentence, as rows of the context network's table."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import ilogb
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.model.guesser.features import extract
from cython.cimports.tagger.model.hashing import MAX_FEATURES, mix, window
from cython.cimports.tagger.model.spelling import Spelling

from tagger.arrays import Ints, Longs, grown
from tagger.model.network.templates import FARTHEST, PARTS, Trait
from tagger.model.network.weights import ContextTables

# A tag under this probability is not one of a word's habits.
RARE_TAG = cython.declare(cython.double, 0.03)
# Every trait of a place beyond the sentence.
OUTSIDE = cython.declare(cython.ulonglong, 1 << 40)
# An odd multiplier that keeps the parts of a feature from cancelling out.
SPREAD = cython.declare(cython.ulonglong, 0x2545F4914F6CDD1D)
MARGIN = cython.declare(cython.int, FARTHEST)
CASING = cython.declare(cython.int, Trait.CASING)
WORD = cython.declare(cython.int, Trait.WORD)
TAG = cython.declare(cython.int, Trait.TAG)
CAPITALS = cython.declare(cython.int, Trait.CAPITALS)


@cython.final
@cython.cclass
class Context:
    """One thread's workspace: `note` each word, `close_sentence`, then ask for `features`.

    `traits` has a row for each word, between MARGIN rows of OUTSIDE. `places[template, part]` is
    where a trait lies from the start of a word's row. `spelling_rows[position]` is a count,
    followed by that many rows of the network's table.
    """

    def __init__(self, tables: ContextTables, templates: Ints, row_count: int) -> None:
        self.vocabulary, self.frequency, self.tag_of_state, self.state_priors = tables
        self.places = templates.reshape(-1, PARTS, 2) @ np.array([1, len(Trait)], np.int32)
        self.row_count = row_count
        self.spelling = Spelling()
        self.traits = np.full((64, len(Trait)), OUTSIDE, np.uint64)
        self.spelling_rows = np.zeros((64, 1 + MAX_FEATURES), np.int32)

    def of_corpus(
        self,
        words: cython.const_int[::1],
        bounds: cython.const_longlong[::1],
        wanted: cython.const_uchar[::1],
        columns: Lattice,
    ) -> tuple[Longs, Ints]:
        """How many features each wanted token has, and all of them. Word w has `columns[w]`."""
        sizes: cython.longlong[::1] = np.zeros(words.shape[0], np.int64)
        room = np.count_nonzero(wanted) * (self.places.shape[0] + MAX_FEATURES)
        rows: cython.int[::1] = np.empty(room, np.int32)
        lattice: Lattice = Lattice()
        table = self.vocabulary.words
        filled: cython.Py_ssize_t = 0
        sentence: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for sentence in range(bounds.shape[0] - 1):
            lattice.clear()
            self.length = 0
            for at in range(bounds[sentence], bounds[sentence + 1]):
                lattice.copy_column(columns, words[at])
                start: cython.longlong = table.offsets[words[at]]
                size: cython.Py_ssize_t = table.offsets[words[at] + 1] - start
                self.note(cython.address(table.text[start]), size, words[at], lattice, wanted[at])
            self.close_sentence()
            for at in range(bounds[sentence], bounds[sentence + 1]):
                if wanted[at]:
                    sizes[at] = self.features(at - bounds[sentence], cython.address(rows[filled]))
                    filled += sizes[at]
        return np.asarray(sizes)[np.asarray(wanted, bool)], np.array(rows[:filled])

    def note(
        self,
        word: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        known: cython.int,
        lattice: Lattice,
        spelled: cython.bint,
    ) -> cython.int:
        """Add the word whose column is the lattice's last. Only a `spelled` one has `features`."""
        if self.length + 2 * MARGIN == self.traits.shape[0]:
            with cython.gil:
                self.traits = grown(self.traits, 0)
                self.spelling_rows = grown(self.spelling_rows, 0)
        self.spelling.read(word, size)
        letters: cython.int = self.spelling.length
        family: cython.ulonglong = self.spelling.prefixes[letters]
        seen: cython.double = self.frequency[known] if known >= 0 else 0
        traits: cython.p_ulonglong = cython.address(self.traits[MARGIN + self.length, 0])
        traits[0] = 0
        traits[WORD] = family if seen or self.vocabulary.family_tag(family) >= 0 else 0
        traits[WORD + 1] = min(ilogb(seen + 1), 6)
        traits[CASING] = 2 * self.spelling.casing + self.spelling.capital
        traits[CASING + 1] = self.spelling.shape
        ending: cython.int
        for ending in range(1, 4):
            traits[CASING + 1 + ending] = self.spelling.suffixes[min(ending, letters)]
        self._note_tags(lattice, traits + TAG)
        if spelled:
            self._note_spelling()
        self.length += 1
        return 0

    def _note_tags(self, lattice: Lattice, traits: cython.p_ulonglong) -> None:
        """Write the four traits from TAG on."""
        tags = cython.declare(cython.int[3], [-1, -1, -1])
        shares = cython.declare(cython.double[3], [0, 0, 0])
        total: cython.double = 0
        at: cython.Py_ssize_t
        rank: cython.int
        for at in range(lattice.bounds[lattice.length - 1], lattice.filled):
            tag: cython.int = self.tag_of_state[lattice.states[at]]
            share: cython.double = lattice.weights[at] * self.state_priors[lattice.states[at]]
            total += share
            for rank in range(3):
                if share > shares[rank]:
                    tags[rank], tag = tag, tags[rank]
                    shares[rank], share = share, shares[rank]
        for rank in range(1, 3):
            if shares[rank] < RARE_TAG * total:
                tags[rank] = -1
        traits[0] = tags[0]
        traits[1] = mix(mix(0, tags[0]), ilogb(1.01 - shares[0] / total))
        traits[2] = mix(mix(0, tags[1]), ilogb(shares[1] / total)) if tags[1] >= 0 else 0
        traits[3] = mix(mix(mix(0, tags[0]), tags[1]), tags[2])

    def _note_spelling(self) -> None:
        keys = cython.declare(cython.ulonglong[MAX_FEATURES])
        rows: cython.p_int = cython.address(self.spelling_rows[self.length, 0])
        rows[0] = extract(self.spelling, self.vocabulary, keys)
        feature: cython.int
        for feature in range(rows[0]):
            rows[1 + feature] = window(keys[feature], self.row_count)

    def close_sentence(self) -> None:
        """Give each word the three traits from CAPITALS on, and mark the sentence's end."""
        stop: cython.Py_ssize_t = MARGIN + self.length
        capitals: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(MARGIN, stop):
            capitals += self.traits[at, CASING] & 1
        fifths: cython.int = 1 + 5 * capitals // (self.length + 1) if capitals else 0
        size: cython.int = min(ilogb(self.length), 4)
        for at in range(MARGIN, stop):
            self.traits[at, CAPITALS] = fifths
            self.traits[at, CAPITALS + 1] = size
            self.traits[at, CAPITALS + 2] = self.traits[stop - 1, WORD]
        trait: cython.Py_ssize_t
        for at in range(stop, stop + MARGIN):
            for trait in range(self.traits.shape[1]):
                self.traits[at, trait] = OUTSIDE

    def features(self, position: cython.Py_ssize_t, rows: cython.p_int) -> cython.int:
        """Write a row for each template and then those of the spelling, and return how many."""
        traits: cython.p_ulonglong = cython.address(self.traits[MARGIN + position, 0])
        count: cython.int = self.places.shape[0]
        feature: cython.int
        for feature in range(count):
            key: cython.ulonglong = feature
            key = key * SPREAD + traits[self.places[feature, 0]]
            key = key * SPREAD + traits[self.places[feature, 1]]
            key = mix(key * SPREAD, traits[self.places[feature, 2]])
            rows[feature] = window(key, self.row_count)
        for feature in range(self.spelling_rows[position, 0]):
            rows[count + feature] = self.spelling_rows[position, 1 + feature]
        return count + self.spelling_rows[position, 0]
