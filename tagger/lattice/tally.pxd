cimport cython


@cython.final
cdef class Tally:
    cdef long long[::1] keys
    cdef double[::1] sums
    cdef Py_ssize_t size

    cdef void add(self, long long key, double weight) noexcept nogil
    cdef int reserve(self, Py_ssize_t more) except -1 nogil
