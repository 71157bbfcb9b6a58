"""`vertical`: one token a line, with its columns after it, and markup on lines of its own."""

import dataclasses
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.documents import is_last
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, TokenLines, Wanted
from tagger.corpus.splice import (
    Column,
    choose,
    containing,
    distinct,
    edit,
    equal_to,
    is_empty,
    replace,
    respell,
    starting_with,
    take,
    weave,
)
from tagger.corpus.tag_column import COLUMNS, JOINT, TagColumn, given_layers, joint_tags
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.formats.base import Piece, column_named, find_column
from tagger.formats.cells import (
    added_names,
    alternatives,
    check_cells,
    check_tags,
    escaped,
    layer_cells,
    matching,
    probability_cells,
    refuse_words,
    tag_cells,
)
from tagger.formats.scan import Rows, field, last_break, scan_vertical

# The marks that end a sentence, and those that may still follow them.
STOPS = (*".!?。\uff01\uff1f؟।\u06d4", "!!", "?!", "!?", "??", "!!!", "???")
_CLOSERS = (*'"”\u2019»)]」』', "''", "-RRB-")
KORP_HEADER = r"(<!--\s*#vrt positional-attributes:)(.*?)(\s*-->)"
_ENTITY = r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});"
COMMENT = r"# ?[\w.]+ ?=.*|# new(doc|par)\b.*|#+ \w[^\t]*: [^\t]+"
# A cell that a spreadsheet has put in quotes, for the sake of a quote or a delimiter in it.
_NEEDED_QUOTES = r'"(?=.*[",;].*")([^"]|"")+"'
# Space at a word's edge. A no-break space alone is a token.
_PADDED = r"^(?!\xa0$)([ \v\f\xa0\ufeff]|.*[ \v\f\xa0\ufeff]$)"


class ColumnMap(NamedTuple):
    """Columns are numbered from 1, and 0 is none."""

    names: tuple[str, ...]
    word: int
    tag: int
    layers: dict[str, int]
    # A new sentence starts where one of these changes.
    sentence: int = 0
    document: int = 0
    # It numbers the words of each sentence, starting at `first_count`.
    counter: int = 0
    first_count: str = "1"

    def tag_column(self, column: TagColumn, source: str) -> int:
        """The number of the column that was asked for."""
        if column in COLUMNS:
            name = "upos" if column == JOINT else str(column)
            return column_named(self.names, name, f"{name}tag") or self.tag
        number = self.tag if column is None else find_column(self.names, column, source)
        if number == self.word:
            raise CorpusError(
                f"{source}: column {number} holds the words, so it cannot hold the tags too; "
                "choose with --column and --word-column"
            )
        return number


@dataclass(frozen=True)
class VerticalParser(Parser):
    format = output = "vertical"

    columns: ColumnMap
    separator: str = "\t"
    # The usual number of cells in a row, or 0 if there is none.
    usual_width: int = 0
    # The header as it is written, and its line. Nothing before it is a token.
    header: str = ""
    header_line: int = 0
    # Whether lines in angle brackets are markup, and lines such as `# id = 1` comments.
    has_markup: bool = False
    has_comments: bool = False
    # Whether a run of separators counts as one, and whether any cell may be in quotes.
    aligned: bool = False
    quoted: bool = False
    splits_at_stops: bool = False
    # Tags that the first rows have, by which a tag is known in the wrong column.
    sample_tags: frozenset[str] = frozenset()

    @property
    def width(self) -> int:
        return self.usual_width

    def document_marks(self, data: bytes) -> list[tuple[int, str]] | None:
        marks = re.finditer(rb'(?m)^<(?:text|doc)(?: (?:[^>\n]* )?id="([^"\n]*)"|[ >])', data)
        return [(mark.start(), _expand_entities((mark[1] or b"").decode())) for mark in marks]

    def cells(self, lines: Spans, number: int) -> Spans:
        """One column, as its values are meant."""
        return respell(_unquoted(self._field(lines, number), self.quoted), b"&", _expand_entities)

    def _field(self, lines: Spans, number: int) -> Spans:
        return field(lines, number, ord(self.separator), self.aligned)

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        end = 0 if self._names_sentences else last_break(pending, searched, self.has_markup)
        if self._has_unmarked_ends and not end:
            return last_opening(pending, searched, self._openings)
        return end

    @property
    def _names_sentences(self) -> bool:
        """Whether a column says where each sentence ends, so that an empty row does not."""
        return bool(self.columns.names and self.columns.sentence)

    @property
    def _has_unmarked_ends(self) -> bool:
        columns = self.columns
        return bool(self.splits_at_stops or columns.sentence or columns.document or columns.counter)

    def _openings(self, data: bytes) -> Ints:
        lines, bounds, _ = self._rows(Chunk(data, "", self, self.header_line + 1, 1))
        return lines.starts[bounds[1:-1]]

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        lines, bounds, joined = self._rows(chunk)
        words = self.cells(lines, self.columns.word)
        spacing = joined if joined.any() else None
        layout = TokenLines(self.format, self.columns.names, self.separator, self.header)
        batch = CorpusBatch(
            words, bounds, None, spacing, chunk=chunk, places=lines, token_lines=layout
        )
        self.check_rows(batch, lines)
        if not (wanted.tags or wanted.layers):
            return batch
        number = self.columns.tag_column(wanted.column, chunk.source)
        tags = self.cells(lines, number)
        self._check_tags(batch, lines, tags, number)
        numbers = {name: n for name, n in self.columns.layers.items() if n != number}
        cells = {
            name: self.cells(lines, numbers[name]) for name in wanted.layers if name in numbers
        }
        layers = given_layers(cells, words, tags)
        if wanted.column == JOINT and "feats" in numbers:
            tags = joint_tags(tags, self.cells(lines, numbers["feats"]))
        # A row that stops short of the tag's column may be a stray title.
        short = np.flatnonzero(is_empty(tags) & (lines.ends == words.ends)).astype(np.int32)
        malformed = short if self.usual_width > 1 else None
        return dataclasses.replace(batch, tags=tags, layers=layers, malformed=malformed)

    def _rows(self, chunk: Chunk) -> Rows:
        rows = scan_vertical(chunk.data, self.has_markup, ord(self.separator))
        if self.header_line or self.has_comments or self.columns.counter:
            rows = _without(rows, self._not_tokens(rows.lines, chunk))
        if not self._has_unmarked_ends:
            return rows
        bounds = rows.bounds[:1] if self._names_sentences else rows.bounds
        return rows._replace(bounds=with_openings(bounds, self._opens_sentence(rows.lines)))

    def _not_tokens(self, lines: Spans, chunk: Chunk) -> Flags:
        """The header and what is above it, its repeats, comments, and ranges of words."""
        flags = np.zeros(len(lines), np.bool_)
        if (above := self.header_line - chunk.line + 1) > 0:
            flags |= lines.starts < len(b"\n".join(chunk.data.split(b"\n", above)[:above]))
        names = self.columns.names if self.header_line else ()
        if len(names) > 1 and all(name.encode() in chunk.data for name in names):
            numbered = enumerate(names[:3], 1)
            flags |= np.all([equal_to(self.cells(lines, n), name) for n, name in numbered], axis=0)
        if self.has_comments:
            flags[matching(lines, starting_with(lines, "#", 2), f"^({COMMENT})")] = True
        if self.columns.counter:
            ids = self._field(lines, self.columns.counter)
            flags[matching(ids, containing(ids, b"-."), r"^\d+[-.][1-9]\d*$")] = True
        return flags

    def _opens_sentence(self, lines: Spans) -> Flags:
        columns, opens = self.columns, np.zeros(len(lines), np.bool_)
        if self.splits_at_stops:
            opens |= after_stops(self.cells(lines, columns.word))
        if columns.counter:
            opens |= equal_to(self.cells(lines, columns.counter), columns.first_count)
        for number in filter(None, (columns.sentence, columns.document)):
            # A sentence's name may be on each of its rows, or only on the first.
            names = WordTable([""]).number(self._field(lines, number), add=True)
            opens[1:] |= (names[1:] != names[:-1]) & (names[1:] > 0)
        return opens

    def check_rows(self, batch: CorpusBatch, lines: Spans) -> None:
        """Refuse a row that has more cells than the others, where spaces part them."""
        if self.usual_width and self.separator == " ":
            spare = ~is_empty(self._field(lines, self.usual_width + 1))
            spare[containing(batch.words, b"\t")] = True
            if spare.any():
                raise CorpusError(
                    f"{batch.locate(int(spare.argmax()))}: this row does not have the "
                    f"{self.usual_width} columns of the others, parted by spaces; "
                    "mend it, or save the file with tabs between its columns"
                )

    def _check_tags(self, batch: CorpusBatch, lines: Spans, tags: Spans, number: int) -> None:
        """Refuse rows whose tag is there, but not in its column."""
        if self.separator != "\t" or self.usual_width < max(number, 2):
            return
        untagged = np.flatnonzero(is_empty(tags))
        shifted = untagged[~is_empty(self._field(take(lines, untagged), self.usual_width + 1))]
        if len(shifted):
            raise CorpusError(
                f"{batch.locate(int(shifted[0]))}: the tag's column is empty, and the row has more "
                "tabs than the others; put one tab between columns"
            )
        short = np.flatnonzero(is_empty(self._field(lines, self.usual_width)))
        short = short[containing(take(lines, short), b" ")]
        names = self.sample_tags.union(distinct(tags)[0]) if len(short) else frozenset()
        for row, line in zip(short, take(lines, short).strings(), strict=True):
            if any(not names.isdisjoint(cell.split()[1:]) for cell in line.split("\t")):
                raise CorpusError(
                    f"{batch.locate(int(row))}: {line[:60]!r} has a space where other rows have "
                    "a tab; put a tab there, or if this is one untagged word, give it the tag _"
                )


def _without(rows: Rows, dropped: Flags) -> Rows:
    if not dropped.any():
        return rows
    kept = np.flatnonzero(~dropped)
    bounds = np.searchsorted(kept, rows.bounds).astype(np.int32)
    return Rows(take(rows.lines, kept), bounds[np.diff(bounds, prepend=-1) > 0], rows.joined[kept])


def _unquoted(cells: Spans, any_cell: bool) -> Spans:
    """Take off a spreadsheet's quotes: from `any_cell`, or only from those that need them."""
    if b'"' not in cells.data:
        return cells
    rows = starting_with(cells, '"', 2 if any_cell else 3)
    rows = rows[np.frombuffer(cells.data, np.uint8)[cells.ends[rows] - 1] == ord('"')]
    if not any_cell:
        rows = matching(cells, rows, f"^{_NEEDED_QUOTES}$")
        values = take(cells, rows).strings()
        return replace(cells, rows, [value[1:-1].replace('""', '"') for value in values])
    starts, ends = cells.starts.copy(), cells.ends.copy()
    starts[rows] += 1
    ends[rows] -= 1
    return respell(Spans(cells.data, starts, ends), b'"', lambda cell: cell.replace('""', '"'))


def _expand_entities(cell: str) -> str:
    if ";" not in cell:
        return cell
    from html import unescape

    return re.sub(_ENTITY, lambda entity: unescape(entity[0]) or entity[0], cell)


@cache
def _marks() -> WordTable:
    return WordTable([*STOPS, *_CLOSERS])


def after_stops(words: Spans) -> Flags:
    """Whether each word opens a sentence, going by the punctuation before it."""
    marks = _marks().number(words)
    stop, closer = (marks >= 0) & (marks < len(STOPS)), marks >= len(STOPS)
    opens = np.zeros(len(words), np.bool_)
    opens[1:] = stop[:-1]
    opens[2:] |= stop[:-2] & closer[1:-1]
    return opens & (marks < 0)


def with_openings(bounds: Ints, opens: Flags) -> Ints:
    """Sentence bounds, with more of them before the flagged words."""
    flags = np.append(opens, True)
    flags[bounds] = True
    return np.flatnonzero(flags).astype(np.int32)


def last_opening(pending: bytearray, searched: int, openings: Callable[[bytes], Ints]) -> int:
    """The start of the last line that opens a sentence, or 0.

    `openings` gives a position in each such line, other than the first, of some whole lines.
    """
    end, size = pending.rfind(b"\n") + 1, 4096
    while True:
        start = pending.rfind(b"\n", 0, max(end - size, 0)) + 1
        if len(found := openings(bytes(pending[start:end]))):
            return pending.rfind(b"\n", 0, start + int(found[-1])) + 1
        if start <= max(searched - 4096, 0):
            return 0
        size *= 8


def _tag_cell(name: str, before: str, after: str = "") -> str:
    return before + _guarded_quotes(escaped(name)) + after


def _guarded_quotes(value: str) -> str:
    return "&quot;" + value[1:] if re.fullmatch(_NEEDED_QUOTES, value) else value


def _as_it_reads_back(values: Spans) -> Spans:
    """Escape only what the parser would take for an entity, or for a spreadsheet's quotes."""
    values = respell(values, b"&", lambda value: re.sub(_ENTITY, r"&amp;\1;", value))
    rows = starting_with(values, '"', 3)
    return replace(values, rows, list(map(_guarded_quotes, take(values, rows).strings())))


def added_cells(tagging: Tagging, separator: str, *, in_markup: bool) -> list[Column]:
    """The columns that tagging gives each token, each after a separator."""
    check_tags(tagging, "vertical", "\t\n\r" + separator)
    cells: list[Column] = [tag_cells(tagging.names, tagging.tags, _tag_cell, separator)]
    for values in layer_cells(tagging, "\t\n\r" + separator).values():
        spelled = respell(values, b"&<>", escaped) if in_markup else _as_it_reads_back(values)
        cells += [separator, spelled]
    if tagging.confidence is not None:
        status = choose(tagging.guessed, f"{separator}known", f"{separator}guessed")
        cells += [separator, probability_cells(tagging.confidence), status]
    for tags, probabilities in alternatives(tagging):
        names = tag_cells(tagging.names, tags, _tag_cell, separator, separator)
        cells += [names, probabilities, choose(tags < 0, "", "_")]
    return cells


def _with_longer_header(data: bytes, layout: TokenLines, tagging: Tagging) -> bytes:
    names = added_names(tagging, layout.names)
    if layout.header:
        pattern = rb"(?m)^((?:\xef\xbb\xbf)? *)(%b[ \t]*)(\r*)$" % re.escape(layout.header.encode())
        added = "".join(layout.separator + name for name in names)
    else:
        pattern, added = KORP_HEADER.encode(), "".join(f" {name}" for name in names)
    if (layout.header or "#vrt").encode() not in data:
        return data
    return re.sub(pattern, lambda line: line[1] + line[2] + added.encode() + line[3], data)


def _check_words(batch: Batch) -> None:
    """Refuse words that cannot stand in a column, whose edges readers trim."""
    check_cells(batch, "vertical", b"\t\n\r")
    text = np.frombuffer(batch.words.data, np.uint8)
    first, last = text.take(batch.words.starts), text.take(batch.words.ends - 1)
    suspects = np.flatnonzero((first == 0x20) | (first == 0xEF) | (last <= 0x20) | (last == 0xA0))
    padded = matching(batch.words, suspects.astype(np.int32), _PADDED)
    refuse_words(batch, padded, "vertical")


def write_vertical(batch: CorpusBatch, tagging: Tagging) -> Piece:
    if not (source := batch.lines_in("vertical")):
        _check_words(batch)
        cells = added_cells(tagging, "\t", in_markup=False)
        line_ends = choose(is_last(batch), "\n", "\n\n")
        return Piece(weave(_as_it_reads_back(batch.words), *cells, line_ends).data)
    lines, layout = source
    cells = added_cells(tagging, layout.separator, in_markup=True)
    data = edit([(Spans(lines.data, lines.ends, lines.ends), cells)])
    return Piece(_with_longer_header(data, layout, tagging) if layout.names else data, True)
