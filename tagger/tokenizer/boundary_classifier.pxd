from libc.stdint cimport uint16_t, uint64_t

from tagger.tokenizer.structs cimport Piece


cdef class BoundaryClassifier:
    cdef const signed char[::1] weights
    cdef const uint16_t[::1] classes
    cdef int shift
    cdef float caution

    cdef bint decide(
        self, int question, int position, float rule, const uint64_t* features, int count
    ) noexcept nogil
    cdef uint64_t word_class(self, uint64_t key) noexcept nogil
    cdef bint is_abbreviation(self, const Piece* word) noexcept nogil
