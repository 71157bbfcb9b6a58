from libc.math cimport sqrtf


cdef inline float adagrad(float* squares, float squared_gradient, float step) noexcept nogil:
    # Add to a weight's sum of squared gradients, and shrink its step by that sum's root.
    squares[0] += squared_gradient
    return step / sqrtf(squares[0])
