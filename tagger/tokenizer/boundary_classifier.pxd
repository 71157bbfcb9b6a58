from libc.stdint cimport uint16_t, uint32_t, uint64_t

from tagger.corpus.word_table cimport WordTable
from tagger.tokenizer.structs cimport Piece


cdef class BoundaryClassifier:
    cdef const signed char[::1] weights
    cdef const uint16_t[::1] classes
    cdef int shift
    cdef const uint32_t[::1] traits
    cdef bint has_traits
    cdef bint guesses_reporting_verbs
    cdef bint splits_units
    cdef bint spaced_words
    cdef bint spaced_numbers
    cdef int edition
    cdef bint unmarked_ends
    cdef bint opening_apostrophes
    cdef bint closing_apostrophes
    cdef uint64_t clitic_class
    cdef WordTable final_marks
    cdef WordTable inner_marks
    cdef bint unspaced
    cdef bint training

    cdef bint decide(
        self, int question, int position, float rule, const uint64_t* features, int count
    ) noexcept nogil
    cdef uint64_t word_class(self, uint64_t key) noexcept nogil
    cdef bint has(self, uint64_t key, int trait) noexcept nogil
    cdef bint is_final_mark(self, const Piece* piece) noexcept nogil
    cdef bint word_has(self, const Piece* word, int trait) noexcept nogil
    cdef bint is_abbreviation(self, const Piece* word) noexcept nogil
