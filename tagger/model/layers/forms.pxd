cimport cython

from tagger.model.words.spelling cimport Spelling

cdef enum:
    SUFFIXES = 6
    PREFIXES = 3
    # Loops look up to twice this far ahead, so there are that many blank forms after the last.
    AHEAD = 6


cdef struct Form:
    unsigned long long family
    # Hashes of the lemma and of the edit that leads to it, once the lemmatiser has run.
    unsigned long long lemma
    unsigned int edit
    unsigned int shape
    # Hashes of the last and of the first 1, 2 and more letters.
    unsigned int suffixes[SUFFIXES]
    unsigned int prefixes[PREFIXES]
    short tag
    unsigned char casing
    unsigned char cut


@cython.final
cdef class Forms:
    cdef readonly object words
    cdef readonly object word_ids
    cdef readonly object tags
    cdef readonly object ids
    cdef readonly Py_ssize_t size
    cdef object memory
    cdef Form* items
    cdef const unsigned char* text
    cdef const int[::1] starts
    cdef const int[::1] ends

    cdef void spell(self, Py_ssize_t form, Spelling spelling) noexcept nogil
