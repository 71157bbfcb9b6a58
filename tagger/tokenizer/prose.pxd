from tagger.tokenizer.boundary_classifier cimport BoundaryClassifier
from tagger.tokenizer.structs cimport Cursor, Piece

cdef int footnote_start(
    BoundaryClassifier classifier, const unsigned char* text, const Piece* pieces, int first, int end
) noexcept nogil
cdef bint is_list_marker(const Piece* pieces, int count) noexcept nogil
cdef bint starts_item(
    BoundaryClassifier classifier, const Piece* sentence, int count, int ahead
) noexcept nogil
cdef bint is_ordinal(const Piece* pieces, int first, int stop) noexcept nogil
cdef bint is_shortened(BoundaryClassifier classifier, const Piece* word) noexcept nogil
cdef bint may_be_shortened(
    BoundaryClassifier classifier, const Piece* word, const Piece* following
) noexcept nogil
cdef int ends_after_abbreviation(
    BoundaryClassifier classifier, const Piece* word, const Piece* following, int ahead
) noexcept nogil
cdef int reporting_verb(
    BoundaryClassifier classifier, Cursor* cursor, const Piece* name, int count
) noexcept nogil
cdef int run_on(BoundaryClassifier classifier, const Piece* chunk, int count) noexcept nogil
cdef int mend_word(
    BoundaryClassifier classifier, const unsigned char* text, Piece* following, int ahead
) noexcept nogil
cdef bint is_file_type(BoundaryClassifier classifier, const Piece* dot) noexcept nogil
cdef bint is_unit(BoundaryClassifier classifier, const Piece* first, const Piece* unit) noexcept nogil
cdef bint is_clitic(BoundaryClassifier classifier, const unsigned char* text, const Piece* mark) noexcept nogil
