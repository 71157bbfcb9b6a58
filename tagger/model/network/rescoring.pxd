cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.lattice.lattice cimport Lattice
from tagger.model.network.context cimport Context
from tagger.model.network.records cimport Profile
from tagger.model.rescorer cimport Rescorer


@cython.final
cdef class NetworkRescorer(Rescorer):
    cdef Context context
    cdef const signed char[:, ::1] table
    cdef const float[:, ::1] tag_vectors
    cdef const int[::1] templates
    cdef const long long[::1] template_bounds
    cdef const double[:, ::1] state_terms
    cdef double word_power
    cdef double network_power
    cdef double least_doubt
    cdef int[::1] rows

    cdef WordTable unknown_words
    cdef int[::1] profile_of
    cdef unsigned char[:, ::1] storage
    cdef Profile* profiles
    cdef int profile_count
    cdef short[:, ::1] sums
    cdef int sum_count

    cdef int[::1] sentence
    cdef Py_ssize_t length

    cdef int _forget(self) except -1 with gil
    cdef int _make_room(self) except -1 with gil
    cdef int _new_profile(
        self, const unsigned char* word, Py_ssize_t size, int known, Lattice lattice
    ) except -1 nogil
    cdef int _new_sum(self, Py_ssize_t position, int distance, int more) except -1 nogil
    cdef int _activate(self, Py_ssize_t position, float* hidden) except -1 nogil
    cdef void _reweigh(self, Lattice lattice, Py_ssize_t column, const float* hidden) noexcept nogil
