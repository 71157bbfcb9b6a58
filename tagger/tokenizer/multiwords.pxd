cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.tokenizer.boundary_classifier cimport BoundaryClassifier
from tagger.tokenizer.structs cimport Piece


@cython.final
cdef class Multiwords:
    cdef WordTable wholes
    cdef WordTable endings
    cdef unsigned char[::1] sieve
    cdef int longest_ending
    cdef bint bare_endings
    cdef int[::1] bounds
    cdef int[:, ::1] parts
    cdef readonly bytes spellings

    cdef int find(self, const unsigned char* text, const Piece* token) noexcept nogil
    cdef bint applies(self, BoundaryClassifier classifier, int rule, const unsigned char* text, const Piece* token) noexcept nogil
