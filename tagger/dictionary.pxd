cimport cython

from tagger.python_api cimport Py_UNICODE_TOLOWER

cdef enum:
    # No listed form or lemma has more bytes than this, and no form more entries.
    MAX_WORD_BYTES = 128
    MAX_ENTRIES = 16
    PARADIGM_EDITS = 4
    # The longest length that `lengths` tells from the others.
    LONG = 15


cdef struct Listing:
    # The entries of a form, in any casing. It is not listed if the two are equal.
    int first
    int stop


cdef struct Paradigm:
    # A word class or a band of frequency, whose meaning is the source's own. 0 is none.
    int word_class
    # How many forms the lemma has, itself included.
    int size
    # Those of its edits that are commonest in the whole dictionary, in that order, and then zeros.
    int edits[PARADIGM_EDITS]


cdef struct Headword:
    # The lemma in UTF-8. Its size is 0 for a form that was listed without one.
    const unsigned char* text
    int size
    # Headwords that inflect alike share a paradigm, and its number.
    int paradigm_number
    const Paradigm* paradigm


@cython.final
cdef class Dictionary:
    cdef readonly object tables
    cdef readonly bint dotless_i
    cdef const unsigned int[:, ::1] entries
    cdef const int[::1] buckets
    cdef const unsigned short[::1] length_masks
    cdef const unsigned char* lemma_text
    cdef const int[::1] lemma_starts
    cdef const int[::1] lemma_ends
    cdef const int[::1] paradigm_of
    cdef const int[:, ::1] paradigms

    cdef Listing find(self, const unsigned char* word, Py_ssize_t size) noexcept nogil
    cdef Listing find_key(self, unsigned long long key) noexcept nogil
    cdef int best_entry(self, Listing listing, int casing) noexcept nogil
    cdef int find_lemma(self, const unsigned char* word, Py_ssize_t size) noexcept nogil
    cdef Headword headword(self, int entry) noexcept nogil


cdef int lower_letters(
    const unsigned char* word, Py_ssize_t size, bint dotless_i, unsigned int* letters, int* casing
) noexcept nogil
cdef unsigned long long key_of(const unsigned int* letters, int length) noexcept nogil
cdef int edit_between(
    const unsigned int* form, int form_length, const unsigned int* lemma, int lemma_length
) noexcept nogil


cdef inline unsigned int lower(unsigned int letter, bint dotless_i) noexcept nogil:
    if letter == 73 and dotless_i:  # I
        return 0x131  # ı
    if letter < 0x80:
        return letter + 32 if 65 <= letter <= 90 else letter
    return Py_UNICODE_TOLOWER(letter)


cdef inline unsigned long long extend(unsigned long long key, unsigned int letter) noexcept nogil:
    # The key of a form with one more letter, which is in lower case. That of no letters is 0.
    # Σ has two small letters, so ς counts as σ.
    key = (key ^ (letter + (letter == 0x3C2) + 1)) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 32)


cdef inline Py_ssize_t place(unsigned long long key, Py_ssize_t places) noexcept nogil:
    return (key >> 32) * places >> 32


cdef inline int casing_of(Dictionary dictionary, int entry) noexcept nogil:
    # 0 for `word`, 1 for `Word` and 2 for any other use of capitals.
    return dictionary.entries[entry, 1] & 3


cdef inline unsigned int lengths(Dictionary dictionary, unsigned long long key) noexcept nogil:
    # Given the key of two letters: bit n is clear if no form of n letters starts with them.
    return dictionary.length_masks[place(key, dictionary.length_masks.shape[0])]
