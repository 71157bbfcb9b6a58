"""The features of a word in its sentence, as rows of the context network's table."""

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.math import ilogb
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.model.guesser import extract
from cython.cimports.tagger.model.hashing import MAX_FEATURES, mix, window
from cython.cimports.tagger.model.rescorers.network.context import REACH, UNITS, WORD_TRAITS
from cython.cimports.tagger.model.words.spelling import Spelling

from tagger.arrays import Ints, Longs, grown
from tagger.model.rescorers.network.weights import MAX_DISTANCE, ContextTables, Trait

# For code that is not compiled: the number of hidden units, and how far the first opinion looks.
WIDTH, FIRST_REACH = UNITS, REACH
# A tag under this probability is not one of a word's usual ones.
RARE_TAG = cython.declare(cython.double, 0.03)
# Every trait of a place beyond the sentence.
OUTSIDE = cython.declare(cython.ulonglong, 1 << 40)
# An odd multiplier that keeps the parts of a feature from cancelling out.
SPREAD = cython.declare(cython.ulonglong, 0x2545F4914F6CDD1D)
MARGIN = cython.declare(cython.int, MAX_DISTANCE)
CASING = cython.declare(cython.int, Trait.CASING)
WORD = cython.declare(cython.int, Trait.WORD)
TAG = cython.declare(cython.int, Trait.TAG)
CAPITALS = cython.declare(cython.int, Trait.CAPITALS)


@cython.final
@cython.cclass
class Context:
    """One thread's workspace: `begin`, `describe` each word, `close_sentence`, then ask for rows.

    `traits` has a row for each word, between MARGIN rows of OUTSIDE. `places[template, part]` is
    where a trait lies from the start of a word's row.
    """

    def __init__(self, tables: ContextTables, templates: Ints, row_count: int) -> None:
        self.vocabulary, self.frequency, self.tag_of_state, self.state_priors = tables
        self.places = templates @ np.array([1, len(Trait)], np.int32)
        self.row_count = row_count
        self.reads_sentence = templates[:, :, 0].max() >= CAPITALS
        self.spelling = Spelling(self.vocabulary.dotless_i)
        self.traits = np.full((64, len(Trait)), OUTSIDE, np.uint64)

    def of_corpus(
        self,
        words: cython.const_int[::1],
        bounds: cython.const_longlong[::1],
        wanted: cython.const_uchar[::1],
        columns: Lattice,
    ) -> tuple[Longs, Ints]:
        """How many features each wanted token has, and all of them. Word w has `columns[w]`."""
        templates: cython.int[::1] = np.arange(self.places.shape[0], dtype=np.int32)
        count: cython.Py_ssize_t = templates.shape[0]
        # For each word of the vocabulary that is met: its traits, and its spelling's rows.
        table = self.vocabulary.words
        traits: cython.ulonglong[:, ::1] = np.empty((table.size, WORD_TRAITS), np.uint64)
        clues: cython.int[:, ::1] = np.empty((table.size, MAX_FEATURES), np.int32)
        clue_counts: cython.longlong[::1] = np.zeros(table.size, np.int64)
        word: cython.int
        for word in np.flatnonzero(np.bincount(words)).tolist():
            text: cython.p_const_uchar = cython.address(table.text[table.offsets[word]])
            size: cython.Py_ssize_t = table.offsets[word + 1] - table.offsets[word]
            self.describe(text, size, word, columns, word, cython.address(traits[word, 0]))
            clue_counts[word] = self.spelling_rows(cython.address(clues[word, 0]))
        sizes = count + np.asarray(clue_counts)[np.asarray(words)[np.asarray(wanted, bool)]]
        rows: cython.int[::1] = np.empty(sizes.sum(), np.int32)
        out: cython.p_int = cython.address(rows[0])
        k: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for k in range(bounds.shape[0] - 1):
            self.begin(bounds[k + 1] - bounds[k])
            for at in range(bounds[k], bounds[k + 1]):
                own: cython.p_ulonglong = cython.address(traits[words[at], 0])
                memcpy(self.traits_at(at - bounds[k]), own, 8 * WORD_TRAITS)
            self.close_sentence(bounds[k + 1] - bounds[k])
            for at in range(bounds[k], bounds[k + 1]):
                if wanted[at]:
                    word = words[at]
                    self.template_rows(at - bounds[k], cython.address(templates[0]), count, out)
                    memcpy(out + count, cython.address(clues[word, 0]), 4 * clue_counts[word])
                    out += count + clue_counts[word]
        return sizes, np.asarray(rows)

    def begin(self, length: cython.Py_ssize_t) -> cython.int:
        if length + 2 * MARGIN > self.traits.shape[0]:
            with cython.gil:
                self.traits = grown(self.traits, length + 2 * MARGIN)
        size: cython.Py_ssize_t = 8 * MARGIN * self.traits.shape[1]
        memcpy(self.traits_at(length), self.traits_at(-MARGIN), size)
        return 0

    def traits_at(self, position: cython.Py_ssize_t) -> cython.p_ulonglong:
        return cython.address(self.traits[MARGIN + position, 0])

    def describe(
        self,
        word: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        known: cython.int,
        lattice: Lattice,
        column: cython.Py_ssize_t,
        traits: cython.p_ulonglong,
    ) -> cython.double:
        """Write a word's own traits. Return its doubt: 1 less P(its likeliest tag | word)."""
        self.spelling.read(word, size)
        letters: cython.int = self.spelling.length
        family: cython.ulonglong = self.spelling.prefixes[letters]
        seen: cython.double = self.frequency[known] if known >= 0 else 0
        traits[0] = 0
        traits[WORD] = family if seen or self.vocabulary.family_tag(family) >= 0 else 0
        traits[WORD + 1] = min(ilogb(seen + 1), 6)
        traits[CASING] = 2 * self.spelling.casing + self.spelling.capital
        traits[CASING + 1] = self.spelling.shape
        ending: cython.int
        for ending in range(1, 4):
            traits[CASING + 1 + ending] = self.spelling.suffixes[min(ending, letters)]
        return self._describe_tags(lattice, column, traits + TAG)

    def _describe_tags(
        self, lattice: Lattice, column: cython.Py_ssize_t, traits: cython.p_ulonglong
    ) -> cython.double:
        """Write the four traits from TAG on."""
        tags = cython.declare(cython.int[3], [-1, -1, -1])
        shares = cython.declare(cython.double[3], [0, 0, 0])
        total: cython.double = 0
        at: cython.Py_ssize_t
        rank: cython.int
        for at in range(lattice.bounds[column], lattice.bounds[column + 1]):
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
        return 1 - shares[0] / total

    def spelling_rows(self, rows: cython.p_int) -> cython.int:
        """Write the rows for the spelling of the word that was last described, and count them."""
        keys = cython.declare(cython.ulonglong[MAX_FEATURES])
        count: cython.int = extract(self.spelling, self.vocabulary, keys)
        feature: cython.int
        for feature in range(count):
            rows[feature] = window(keys[feature], self.row_count)
        return count

    def close_sentence(self, length: cython.Py_ssize_t) -> None:
        """Give each word the three traits from CAPITALS on, if any template reads them."""
        if not self.reads_sentence:
            return
        capitals: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(length):
            capitals += self.traits_at(at)[CASING] & 1
        fifths: cython.int = 1 + 5 * capitals // (length + 1) if capitals else 0
        size: cython.int = min(ilogb(length), 4)
        for at in range(length):
            traits: cython.p_ulonglong = self.traits_at(at) + CAPITALS
            traits[0], traits[1], traits[2] = fifths, size, self.traits_at(length - 1)[WORD]

    def template_rows(
        self,
        position: cython.Py_ssize_t,
        templates: cython.p_const_int,
        count: cython.Py_ssize_t,
        rows: cython.p_int,
    ) -> None:
        """Write the row that each of these templates picks for the word at `position`."""
        traits: cython.p_ulonglong = self.traits_at(position)
        all_places: cython.p_const_int = cython.address(self.places[0, 0])
        row_count: cython.Py_ssize_t = self.row_count
        spread: cython.ulonglong = SPREAD
        feature: cython.Py_ssize_t
        for feature in range(count):
            key: cython.ulonglong = templates[feature]
            places: cython.p_const_int = all_places + 3 * key
            key = (key * spread + traits[places[0]]) * spread + traits[places[1]]
            rows[feature] = window(mix(key * spread, traits[places[2]]), row_count)
