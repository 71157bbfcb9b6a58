cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.model.words.dictionary cimport Paradigm
from tagger.model.words.respelling cimport Respeller, Word
from tagger.model.words.spelling cimport Spelling

cdef enum:
    SUFFIXES = 6
    PREFIXES = 3


cdef struct Form:
    unsigned long long family
    # Once the lemmatiser has run: hashes of the lemma, of its last letters and of the edit that
    # leads to it, how many letters that edit cuts, and the lemma's paradigm, or NULL if unlisted.
    unsigned long long lemma
    const Paradigm* paradigm
    unsigned int lemma_ending, edit
    unsigned char cut
    # One more than the dictionary's own edit of the word, or 0 if it is unlisted.
    int listed_edit
    # Whether the lemma may depend on the analysis.
    unsigned char varies
    unsigned char casing
    int tag
    unsigned int shape
    # Hashes of the last and of the first 1, 2 and more letters.
    unsigned int suffixes[SUFFIXES]
    unsigned int prefixes[PREFIXES]
    # The word's number, and one more than that of its next form, or 0.
    int word, next


@cython.final
cdef class Forms:
    cdef readonly Py_ssize_t size
    cdef readonly bint dotless_i
    cdef unsigned long long[:, ::1] memory
    cdef Form* items
    cdef WordTable words
    # For each word, one more than the number of its first form.
    cdef int[::1] heads
    cdef Respeller respeller
    cdef Spelling spelling

    cdef void clear(self) noexcept
    cdef int add(self, const unsigned char* text, Py_ssize_t size, int tag) except -1 nogil
    cdef Word typed(self, Py_ssize_t form) noexcept nogil
    cdef Word canonical(self, Py_ssize_t form) noexcept nogil
    cdef void spell(self, Py_ssize_t form) noexcept nogil
    cdef int _add_form(self, int word, int tag) except -1 nogil
    cdef int _make_room(self) except -1
