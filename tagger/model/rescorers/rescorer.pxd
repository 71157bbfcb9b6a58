from tagger.lattice.lattice cimport Lattice
from tagger.model.words.respelling cimport Word


cdef class Rescorer:
    # For each word of the sentence, the tag that it must keep or -1. It may be NULL.
    cdef const int* given
    cdef readonly bint chooses_analyses
    cdef const double[::1] priors
    cdef const double[::1] state_terms
    # Of each candidate of the word in hand, against its best.
    cdef double[::1] odds

    cdef void expect(self, int known) noexcept nogil
    cdef int begin(self, Py_ssize_t length) except -1 nogil
    cdef int note(
        self, const unsigned char* word, Py_ssize_t size, int known, Lattice lattice
    ) except -1 nogil
    cdef int rescore(self, Lattice lattice) except -1 nogil
    cdef int analyse(
        self, const Word* words, Py_ssize_t length, const int* known, const int* tags, int* analyses
    ) except -1 nogil
    cdef void reweigh(self, Lattice lattice, Py_ssize_t first, int count, double floor) noexcept nogil
