"""Pick out, with no GIL, the few words that need a closer look."""

import cython
import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _space_size(text: cython.p_const_uchar) -> cython.int:
    """How many bytes the white space at `text` has, by Unicode's definition; 0 if it is none."""
    if text[0] <= ord(" "):
        return 0x09 <= text[0] <= 0x0D or text[0] >= 0x1C
    if text[0] == 0xC2:
        return 2 * (text[1] == 0x85 or text[1] == 0xA0)
    if not 0xE1 <= text[0] <= 0xE3:
        return 0
    code: cython.int = (text[0] & 15) << 12 | (text[1] & 63) << 6 | text[2] & 63
    return 3 * (
        0x2000 <= code <= 0x200A or code in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
    )


def badly_spaced(strings: Spans) -> Flags:
    """Whether each string has white space at an edge, or twice in a row."""
    text: cython.p_const_uchar = strings.data
    starts: cython.const_int[::1] = np.ascontiguousarray(strings.starts)
    ends: cython.const_int[::1] = np.ascontiguousarray(strings.ends)
    flag_array = np.zeros(len(strings), np.uint8)
    flags: cython.uchar[::1] = flag_array
    row: cython.Py_ssize_t
    at: cython.int
    with cython.nogil:
        for row in range(starts.shape[0]):
            after_space: cython.int = starts[row]
            for at in range(starts[row], ends[row]):
                size: cython.int = _space_size(text + at)
                if size:
                    flags[row] |= at == after_space or at + size == ends[row]
                    after_space = at + size
    return flag_array.view(np.bool_)


def starting_with(strings: Spans, byte: cython.char, shortest: cython.int) -> Ints:
    """The indices of the strings that begin with `byte`, and are no shorter than `shortest`."""
    text: cython.p_const_char = strings.data
    starts: cython.const_int[::1] = np.ascontiguousarray(strings.starts)
    ends: cython.const_int[::1] = np.ascontiguousarray(strings.ends)
    row_array = np.empty(len(strings), np.int32)
    rows: cython.int[::1] = row_array
    found: cython.int = 0
    row: cython.int
    with cython.nogil:
        for row in range(starts.shape[0]):
            if text[starts[row]] == byte and ends[row] - starts[row] >= shortest:
                rows[found] = row
                found += 1
    return row_array[:found]
