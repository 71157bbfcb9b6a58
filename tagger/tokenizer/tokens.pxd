from tagger.tokenizer.boundary_classifier cimport BoundaryClassifier
from tagger.tokenizer.structs cimport Piece

cdef int _link_end(const Piece* pieces, int count, int first) noexcept nogil
cdef int _address_end(const Piece* pieces, int count, int first) noexcept nogil
cdef int _number_end(const Piece* pieces, int count, int first) noexcept nogil
cdef int _digits_after(const Piece* pieces, int count, int index, const char* marks) noexcept nogil
cdef int _emoticon_end(const Piece* pieces, int count, int first) noexcept nogil
cdef bint _is_infix(const Piece* pieces, int count, int index) noexcept nogil
cdef bint _rule_joins(
    BoundaryClassifier classifier, const Piece* pieces, int count, int first, int index
) noexcept nogil
cdef inline int _fixed_end(const Piece* pieces, int count, int first) noexcept nogil
cdef bint _is_for_segmenter(BoundaryClassifier classifier, const Piece* pieces, int count, int index) noexcept nogil
cdef float _apostrophe_rule(BoundaryClassifier classifier, const unsigned char* text, const Piece* pieces, int count, int index) noexcept nogil
cdef bint _starts_token(
    BoundaryClassifier classifier, const unsigned char* text, const Piece* pieces, int count, int first, int index
) noexcept nogil
cdef int join_pieces(
    BoundaryClassifier classifier, int spaced, const unsigned char* text, const Piece* pieces, int count, Piece* tokens
) noexcept nogil
