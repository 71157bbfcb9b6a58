"""Check UTF-8 and count in it, without decoding it, which would hold the GIL."""

from typing import Any, NamedTuple

import cython
import numpy as np

from tagger.arrays import Longs


class Extent(NamedTuple):
    valid: bool
    characters: int
    line_feeds: int


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_wrong(
    third: cython.uchar, second: cython.uchar, previous: cython.uchar, byte: cython.uchar
) -> cython.uchar:
    """Whether `byte` cannot follow those three. It has no branch, so its loop is vectorised."""
    continues: cython.uchar = byte & 0xC0 == 0x80
    must_continue: cython.uchar = (previous >= 0xC0) | (second >= 0xE0) | (third >= 0xF0)
    never_used: cython.uchar = (byte & 0xFE == 0xC0) | (byte > 0xF4)
    overlong: cython.uchar = (previous == 0xE0) & (byte < 0xA0) | (previous == 0xF0) & (byte < 0x90)
    surrogate: cython.uchar = (previous == 0xED) & (byte > 0x9F)
    too_large: cython.uchar = (previous == 0xF4) & (byte > 0x8F)
    return (continues ^ must_continue) | never_used | overlong | surrogate | too_large


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _has_wrong_byte(text: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.bint:
    """The first three bytes are taken on trust."""
    wrong: cython.uchar = 0
    at: cython.Py_ssize_t
    for at in range(3, size):
        wrong |= _is_wrong(text[at - 3], text[at - 2], text[at - 1], text[at])
    return wrong


def measure(data: bytes) -> Extent:
    text: cython.p_const_uchar = data
    size: cython.Py_ssize_t = len(data)
    continuations: cython.Py_ssize_t = 0
    line_feeds: cython.Py_ssize_t = 0
    all_bits: cython.uchar = 0
    start: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        # Counts that fit a byte let a vector take the most bytes at once.
        for start in range(0, size, 240):
            continued: cython.uchar = 0
            fed: cython.uchar = 0
            for at in range(start, min(start + 240, size)):
                continued += text[at] & 0xC0 == 0x80
                fed += text[at] == 10
                all_bits |= text[at]
            continuations += continued
            line_feeds += fed
        wrong: cython.bint = all_bits >= 0x80 and _has_wrong_byte(text, size)
    opening, closing = b"   " + data[:3], (b"   " + data[-3:])[-3:] + b" "
    wrong = wrong or _has_wrong_byte(opening, len(opening)) or _has_wrong_byte(closing, 4)
    return Extent(not wrong, size - continuations, line_feeds)


def count_lines(data: bytes) -> int:
    """The number of line feeds; many times quicker than `bytes.count`."""
    text: cython.p_const_uchar = data
    size: cython.Py_ssize_t = len(data)
    line_feeds: cython.uint = 0
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(size):
            line_feeds += text[at] == 10
    return line_feeds


def in_characters(data: bytes, positions: Any) -> Longs:
    """Positions in `data`, which count bytes, as counts of characters."""
    if data.isascii():
        return positions
    continuations = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 == 0x80)
    return positions - np.searchsorted(continuations, positions)


def in_bytes(data: bytes, positions: Any) -> Longs:
    """The reverse of `in_characters`."""
    if data.isascii():
        return positions
    return np.flatnonzero(np.frombuffer(data + b" ", np.uint8) & 0xC0 != 0x80)[positions]


def line_indices(data: bytes, positions: Any) -> Longs:
    """How many line feeds come before each position."""
    return np.searchsorted(np.flatnonzero(np.frombuffer(data, np.uint8) == 10), positions)
