cdef struct Word:
    # UTF-8 that lies in someone else's buffer.
    const unsigned char* text
    Py_ssize_t size
