"""Write out the lemmas that edit rules make of words."""

import cython
import numpy as np
from cython.cimports.tagger.model.layers.lemmatiser import CAPITALIZE, KEEP, LOWER, Rule
from cython.cimports.tagger.native import Py_UNICODE_TOLOWER, Py_UNICODE_TOUPPER

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.errors import CorpusError


def edited(words: Spans, rules: Ints, letters: cython.const_int[::1]) -> Spans:
    """What `EditRule.apply` gives for each word and row of `rules`, or else the word itself."""
    # No letter grows by more than half when its case changes.
    room = 2 * int((words.ends - words.starts).sum()) + 4 * int((rules[:, 5] - rules[:, 3]).sum())
    if room >= 2**31:
        raise CorpusError("a sentence is too long to lemmatise; split it into shorter ones")
    text: cython.p_const_uchar = words.data
    starts: cython.const_int[:] = words.starts
    ends: cython.const_int[:] = words.ends
    rows: cython.const_int[:, ::1] = rules
    data: cython.uchar[::1] = np.empty(room + 4, np.uint8)
    offsets: cython.int[::1] = np.zeros(len(words) + 1, np.int32)
    origin: cython.p_uchar = cython.address(data[0])
    out: cython.p_uchar = origin
    i: cython.Py_ssize_t
    at: cython.int
    with cython.nogil:
        for i in range(rows.shape[0]):
            rule: Rule = cython.cast(cython.pointer[Rule], cython.address(rows[i, 0]))[0]
            word: cython.p_const_uchar = text + starts[i]
            end: cython.p_const_uchar = text + ends[i]
            for at in range(rule.add_start, rule.add):
                out = _encode(letters[at], out)
            out = _recase(word, _before(end, rule.cut, word), rule.cut_start, rule.recasing, out)
            for at in range(rule.add, rule.stop):
                out = _encode(letters[at], out)
            if out - origin == offsets[i]:
                out = _recase(word, end, 0, KEEP, out)
            offsets[i + 1] = out - origin
    bounds = np.asarray(offsets)
    return Spans(origin[: out - origin], bounds[: len(words)], bounds[1:])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _before(
    at: cython.p_const_uchar, letters: cython.int, word: cython.p_const_uchar
) -> cython.p_const_uchar:
    """So many letters back, but not past the start of the word."""
    while letters and at > word:
        at -= 1
        letters -= at[0] & 0xC0 != 0x80
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _recase(
    word: cython.p_const_uchar,
    end: cython.p_const_uchar,
    skipped: cython.int,
    case: cython.int,
    out: cython.p_uchar,
) -> cython.p_uchar:
    """Copy all but the first `skipped` letters of some UTF-8, and return where the copy ends."""
    place: cython.int = 0
    while word < end:
        code: cython.uint = word[0]
        word += 1
        if code >= 0xC0:
            code &= 0x1F if code < 0xE0 else 0x0F if code < 0xF0 else 0x07
            while word < end and word[0] & 0xC0 == 0x80:
                code = code << 6 | word[0] & 0x3F
                word += 1
        if case == CAPITALIZE and place == 0:
            code = Py_UNICODE_TOUPPER(code)
        elif case in (LOWER, CAPITALIZE) and not ord("a") <= code <= ord("z"):
            code = Py_UNICODE_TOLOWER(code)
        if place >= skipped:
            out = _encode(code, out)
        place += 1
    return out


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _encode(code: cython.uint, out: cython.p_uchar) -> cython.p_uchar:
    if code < 0x80:
        out[0] = code
        return out + 1
    more: cython.int = 1 + (code >= 0x800) + (code >= 0x10000)
    out[0] = (0xFF80 >> more | code >> 6 * more) & 0xFF
    at: cython.int
    for at in range(1, more + 1):
        out[at] = 0x80 | code >> 6 * (more - at) & 0x3F
    return out + more + 1
