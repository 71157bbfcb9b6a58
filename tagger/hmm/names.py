"""The names of states or symbols, and their numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.hmm import encoding
from tagger.hmm.errors import HMMError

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
        bounds = encoding.bounds_of(rows)
        if self.numbered and rows and all(map(_is_integer_array, rows)):
            codes = rows[0] if len(rows) == 1 else np.concatenate(rows)
        else:
            codes = encoding.encode(rows, bounds[-1], self.index, self.numbered)
        if len(codes) and (codes.min() < 0 or codes.max() >= len(self.names)):
            first = np.argmax((codes < 0) | (codes >= len(self.names)))
            number = int(np.searchsorted(bounds, first, side="right")) - 1
            raise self._unknown(rows, number, first - bounds[number])
        return np.ascontiguousarray(codes, np.int32), bounds

    def decode(self, codes: Ints | Longs) -> list[Name]:
        return [self.names[code] for code in codes.tolist()]

    def _unknown(self, rows: list[Any], number: int, position: int) -> HMMError:
        row = rows[number]
        place = f"position {position}" + (f" of sequence {number}" if len(rows) > 1 else "")
        message = (
            f"unknown {self.kind} {encoding.as_list(row)[position]!r:.60} at {place}: "
            f"expected one of {listing(self.names)}"
        )
        if isinstance(row, str):
            message += f". A string is read as a sequence of one-character {self.kind}s"
        return HMMError(message)


def as_rows(sequences: Iterable[Iterable[Name]], kind: str) -> list[Any]:
    """Sequences that can be measured, indexed and read twice."""
    if isinstance(sequences, str) or not isinstance(sequences, Iterable):
        raise HMMError(f"expected a list of sequences, got {sequences!r:.60}: put it in a list")
    return [row if type(row) is list else _as_row(row, kind) for row in sequences]


def names_in(rows: list[Any]) -> list[Name]:
    """The distinct items of the sequences: sorted, or else in order of appearance."""
    try:
        names = list(dict.fromkeys(name for row in rows for name in encoding.as_list(row)))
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
