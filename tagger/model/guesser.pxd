cimport cython

from tagger.model.words.dictionary cimport Entry
from tagger.model.words.spelling cimport Spelling
from tagger.model.words.vocabulary cimport Vocabulary


@cython.final
cdef class Guesser:
    cdef const signed char[::1] table
    cdef short[::1] bias
    cdef const float[::1] exponentials
    cdef Py_ssize_t tag_count
    cdef Py_ssize_t windows

    cdef void guess(self, const unsigned long long* keys, int count, float* shares) noexcept nogil


cdef int extract(Spelling word, Vocabulary vocabulary, unsigned long long* keys) noexcept nogil
cdef int _affixes(Spelling word, unsigned long long* keys) noexcept nogil
cdef int _inner_trigrams(Spelling word, unsigned long long* keys) noexcept nogil
cdef int _stems(Spelling word, Vocabulary vocabulary, unsigned long long* keys) noexcept nogil
cdef int _other_casings(Spelling word, Vocabulary vocabulary, unsigned long long* keys) noexcept nogil
cdef int _parts(Spelling word, Vocabulary vocabulary, unsigned long long* keys) noexcept nogil
cdef int _listing(Spelling word, Vocabulary vocabulary, unsigned long long* keys) noexcept nogil
cdef int _inflection(Spelling word, Entry entry, unsigned long long* keys) noexcept nogil
cdef int _lemma_tags(
    Spelling word, Vocabulary vocabulary, Entry entry, unsigned long long* keys
) noexcept nogil
cdef unsigned long long _key(
    Spelling word, int kind, unsigned long long value, int size, int tag
) noexcept nogil
