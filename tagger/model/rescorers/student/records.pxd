# The records that the student's kernels work on.

cdef enum:
    # Every layer's width is a multiple of this, so that no loop has a remainder.
    LANES = 64
    MAX_WIDTH = 256
    MAX_UNITS = 4 * MAX_WIDTH
    # The features of a word.
    KEY_COUNT = 18


cdef struct Layer:
    # [unit, input], of the kernels' own type of weight.
    const void* weights
    const int* biases
    const int* scales
    int width


cdef struct Kernels:
    # The size in bytes of a weight and of an activation.
    int number_bytes
    # The build's ZERO, which a layer's biases must make up for.
    int zero
    void (*embed)(const signed char** rows, int count, int width, void* vector) noexcept nogil
    void (*project)(
        const Layer* layer, const void* vector, const unsigned char* sigmoid, unsigned char* code
    ) noexcept nogil
    void (*contextualize)(const unsigned char** codes, int count, int width, void* out) noexcept nogil
    void (*hidden)(const Layer* layer, const void* inputs, int count, void* out) noexcept nogil
    void (*score)(
        const Layer* layer, const void* inputs, const int* units, int count, int* scores
    ) noexcept nogil


cdef extern from *:
    # The build makes them bytes where the processor has a dot product of bytes, and else shorts.
    ctypedef short Weight "STUDENT_WEIGHT"
    ctypedef short Activation "STUDENT_ACTIVATION"
    # A weight is multiplied by a Factor: an activation less ZERO. That is 128 on ARM, whose dot
    # product wants both bytes signed, and else 0.
    ctypedef short Factor "STUDENT_FACTOR"
    const int ZERO "STUDENT_ZERO"
    # The text of the compiler's macro for the build's instructions, which is 1 if it used them.
    const char* INSTRUCTIONS "Py_STRINGIFY(STUDENT_SET)"
