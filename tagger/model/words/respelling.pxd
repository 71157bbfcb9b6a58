cimport cython

from tagger.corpus.word_table cimport WordTable


cdef struct Word:
    # UTF-8 that lies in someone else's buffer.
    const unsigned char* text
    Py_ssize_t size


@cython.final
cdef class Respeller:
    cdef unsigned char[::1] kinds
    cdef WordTable clusters
    cdef WordTable spellings
    cdef int[::1] spelling_of
    cdef unsigned char[::1] buffer

    cdef int respell(self, Word* word) except -1 nogil
    cdef inline int _kind(self, const Word* word, Py_ssize_t* at) except -1 nogil
    cdef int _learn_kind(self, unsigned int code) except -1 with gil
    cdef Py_ssize_t _append(
        self, const unsigned char* cluster, Py_ssize_t size, Py_ssize_t filled
    ) except -1 nogil
    cdef int _learn_cluster(self, const unsigned char* cluster, Py_ssize_t size) except -1 with gil
    cdef int _make_room(self, Py_ssize_t size) except -1 with gil
