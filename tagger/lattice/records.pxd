# The records that the lattice kernels keep in raw memory.

cdef enum:
    # A lattice has this much room after its last candidate. Copying a fixed block is quicker
    # than a loop whose length the processor cannot predict.
    BLOCK = 4


cdef struct Hypothesis:
    double score
    # The backward score.
    double future
    int history
    int state
    # The place of the state in its column of the lattice.
    int candidate
    # The place, within the step before, of the hypothesis that this one extends. If it is a sum
    # of several, the first.
    int parent


cdef struct Tables:
    const int* groups
    const float* to_group
    const float* to_state
    const int* successors
    Py_ssize_t group_count
    Py_ssize_t state_count


cdef inline bint needs_pruning(Py_ssize_t count, double best) noexcept nogil:
    # Pruning a few hypotheses would cost more than it saved, unless they must be rescaled.
    return count > 4 or not 1e-100 < best < 1e100
