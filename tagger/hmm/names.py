# cython: infer_types=True
"""The names of states or symbols, and the loops that turn sequences into numbers and back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.long import PyLong_AsLongAndOverflow
from cython.cimports.cpython.ref import Py_INCREF

from tagger.arrays import Ints, Longs
from tagger.collector import Uncollected
from tagger.errors import HMMError

Name = Any  # anything hashable


def listing(names: Sequence[Name]) -> str:
    """The first few names, for a message."""
    shown = ", ".join(f"{name!r:.40}" for name in names[:12])
    return shown if len(names) <= 12 else f"{shown} and {len(names) - 12} more"


class Names:
    """The states or the symbols of a model. Without `names`, they are 0 to size - 1."""

    def __init__(self, kind: str, names: Iterable[Name] | None, size: int) -> None:
        if isinstance(names, np.ndarray):
            names = names.tolist()
        if isinstance(names, set | frozenset):
            raise HMMError(f"the {kind}s are a set, which has no order: pass a list")
        try:
            self.names = tuple(range(size) if names is None else names)
            self.index = {name: number for number, name in enumerate(self.names)}
        except TypeError as error:
            raise HMMError(f"expected a list of hashable {kind} names: {error}") from None
        if len(self.names) != size:
            raise HMMError(f"expected {size} {kind} names, as in the tables, got {len(self.names)}")
        if len(self.index) != size:
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise HMMError(f"expected distinct {kind} names, but these repeat: {listing(repeated)}")
        self.kind = kind
        self.numbered = self.names == tuple(range(size))

    def encode(self, sequence: Iterable[Name]) -> Ints:
        return self.encode_all([sequence])[0]

    def encode_all(self, sequences: Iterable[Iterable[Name]]) -> tuple[Ints, Longs]:
        """All the numbers end to end, and the bounds between sequences."""
        rows = as_rows(sequences, self.kind)
        bounds = np.zeros(len(rows) + 1, np.int64)
        np.fromiter(map(len, rows), np.int64, len(rows)).cumsum(out=bounds[1:])
        if self.numbered and rows and all(map(_is_integer_array, rows)):
            codes = rows[0] if len(rows) == 1 else np.concatenate(rows)
        else:
            codes = _encode(rows, bounds[len(rows)], self.index, self.numbered)
        if len(codes) and (codes.min() < 0 or codes.max() >= len(self.names)):
            first = np.argmax((codes < 0) | (codes >= len(self.names)))
            number = int(np.searchsorted(bounds, first, side="right")) - 1
            raise self._unknown(rows, number, int(first - bounds[number]))
        return np.ascontiguousarray(codes, np.int32), bounds

    def sequences(self, given: Iterable[Iterable[Name]]) -> list[Any]:
        """`as_rows` of what a user calls a list of sequences, unless it could be a flat one."""
        items = _as_items(given)
        are_names = all(isinstance(item, str | tuple) and self._has(item) for item in items)
        if items and are_names and (len(items) > 1 or len(items[0]) != 1):
            raise flat_list_error(items, self.kind)
        return as_rows(items, self.kind)

    def _has(self, item: Any) -> bool:
        try:
            return item in self.index
        except TypeError:
            return False

    def decode(self, codes: Ints | Longs) -> list[Name]:
        return [self.names[code] for code in codes.tolist()]

    def _unknown(self, rows: list[Any], number: int, position: int) -> HMMError:
        row = rows[number]
        place = f"position {position}" + (f" of sequence {number}" if len(rows) > 1 else "")
        message = (
            f"unknown {self.kind} {_as_list(row)[position]!r:.60} at {place}: "
            f"expected one of {listing(self.names)}"
        )
        if isinstance(row, str):
            message += f". A string is read as a sequence of one-character {self.kind}s"
        return HMMError(message)


def as_rows(sequences: Iterable[Iterable[Name]], kind: str) -> list[Any]:
    """Sequences that can be measured, indexed and read twice."""
    return [row if type(row) is list else _as_row(row, kind) for row in _as_items(sequences)]


def _as_items(sequences: Any) -> list[Any]:
    if isinstance(sequences, str) or not isinstance(sequences, Iterable):
        raise HMMError(f"expected a list of sequences, got {sequences!r:.60}: put it in a list")
    if isinstance(sequences, np.ndarray) and sequences.size > 1 and sequences.shape[1:] == (1,):
        raise HMMError("expected a list of sequences, got a column: for one, pass [column[:, 0]]")
    return list(sequences)


def flat_list_error(items: list[Any], kind: str) -> HMMError:
    return HMMError(
        f"expected a list of sequences, but {listing(items)} could be the {kind}s of one: if so, "
        f"put it in a list. If each is a sequence, write it as a list, as in list({items[0]!r:.40})"
    )


def are_strings(rows: list[Any]) -> bool:
    """Whether a list could as well hold the names of one sequence as sequences of characters."""
    return len(rows) > 1 and all(isinstance(row, str) for row in rows)


def names_in(rows: list[Any]) -> list[Name]:
    """The distinct items of the sequences: sorted, or else in order of appearance."""
    try:
        names = list(dict.fromkeys(name for row in rows for name in _as_list(row)))
    except TypeError as error:
        raise HMMError(f"expected sequences of hashable names: {error}") from None
    if not names:
        raise HMMError("there is nothing to learn from: expected a sequence that is not empty")
    try:
        return sorted(names)
    except TypeError:
        return names


def _as_row(row: Any, kind: str) -> Any:
    if isinstance(row, np.ndarray) and row.ndim != 1:
        raise HMMError(f"expected a flat sequence of {kind}s, got an array of shape {row.shape}")
    if not isinstance(row, Iterable):
        raise HMMError(f"expected a sequence of {kind}s, got {row!r:.60}: put it in a list")
    return row if isinstance(row, np.ndarray | str) else list(row)


def _is_integer_array(row: Any) -> bool:
    return isinstance(row, np.ndarray) and row.dtype.kind in "iu"


def _encode(
    sequences: list[Any], total: cython.Py_ssize_t, index: dict[Any, int], numbered: cython.bint
) -> Ints:
    """The numbers of the `total` items, end to end. An item that is not in `index` gives -1."""
    codes: cython.int[::1] = np.full(total, -1, np.int32)
    size: cython.long = len(index)
    position: cython.Py_ssize_t = 0
    code: cython.long
    overflow: cython.int = 0
    for sequence in sequences:
        items: list[Any] = sequence if type(sequence) is list else _as_list(sequence)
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


def _as_list(sequence: Any) -> list[Any]:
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
