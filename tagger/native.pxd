# The C functions that kernels all over the package call.

from cpython.ref cimport PyObject
from libc.math cimport sqrtf

# Python's C API, where Cython does not declare it, or not as free of the GIL.
cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISUPPER(unsigned int code)
    bint Py_UNICODE_ISALPHA(unsigned int code)
    bint Py_UNICODE_ISDIGIT(unsigned int code)
    unsigned int Py_UNICODE_TOLOWER(unsigned int code)
    unsigned int Py_UNICODE_TOUPPER(unsigned int code)

cdef extern from "Python.h":
    void list_set "PyList_SET_ITEM" (object items, Py_ssize_t index, PyObject* stolen)
    PyObject* tuple_item "PyTuple_GET_ITEM" (PyObject* items, Py_ssize_t index)
    bint is_str "PyUnicode_CheckExact" (PyObject* text)
    bint is_ascii "PyUnicode_IS_COMPACT_ASCII" (PyObject* text)
    const char* ascii_data "(const char*) PyUnicode_DATA" (PyObject* text)
    Py_ssize_t ascii_size "PyUnicode_GET_LENGTH" (PyObject* text)
    const char* utf8_or_null "PyUnicode_AsUTF8AndSize" (PyObject* text, Py_ssize_t* size) noexcept
    bint PyObject_GC_IsTracked(object container)
    void PyObject_GC_Track(object container)
    void PyObject_GC_UnTrack(object container)

cdef extern from * nogil:
    # Start to load an address into the cache. Where the compiler has no such hint, setup.py
    # defines it away.
    void prefetch "__builtin_prefetch" (const void* address)


cdef inline float adagrad(float* squares, float squared_gradient, float step) noexcept nogil:
    # Add to a weight's sum of squared gradients, and shrink its step by that sum's root.
    squares[0] += squared_gradient
    return step / sqrtf(squares[0])
