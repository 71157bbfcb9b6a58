cimport cython

from tagger.native cimport prefetch

cdef enum:
    VALUE_BITS = 24


cdef struct Range:
    int first
    int stop


@cython.final
cdef class Dictionary:
    cdef const unsigned long long[::1] rows
    cdef const short[::1] counts
    cdef const int[::1] buckets
    cdef int shift

    cdef Range find(self, unsigned long long key) noexcept nogil


cdef inline int value_at(Dictionary dictionary, int row) noexcept nogil:
    return dictionary.rows[row] & ((1 << VALUE_BITS) - 1)


cdef inline void expect(
    Dictionary dictionary, unsigned long long later, unsigned long long soon
) noexcept nogil:
    # Start to fetch what two keys will need. Waiting for memory is most of a search.
    cdef int row = dictionary.buckets[soon >> dictionary.shift]
    prefetch(&dictionary.buckets[later >> dictionary.shift])
    prefetch(&dictionary.rows[row])
    prefetch(&dictionary.counts[row])
