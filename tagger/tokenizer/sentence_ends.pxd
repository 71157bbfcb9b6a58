cimport cython

from tagger.tokenizer.boundary_classifier cimport BoundaryClassifier
from tagger.tokenizer.structs cimport Cursor, Piece


@cython.final
cdef class SentenceReader:
    cdef bytes data
    cdef BoundaryClassifier classifier
    cdef Cursor cursor
    cdef Piece* buffer
    cdef Piece* pieces
    cdef int room
    cdef int count
    cdef int ahead
    cdef int open_until
    cdef bint looked_past_end

    cdef int advance(self) noexcept nogil
    cdef void _read_ahead(self) noexcept nogil
    cdef int _prose_rule(self, int first, int end, int mark) noexcept nogil
    cdef float _rule(self, int first, int end, int mark) noexcept nogil
    cdef bint _ends(self, int first) noexcept nogil
    cdef bint _ends_unspaced(self, int first) noexcept nogil
    cdef bint ends_at_wide_stop(self) noexcept nogil
    cdef bint _ends_however_it_began(self) noexcept nogil
    cdef int last_sure_end(self, bint in_step) noexcept nogil
