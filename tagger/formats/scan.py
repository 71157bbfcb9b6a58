"""Find the words, sentences and cells in a file's bytes, without making a string of any of them."""

from itertools import pairwise
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.string import memchr, memcmp

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans, count_lines

TAB = cython.declare(cython.const[cython.int], 9)
NEWLINE = cython.declare(cython.const[cython.int], 10)
RETURN = cython.declare(cython.const[cython.int], 13)
SPACE = cython.declare(cython.const[cython.int], 32)
# What `_closing_quote` gives in place of a position.
NOT_QUOTED = cython.declare(cython.int, -1)
UNDECIDED = cython.declare(cython.int, -2)
UNCLOSED = cython.declare(cython.int, -3)


class Rows(NamedTuple):
    """The word lines of a file with one word a line. Lines exclude their line ends."""

    lines: Spans
    bounds: Ints
    joined: Flags


class Table(NamedTuple):
    """Row r has the cells from `bounds[r]` up to `bounds[r + 1]`, and starts at `starts[r]`."""

    cells: Spans
    bounds: Ints
    # The last is where the whole rows end.
    starts: Ints
    # Where a quote opens that nothing closes, or -1.
    unclosed: int

    def rows(self) -> list[list[str]]:
        cells = self.cells.strings()
        return [cells[first:stop] for first, stop in pairwise(self.bounds.tolist())]


class MalformedLine(Exception):
    """Its arguments are a position in the line, and what is wrong there."""


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find(
    text: cython.p_const_char, start: cython.int, end: cython.int, byte: cython.int
) -> cython.int:
    """The position of the first `byte` in the range, or else `end`."""
    found = cython.cast(cython.p_const_char, memchr(text + start, byte, end - start))
    return cython.cast(cython.int, found - text) if found else end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_space(byte: cython.uchar) -> cython.bint:
    return (byte == SPACE) | (cython.cast(cython.uchar, byte - TAB) <= RETURN - TAB)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _begins(
    text: cython.p_const_char,
    start: cython.int,
    end: cython.int,
    prefix: cython.p_const_char,
    size: cython.int,
) -> cython.bint:
    return end - start >= size and memcmp(text + start, prefix, size) == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _trim_start(text: cython.p_const_char, start: cython.int, end: cython.int) -> cython.int:
    """Skip spaces and a byte-order mark, which joining files can leave on any line."""
    if _begins(text, start, end, b"\xef\xbb\xbf", 3):
        start += 3
    while start < end and text[start] == SPACE:
        start += 1
    return start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _trim_end(text: cython.p_const_char, start: cython.int, end: cython.int) -> cython.int:
    while start < end:
        if _is_space(text[end - 1]):
            end -= 1
        elif end - start >= 2 and memcmp(text + end - 2, b"\xc2\xa0", 2) == 0:
            end -= 2
        else:
            break
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_markup(text: cython.p_const_char, start: cython.int, end: cython.int) -> cython.bint:
    if end - start < 3 or text[start] != ord("<") or text[end - 1] != ord(">"):
        return False
    # A row such as `<3 SYM <unknown>` has both brackets too, but a tab and no attribute.
    return _find(text, start, end, TAB) == end or text[end - 2] == ord('"')


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_boundary(text: cython.p_const_char, start: cython.int, end: cython.int) -> cython.bint:
    """Whether a markup line opens or closes a sentence, or something that holds sentences."""
    start += 2 if text[start + 1] == ord("/") else 1
    stop: cython.int = start
    while stop < end - 1 and not _is_space(text[stop]) and text[stop] != ord("/"):
        stop += 1
    if stop - start == 1:
        return text[start] in b"spSP"
    return (
        (stop - start == 3 and _begins(text, start, stop, b"doc", 3))
        or (stop - start == 4 and _begins(text, start, stop, b"text", 4))
        or (stop - start == 8 and _begins(text, start, stop, b"sentence", 8))
    )


def last_break(data: bytearray, searched: cython.int, markup: cython.bint) -> int:
    """The end of the last line that ends a sentence, or 0. None ends in `data[:searched]`."""
    text: cython.p_const_char = data
    end: cython.int = data.rfind(b"\n", searched)
    while end >= max(searched, 0):
        line: cython.int = end
        while line > 0 and text[line - 1] != NEWLINE:
            line -= 1
        start = _trim_start(text, line, end)
        stop = _trim_end(text, start, end)
        if start == stop:
            return end + 1
        if markup and _is_markup(text, start, stop) and _is_boundary(text, start, stop):
            return end + 1
        end = line - 1
    return 0


def _bounds(words_before_breaks: Ints, words: int) -> Ints:
    """Sentence bounds, with no empty sentence, from the count of words before each break."""
    bounds = np.concatenate(([0], words_before_breaks, [words]), dtype=np.int32)
    return bounds[np.diff(bounds, prepend=-1) > 0]


def scan_tokens(data: bytes) -> tuple[Ints, Ints, Ints]:
    """The starts, ends and sentence bounds of words between spaces, one sentence a line."""
    text: cython.p_const_char = data
    size: cython.int = len(data)
    edge_array, break_array = np.empty(size + 2, np.int32), np.empty(size + 1, np.int32)
    edges: cython.int[::1] = edge_array
    breaks: cython.int[::1] = break_array
    found: cython.Py_ssize_t = 0
    lines: cython.Py_ssize_t = 0
    was_space: cython.int = 1
    at: cython.int
    with cython.nogil:
        # Always write, and advance only on a hit: word lengths defeat branch prediction.
        for at in range(size):
            byte: cython.uchar = text[at]
            space: cython.int = _is_space(byte)
            edges[found] = at
            found += space ^ was_space
            breaks[lines] = found
            lines += byte == NEWLINE
            was_space = space
        edges[found] = size
    words = (found + 1) // 2
    starts, ends = edge_array[: 2 * words].reshape(-1, 2).T.copy()
    return starts, ends, _bounds(break_array[:lines] // 2, words)


def last_separators(tokens: Spans, separator: cython.char) -> Ints:
    """The position of each token's last `separator`; one before its start if it has none."""
    text: cython.p_const_char = tokens.data
    starts: cython.const_int[::1] = tokens.starts
    positions = tokens.ends - np.int32(1)
    at: cython.int[::1] = positions
    token: cython.Py_ssize_t
    with cython.nogil:
        for token in range(starts.shape[0]):
            while at[token] >= starts[token] and text[at[token]] != separator:
                at[token] -= 1
    return positions


def field(
    lines: Spans, number: cython.int, separator: cython.char = 9, aligned: cython.bint = False
) -> Spans:
    """Column `number` (from 1) of each line, trimmed; empty where the line is too short.

    In `aligned` lines a run of separators is one.
    """
    skipped: cython.char = separator if aligned else SPACE
    text: cython.p_const_char = lines.data
    result = Spans(lines.data, lines.starts.copy(), lines.ends.copy())
    starts: cython.int[::1] = result.starts
    ends: cython.int[::1] = result.ends
    line: cython.Py_ssize_t
    _column: cython.int
    with cython.nogil:
        for line in range(starts.shape[0]):
            start: cython.int = starts[line]
            end: cython.int = ends[line]
            for _column in range(1, number):
                start = _find(text, start, end, separator)
                if start == end:
                    break
                start += 1
                while start < end and (text[start] == SPACE or text[start] == skipped):
                    start += 1
            end = _find(text, start, end, separator)
            trimmed: cython.int = _trim_end(text, start, end)
            starts[line] = start
            # A no-break space with nothing else in its column is a token.
            ends[line] = (
                end if trimmed == start and start < end and not _is_space(text[start]) else trimmed
            )
    return result


@cython.final
@cython.cclass
class _RowScanner:
    """Walks the lines of a vertical or CoNLL-U file, and collects those that hold a word."""

    data: bytes
    text: cython.p_const_char
    size: cython.int
    # The current line is text[start:end], or text[start:stop] without its trailing spaces.
    start: cython.int
    stop: cython.int
    end: cython.int
    following: cython.int
    words: cython.int
    sentence_start: cython.int
    sentences: cython.int
    starts: cython.int[::1]
    ends: cython.int[::1]
    bounds: cython.int[::1]
    joined: cython.uchar[::1]

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.text = data
        self.size = len(data)
        capacity = count_lines(data) + 2
        self.starts, self.ends, self.bounds = np.empty((3, capacity), np.int32)
        self.joined = np.zeros(capacity, np.uint8)
        self.bounds[0] = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def advance(self) -> cython.bint:
        if self.following >= self.size:
            return False
        end: cython.int = _find(self.text, self.following, self.size, NEWLINE)
        self.start = _trim_start(self.text, self.following, end)
        self.following = end + 1
        while end > self.start and self.text[end - 1] == RETURN:
            end -= 1
        self.end = end
        self.stop = _trim_end(self.text, self.start, end)
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_word(self) -> cython.void:
        self.starts[self.words] = self.start
        self.ends[self.words] = self.end
        self.words += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def end_sentence(self) -> cython.void:
        if self.words > self.sentence_start:
            self.sentences += 1
            self.bounds[self.sentences] = self.sentence_start = self.words

    def rows(self) -> Rows:
        self.end_sentence()
        starts, ends = np.asarray(self.starts), np.asarray(self.ends)
        return Rows(
            Spans(self.data, starts[: self.words], ends[: self.words]),
            np.asarray(self.bounds)[: self.sentences + 1],
            np.asarray(self.joined)[: self.words].view(np.bool_),
        )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_only(
    text: cython.p_const_char, start: cython.int, end: cython.int, byte: cython.char
) -> cython.bint:
    while start < end and text[start] == byte:
        start += 1
    return start == end


def scan_vertical(data: bytes, markup: cython.bint, separator: cython.char) -> Rows:
    """The token lines of a vertical file. In `markup`, `<g/>` joins a word to the next."""
    scan: _RowScanner = _RowScanner(data)
    text: cython.p_const_char = data
    with cython.nogil:
        while scan.advance():
            if _has_only(text, scan.start, scan.stop, separator) or (
                text[scan.start] == ord("-")
                and _begins(text, scan.start, scan.stop, b"-DOCSTART-", 10)
            ):
                scan.end_sentence()
            elif not (markup and _is_markup(text, scan.start, scan.stop)):
                scan.add_word()
            elif _is_boundary(text, scan.start, scan.stop):
                scan.end_sentence()
            elif scan.words > scan.sentence_start and (
                _begins(text, scan.start, scan.stop, b"<g/>", 4)
                or _begins(text, scan.start, scan.stop, b"<g />", 5)
            ):
                scan.joined[scan.words - 1] = True
    return scan.rows()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_columns(text: cython.p_const_char, start: cython.int, end: cython.int) -> cython.int:
    columns: cython.int = 1
    at: cython.Py_ssize_t
    for at in range(start, end):
        columns += text[at] == TAB
    return columns


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _read_number(text: cython.p_const_char, at: cython.p_int) -> cython.int:
    """Read the digits at `at[0]`, which some other byte follows; -1 if there are none."""
    number: cython.int = -1
    while ord("0") <= text[at[0]] <= ord("9") and number < 100_000_000:
        number = max(number, 0) * 10 + text[at[0]] - ord("0")
        at[0] += 1
    return number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _column_start(
    text: cython.p_const_char, start: cython.int, end: cython.int, number: cython.int
) -> cython.int:
    _column: cython.int
    for _column in range(1, number):
        start = min(_find(text, start, end, TAB) + 1, end)
    return start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _no_space_after(text: cython.p_const_char, start: cython.int, stop: cython.int) -> cython.bint:
    """Whether the column that ends at `stop` says SpaceAfter=No."""
    at: cython.int = stop
    while at > start and (text[at] != TAB or at == stop):
        at -= 1
        if text[at] in b"|\t" and _begins(text, at + 1, stop, b"SpaceAfter=No", 13):
            return True
    return False


def scan_conllu(
    data: bytes, width: cython.int, id_column: cython.int, misc_column: cython.int
) -> tuple[Rows, Ints]:
    """The word lines, and [range, 4]: its first word, stop word, line start and line end.

    Lines have `width` columns. The number of a column that they lack is 0.
    """
    scan: _RowScanner = _RowScanner(data)
    text: cython.p_const_char = data
    range_array = np.empty((scan.starts.shape[0], 4), np.int32)
    ranges: cython.int[:, ::1] = range_array
    count: cython.int = 0
    range_stop: cython.int = 0
    at: cython.int
    with cython.nogil:
        while scan.advance():
            if scan.start == scan.stop:
                if range_stop > scan.words:
                    break
                scan.end_sentence()
                continue
            if text[scan.start] == ord("#") and (id_column == 1 or text[scan.start + 1] != TAB):
                continue
            columns: cython.int = _count_columns(text, scan.start, scan.stop)
            if columns > width or (
                columns < width and _count_columns(text, scan.start, scan.end) < width
            ):
                with cython.gil:
                    raise MalformedLine(
                        scan.start,
                        f"expected {width} columns parted by tabs, found {columns}",
                    )
            misc_end: cython.int = scan.stop
            if 0 < misc_column < width:
                misc_end = _column_start(text, scan.start, scan.end, misc_column + 1) - 1
            joined: cython.bint = _no_space_after(text, scan.start, misc_end)
            if id_column == 0:
                scan.joined[scan.words] = joined
                scan.add_word()
                continue
            expected: cython.int = scan.words - scan.sentence_start + 1
            at = _column_start(text, scan.start, scan.end, id_column)
            first: cython.int = _read_number(text, cython.address(at))
            last: cython.int = first
            mark: cython.char = text[at]
            if mark in b"-.":
                at += 1
                last = _read_number(text, cython.address(at))
            if first < 0 or last < 0 or not (at == scan.end or _is_space(text[at])):
                with cython.gil:
                    raise MalformedLine(scan.start, "the ID is not like 1, 1-2 or 1.1")
            if mark == ord("."):
                continue
            if first != expected:
                with cython.gil:
                    raise MalformedLine(
                        scan.start,
                        f"expected ID {expected}, found {first}: a line is missing or out of place",
                    )
            stop: cython.int = scan.words + 1 + last - first
            if mark == ord("-"):
                if last <= first or range_stop > scan.words or stop > scan.starts.shape[0]:
                    with cython.gil:
                        raise MalformedLine(
                            scan.start, f"the range {first}-{last} does not fit the words after it"
                        )
                ranges[count, 0], ranges[count, 1] = scan.words, stop
                ranges[count, 2], ranges[count, 3] = scan.start, scan.end
                count += 1
                range_stop = stop
                scan.joined[stop - 1] = joined
            else:
                if range_stop <= scan.words:
                    scan.joined[scan.words] = joined
                scan.add_word()
    if range_stop > scan.words:
        raise MalformedLine(ranges[count - 1, 2], "the sentence ends inside this range")
    return scan.rows(), range_array[:count]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _closing_quote(
    text: cython.p_const_uchar,
    at: cython.int,
    size: cython.int,
    delimiter: cython.uchar,
    final: cython.bint,
    lenient: cython.bint,
) -> cython.int:
    """Where the quote at `at` closes. One that does not enclose its whole cell is only text.

    If `lenient`, so is one that does not close, or whose cell would have a line break and a tab.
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
                return UNCLOSED if has_break and not lenient else NOT_QUOTED
            at += 1
        has_break |= text[at] == ord("\n")
        has_tab |= text[at] == ord("\t")
        if has_break and has_tab and lenient:
            return NOT_QUOTED
        at += 1
    if not final:
        return UNDECIDED
    return NOT_QUOTED if lenient else UNCLOSED


def scan_table(
    data: bytes,
    at: cython.int,
    delimiter: cython.uchar,
    final: cython.bint,
    lenient: cython.bint = False,
) -> Table:
    """The rows from byte `at` on. Unless the data is `final`, only those that are surely whole."""
    text: cython.p_const_uchar = data
    size: cython.int = len(data)
    lines = count_lines(data) + 2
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
                closing = _closing_quote(text, opening, size, delimiter, final, lenient)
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
    cells = bounds[rows]
    offsets = np.asarray(edges)[: cells + 1]
    spans = Spans(np.asarray(values)[:filled].tobytes(), offsets[:cells], offsets[1:])
    return Table(spans, np.asarray(bounds)[: rows + 1], np.asarray(starts)[: rows + 1], unclosed)
