"""Find the rows and cells of a table whose quoted cells may hold line breaks."""

from typing import NamedTuple

import cython
import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans

# What `_closing_quote` gives in place of a position.
NOT_QUOTED = cython.declare(cython.int, -1)
UNDECIDED = cython.declare(cython.int, -2)
UNCLOSED = cython.declare(cython.int, -3)


class Table(NamedTuple):
    """Row r has the cells from `bounds[r]` up to `bounds[r + 1]`, and starts at `starts[r]`."""

    cells: Spans
    bounds: Ints
    # The last is where the whole rows end.
    starts: Ints
    # Where a quote opens that nothing closes, or -1.
    unclosed: int


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _closing_quote(
    text: cython.p_const_uchar,
    at: cython.int,
    size: cython.int,
    delimiter: cython.uchar,
    final: cython.bint,
) -> cython.int:
    """Where the quote at `at` closes. One that does not enclose its whole cell is only text.

    Many files with tabs quote nothing, so there a cell with a line break and a tab is not quoted.
    """
    has_break: cython.bint = False
    has_tab: cython.bint = False
    at += 1
    while at < size:
        if text[at] == ord('"'):
            after: cython.int = at + 1
            while after < size and text[after] in b" \r":
                after += 1
            if after == size:
                return at if final else UNDECIDED
            if text[after] == delimiter or text[after] == ord("\n"):
                return at
            if text[at + 1] != ord('"'):
                return UNCLOSED if has_break and delimiter != ord("\t") else NOT_QUOTED
            at += 1
        has_break |= text[at] == ord("\n")
        has_tab |= text[at] == ord("\t")
        if has_break and has_tab and delimiter == ord("\t"):
            return NOT_QUOTED
        at += 1
    if not final:
        return UNDECIDED
    return NOT_QUOTED if delimiter == ord("\t") else UNCLOSED


def scan_table(data: bytes, at: cython.int, delimiter: cython.uchar, final: cython.bint) -> Table:
    """The rows from byte `at` on. Unless the data is `final`, only those that are surely whole."""
    text: cython.p_const_uchar = data
    size: cython.int = len(data)
    lines = data.count(b"\n") + 2
    values: cython.uchar[::1] = np.empty(size + 1, np.uint8)
    edges: cython.int[::1] = np.zeros(lines + data.count(bytes([delimiter])), np.int32)
    bounds: cython.int[::1] = np.zeros(lines, np.int32)
    starts: cython.int[::1] = np.zeros(lines, np.int32)
    rows: cython.int = 0
    cells: cython.int = 0
    filled: cython.int = 0
    unclosed: cython.int = -1
    starts[0] = at
    with cython.nogil:
        while at < size or (final and cells > bounds[rows]):
            opening: cython.int = at
            while opening < size and text[opening] == ord(" "):
                opening += 1
            closing: cython.int = NOT_QUOTED
            if opening < size and text[opening] == ord('"'):
                closing = _closing_quote(text, opening, size, delimiter, final)
            if closing < NOT_QUOTED:
                unclosed = opening if closing == UNCLOSED else -1
                break
            if closing != NOT_QUOTED:
                at = opening + 1
                while at < closing:
                    values[filled] = text[at]
                    filled += 1
                    at += 2 if text[at] == ord('"') else 1
            while at < size and text[at] != delimiter and text[at] != ord("\n"):
                values[filled] = text[at]
                filled += closing == NOT_QUOTED
                at += 1
            if at == size and not final:
                break
            ends_row: cython.bint = at == size or text[at] != delimiter
            if ends_row and closing == NOT_QUOTED:
                while filled > edges[cells] and values[filled - 1] == ord("\r"):
                    filled -= 1
            at = min(at + 1, size)
            cells += 1
            edges[cells] = filled
            if ends_row:
                rows += 1
                bounds[rows], starts[rows] = cells, at
    offsets = np.asarray(edges)[: cells + 1]
    spans = Spans(np.asarray(values)[:filled].tobytes(), offsets[:cells], offsets[1:])
    return Table(spans, np.asarray(bounds)[: rows + 1], np.asarray(starts)[: rows + 1], unclosed)
