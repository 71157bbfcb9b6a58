from tagger.model.words.spelling cimport Spelling
from tagger.model.words.vocabulary cimport Vocabulary


cdef int extract(Spelling word, Vocabulary vocabulary, unsigned long long* keys) noexcept nogil
