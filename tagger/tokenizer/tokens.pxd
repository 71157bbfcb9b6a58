from tagger.tokenizer.boundary_classifier cimport BoundaryClassifier
from tagger.tokenizer.structs cimport Piece

cdef int _link_size(const Piece* first) noexcept nogil
cdef int _address_size(const Piece* first) noexcept nogil
cdef int _number_size(const Piece* first) noexcept nogil
cdef int _digits_after(const Piece* mark, const char* marks) noexcept nogil
cdef int _emoticon_size(const Piece* eyes) noexcept nogil
cdef inline int _fixed_size(const Piece* first) noexcept nogil
cdef bint _is_infix(const Piece* mark) noexcept nogil
cdef bint _rule_joins(BoundaryClassifier classifier, const Piece* first, const Piece* right) noexcept nogil
cdef inline bint _goes_on(const Piece* after) noexcept nogil
cdef bint _is_for_segmenter(BoundaryClassifier classifier, const Piece* right) noexcept nogil
cdef float _apostrophe_rule(BoundaryClassifier classifier, const unsigned char* text, const Piece* piece) noexcept nogil
cdef bint _starts_token(
    BoundaryClassifier classifier, const unsigned char* text, const Piece* first, const Piece* right
) noexcept nogil
cdef inline bint _may_join(BoundaryClassifier classifier, const Piece* left, const Piece* right) noexcept nogil
cdef int join_pieces(
    BoundaryClassifier classifier, const unsigned char* text, const Piece* pieces, int count, Piece* tokens
) noexcept nogil
