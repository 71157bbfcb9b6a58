cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.model.words.spelling cimport Spelling
from tagger.model.rescorers.student.records cimport Kernels, Layer


@cython.final
cdef class CompiledStudent:
    cdef Kernels kernels
    cdef int width
    cdef int hidden_units
    cdef WordTable rows
    cdef const signed char[:, ::1] table
    cdef const unsigned char[::1] sigmoid
    cdef list arrays
    cdef Layer projection, hidden
    # Each head's first scores, and its second.
    cdef Layer tag_head[2]
    cdef Layer analysis_head[2]
    # The analysis of each unit of that head, and where each tag's units start. None without it.
    cdef const int[::1] analyses
    cdef const int[::1] tag_units
    cdef readonly unsigned char[:, ::1] codes
    cdef Py_ssize_t coded_words

    cdef Layer _layer(self, object dense) except *
    cdef void encode(self, Spelling word, unsigned char* code) noexcept nogil
    cdef void _encode_rows(
        self, const signed char** rows, int count, unsigned char* code
    ) noexcept nogil
