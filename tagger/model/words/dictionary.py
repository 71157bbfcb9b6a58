"""A language's forms and their lemmas, searched just as a model file holds them.

A dictionary has no tags and forbids nothing. It is evidence, and training learns what it is worth.

A form is kept only as its key: the hash that `Spelling` makes of its letters in lower case. Part of
the key picks a bucket of entries, and another part is compared with theirs. So an entry takes 9
bytes, and about one unlisted word in four million is taken for a listed one.
"""

from __future__ import annotations

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.tagger.model.hashing import window
from cython.cimports.tagger.model.words.dictionary import (
    CASING_BIT,
    EDIT_BIT,
    HEADWORD_BIT,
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
LONGEST_LEMMA, HEADWORD_SHIFT = MAX_LEMMA_BYTES, HEADWORD_BIT
PARADIGM_WIDTH = cython.sizeof(Paradigm) // cython.sizeof(cython.int)


class DictionaryTables(NamedTuple):
    """What a model file holds of a dictionary."""

    # Each packs a headword, an edit, a casing and part of a key, as dictionary.pxd lays them out.
    entries: NDArray[np.uint64]
    # Bucket b has the entries from `buckets[b]` up to `buckets[b + 1]`.
    buckets: Ints
    # Each headword's lemma, and the number of its paradigm.
    lemmas: Spans
    paradigm_of: Ints
    # [paradigm, the fields of `Paradigm`].
    paradigms: Ints
    # That of the `Spelling` which made the keys.
    dotless_i: bool


@cython.final
@cython.cclass
class Dictionary:
    """It never changes, so threads may share it."""

    def __init__(self, tables: DictionaryTables) -> None:
        self.tables, self.dotless_i = tables, tables.dotless_i
        self.entries, self.buckets = tables.entries, tables.buckets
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
        while first < end and _bits(self.entries[first] ^ key, 0, CASING_BIT):
            first += 1
        end = first + min(end - first, MAX_ENTRIES)
        stop: cython.int = first
        while stop < end and not _bits(self.entries[stop] ^ key, 0, CASING_BIT):
            stop += 1
        return Listing(first=first, stop=stop)

    def best_entry(self, listing: Listing, casing: cython.int) -> cython.int:
        """The number of the first in that casing, or else in lower case, or else in any, or -1."""
        best: cython.int = listing.first if listing.first < listing.stop else -1
        number: cython.int
        for number in range(listing.first, listing.stop):
            listed: cython.int = _bits(self.entries[number], CASING_BIT, EDIT_BIT)
            if listed == casing:
                return number
            if not listed and _bits(self.entries[best], CASING_BIT, EDIT_BIT):
                best = number
        return best

    def find_lemma(self, key: cython.ulonglong) -> cython.int:
        """The number of the form's first entry in which it is its own lemma, or -1."""
        listing: Listing = self.find(key)
        number: cython.int
        for number in range(listing.first, listing.stop):
            unchanged: cython.bint = not _bits(self.entries[number], EDIT_BIT, HEADWORD_BIT)
            if unchanged and self.entry(number).lemma_size:
                return number
        return -1

    def entry(self, number: cython.int) -> Entry:
        packed: cython.ulonglong = self.entries[number]
        headword: cython.int = packed >> HEADWORD_BIT
        paradigm: cython.int = self.paradigm_of[headword]
        fields: cython.p_const_int = cython.address(self.paradigms[paradigm, 0])
        return Entry(
            casing=_bits(packed, CASING_BIT, EDIT_BIT),
            edit=_bits(packed, EDIT_BIT, HEADWORD_BIT),
            headword=headword,
            lemma=self.lemma_text + self.lemma_starts[headword],
            lemma_size=self.lemma_ends[headword] - self.lemma_starts[headword],
            paradigm_number=paradigm,
            paradigm=cython.cast(cython.pointer[Paradigm], fields),
        )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bits(packed: cython.ulonglong, first: cython.int, stop: cython.int) -> cython.int:
    return packed << 64 - stop >> 64 - stop + first
