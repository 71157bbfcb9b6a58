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
    cdef bint dotless_i
    cdef unsigned long long shape
    # Where to note the kind, size and tag of each feature that is extracted, or NULL.
    cdef int* notes

    cdef void read(self, const unsigned char* word, Py_ssize_t size) noexcept nogil
    cdef void drop_capitals(self) noexcept nogil
    cdef void _describe(self) noexcept nogil
    cdef void _decode(self, const unsigned char* word, Py_ssize_t size) noexcept nogil
