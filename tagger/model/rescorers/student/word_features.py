"""What the student sees of a word. Each feature is a 64-bit key, which may have a row of weights.

Saved models hold these keys, so none may be redefined.
"""

import cython
import numpy as np
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.model.rescorers.student.records import KEY_COUNT
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.native import prefetch

from tagger.arrays import Longs
from tagger.corpus.batch import Spans

# The places of a word's keys. In a new word, the two from STEM on stand in for the first two.
WORD = cython.declare(cython.int, 0)
CASED_WORD = cython.declare(cython.int, 1)
STEM = cython.declare(cython.int, 2)
ENDING = cython.declare(cython.int, 3)
OWN_KEYS, STAND_IN_KEYS = slice(WORD, STEM), slice(STEM, ENDING + 1)


def key_table(keys: cython.const_longlong[::1]) -> WordTable:
    """A table from each key to its place."""
    table: WordTable = WordTable(capacity=keys.shape[0])
    at: cython.Py_ssize_t
    for at in range(keys.shape[0]):
        table.add_key(keys[at])
    return table


def keys_of(words: Spans, rows: WordTable) -> Longs:
    """[word, place]: its keys, with 0 for none. Stems are looked for among `rows`."""
    data: cython.p_const_uchar = words.data
    starts: cython.const_int[:] = words.starts
    ends: cython.const_int[:] = words.ends
    keys: cython.ulonglong[:, ::1] = np.zeros((len(words), KEY_COUNT), np.uint64)
    spelling: Spelling = Spelling()
    word: cython.Py_ssize_t
    for word in range(keys.shape[0]):
        spelling.read(data + starts[word], ends[word] - starts[word])
        _write_keys(spelling, cython.address(keys[word, 0]))
        _write_stem(spelling, rows, cython.address(keys[word, 0]))
    return np.asarray(keys).view(np.int64)


def find_rows(word: Spelling, rows: WordTable, found: cython.p_int) -> cython.int:
    """Write the rows of the word's features, and return how many there are."""
    keys = cython.declare(cython.ulonglong[KEY_COUNT])
    _write_keys(word, keys)
    place: cython.int
    for place in range(KEY_COUNT):
        prefetch(cython.address(rows.slots[rows._home(keys[place])]))
    if rows.find_key(keys[WORD]) < 0:
        _write_stem(word, rows, keys)
    count: cython.int = 0
    for place in range(KEY_COUNT):
        found[count] = rows.find_key(keys[place])
        count += found[count] >= 0
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write_keys(word: Spelling, keys: cython.p_ulonglong) -> cython.void:
    length: cython.int = word.length
    keys[WORD] = mix(word.prefixes[length], WORD)
    keys[CASED_WORD] = mix(mix(word.prefixes[length], word.casing), CASED_WORD)
    keys[STEM] = keys[ENDING] = 0
    keys[4] = word.shape
    keys[5] = mix(word.casing, min(length, 10))
    # The Unicode block tells a new emoji or currency sign from a new letter.
    keys[6] = mix(word.letters[0] >> (7 if word.letters[0] > 0x7F else 5), 0) if length else 0
    keys[7] = mix(word.suffixes[min(length, 1)], word.casing)
    keys[8] = mix(word.suffixes[min(length, 3)], word.casing)
    size: cython.int
    for size in range(1, 6):
        keys[8 + size] = word.suffixes[size] if size < length else 0
    for size in range(1, 5):
        keys[13 + size] = word.prefixes[size] if size < length else 0
    place: cython.int
    for place in range(ENDING + 1, KEY_COUNT):
        keys[place] = mix(keys[place], place) if keys[place] else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write_stem(word: Spelling, rows: WordTable, keys: cython.p_ulonglong) -> cython.void:
    """The last part of a compound, or else the longest known word that this one starts with."""
    part: cython.ulonglong = 0
    at: cython.int
    if word.last_part_start:
        for at in range(word.last_part_start, word.length):
            part = mix(part, word.letters[at])
        keys[STEM], keys[ENDING] = mix(part, WORD), mix(2, ENDING)
        if rows.find_key(keys[STEM]) >= 0:
            return
    for at in range(1, min(word.length - 3, 5) + 1):
        keys[STEM] = mix(word.prefixes[word.length - at], WORD)
        keys[ENDING] = mix(word.suffixes[at], ENDING)
        if rows.find_key(keys[STEM]) >= 0:
            return
    keys[STEM], keys[ENDING] = 0, mix(1, ENDING)
