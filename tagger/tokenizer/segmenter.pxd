from libc.stdint cimport int8_t, uint16_t, uint32_t, uint64_t

from tagger.tokenizer.structs cimport Cursor, Letter

cdef enum:
    WINDOW = 200  # Letters that are decoded at once. A longer token takes several windows.
    LONGEST_WORD = 24  # In letters, of the words that are looked up.
    FEATURES = 21
    WORD_FEATURES = 5


# A letter, and the place before it.
cdef struct Cell:
    Letter letter
    uint32_t rows[FEATURES]  # The rows of the weights that its features have.
    int scores[4]  # For each label.
    uint32_t lengths  # As bits: the lengths of the known words that end here.
    uint16_t known[LONGEST_WORD + 1]  # What is known of each of those.
    int best  # The score of the best split of the letters before this one.
    int previous  # Where the last word of that split starts.
    bint starts_word


cdef class Segmenter:
    cdef const int8_t[:, ::1] weights
    cdef const uint32_t[::1] words
    cdef unsigned char scripts[2048]
    cdef int shift

    cdef Py_ssize_t _slot(self, uint64_t key) noexcept nogil
    cdef bint stays_whole(self, uint64_t key) noexcept nogil
    cdef int split(self, Cursor* cursor, Cell* cells) noexcept nogil
    cdef int _read(self, Cursor* cursor, Cell* cells) noexcept nogil
    cdef void _find_features(self, Cell* cells, int count) noexcept nogil
    cdef void _score(self, Cell* cells, int count) noexcept nogil
    cdef void _viterbi(self, Cell* cells, int count) noexcept nogil
    cdef bint _may_cut(self, const Cell* cell) noexcept nogil
