cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.model.network.context cimport Context


@cython.final
cdef class Rescorer:
    cdef Context context
    cdef const signed char[:, ::1] table
    cdef const float[:, ::1] tag_vectors
    cdef const double[::1] state_terms
    cdef double word_power
    cdef double network_power
    cdef int[::1] rows

    cdef int note(
        self, const unsigned char* word, Py_ssize_t size, int known, Lattice lattice
    ) except -1 nogil
    cdef void rescore(self, Lattice lattice) noexcept nogil
    cdef void _activate(self, Py_ssize_t position, float* hidden) noexcept nogil
    cdef void _reweigh(self, Lattice lattice, Py_ssize_t column, const float* hidden) noexcept nogil
