cimport cython

from tagger.model.layers.choice cimport Choice
from tagger.model.layers.dictionary cimport Dictionary, Range
from tagger.model.layers.forms cimport Form, Forms
from tagger.model.words.spelling cimport Spelling


cdef struct Known:
    # The word's rows in the dictionary, and how often it had this tag.
    Range rows
    int count
    # With this tag, its commonest two analyses; and its commonest with another tag.
    int usual
    int second
    int elsewhere
    bint settled


@cython.final
cdef class Morphology:
    cdef readonly object stored
    cdef const int[::1] tag_bounds
    cdef const int[::1] part_bounds
    cdef const int[::1] parts
    cdef const int[::1] settling_counts
    cdef const int[::1] widths
    cdef int shared_width
    cdef bint reads_lemmas
    cdef Dictionary words
    cdef Dictionary endings

    cdef Known look_up(self, const Form* form, int held_out) noexcept nogil


@cython.final
cdef class Analyser:
    cdef Morphology model
    cdef readonly Choice choice
    cdef Forms forms
    cdef const int[::1] ids
    cdef int[::1] analyses
    cdef int[:, ::1] memory
    cdef Known* known
    cdef int[::1] settled
    cdef int[::1] expected
    cdef Spelling spelling
    cdef Form edge
    cdef int tag

    cdef void describe(
        self, Py_ssize_t i, Py_ssize_t first, Py_ssize_t stop, Known known, int held_out
    ) noexcept nogil
    cdef void _add_candidates(self, const Form* form, Known known, int held_out) noexcept nogil
    cdef inline bint _has(self, int analysis) noexcept nogil
    cdef void _add_matching(self, const int[:, ::1] values, const int* given) noexcept nogil
    cdef inline void _add_candidate(self, int analysis) noexcept nogil
    cdef void _describe_spelling(self, const Form* form, Known known) noexcept nogil
    cdef void _describe_inside(self, Py_ssize_t number) noexcept nogil
    cdef void _describe_neighbours(
        self, Py_ssize_t i, Py_ssize_t first, Py_ssize_t stop, Known known
    ) noexcept nogil
    cdef void _describe_far(self, Py_ssize_t i, Py_ssize_t end, int step, int kind) noexcept nogil
    cdef void _describe_parts(self, int kind, int analysis) noexcept nogil
    cdef inline const Form* _form(self, Py_ssize_t i, Py_ssize_t first, Py_ssize_t stop) noexcept nogil
    cdef inline void _add(self, int kind, unsigned long long key) noexcept nogil
    cdef inline void _add_shared(self, int kind, unsigned long long key) noexcept nogil
