"""A language's forms and their lemmas, searched just as a model file holds them.

A dictionary has no tags and forbids nothing. It is evidence, and training learns what it is worth.

A form is kept only as its key: the hash that `Spelling` makes of its letters in lower case. Part of
the key picks a bucket of entries, and another part is compared with theirs. So an unlisted word may
pass for a listed one: one in millions, or one in 30,000 where entries are narrow to save room.
"""

from __future__ import annotations

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.model.hashing import window
from cython.cimports.tagger.model.words.dictionary import (
    MAX_ENTRIES,
    MAX_LEMMA_BYTES,
    Entry,
    Listing,
    Paradigm,
)
from cython.cimports.tagger.model.words.spelling import Spelling
from numpy.typing import NDArray

from tagger.arrays import Ints
from tagger.corpus.batch import Spans

# For code that is not compiled.
LONGEST_LEMMA = MAX_LEMMA_BYTES
PARADIGM_WIDTH = cython.sizeof(Paradigm) // cython.sizeof(cython.int)
# Past so many entries, each is as narrow as leaves so many bits to its key and its edit.
MANY_ENTRIES, NARROW_BITS = 2_000_000, 27


class DictionaryTables(NamedTuple):
    """What a model file holds of a dictionary."""

    # [entry, byte]: see `entry_layout`. One more row follows, so that each can be read as 8 bytes.
    entries: NDArray[np.uint8]
    # Bucket b has the entries from `buckets[b]` up to `buckets[b + 1]`.
    buckets: Ints
    # Each headword's lemma, and the number of its paradigm.
    lemmas: Spans
    paradigm_of: Ints
    # [paradigm, the fields of `Paradigm`].
    paradigms: Ints
    # That of the `Spelling` which made the keys.
    dotless_i: bool


def entry_layout(entries: int, headwords: int) -> tuple[int, int, int, int]:
    """The bits at which an entry's casing, edit and headword start, and that at which it ends.

    It is a little-endian integer of whole bytes, whose lowest bits are those of its form's key.
    """
    taken = 2 + headwords.bit_length()
    end = 64 if entries < MANY_ENTRIES else 8 * ((taken + NARROW_BITS + 7) // 8)
    key_bits = min((end - taken) * 2 // 3, 30)
    return key_bits, key_bits + 2, min(end - taken + 2, key_bits + 26), end


@cython.final
@cython.cclass
class Dictionary:
    """It never changes, so threads may share it."""

    def __init__(self, tables: DictionaryTables) -> None:
        self.tables, self.dotless_i = tables, tables.dotless_i
        self.entries, self.buckets = tables.entries, tables.buckets
        layout = entry_layout(len(tables.entries) - 1, len(tables.lemmas))
        self.casing_bit, self.edit_bit, self.headword_bit, self.end_bit = layout
        self.lemma_text = tables.lemmas.data
        self.lemma_starts, self.lemma_ends = tables.lemmas.starts, tables.lemmas.ends
        self.paradigm_of, self.paradigms = tables.paradigm_of, tables.paradigms

    def __reduce__(self) -> tuple[type, tuple[DictionaryTables]]:
        return Dictionary, (self.tables,)

    def __contains__(self, word: str) -> bool:
        return bool(self.lookup(word))

    def lookup(self, word: str) -> list[tuple[str, int]]:
        """Of each entry of a canonical word, in any casing: the lemma or "", and the word class."""
        text: bytes = word.encode(errors="surrogatepass")
        spelling: Spelling = Spelling(self.dotless_i)
        spelling.read(text, len(text))
        listing: Listing = self.find(spelling.prefixes[spelling.length])
        found = []
        for number in range(listing.first, listing.stop):
            entry: Entry = self.entry(number)
            lemma = entry.lemma[: entry.lemma_size].decode("utf-8", "surrogatepass")
            found.append((lemma, entry.paradigm.word_class))
        return found

    def find(self, key: cython.ulonglong) -> Listing:
        bucket: cython.Py_ssize_t = window(key, self.buckets.shape[0] - 1)
        first: cython.int = self.buckets[bucket]
        end: cython.int = self.buckets[bucket + 1]
        wanted: cython.int = key & (1 << self.casing_bit) - 1
        while first < end and self._field(first, 0, self.casing_bit) != wanted:
            first += 1
        end = first + min(end - first, MAX_ENTRIES)
        stop: cython.int = first
        while stop < end and self._field(stop, 0, self.casing_bit) == wanted:
            stop += 1
        return Listing(first=first, stop=stop)

    def best_entry(self, listing: Listing, casing: cython.int) -> cython.int:
        """The number of the first in that casing, or else in lower case, or else in any, or -1."""
        best: cython.int = listing.first if listing.first < listing.stop else -1
        number: cython.int
        for number in range(listing.first, listing.stop):
            listed: cython.int = self._field(number, self.casing_bit, self.edit_bit)
            if listed == casing:
                return number
            if not listed and self._field(best, self.casing_bit, self.edit_bit):
                best = number
        return best

    def find_lemma(self, key: cython.ulonglong) -> cython.int:
        """The number of the form's first entry in which it is its own lemma, or -1."""
        listing: Listing = self.find(key)
        number: cython.int
        for number in range(listing.first, listing.stop):
            unchanged: cython.bint = not self._field(number, self.edit_bit, self.headword_bit)
            if unchanged and self.entry(number).lemma_size:
                return number
        return -1

    def entry(self, number: cython.int) -> Entry:
        headword: cython.uint = self._field(number, self.headword_bit, self.end_bit)
        # Checking millions of entries would slow loading, so a damaged one is made harmless here.
        headword = headword if headword < self.paradigm_of.shape[0] else 0
        paradigm: cython.int = self.paradigm_of[headword]
        fields: cython.p_const_int = cython.address(self.paradigms[paradigm, 0])
        return Entry(
            casing=self._field(number, self.casing_bit, self.edit_bit),
            edit=self._field(number, self.edit_bit, self.headword_bit),
            headword=headword,
            lemma=self.lemma_text + self.lemma_starts[headword],
            lemma_size=self.lemma_ends[headword] - self.lemma_starts[headword],
            paradigm_number=paradigm,
            paradigm=cython.cast(cython.pointer[Paradigm], fields),
        )

    def _field(
        self, number: cython.Py_ssize_t, first_bit: cython.int, stop_bit: cython.int
    ) -> cython.int:
        packed: cython.ulonglong = 0
        memcpy(cython.address(packed), cython.address(self.entries[number, 0]), 8)
        return packed << 64 - stop_bit >> 64 - stop_bit + first_bit
