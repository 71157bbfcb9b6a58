from tagger.model.layers.choice cimport Choice


cdef class Examples:
    cdef Choice choice

    cdef int pose(self, Py_ssize_t example) noexcept nogil
