"""What a word looks like: its letters in lower case, its casing and its shape."""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.native import (
    Py_UNICODE_ISALPHA,
    Py_UNICODE_ISDIGIT,
    Py_UNICODE_ISUPPER,
    Py_UNICODE_TOLOWER,
)

# Of a longer word, only this many bytes at each end are read.
END_BYTES = cython.declare(cython.int, 32)
UPPER = cython.declare(cython.uint, ord("X"))
LOWER = cython.declare(cython.uint, ord("x"))
DIGIT = cython.declare(cython.uint, ord("9"))
DOTLESS_I = cython.declare(cython.uint, ord("ı"))
# Of Turkish words a third have that letter. In other languages only a few names do.
DOTLESS_SHARE = 0.02


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _kind(code: cython.uint) -> cython.uint:
    """The character's stand-in in a shape such as `Xx-9`."""
    if ord("a") <= code <= ord("z"):
        return LOWER
    if code < 0x80:
        digit: cython.bint = ord("0") <= code <= ord("9")
        return UPPER if ord("A") <= code <= ord("Z") else DIGIT if digit else code
    if Py_UNICODE_ISUPPER(code):
        return UPPER
    if Py_UNICODE_ISALPHA(code):
        return LOWER
    return DIGIT if Py_UNICODE_ISDIGIT(code) else code


def stand_ins(word: str) -> str:
    """The word as its shape sees it, before runs are shortened: `Xxxx-99`."""
    return "".join([chr(_kind(ord(character))) for character in word])


def has_dotless_i(words: Sequence[str]) -> bool:
    """Whether in the language of these words I and ı are one letter, and İ and i another."""
    return sum(["ı" in word for word in words]) > DOTLESS_SHARE * len(words)


@cython.final
@cython.cclass
class Spelling:
    """A reusable view of one word.

    `prefixes[k]` is the hash of its first k letters, and `suffixes[k]` of its last. The longest
    prefix names its family: the words that differ from it only in case. `casing` is 0 for `word`,
    1 for `Word` and 2 for any other use of capitals. Hyphens and spaces divide it into parts.
    `ending` is its last letter, or 0 if it is too short to be inflected or may be a name.
    """

    def __init__(self, dotless_i: bool = False) -> None:
        self.dotless_i = dotless_i
        self.letters = np.zeros(2 * END_BYTES, np.uint32)
        self.prefixes, self.suffixes = np.zeros((2, 2 * END_BYTES + 1), np.uint64)

    def read(self, word: cython.p_const_uchar, size: cython.Py_ssize_t) -> None:
        self.length = 0
        if size <= 2 * END_BYTES:
            self._decode(word, size)
        else:
            self._decode(word, END_BYTES)
            self._decode(word + size - END_BYTES, END_BYTES)
        self._describe()

    def drop_capitals(self) -> None:
        """Become the view of the same word in lower case."""
        self._describe()

    def _describe(self) -> None:
        """Work out everything else from `letters`, and leave those in lower case."""
        letters: cython.p_uint = cython.address(self.letters[0])
        prefixes: cython.p_ulonglong = cython.address(self.prefixes[0])
        length: cython.int = self.length
        self.casing = self.capital = self.first_part_end = self.last_part_start = 0
        previous: cython.uint = 0
        shape: cython.ulonglong = 0
        prefix: cython.ulonglong = 0
        at: cython.int
        for at in range(length):
            letter: cython.uint = letters[at]
            kind: cython.uint = _kind(letter)
            if kind == UPPER:
                if letter == ord("I") and self.dotless_i:
                    letter = DOTLESS_I
                else:
                    letter = letter + 32 if letter < 0x80 else Py_UNICODE_TOLOWER(letter)
                letters[at] = letter
                self.casing = 2 if at else 1
                self.capital |= at == 0
            elif (kind == ord("-") or kind == ord(" ")) and 0 < at < length - 1:
                self.first_part_end = self.first_part_end or at
                self.last_part_start = at + 1
            if kind != previous:
                shape = mix(shape, kind)
            previous = kind
            prefix = mix(prefix, letter)
            prefixes[at + 1] = prefix
        self.shape = shape
        self.ending = self.letters[self.length - 1] if self.length > 2 and not self.capital else 0
        for at in range(min(self.length, 6)):
            self.suffixes[at + 1] = mix(self.suffixes[at], self.letters[self.length - 1 - at])

    def _decode(self, word: cython.p_const_uchar, size: cython.Py_ssize_t) -> None:
        """Append the code points of some UTF-8. A character cut in two does no harm."""
        letters: cython.p_uint = cython.address(self.letters[0])
        length: cython.int = self.length
        at: cython.Py_ssize_t = 0
        while at < size:
            code: cython.uint = word[at]
            at += 1
            if code >= 0xC0:
                code &= 0x1F if code < 0xE0 else 0x0F if code < 0xF0 else 0x07
                while at < size and word[at] & 0xC0 == 0x80:
                    code = code << 6 | word[at] & 0x3F
                    at += 1
            letters[length] = code
            length += 1
        self.length = length
