cimport cython

cdef enum:
    VALUE_BITS = 24


cdef struct Range:
    int first
    int stop


@cython.final
cdef class Lookup:
    cdef const unsigned long long[::1] rows
    cdef const short[::1] counts
    cdef const int[::1] buckets
    cdef int shift

    cdef Range find(self, unsigned long long key) noexcept nogil


cdef inline int value_at(Lookup lookup, int row) noexcept nogil:
    return lookup.rows[row] & ((1 << VALUE_BITS) - 1)
