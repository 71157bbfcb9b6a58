# What the kernels use of Python's C API and Cython does not declare, or not as free of the GIL.

cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISUPPER(unsigned int code)
    bint Py_UNICODE_ISALPHA(unsigned int code)
    bint Py_UNICODE_ISDIGIT(unsigned int code)
    unsigned int Py_UNICODE_TOLOWER(unsigned int code)

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(object container)
    const char* utf8_or_null "PyUnicode_AsUTF8AndSize" (object text, Py_ssize_t* size) noexcept
