"""A hash table that numbers byte strings where they lie, with no Python object and no GIL."""

from __future__ import annotations

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.tagger.native import prefetch

from tagger.arrays import Ints, grown
from tagger.corpus.batch import Spans

GOLDEN_RATIO = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
KEY_BYTES = cython.declare(cython.int, 8)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _key(word: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.ulonglong:
    """The word's own bytes if they fit in the key, and otherwise a hash of them."""
    key: cython.ulonglong = 0
    block: cython.ulonglong = 0
    head: cython.uint = 0
    tail: cython.uint = 0
    at: cython.Py_ssize_t = 0
    if length > KEY_BYTES:
        while at < length:
            memcpy(cython.address(block), word + min(at, length - 8), 8)
            key = (key ^ block) * GOLDEN_RATIO
            key ^= key >> 29
            at += 8
    elif length > 0:
        # Both forms are worked out, since no processor can predict a word's length.
        tiny: cython.ulonglong = word[0] | word[length >> 1] << 8 | word[length - 1] << 16
        fills_head: cython.Py_ssize_t = -(length >= 4)
        source: cython.p_const_uchar = (
            word if fills_head else cython.cast(cython.p_const_uchar, b"\0\0\0")
        )
        memcpy(cython.address(head), source, 4)
        memcpy(cython.address(tail), source + (length - 4 & fills_head), 4)
        key = head | cython.cast(cython.ulonglong, tail) << 32 | tiny & ~fills_head
    return key


@cython.final
@cython.cclass
class WordTable:
    """Gives each distinct string the next number from 0.

    A slot is two integers: a key, then the string's length and its number plus one. Most words
    fit in their key, so finding one reads a single cache line.
    """

    def __init__(self, words: Sequence[str] = (), capacity: int = 0) -> None:
        self.size = 0
        self.text = np.zeros(64, np.uint8)
        self.offsets = np.zeros(max(len(words), capacity) + 2, np.int64)
        self.slots = np.zeros(0, np.uint64)
        self._rehash(max(len(words), capacity))
        if len(words):
            self.number(Spans.of(words), add=True)

    @staticmethod
    def of(spans: Spans) -> WordTable:
        table = WordTable(capacity=len(spans))
        table.number(spans, add=True)
        return table

    def __len__(self) -> int:
        return self.size

    def number(self, spans: Spans, *, add: cython.bint = False) -> Ints:
        """The number of each string. A new one is added, or else gets -1."""
        data: cython.p_const_uchar = spans.data
        starts: cython.const_int[:] = spans.starts
        ends: cython.const_int[:] = spans.ends
        numbers = np.empty(len(spans), np.int32)
        out: cython.int[::1] = numbers
        keys = cython.declare(cython.ulonglong[16])
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(-16, out.shape[0]):
                if i >= 0 and add:
                    out[i] = self.add(data + starts[i], ends[i] - starts[i])
                elif i >= 0:
                    out[i] = self.find_expected(keys[i & 15], data + starts[i], ends[i] - starts[i])
                # Waiting for slots would be most of the work, so they are fetched well ahead.
                if i + 16 < out.shape[0]:
                    keys[i & 15] = self.expect(data + starts[i + 16], ends[i + 16] - starts[i + 16])
        return numbers

    def spans(self) -> Spans:
        """The strings, in the order of their numbers."""
        offsets = np.array(self.offsets[: self.size + 1], np.int32)
        return Spans(
            np.asarray(self.text)[: offsets[self.size]].tobytes(), offsets[: self.size], offsets[1:]
        )

    def clear(self) -> None:
        self.size = 0
        self.slots[:] = 0

    def find(self, word: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.int:
        return self.find_expected(_key(word, length), word, length)

    def expect(self, word: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.ulonglong:
        """Start to load the word's slot, and return its key for `find_expected`."""
        key: cython.ulonglong = _key(word, length)
        prefetch(cython.address(self.slots[self._home(key)]))
        return key

    def find_expected(
        self, key: cython.ulonglong, word: cython.p_const_uchar, length: cython.Py_ssize_t
    ) -> cython.int:
        return self._number_in(self._slot(key, word, length))

    def add(self, word: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.int:
        key: cython.ulonglong = _key(word, length)
        slot: cython.Py_ssize_t = self._slot(key, word, length)
        if self.slots[slot + 1]:
            return self._number_in(slot)
        start: cython.longlong = self.offsets[self.size]
        if start + length >= self.text.shape[0] or self.size + 2 > self.offsets.shape[0]:
            with cython.gil:
                self._make_room(start + length + 1)
        memcpy(cython.address(self.text[start]), word, length)
        self.size += 1
        self.offsets[self.size] = start + length
        self.slots[slot] = key
        self.slots[slot + 1] = cython.cast(cython.ulonglong, length) << 32 | self.size
        if self.size > self.slots.shape[0] // 4:
            with cython.gil:
                self._rehash(2 * self.size - 2)
        return self.size - 1

    def find_key(self, key: cython.ulonglong) -> cython.int:
        """Like `find`, for a table of 64-bit integers."""
        return self.find(cython.cast(cython.p_const_uchar, cython.address(key)), 8)

    def add_key(self, key: cython.ulonglong) -> cython.int:
        return self.add(cython.cast(cython.p_const_uchar, cython.address(key)), 8)

    def _number_in(self, slot: cython.Py_ssize_t) -> cython.int:
        return cython.cast(cython.int, self.slots[slot + 1] & 0x7FFFFFFF) - 1

    def _home(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        return 2 * (key * GOLDEN_RATIO >> self.shift)

    def _slot(
        self, key: cython.ulonglong, word: cython.p_const_uchar, length: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """The slot that holds the word, or the empty one where it belongs."""
        slot: cython.Py_ssize_t = self._home(key)
        stored: cython.longlong
        while self.slots[slot + 1]:
            stored = self.slots[slot + 1]
            if self.slots[slot] == key and stored >> 32 == length:
                if length <= KEY_BYTES:
                    break
                stored = self.offsets[(stored & 0x7FFFFFFF) - 1]
                if memcmp(cython.address(self.text[stored]), word, length) == 0:
                    break
            slot = (slot + 2) & (self.slots.shape[0] - 1)
        return slot

    def _make_room(self, text_size: int) -> None:
        if text_size > self.text.shape[0]:
            self.text = grown(self.text, text_size)
        if self.size + 2 > self.offsets.shape[0]:
            self.offsets = grown(self.offsets, self.size + 2)

    def _rehash(self, capacity: int) -> None:
        """Move to a table that `capacity` strings leave at least half empty."""
        old: cython.ulonglong[::1] = self.slots
        bits = max(4, (2 * capacity - 1).bit_length())
        self.slots = np.zeros(2 << bits, np.uint64)
        self.shift = 64 - bits
        source: cython.Py_ssize_t
        slot: cython.Py_ssize_t
        for source in range(0, old.shape[0], 2):
            if old[source + 1]:
                # No string has a negative length, so this finds an empty slot.
                slot = self._slot(old[source], cython.address(self.text[0]), -1)
                self.slots[slot] = old[source]
                self.slots[slot + 1] = old[source + 1]
