from tagger.corpus.word_table cimport WordTable
from tagger.model.words.spelling cimport Spelling


cdef int find_rows(Spelling word, WordTable rows, int* found) noexcept nogil
