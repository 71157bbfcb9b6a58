cimport cython

from tagger.native cimport prefetch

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


cdef inline void expect(Lookup lookup, unsigned long long later, unsigned long long soon) noexcept nogil:
    # Start to fetch what two keys will need. Waiting for memory is most of a search.
    cdef int row = lookup.buckets[soon >> lookup.shift]
    prefetch(&lookup.buckets[later >> lookup.shift])
    prefetch(&lookup.rows[row])
    prefetch(&lookup.counts[row])
