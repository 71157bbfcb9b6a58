cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.model.words.spelling cimport Spelling
from tagger.model.words.vocabulary cimport Vocabulary


@cython.final
cdef class Context:
    cdef Vocabulary vocabulary
    cdef const double[::1] frequency
    cdef const int[::1] tag_of_state
    cdef const double[::1] state_priors
    cdef const int[:, ::1] places
    cdef Py_ssize_t row_count
    cdef bint reads_sentence
    cdef Spelling spelling
    cdef unsigned long long[:, ::1] traits

    cdef int begin(self, Py_ssize_t length) except -1 nogil
    cdef unsigned long long* traits_at(self, Py_ssize_t position) noexcept nogil
    cdef double describe(
        self,
        const unsigned char* word,
        Py_ssize_t size,
        int known,
        Lattice lattice,
        Py_ssize_t column,
        unsigned long long* traits,
    ) noexcept nogil
    cdef double _describe_tags(
        self, Lattice lattice, Py_ssize_t column, unsigned long long* traits
    ) noexcept nogil
    cdef int spelling_rows(self, int* rows) noexcept nogil
    cdef void close_sentence(self, Py_ssize_t length) noexcept nogil
    cdef void template_rows(
        self, Py_ssize_t position, const int* templates, Py_ssize_t count, int* rows
    ) noexcept nogil
