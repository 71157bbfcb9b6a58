cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.lattice.lattice cimport Lattice
from tagger.model.rescorers.network.context cimport DISTANCES, MAX_JOINT_ROWS, UNITS, WORD_TRAITS, Context
from tagger.model.rescorers.rescorer cimport Rescorer


cdef struct Profile:
    unsigned long long traits[WORD_TRAITS]
    # Its column's first state and width, which tell a given tag from the word's own candidates.
    int state
    int width
    int doubtful
    # For each distance, its row of `sums`, or 0 if that has not been needed yet.
    int sums[DISTANCES]


cdef struct Query:
    # A word's candidates, and the place of the first among those of its sentence.
    const int* states
    Py_ssize_t first
    Py_ssize_t count
    # The sum of its features' rows so far, and the rows that are still to add.
    short sums[UNITS]
    int rows[MAX_JOINT_ROWS]


@cython.final
cdef class NetworkRescorer(Rescorer):
    cdef Context context
    cdef const signed char[:, ::1] table
    cdef const float[:, ::1] tag_vectors
    cdef const int[::1] templates
    cdef const long long[::1] template_bounds
    cdef Py_ssize_t joint_templates
    cdef float word_power
    cdef float network_power
    cdef float sure_lead
    cdef double floor
    cdef double least_doubt
    cdef int[::1] rows
    # For each candidate of the sentence.
    cdef float[::1] log_shares
    cdef float[::1] scores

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
    cdef int _expect_sums(self, Py_ssize_t position) except -1 nogil
    cdef int _score_sentence(self, Lattice lattice, const long long* bounds) except -1 nogil
    cdef void _add_sums(self, Py_ssize_t position, short* out) noexcept nogil
    cdef Py_ssize_t _find_rows(self, Py_ssize_t position, int group, int* rows) noexcept nogil
    cdef void _add_rows(self, const int* rows, Py_ssize_t count, short* out) noexcept nogil
    cdef float _score(self, Query* query) noexcept nogil
    cdef void _find_odds(self, const float* scores, int count) noexcept nogil
