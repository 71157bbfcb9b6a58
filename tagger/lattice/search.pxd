from tagger.lattice.records cimport Hypothesis, Tables


cdef class BeamSearch:
    cdef object automaton
    cdef Tables tables
    cdef int start
    cdef int edge
    cdef double beam

    cdef unsigned char[:, ::1] storage
    cdef Hypothesis* trellis
    cdef long long[::1] steps
    cdef double[::1] scales
    cdef Py_ssize_t runs

    cdef int begin(self, Py_ssize_t length) except -1 nogil
    cdef Py_ssize_t prune(self, Hypothesis* found, Py_ssize_t count, double best) noexcept nogil
    cdef double ending(self, Hypothesis* last) noexcept nogil
    cdef int make_room(self, Py_ssize_t steps, Py_ssize_t hypotheses) except -1 with gil
