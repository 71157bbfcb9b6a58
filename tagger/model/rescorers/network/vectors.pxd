cdef enum:
    # The size of the context network's hidden layer. Saved models depend on it.
    UNITS = 64
    # It is that of two networks side by side, which were trained apart.
    MEMBER_UNITS = UNITS // 2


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
