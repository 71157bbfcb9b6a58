"""Find the members of JSON objects, one a line, without making a string of any of them."""

from typing import NamedTuple

import cython
import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans

MAX_DEPTH = cython.declare(cython.const[cython.int], 200)
QUOTE = cython.declare(cython.const[cython.int], 34)
BACKSLASH = cython.declare(cython.const[cython.int], 92)

# The functions below take a position in text that ends in a zero byte, as `bytes` do. They return
# the position after what they read, or -1 if it is not there.


class Members(NamedTuple):
    """The members of each object, in order. Keys are without their quotes."""

    keys: Spans
    values: Spans
    # The number of each member's object, and where each object starts.
    owners: Ints
    object_starts: Ints


class NotAnObject(Exception):
    """Its argument is the position of the line."""


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spaces(text: cython.p_const_uchar, at: cython.int) -> cython.int:
    while text[at] in b" \t\r":
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _margin(text: cython.p_const_uchar, at: cython.int) -> cython.int:
    """Around an object there may be byte-order marks and no-break spaces too."""
    while True:
        at = _spaces(text, at)
        if text[at] == 0xC2 and text[at + 1] == 0xA0:
            at += 2
        elif text[at] == 0xEF and text[at + 1] == 0xBB and text[at + 2] == 0xBF:
            at += 3
        else:
            return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _string(text: cython.p_const_uchar, at: cython.int) -> cython.int:
    if text[at] != QUOTE:
        return -1
    at += 1
    _digit: cython.int
    while text[at] != QUOTE:
        if text[at] < 32:
            return -1
        if text[at] == BACKSLASH:
            at += 1
            if text[at] == ord("u"):
                for _digit in range(4):
                    at += 1
                    if text[at] not in b"0123456789abcdefABCDEF":
                        return -1
            elif text[at] not in b'"\\/bfnrt':
                return -1
        at += 1
    return at + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits(text: cython.p_const_uchar, at: cython.int) -> cython.int:
    start: cython.int = at
    while ord("0") <= text[at] <= ord("9"):
        at += 1
    return at if at > start else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word(text: cython.p_const_uchar, at: cython.int, word: cython.p_const_char) -> cython.int:
    while word[0]:
        if text[at] != word[0]:
            return -1
        at += 1
        word += 1
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _number_or_constant(text: cython.p_const_uchar, at: cython.int) -> cython.int:
    if text[at] in b"tfn":
        return max(_word(text, at, b"true"), _word(text, at, b"false"), _word(text, at, b"null"))
    at += text[at] == ord("-")
    # Python writes these, though JSON lacks them.
    if text[at] in b"NI":
        return max(_word(text, at, b"NaN"), _word(text, at, b"Infinity"))
    at = at + 1 if text[at] == ord("0") else _digits(text, at)
    if at >= 0 and text[at] == ord("."):
        at = _digits(text, at + 1)
    if at >= 0 and text[at] in b"eE":
        at = _digits(text, at + 2 if text[at + 1] in b"+-" else at + 1)
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _colon(text: cython.p_const_uchar, at: cython.int) -> cython.int:
    if at < 0:
        return -1
    at = _spaces(text, at)
    return _spaces(text, at + 1) if text[at] == ord(":") else -1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _value(text: cython.p_const_uchar, at: cython.int, depth: cython.int) -> cython.int:
    if at < 0 or depth > MAX_DEPTH:
        return -1
    if text[at] == QUOTE:
        return _string(text, at)
    if text[at] not in b"[{":
        return _number_or_constant(text, at)
    closing: cython.uchar = ord("]") if text[at] == ord("[") else ord("}")
    at = _spaces(text, at + 1)
    if text[at] == closing:
        return at + 1
    while True:
        if closing == ord("}"):
            at = _colon(text, _string(text, at))
        at = _value(text, at, depth + 1)
        if at < 0:
            return -1
        at = _spaces(text, at)
        if text[at] != ord(","):
            return at + 1 if text[at] == closing else -1
        at = _spaces(text, at + 1)


def scan_members(data: bytes) -> Members:
    """Check that each line is an object, or blank, and find its members.

    As in JSON text sequences, a record separator may stand in place of a line feed.
    """
    text: cython.p_const_uchar = data
    size: cython.int = len(data)
    # The shortest member is `"":0,` and the shortest object `{}` and a line feed.
    found_array = np.empty((5, size // 5 + 1), np.int32)
    start_array = np.empty(size // 3 + 1, np.int32)
    found: cython.int[:, ::1] = found_array
    object_starts: cython.int[::1] = start_array
    members: cython.int = 0
    objects: cython.int = 0
    line: cython.int = 0
    with cython.nogil:
        while line < size:
            at: cython.int = _margin(text, line)
            if text[at] == ord("{"):
                object_starts[objects] = at
                at = _spaces(text, at + 1)
                more: cython.bint = text[at] != ord("}")
                while more:
                    key_end: cython.int = _string(text, at)
                    start: cython.int = _colon(text, key_end)
                    end: cython.int = _value(text, start, 1)
                    if end < 0:
                        break
                    found[0, members], found[1, members] = at + 1, key_end - 1
                    found[2, members], found[3, members] = start, end
                    found[4, members] = objects
                    members += 1
                    at = _spaces(text, end)
                    more = text[at] == ord(",")
                    at = _spaces(text, at + more)
                if more or text[at] != ord("}"):
                    break
                objects += 1
                at = _margin(text, at + 1)
            if at < size and text[at] not in b"\n\x1e":
                break
            line = at + 1
    if line < size:
        raise NotAnObject(line)
    key_starts, key_ends, starts, ends, owners = found_array[:, :members].copy()
    keys, values = Spans(data, key_starts, key_ends), Spans(data, starts, ends)
    return Members(keys, values, owners, start_array[:objects].copy())


def scan_strings(values: Spans) -> tuple[Spans, Ints]:
    """The items of values that `scan_members` found, still escaped, and how many each one has.

    `null` is an empty string. The count is -1 for anything but an array of those and strings.
    """
    text: cython.p_const_uchar = values.data
    value_starts: cython.const_int[::1] = values.starts
    value_ends: cython.const_int[::1] = values.ends
    item_array = np.empty((2, int((values.ends - values.starts).sum()) // 3 + 1), np.int32)
    count_array = np.full(len(values), -1, np.int32)
    items: cython.int[:, ::1] = item_array
    counts: cython.int[::1] = count_array
    kept: cython.int = 0
    value: cython.Py_ssize_t
    with cython.nogil:
        for value in range(counts.shape[0]):
            if value_starts[value] == value_ends[value] or text[value_starts[value]] != ord("["):
                continue
            found: cython.int = kept
            at: cython.int = _spaces(text, value_starts[value] + 1)
            while text[at] in b'"n':
                end: cython.int = _string(text, at) if text[at] == QUOTE else at + 4
                items[0, found] = at + 1
                items[1, found] = end - 1 if text[at] == QUOTE else at + 1
                found += 1
                at = _spaces(text, end)
                at = _spaces(text, at + (text[at] == ord(",")))
            if text[at] == ord("]"):
                counts[value] = found - kept
                kept = found
    return Spans(values.data, item_array[0, :kept].copy(), item_array[1, :kept].copy()), count_array
