# cython: infer_types=True
"""The loops that turn Python sequences into flat arrays of numbers, and back."""

from typing import Any

import cython
import numpy as np

from tagger.arrays import Ints


def encode(sequences: list[list[Any]], index: dict[Any, int], numbered: cython.bint) -> Ints:
    """The numbers of all items, end to end. An item that is not in `index` gives -1."""
    codes: cython.int[::1] = np.empty(sum(map(len, sequences)), np.int32)
    size: cython.long = len(index)
    position: cython.Py_ssize_t = 0
    for sequence in sequences:
        for item in sequence:
            if position == codes.shape[0]:
                raise RuntimeError("a sequence grew while it was being read")
            code: cython.long
            try:
                code = item if numbered and type(item) is int else index.get(item, -1)
            except (TypeError, OverflowError):
                code = -1
            codes[position] = code if 0 <= code < size else -1
            position += 1
    return np.asarray(codes)[:position]


def decode(
    codes: cython.const_int[::1], bounds: cython.const_longlong[::1], names: tuple[Any, ...]
) -> list[list[Any]]:
    """One list of names for each sequence. The codes must be valid."""
    sequences = []
    for s in range(bounds.shape[0] - 1):
        first: cython.Py_ssize_t = bounds[s]
        length: cython.Py_ssize_t = bounds[s + 1] - first
        sequence: list[Any] = [None] * length
        for i in range(length):
            sequence[i] = names[codes[first + i]]
        sequences.append(sequence)
    return sequences
