cdef extern from * nogil:
    # Start to load an address into the cache. Where the compiler has no such hint, setup.py
    # defines it away.
    void prefetch "__builtin_prefetch" (const void* address)


cdef enum:
    # A lattice has this much room after its last candidate. Reading a fixed block is quicker
    # than a loop whose length the processor cannot predict.
    BLOCK = 4
