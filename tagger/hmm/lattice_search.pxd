cimport cython

from tagger.hmm.lattice cimport Lattice
from tagger.hmm.tally cimport Tally


@cython.final
cdef class LatticeSearch:
    cdef const int[::1] groups
    cdef const float[:, ::1] to_group
    cdef const float[:, ::1] to_state
    cdef const int[:, ::1] successors
    cdef int start
    cdef int edge
    cdef double beam

    cdef double[::1] scores
    cdef double[::1] futures
    cdef int[::1] histories
    cdef int[::1] states
    cdef int[::1] parents
    cdef int[::1] place_of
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
    cdef int _forward(
        self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, bint summing
    ) except -1 nogil
    cdef inline int _advance(
        self, Lattice lattice, Py_ssize_t column, Py_ssize_t step, bint summing
    ) except -1 nogil
    cdef inline void _prune(self, Py_ssize_t step, Py_ssize_t count, double best) noexcept nogil
    cdef int _retreat(
        self, Lattice lattice, Py_ssize_t column, Py_ssize_t step, double* posteriors
    ) except -1 nogil
    cdef inline int _count(self, Py_ssize_t hypothesis, int state, double uses) except -1 nogil
    cdef inline double _transition(self, Py_ssize_t hypothesis, int state) noexcept nogil
    cdef inline int _successor(self, Py_ssize_t hypothesis, int state) noexcept nogil
    cdef double _log_total(self, Py_ssize_t length) noexcept nogil
