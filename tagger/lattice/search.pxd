cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.lattice.records cimport Hypothesis, Tables
from tagger.lattice.tally cimport Tally


@cython.final
cdef class LatticeSearch:
    cdef object automaton
    cdef Tables tables
    cdef int start
    cdef int edge
    cdef double beam

    cdef unsigned char[:, ::1] storage
    cdef Hypothesis* trellis
    cdef long long[::1] steps
    cdef double[::1] scales
    # If it is set, the backward pass adds the expected uses of each transition to it.
    cdef Tally arcs

    cdef int viterbi(
        self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, int* path
    ) except -1 nogil
    cdef int forward_backward(
        self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, double* posteriors
    ) except -1 nogil
    cdef double log_total(self, Py_ssize_t length) noexcept nogil
    cdef inline int _forward(
        self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, bint summing
    ) except -1 nogil
    cdef Py_ssize_t _prune(
        self, Py_ssize_t step, Py_ssize_t count, double best
    ) noexcept nogil
    cdef int _retreat(
        self, Lattice lattice, Py_ssize_t column, Py_ssize_t step, double* posteriors
    ) except -1 nogil
    cdef inline int _count(self, Hypothesis* source, int state, double uses) except -1 nogil
    cdef inline double _finished(self, Py_ssize_t hypothesis) noexcept nogil
    cdef inline double _ending(self, Hypothesis* last) noexcept nogil
    cdef int _make_room(self, Py_ssize_t steps, Py_ssize_t hypotheses) except -1 with gil
