"""The array types that pass between modules, and the way kernels enlarge their buffers."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Bytes = NDArray[np.int8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]

CACHE_LINE = 64


def grown(array: ArrayLike, size: int) -> NDArray[Any]:
    """Copy `array` into one of at least `size` rows, with room to spare so growth is rare."""
    old = np.asarray(array)
    new = np.zeros((max(size, 2 * len(old)), *old.shape[1:]), old.dtype)
    new[: len(old)] = old
    return new


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts where a line of the processor's cache does."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)
