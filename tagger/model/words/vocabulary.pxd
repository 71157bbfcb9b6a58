cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.model.words.dictionary cimport Dictionary
from tagger.model.words.spelling cimport Spelling


@cython.final
cdef class Vocabulary:
    cdef readonly WordTable words
    cdef WordTable families
    cdef unsigned long long[::1] sieve
    cdef readonly int[::1] family_of
    cdef readonly int[::1] capital_of
    cdef readonly int[::1] ending_of
    cdef short[:, :, ::1] family_tags
    cdef int[::1] lower_case_words
    cdef readonly bint dotless_i
    cdef readonly Dictionary dictionary
    cdef WordTable headwords
    cdef int[:, :, ::1] inflections

    cdef void spell(self, int word, Spelling spelling) noexcept nogil
    cdef int family(self, Spelling spelling) noexcept nogil
    cdef int family_tag(self, unsigned long long family_key) noexcept nogil
    cdef bint lists_in_lower_case(self, Spelling spelling) noexcept nogil
    cdef inline int _find(self, unsigned long long key) noexcept nogil
