from libc.stdint cimport uint32_t, uint64_t

from tagger.tokenizer.structs cimport Cursor, Letter, Piece

cdef inline uint32_t _code_at(const unsigned char* text, int position, int size) noexcept nogil
cdef inline uint32_t _han_at(const unsigned char* text, int position, int size) noexcept nogil
cdef inline uint32_t _three_bytes(const unsigned char* text, int position, int size) noexcept nogil
cdef uint32_t _decode(const unsigned char* text, int position, int size) noexcept nogil
cdef void _skip_gap(Cursor* cursor, Piece* first) noexcept nogil
cdef void _read_word(Cursor* cursor, int limit, uint32_t first, Piece* piece) noexcept nogil
cdef void _read_symbol(Cursor* cursor, int limit, uint32_t first, Piece* piece) noexcept nogil
cdef bint read_letter(Cursor* cursor, Letter* letter) noexcept nogil
cdef int read_chunk(Cursor* cursor, Piece* pieces) noexcept nogil
cdef uint64_t fingerprint(const unsigned char* text, int start, int end) noexcept nogil
cdef bint is_superscript(const unsigned char* text, const Piece* piece) noexcept nogil
cdef int step_back(const unsigned char* text, int start, int end) noexcept nogil
cdef int letters_back(const unsigned char* text, const Piece* piece, int count) noexcept nogil
cdef uint64_t last_letters(const unsigned char* text, const Piece* piece, int count) noexcept nogil
