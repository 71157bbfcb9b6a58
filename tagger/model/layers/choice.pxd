from tagger.native cimport prefetch
from tagger.model.hashing cimport window

cpdef enum:
    # Parts under this number are a tag's own, and as many again are shared by all tags.
    TAG_PARTS = 128
    # So many parts are scored at once.
    LANES = 16
    # Neighbours may agree in so many attributes.
    ATTRIBUTES = 4

cdef enum:
    MAX_CANDIDATES = 640
    MAX_OWN_FEATURES = 8192
    MAX_WINDOWS = 160
    # The two sets of parts.
    OWN = 0
    SHARED = 1


cdef class Choice:
    cdef const signed char[::1] weights
    cdef Py_ssize_t cells
    cdef int unit

    cdef int size
    cdef int labels[MAX_CANDIDATES]
    cdef float scores[MAX_CANDIDATES]
    cdef const int* parts[MAX_CANDIDATES]
    cdef int part_counts[MAX_CANDIDATES]
    cdef int own_bounds[MAX_CANDIDATES + 1]
    cdef int own[MAX_OWN_FEATURES]
    # For each set of parts: how many it has, and where each feature's weights for them start.
    cdef int widths[2]
    cdef int window_counts[2]
    cdef int windows[2][MAX_WINDOWS]

    cdef void score(self) noexcept nogil
    cdef float total(self, const int* cells, int count) noexcept nogil
    cdef int best(self) noexcept nogil


cdef inline unsigned long long both(unsigned long long left, unsigned long long right) noexcept nogil:
    # A key for two things together.
    return (left + 2) * 0xA0761D6478BD642FULL + right


cdef inline int place(Choice choice, unsigned long long key, unsigned long long kind) noexcept nogil:
    # Where the weights of a feature start.
    return window((key + kind * 0xD6E8FEB86659FD93ULL) * 0x9E3779B97F4A7C15ULL, choice.cells)


cdef inline void clear(Choice choice) noexcept nogil:
    choice.size = choice.window_counts[OWN] = choice.window_counts[SHARED] = 0


cdef inline void add_candidate(Choice choice, int label, const int* parts, int count) noexcept nogil:
    if choice.size < MAX_CANDIDATES:
        choice.labels[choice.size] = label
        choice.parts[choice.size] = parts
        choice.part_counts[choice.size] = count
        choice.size += 1
        choice.own_bounds[choice.size] = choice.own_bounds[choice.size - 1]


cdef inline void add_own(Choice choice, int kind, unsigned long long key) noexcept nogil:
    # A feature of the latest candidate alone.
    cdef int at = choice.own_bounds[choice.size]
    if at < MAX_OWN_FEATURES:
        choice.own[at] = place(choice, key, kind)
        choice.own_bounds[choice.size] = at + 1


cdef inline void add_window(Choice choice, int parts, int kind, unsigned long long key) noexcept nogil:
    # A feature with a weight for each of the OWN or the SHARED parts.
    cdef int at = choice.window_counts[parts]
    if at < MAX_WINDOWS:
        choice.windows[parts][at] = place(choice, key, kind)
        prefetch(&choice.weights[choice.windows[parts][at]])
        choice.window_counts[parts] = at + 1


cdef inline int magnitude(int count) noexcept nogil:
    # 0, 1 and 2 stay apart, and larger counts fall into ever wider classes.
    return count if count < 3 else 3 + (count > 4) + (count > 9) + (count > 29) + (count > 199)
