cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.lattice.records cimport Hypothesis
from tagger.lattice.search cimport BeamSearch
from tagger.lattice.tally cimport Tally


@cython.final
cdef class ForwardBackward(BeamSearch):
    cdef int _forward(
        self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, bint keep
    ) except -1 nogil
    cdef double _total(self, Py_ssize_t length) noexcept nogil
    cdef double _log_total(self, Py_ssize_t length) noexcept nogil
    cdef int _backward(
        self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, double* posteriors, Tally arcs
    ) except -1 nogil
    cdef inline int _retreat(
        self, Lattice lattice, Py_ssize_t column, Py_ssize_t step, double* posteriors, Tally arcs
    ) except -1 nogil
    cdef inline int _count(
        self, Tally arcs, Hypothesis* source, int state, double uses
    ) except -1 nogil
