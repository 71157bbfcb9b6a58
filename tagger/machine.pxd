cdef extern from * nogil:
    # Start to load an address into the cache. Where the compiler has no such hint, setup.py
    # defines it away.
    void prefetch "__builtin_prefetch" (const void* address)
