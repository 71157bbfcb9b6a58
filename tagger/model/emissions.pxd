cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.model.guesser cimport Guesser
from tagger.model.words.spelling cimport Spelling
from tagger.model.words.vocabulary cimport Vocabulary


@cython.final
cdef class Emissions:
    cdef Vocabulary vocabulary
    cdef Guesser guesser
    cdef const long long[::1] count_bounds
    cdef const int[::1] count_tags
    cdef const double[::1] counts
    cdef const int[::1] family_rows
    cdef const int[::1] ending_rows
    cdef const int[:, ::1] state_table
    cdef const double[::1] inverse_priors
    cdef double guess_weight
    cdef double floor
    cdef int max_candidates
    cdef bint follows_lower_case
    cdef const double[::1] lower_case_rates
    cdef object marks
    cdef Spelling spelling
    cdef float[::1] shares
    cdef float[::1] lower_case_shares

    cdef int consider(self, const unsigned char* word, Py_ssize_t size, int known) except -1 nogil
    cdef void _guess(self, float* shares) noexcept nogil
    cdef void _add_counts(self, int known, float* shares) noexcept nogil
    cdef bint _consider_lower_case(self) noexcept nogil
    cdef void _follow_lower_case(self) noexcept nogil
    cdef void restrict(self, const int* allowed, Py_ssize_t count) noexcept nogil
    cdef int add_column(self, Lattice lattice, double floor) except -1 nogil
