# What the network keeps of each word.

cdef enum:
    # How many traits belong to a word itself. Those of its sentence come after them.
    WORD_TRAITS = 12
    # The distances from -REACH to REACH have sums that are kept for each word.
    REACH = 2
    DISTANCES = 2 * REACH + 1


cdef struct Profile:
    unsigned long long traits[WORD_TRAITS]
    # Its column's first state and width, which tell a given tag from the word's own candidates.
    int state
    int width
    int doubtful
    # For each distance, its row of `sums`, or 0 if that has not been needed yet.
    int sums[DISTANCES]
