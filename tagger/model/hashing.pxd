# Saved models depend on these two functions, so they can never change.

cdef inline unsigned long long mix(unsigned long long key, unsigned long long value) noexcept nogil:
    key = (key + value + 1) * 0x9E3779B97F4A7C15ULL
    return key ^ (key >> 31)


cdef inline Py_ssize_t window(unsigned long long key, Py_ssize_t windows) noexcept nogil:
    return (key >> 32) * windows >> 32


cdef enum:
    MAX_FEATURES = 64
    # The guesser adds up the weights of this many tags at once.
    LANES = 32
    # At least `limits.MAX_TAGS`, and a multiple of LANES.
    MAX_SCORES = 4096
