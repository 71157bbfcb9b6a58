"""Build new bytes out of spans of old ones. Every output format is a call of `weave`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.libc.string import memcpy
from numpy.typing import NDArray

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError

# A copy of this fixed size is one instruction, and most strings are shorter.
SHORT = cython.declare(cython.const[cython.int], 16)


class Picked(NamedTuple):
    """A column whose row i is `table[picks[i]]`."""

    table: Spans
    picks: NDArray[Any]


# A string stands for a column that has it in every row.
Column = Spans | Picked | str


_Strings = cython.struct(
    text=cython.p_const_char,
    size=cython.Py_ssize_t,
    starts=cython.p_const_int,
    ends=cython.p_const_int,
    picks=cython.p_const_int,
)


def weave(*columns: Column) -> Spans:
    """Row i of the result is row i of each column in turn. The rows fill its data."""
    width: cython.int = len(columns)
    first = [column for column in columns if not isinstance(column, str)][0]  # noqa: RUF015
    rows = len(first if isinstance(first, Spans) else first.picks)
    views = cython.cast(cython.pointer[_Strings], PyMem_Malloc(width * cython.sizeof(_Strings)))
    if not views:
        raise MemoryError
    try:
        alive: list[Any] = []
        size = 0
        for index, column in enumerate(columns):
            size += _view(column, rows, cython.address(views[index]), alive)
        if size >= 2**31:
            raise CorpusError("a sentence is too long to write; split it into shorter ones")
        data = PyBytes_FromStringAndSize(cython.NULL, size)
        offsets = np.zeros(rows + 1, np.int32)
        _copy_rows(views, width, data, size, offsets)
    finally:
        PyMem_Free(views)
    return Spans(data, offsets[:rows], offsets[1:])


@cython.cfunc
def _view(
    column: Any, rows: cython.Py_ssize_t, view: cython.pointer[_Strings], alive: list
) -> cython.longlong:
    """Point `view` at a column, check every index in it, and return its size in bytes."""
    if isinstance(column, str):
        column = constant(column, rows)
    direct: cython.bint = isinstance(column, Spans)
    table = column if direct else column.table
    given = table.starts, table.ends, table.starts if direct else column.picks
    arrays = [np.ascontiguousarray(array, np.int32) for array in given]
    alive.append((table, arrays))
    starts: cython.const_int[::1] = arrays[0]
    ends: cython.const_int[::1] = arrays[1]
    picks: cython.const_int[::1] = arrays[2]
    if picks.shape[0] != rows or starts.shape[0] != ends.shape[0]:
        raise ValueError("the columns differ in length")
    data: bytes = table.data
    view.text, view.size = data, len(data)
    view.starts, view.ends = cython.address(starts[0]), cython.address(ends[0])
    view.picks = cython.NULL
    if not direct:
        view.picks = cython.address(picks[0])
    size: cython.longlong = 0
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(rows):
            entry: cython.Py_ssize_t = row if direct else picks[row]
            if not (
                0 <= entry < starts.shape[0] and 0 <= starts[entry] <= ends[entry] <= view.size
            ):
                with cython.gil:
                    raise ValueError(f"row {row} points outside its table")
            size += ends[entry] - starts[entry]
    return size


@cython.cfunc
def _copy_rows(
    views: cython.pointer[_Strings],
    width: cython.int,
    out: cython.p_char,
    size: cython.Py_ssize_t,
    offsets: cython.int[::1],
) -> cython.void:
    at: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    column: cython.int
    with cython.nogil:
        for row in range(offsets.shape[0] - 1):
            for column in range(width):
                view = views + column
                entry: cython.Py_ssize_t = view.picks[row] if view.picks else row
                start: cython.Py_ssize_t = view.starts[entry]
                length: cython.Py_ssize_t = view.ends[entry] - start
                if length <= SHORT and start + SHORT <= view.size and at + SHORT <= size:
                    memcpy(out + at, view.text + start, SHORT)
                else:
                    memcpy(out + at, view.text + start, length)
                at += length
            offsets[row + 1] = at


def table_of(strings: Sequence[str]) -> Spans:
    """Strings to pick from, padded so that even the last can be copied the quick way."""
    spans = Spans.of(strings)
    return Spans(spans.data + bytes(SHORT), spans.starts, spans.ends)


def choose(picks: NDArray[Any], *strings: str) -> Picked:
    """A column whose row i is `strings[picks[i]]`; flags pick the first or the second."""
    return Picked(table_of(strings), picks)


def constant(string: str, rows: int) -> Picked:
    """The same string in every row."""
    return choose(np.zeros(rows, np.int32), string)


def sparse(strings: Spans, at: Ints, rows: int) -> Spans:
    """A column that has `strings` in the rows `at`, and is empty elsewhere."""
    starts, ends = np.zeros((2, rows), np.int32)
    starts[at], ends[at] = strings.starts, strings.ends
    return Spans(strings.data, starts, ends)


def grouped(rows: Spans, bounds: Any) -> Spans:
    """Run together the rows of a weave from each bound up to the next."""
    edges = np.append(rows.starts, np.int32(len(rows.data)))[bounds]
    return Spans(rows.data, edges[:-1], edges[1:])


def decimals(numbers: NDArray[Any]) -> Spans:
    """Numbers from 0 up, written in digits."""
    values: cython.const_longlong[::1] = np.ascontiguousarray(numbers, np.int64)
    width: cython.int = len(str(numbers.max(initial=0)))
    digit_array = np.zeros(len(numbers) * width, np.uint8)
    end_array = np.arange(1, len(numbers) + 1, dtype=np.int32) * np.int32(width)
    start_array = end_array.copy()
    digits: cython.uchar[::1] = digit_array
    starts: cython.int[::1] = start_array
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(values.shape[0]):
            value: cython.ulonglong = max(values[row], 0)
            while True:
                starts[row] -= 1
                digits[starts[row]] = ord("0") + value % 10
                value //= 10
                if value == 0:
                    break
    return Spans(digit_array.tobytes(), start_array, end_array)


def containing(spans: Spans, wanted: bytes) -> Ints:
    """The indices of the strings that hold any of the `wanted` bytes."""
    present = [byte for byte in wanted if byte in spans.data]
    if not present:
        return np.empty(0, np.int32)
    packed = weave(spans)
    positions = [np.empty(0, np.int64)]
    for byte in present:
        if byte in packed.data:
            positions.append(np.flatnonzero(np.frombuffer(packed.data, np.uint8) == byte))
    rows = np.searchsorted(packed.ends, np.concatenate(positions).astype(np.int32), side="right")
    return np.array(sorted(set(rows.tolist())), np.int32)


def take(spans: Spans, rows: Any) -> Spans:
    """The strings at the given indices, or in the given slice."""
    return Spans(spans.data, spans.starts[rows], spans.ends[rows])


def first_bytes(strings: Spans) -> NDArray[np.uint8]:
    """The first byte of each string. That of an empty one means nothing."""
    return np.frombuffer(strings.data or b"\0", np.uint8).take(strings.starts, mode="clip")


def starting_with(strings: Spans, character: str, shortest: int) -> Ints:
    """The indices of the strings that begin with an ASCII character and have `shortest` bytes."""
    rows = np.flatnonzero(first_bytes(strings) == ord(character)).astype(np.int32)
    return rows[strings.ends[rows] - strings.starts[rows] >= shortest]


def is_empty(strings: Spans) -> Flags:
    return strings.starts == strings.ends


def is_blank(strings: Spans) -> Flags:
    """Whether each string is empty or `_`."""
    lengths = strings.ends - strings.starts
    return (lengths == 0) | ((lengths == 1) & (first_bytes(strings) == ord("_")))


def equal_to(strings: Spans, *values: str) -> Flags:
    """Whether each string is one of the values."""
    return WordTable(values).number(strings) >= 0


def emptied(strings: Spans, where: Flags) -> Spans:
    """The same column, with nothing in the flagged rows."""
    return Spans(strings.data, strings.starts, np.where(where, strings.starts, strings.ends))


def replace(spans: Spans, rows: Any, strings: Sequence[str]) -> Spans:
    """Give some rows new strings, which are stored behind the old data."""
    if not strings:
        return spans
    new = Spans.of(strings)
    starts, ends = spans.starts.copy(), spans.ends.copy()
    starts[rows], ends[rows] = new.starts + len(spans.data), new.ends + len(spans.data)
    return Spans(spans.data + new.data, starts, ends)


def respell(spans: Spans, wanted: bytes, spell: Callable[[str], str]) -> Spans:
    """Pass through `spell` the few strings that hold any of the `wanted` bytes."""
    rows = containing(spans, wanted)
    return replace(spans, rows, [spell(string) for string in take(spans, rows).strings()])


def distinct(spans: Spans) -> tuple[list[str], Ints]:
    """The different strings in order of appearance, and each row's index among them."""
    table = WordTable(capacity=len(spans) // 8)
    numbers = table.number(spans, add=True)
    return table.spans().strings(), numbers


def edit(edits: Sequence[tuple[Spans, Sequence[Column]]]) -> bytes:
    """The data of some fields, with each field replaced by the weave of its columns.

    All the fields lie in the same data, and are given from left to right within a row.
    """
    last = edits[len(edits) - 1][0]
    resume = np.concatenate(([0], last.ends), dtype=np.int32)
    kept_from = resume[: len(last)]
    columns: list[Column] = []
    for fields, replacement in edits:
        columns += [Spans(last.data, kept_from, fields.starts), *replacement]
        kept_from = fields.ends
    return weave(*columns).data + last.data[resume[len(last)] :]
