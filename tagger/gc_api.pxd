# The garbage collector's part of Python's C API, which Cython does not declare.

cdef extern from "Python.h":
    bint PyObject_GC_IsTracked(object container)
    void PyObject_GC_Track(object container)
    void PyObject_GC_UnTrack(object container)
