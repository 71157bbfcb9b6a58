cimport cython


@cython.final
cdef class Lattice:
    cdef long long[::1] bounds
    cdef int[::1] states
    cdef double[::1] weights
    cdef Py_ssize_t length
    cdef Py_ssize_t filled

    cdef void clear(self) noexcept nogil
    cdef int reserve(self, Py_ssize_t candidates) except -1 nogil
    cdef int _grow(self, Py_ssize_t candidates) except -1 nogil
    cdef void add(self, int state, double weight) noexcept nogil
    cdef void keep(self, Py_ssize_t candidate) noexcept nogil
    cdef void close_column(self) noexcept nogil
    cdef int copy_column(self, Lattice source, int column) except -1 nogil
    cdef Py_ssize_t copy_columns(
        self, Lattice source, const int* columns, Py_ssize_t count
    ) except -1 nogil
