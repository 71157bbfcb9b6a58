cimport cython


@cython.final
cdef class Guesser:
    cdef const signed char[::1] table
    cdef short[::1] bias
    cdef const float[::1] exponentials
    cdef Py_ssize_t tag_count
    cdef Py_ssize_t windows

    cdef void guess(self, const unsigned long long* keys, int count, float* shares) noexcept nogil
