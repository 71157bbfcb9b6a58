cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.model.spelling cimport Spelling
from tagger.model.vocabulary cimport Vocabulary


@cython.final
cdef class Context:
    cdef Vocabulary vocabulary
    cdef const double[::1] frequency
    cdef const int[::1] tag_of_state
    cdef const double[::1] state_priors
    cdef const int[:, ::1] places
    cdef Py_ssize_t row_count
    cdef Spelling spelling

    cdef Py_ssize_t length
    cdef unsigned long long[:, ::1] traits
    cdef int[:, ::1] spelling_rows

    cdef int note(
        self, const unsigned char* word, Py_ssize_t size, int known, Lattice lattice, bint spelled
    ) except -1 nogil
    cdef void _note_tags(self, Lattice lattice, unsigned long long* traits) noexcept nogil
    cdef void _note_spelling(self) noexcept nogil
    cdef void close_sentence(self) noexcept nogil
    cdef int features(self, Py_ssize_t position, int* rows) noexcept nogil
