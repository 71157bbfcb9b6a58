cimport cython


@cython.final
cdef class WordTable:
    cdef unsigned long long[::1] slots
    cdef unsigned char[::1] text
    cdef long long[::1] offsets
    cdef int shift
    cdef int size

    cdef void clear(self) noexcept nogil
    cdef int find(self, const unsigned char* word, Py_ssize_t length) noexcept nogil
    cdef unsigned long long expect(self, const unsigned char* word, Py_ssize_t length) noexcept nogil
    cdef int find_expected(
        self, unsigned long long key, const unsigned char* word, Py_ssize_t length
    ) noexcept nogil
    cdef int add(self, const unsigned char* word, Py_ssize_t length) except -1 nogil
    cdef int find_key(self, unsigned long long key) noexcept nogil
    cdef int add_key(self, unsigned long long key) except -1 nogil
    cdef inline int _number_in(self, Py_ssize_t slot) noexcept nogil
    cdef inline Py_ssize_t _home(self, unsigned long long key) noexcept nogil
    cdef inline Py_ssize_t _slot(
        self, unsigned long long key, const unsigned char* word, Py_ssize_t length
    ) noexcept nogil
