"""`canonical` for compiled code, without the GIL that threads would queue for.

A cluster is a character and those after it that may fuse with it. Python is asked once about each
character and each cluster, and a text has few of either.
"""

import sys

import cython
import numpy as np
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.model.words.respelling import Word

from tagger.arrays import grown
from tagger.model.words.canonical import canonical, fuses

# The kinds of character. 0 is one that has not been met.
PLAIN = cython.declare(cython.int, 1)
REPLACED = cython.declare(cython.int, 2)
FUSING = cython.declare(cython.int, 3)
# The clusters start afresh when their number or their bytes reach this, which bounds memory.
MAX_CLUSTERS = cython.declare(cython.int, 65_536)
MAX_CLUSTER_BYTES = cython.declare(cython.int, 1 << 20)


@cython.final
@cython.cclass
class Respeller:
    """One thread's workspace."""

    def __init__(self) -> None:
        self.kinds = np.zeros(sys.maxunicode + 1, np.uint8)
        self.clusters, self.spellings = WordTable(), WordTable()
        self.spelling_of = np.zeros(MAX_CLUSTERS, np.int32)
        self.buffer = np.zeros(256, np.uint8)

    def respelled(self, text: bytes) -> bytes:
        word = cython.declare(Word, Word(text=text, size=len(text)))
        self.respell(cython.address(word))
        return word.text[: word.size]

    def respell(self, word: cython.pointer[Word]) -> cython.int:
        """Point the word at its canonical form, until the next call. Return 0 if it was plain."""
        at: cython.Py_ssize_t = 0
        kind: cython.int = PLAIN
        # An HTML entity is no cluster, so the whole word is asked about.
        if word.size > 3 and memchr(word.text, ord(";"), word.size):
            word.size = self._append(word.text, word.size, 0)
            word.text = cython.address(self.buffer[0])
            return 1
        while at < word.size and word.text[at] < 0x80:
            at += 1
        while at < word.size and kind == PLAIN:
            kind = self._kind(word, cython.address(at))
        if kind == PLAIN:
            return 0
        filled: cython.Py_ssize_t = 0
        start: cython.Py_ssize_t = 0
        at = 0
        while at < word.size:
            end: cython.Py_ssize_t = at
            if self._kind(word, cython.address(at)) != FUSING and end > start:
                filled, start = self._append(word.text + start, end - start, filled), end
        word.size = self._append(word.text + start, word.size - start, filled)
        word.text = cython.address(self.buffer[0])
        return 1

    def _kind(
        self, word: cython.pointer[cython.const[Word]], at: cython.p_Py_ssize_t
    ) -> cython.int:
        """That of the character at `at`, which moves past it."""
        code: cython.uint = word.text[at[0]]
        at[0] += 1
        if code < 0x80:
            return PLAIN
        code &= 0x1F if code < 0xE0 else 0x0F if code < 0xF0 else 0x07
        while at[0] < word.size and word.text[at[0]] & 0xC0 == 0x80:
            code = code << 6 | word.text[at[0]] & 0x3F
            at[0] += 1
        code = min(code, self.kinds.shape[0] - 1)
        return self.kinds[code] or self._learn_kind(code)

    def _learn_kind(self, code: cython.uint) -> cython.int:
        character: str = chr(code)
        unchanged = canonical(character) == character
        self.kinds[code] = FUSING if fuses(character) else PLAIN if unchanged else REPLACED
        return self.kinds[code]

    def _append(
        self, cluster: cython.p_const_uchar, size: cython.Py_ssize_t, filled: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Write a cluster's spelling after the buffer's first `filled` bytes. Return the end."""
        if size > 1:
            number: cython.int = self.clusters.find(cluster, size)
            number = self.spelling_of[number] if number >= 0 else self._learn_cluster(cluster, size)
            cluster = cython.address(self.spellings.text[self.spellings.offsets[number]])
            size = self.spellings.offsets[number + 1] - self.spellings.offsets[number]
        if filled + size > self.buffer.shape[0]:
            self._make_room(filled + size)
        memcpy(cython.address(self.buffer[filled]), cluster, size)
        return filled + size

    def _learn_cluster(self, cluster: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        """Return the number of its spelling."""
        known: cython.int = self.clusters.size
        if known == MAX_CLUSTERS or self.clusters.offsets[known] > MAX_CLUSTER_BYTES:
            self.clusters, self.spellings = WordTable(), WordTable()
        text: str = cluster[:size].decode("utf-8", "surrogatepass")
        plain: bytes = canonical(text).encode("utf-8", "surrogatepass")
        number: cython.int = self.spellings.add(plain, len(plain))
        self.spelling_of[self.clusters.add(cluster, size)] = number
        return number

    def _make_room(self, size: cython.Py_ssize_t) -> cython.int:
        self.buffer = grown(self.buffer, size)
        return 0
