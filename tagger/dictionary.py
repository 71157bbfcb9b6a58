"""A language's forms and their lemmas, searched just as a model file holds them.

A dictionary has no tags and forbids nothing. It is evidence, and training learns what it is worth.

A form is kept only as a hash of its letters in lower case, which is its key. Half of the key picks
a bucket of entries, and the other half is compared with theirs. So an entry takes 9 bytes, and
about one unlisted word in a billion is taken for a listed one. An entry leads to a headword: a
lemma with its paradigm. Saved models depend on the hashes, so those can never change.
"""

from __future__ import annotations

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.string import memcmp
from cython.cimports.tagger.dictionary import (
    MAX_ENTRIES,
    MAX_WORD_BYTES,
    Headword,
    Listing,
    Paradigm,
    casing_of,
    extend,
    lower,
    place,
)
from numpy.typing import NDArray

from tagger.arrays import Ints
from tagger.corpus.batch import Spans

# For code that is not compiled.
LONGEST_WORD = MAX_WORD_BYTES
PARADIGM_WIDTH = cython.sizeof(Paradigm) // cython.sizeof(cython.int)


class DictionaryTables(NamedTuple):
    """What a model file holds of a dictionary."""

    # [entry, 2]: the low half of a form's key, and 4 times its headword plus its casing.
    entries: NDArray[np.uint32]
    # Bucket b has the entries from `buckets[b]` up to `buckets[b + 1]`.
    buckets: Ints
    # See `lengths` in dictionary.pxd.
    length_masks: NDArray[np.uint16]
    # Each headword's lemma, and the number of its paradigm.
    lemmas: Spans
    paradigm_of: Ints
    # [paradigm, the fields of `Paradigm`].
    paradigms: Ints
    # Whether the small letter of I is ı, as in Turkish.
    dotless_i: bool


@cython.final
@cython.cclass
class Dictionary:
    """It never changes, so threads may share it. Words must be in their canonical spelling."""

    def __init__(self, tables: DictionaryTables) -> None:
        self.tables, self.dotless_i = tables, tables.dotless_i
        self.entries, self.buckets = tables.entries, tables.buckets
        self.length_masks = tables.length_masks
        self.lemma_text = tables.lemmas.data
        self.lemma_starts, self.lemma_ends = tables.lemmas.starts, tables.lemmas.ends
        self.paradigm_of, self.paradigms = tables.paradigm_of, tables.paradigms

    def __reduce__(self) -> tuple[type, tuple[DictionaryTables]]:
        return Dictionary, (self.tables,)

    def __contains__(self, word: str) -> bool:
        return bool(self.lookup(word))

    def lookup(self, word: str) -> list[tuple[str, int]]:
        """The lemma, which may be empty, and the word class of each entry, in any casing."""
        text: bytes = word.encode(errors="surrogatepass")
        listing: Listing = self.find(text, len(text))
        found = []
        for entry in range(listing.first, listing.stop):
            headword: Headword = self.headword(entry)
            lemma = headword.text[: headword.size].decode("utf-8", "surrogatepass")
            found.append((lemma, headword.paradigm.word_class))
        return found

    def find(self, word: cython.p_const_uchar, size: cython.Py_ssize_t) -> Listing:
        letters = cython.declare(cython.uint[MAX_WORD_BYTES])
        length: cython.int = lower_letters(word, size, self.dotless_i, letters, cython.NULL)
        return self.find_key(key_of(letters, length))

    def find_key(self, key: cython.ulonglong) -> Listing:
        bucket: cython.Py_ssize_t = place(key, self.buckets.shape[0] - 1)
        wanted: cython.uint = cython.cast(cython.uint, key)
        first: cython.int = self.buckets[bucket]
        end: cython.int = self.buckets[bucket + 1]
        while first < end and self.entries[first, 0] != wanted:
            first += 1
        stop: cython.int = first
        while stop < end and stop - first < MAX_ENTRIES and self.entries[stop, 0] == wanted:
            stop += 1
        return Listing(first=first, stop=stop)

    def best_entry(self, listing: Listing, casing: cython.int) -> cython.int:
        """The first in that casing, or else in lower case, or else in any, or else -1."""
        best: cython.int = -1
        entry: cython.int
        for entry in range(listing.first, listing.stop):
            if casing_of(self, entry) == casing:
                return entry
            if best < 0 or (casing_of(self, best) and not casing_of(self, entry)):
                best = entry
        return best

    def find_lemma(self, word: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        """The first of the word's entries whose lemma is exactly that word, or -1."""
        listing: Listing = self.find(word, size)
        entry: cython.int
        for entry in range(listing.first, listing.stop):
            headword: Headword = self.headword(entry)
            if headword.size == size and memcmp(headword.text, word, size) == 0:
                return entry
        return -1

    def headword(self, entry: cython.int) -> Headword:
        number: cython.int = self.entries[entry, 1] >> 2
        paradigm: cython.int = self.paradigm_of[number]
        fields: cython.p_const_int = cython.address(self.paradigms[paradigm, 0])
        return Headword(
            text=self.lemma_text + self.lemma_starts[number],
            size=self.lemma_ends[number] - self.lemma_starts[number],
            paradigm_number=paradigm,
            paradigm=cython.cast(cython.pointer[Paradigm], fields),
        )


def lower_letters(
    word: cython.p_const_uchar,
    size: cython.Py_ssize_t,
    dotless_i: cython.bint,
    letters: cython.p_uint,
    casing: cython.p_int,
) -> cython.int:
    """Write a word's code points in lower case and count them, and its casing unless that is NULL.

    A word of over MAX_WORD_BYTES counts as empty.
    """
    length: cython.int = 0
    capitals: cython.int = 0
    at: cython.Py_ssize_t = 0
    while at < size <= MAX_WORD_BYTES:
        code: cython.uint = word[at]
        at += 1
        if code >= 0xC0:
            code &= 0x1F if code < 0xE0 else 0x0F if code < 0xF0 else 0x07
            while at < size and word[at] & 0xC0 == 0x80:
                code = code << 6 | word[at] & 0x3F
                at += 1
        letters[length] = lower(code, dotless_i)
        if letters[length] != code:
            capitals = 2 if length else 1
        length += 1
    if casing:
        casing[0] = capitals
    return length


def key_of(letters: cython.p_const_uint, length: cython.int) -> cython.ulonglong:
    key: cython.ulonglong = 0
    at: cython.int
    for at in range(length):
        key = extend(key, letters[at])
    return key


def edit_between(
    form: cython.p_const_uint,
    form_length: cython.int,
    lemma: cython.p_const_uint,
    lemma_length: cython.int,
) -> cython.int:
    """A hash of what each has after the start that they share. It is 0 only if they are equal."""
    shared: cython.int = 0
    while shared < min(form_length, lemma_length) and form[shared] == lemma[shared]:
        shared += 1
    if shared == form_length == lemma_length:
        return 0
    key: cython.ulonglong = extend(key_of(form + shared, form_length - shared), 0)
    key ^= key_of(lemma + shared, lemma_length - shared)
    return cython.cast(cython.int, key >> 33) | 1
