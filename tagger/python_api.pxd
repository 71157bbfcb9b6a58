# What the kernels use of Python's C API and Cython does not declare, or not as free of the GIL.

from cpython.ref cimport PyObject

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
