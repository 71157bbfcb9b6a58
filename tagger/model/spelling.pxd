cimport cython


@cython.final
cdef class Spelling:
    cdef unsigned int[::1] letters
    cdef unsigned long long[::1] prefixes
    cdef unsigned long long[::1] suffixes
    cdef int length
    cdef int casing
    cdef int first_part_end
    cdef int last_part_start
    cdef unsigned int ending
    cdef bint capital
    cdef unsigned long long shape

    cdef void read(self, const unsigned char* word, Py_ssize_t size) noexcept nogil
    cdef void _decode(self, const unsigned char* word, Py_ssize_t size) noexcept nogil
