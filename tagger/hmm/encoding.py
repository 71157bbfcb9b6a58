# cython: infer_types=True
"""The loops that turn Python sequences into flat arrays of numbers, and back."""

from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.long import PyLong_AsLongAndOverflow
from cython.cimports.cpython.ref import Py_INCREF

from tagger.arrays import Ints, Longs
from tagger.collector import Uncollected


def bounds_of(sequences: list[Any]) -> Longs:
    """Where each sequence would begin if all were laid end to end, and the total length."""
    bounds: cython.longlong[::1] = np.zeros(len(sequences) + 1, np.int64)
    for s in range(bounds.shape[0] - 1):
        bounds[s + 1] = bounds[s] + len(sequences[s])
    return np.asarray(bounds)


def encode(
    sequences: list[Any], total: cython.Py_ssize_t, index: dict[Any, int], numbered: cython.bint
) -> Ints:
    """The numbers of the `total` items, end to end. An item that is not in `index` gives -1."""
    codes: cython.int[::1] = np.full(total, -1, np.int32)
    size: cython.long = len(index)
    position: cython.Py_ssize_t = 0
    code: cython.long
    overflow: cython.int = 0
    for sequence in sequences:
        items: list[Any] = sequence if type(sequence) is list else as_list(sequence)
        for item in items:
            if numbered and type(item) is int:
                code = PyLong_AsLongAndOverflow(item, cython.address(overflow))
            else:
                try:
                    code = index.get(item, -1)
                except TypeError:
                    code = -1
            if 0 <= code < size and position < total:
                codes[position] = code
            position += 1
    return np.asarray(codes)


def as_list(sequence: Any) -> list[Any]:
    return sequence.tolist() if isinstance(sequence, np.ndarray) else list(sequence)


def decode_paths(
    path_type: Any,
    names: tuple[Any, ...],
    codes: cython.const_int[::1],
    bounds: cython.const_longlong[::1],
    log_probs: cython.const_double[::1],
) -> list[Any]:
    """A named tuple (names, log probability) for each sequence. The codes must be valid.

    With few states this takes longer than Viterbi, so it skips the usual constructors.
    """
    paths, new = [], tuple.__new__
    with Uncollected() as uncollected:
        hide = uncollected.hide
        for s in range(log_probs.shape[0]):
            first: cython.Py_ssize_t = bounds[s]
            length: cython.Py_ssize_t = bounds[s + 1] - first
            states = PyList_New(length)
            for i in range(length):
                name = names[codes[first + i]]
                Py_INCREF(name)
                PyList_SET_ITEM(states, i, name)
            paths.append(hide(new(path_type, (hide(states), log_probs[s]))))
    return paths
