cimport cython

from tagger.lattice.lattice cimport Lattice
from tagger.model.words.spelling cimport Spelling
from tagger.model.words.vocabulary cimport Vocabulary

cdef enum:
    # The size of the context network's hidden layer. Saved models depend on it.
    UNITS = 64
    # It is that of two networks side by side, which were trained apart.
    MEMBER_UNITS = UNITS // 2
    # How many traits belong to a word itself. Those of its sentence come after them.
    WORD_TRAITS = 12
    # The distances from -REACH to REACH have sums that are kept for each word.
    REACH = 2
    DISTANCES = 2 * REACH + 1
    # At least `weights.MAX_TEMPLATES`.
    MAX_JOINT_ROWS = 128


@cython.final
cdef class Context:
    cdef Vocabulary vocabulary
    cdef const double[::1] frequency
    cdef const int[::1] tag_of_state
    cdef const double[::1] state_priors
    cdef const int[:, ::1] places
    cdef Py_ssize_t row_count
    cdef bint reads_sentence
    cdef Spelling spelling
    cdef unsigned long long[:, ::1] traits

    cdef int begin(self, Py_ssize_t length) except -1 nogil
    cdef unsigned long long* traits_at(self, Py_ssize_t position) noexcept nogil
    cdef double describe(
        self,
        const unsigned char* word,
        Py_ssize_t size,
        int known,
        Lattice lattice,
        Py_ssize_t column,
        unsigned long long* traits,
    ) noexcept nogil
    cdef double _describe_tags(
        self, Lattice lattice, Py_ssize_t column, unsigned long long* traits
    ) noexcept nogil
    cdef int spelling_rows(self, int* rows) noexcept nogil
    cdef void close_sentence(self, Py_ssize_t length) noexcept nogil
    cdef void template_rows(
        self, Py_ssize_t position, const int* templates, Py_ssize_t count, int* rows
    ) noexcept nogil


cdef inline float dot(const float* left, const float* right, int size) noexcept nogil:
    # Eight running sums, since a compiler may not reorder one sum to use vector instructions.
    cdef float sums[8]
    cdef int block, lane
    for lane in range(8):
        sums[lane] = 0
    for block in range(size // 8):
        for lane in range(8):
            sums[lane] += left[8 * block + lane] * right[8 * block + lane]
    for lane in range(4):
        sums[lane] += sums[lane + 4]
    return (sums[0] + sums[2]) + (sums[1] + sums[3])
