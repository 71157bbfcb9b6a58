cimport cython

from tagger.tokenizer.boundary_classifier cimport BoundaryClassifier
from tagger.tokenizer.structs cimport Piece
from tagger.tokenizer.multiwords cimport Multiwords
from tagger.tokenizer.sentence_ends cimport SentenceReader


@cython.final
cdef class Splitting:
    cdef SentenceReader reader
    cdef BoundaryClassifier classifier
    cdef Multiwords rules
    cdef int spaced
    cdef bint ranges
    cdef bint has_broken_words
    cdef long long offset
    cdef Piece* buffer
    cdef Py_ssize_t words
    cdef Py_ssize_t sentences
    cdef Py_ssize_t multiwords
    cdef int[::1] starts
    cdef int[::1] ends
    cdef unsigned char[::1] joined
    cdef long long[::1] offsets
    cdef int[::1] bounds
    cdef int[::1] ranged

    cdef int _read(self) except -1 nogil
    cdef void _add_word(
        self, int start, int end, int first_character, int end_character
    ) noexcept nogil
    cdef int _letters_back(self, const Piece* token, int letters) noexcept nogil
    cdef int _character_at(self, const Piece* token, int position) noexcept nogil
    cdef void _add_parts(self, const Piece* token, int rule) noexcept nogil
