cimport cython

cdef enum:
    # No lemma has more bytes than this, and no form more entries.
    MAX_LEMMA_BYTES = 128
    MAX_ENTRIES = 16
    PARADIGM_EDITS = 4


cdef struct Listing:
    # The numbers of a form's entries, in any casing. It is not listed if the two are equal.
    int first
    int stop


cdef struct Paradigm:
    # A word class or a band of frequency, whose meaning is the source's own. 0 is none.
    int word_class
    # How many forms the lemma has, itself included.
    int size
    # The first of their edits but 0, in rising order, and then zeros.
    int edits[PARADIGM_EDITS]


cdef struct Entry:
    # That of the form, as in `Spelling`.
    int casing
    # The change of ending from form to lemma. 0 is none, 1 the dictionary's commonest, and so on.
    int edit
    # The number of the lemma with its word class.
    int headword
    # In UTF-8. Its size is 0 for a form that was listed without one.
    const unsigned char* lemma
    int lemma_size
    # Headwords that inflect alike share a paradigm, and its number.
    int paradigm_number
    const Paradigm* paradigm


@cython.final
cdef class Dictionary:
    cdef readonly object tables
    cdef readonly bint dotless_i
    cdef const unsigned char[:, ::1] entries
    cdef int casing_bit, edit_bit, headword_bit, end_bit
    cdef const int[::1] buckets
    cdef const unsigned char* lemma_text
    cdef const int[::1] lemma_starts
    cdef const int[::1] lemma_ends
    cdef const int[::1] paradigm_of
    cdef const int[:, ::1] paradigms

    cdef Listing find(self, unsigned long long key) noexcept nogil
    cdef int best_entry(self, Listing listing, int casing) noexcept nogil
    cdef int find_lemma(self, unsigned long long key) noexcept nogil
    cdef Entry entry(self, int number) noexcept nogil
    cdef inline int _field(self, Py_ssize_t number, int first_bit, int stop_bit) noexcept nogil
