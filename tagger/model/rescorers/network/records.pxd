# What the network keeps of each word.

from tagger.model.rescorers.network.vectors cimport UNITS

cdef enum:
    # How many traits belong to a word itself. Those of its sentence come after them.
    WORD_TRAITS = 12
    # The distances from -REACH to REACH have sums that are kept for each word.
    REACH = 2
    DISTANCES = 2 * REACH + 1
    # At least `weights.MAX_TEMPLATES`.
    MAX_JOINT_ROWS = 128


cdef struct Profile:
    unsigned long long traits[WORD_TRAITS]
    # Its column's first state and width, which tell a given tag from the word's own candidates.
    int state
    int width
    int doubtful
    # For each distance, its row of `sums`, or 0 if that has not been needed yet.
    int sums[DISTANCES]


cdef struct Query:
    # A word's candidates, and the place of the first among those of its sentence.
    const int* states
    Py_ssize_t first
    Py_ssize_t count
    # The sum of its features' rows so far, and the rows that are still to add.
    short sums[UNITS]
    int rows[MAX_JOINT_ROWS]
