cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.lattice.search cimport BeamSearch


@cython.final
cdef class Viterbi(BeamSearch):
    cdef int best_path(
        self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, int* path
    ) except -1 nogil
    cdef int _fill(self, Lattice lattice, Py_ssize_t first, Py_ssize_t stop, bint whole) except -1 nogil
