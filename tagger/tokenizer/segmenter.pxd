from libc.stdint cimport int8_t, uint32_t, uint64_t

from tagger.corpus.word_table cimport WordTable
from tagger.tokenizer.structs cimport Cell, Cursor


cdef class Segmenter:
    cdef const int8_t[:, ::1] weights
    cdef const uint32_t[::1] words
    cdef unsigned char scripts[2048]
    cdef uint64_t[::1] found_whole
    cdef int shift
    cdef WordTable terms

    cdef inline Py_ssize_t _slot(self, uint64_t key) noexcept nogil
    cdef bint stays_whole(self, uint64_t key) noexcept nogil
    cdef int split(self, Cursor* cursor, Cell* cells) noexcept nogil
    cdef int _read(self, Cursor* cursor, Cell* cells) noexcept nogil
    cdef void _find_features(self, Cell* cells, int count) noexcept nogil
    cdef inline void _expect(self, uint64_t key) noexcept nogil
    cdef void _find_words(self, Cell* cells, int count) noexcept nogil
    cdef void _score(self, Cell* cells, int count) noexcept nogil
    cdef void _viterbi(self, Cell* cells, int count) noexcept nogil
    cdef inline long long _path(self, Cell* cells, int count, int end, int length) noexcept nogil
    cdef inline bint _may_cut(self, const Cell* cell) noexcept nogil
