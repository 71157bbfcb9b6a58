from tagger.model.spelling cimport Spelling
from tagger.model.vocabulary cimport Vocabulary


cdef int extract(Spelling word, Vocabulary vocabulary, unsigned long long* keys) noexcept nogil
