"""Parse a table, with a document or a token in each row."""

import dataclasses
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, line_indices
from tagger.corpus.documents import DocumentNames, Fields
from tagger.corpus.parsing import Chunk, Chunks, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.sources import BLOCK_BYTES, Blocks
from tagger.corpus.splice import choose, containing, emptied, take, weave
from tagger.errors import CorpusError
from tagger.formats.base import RecordParser, Records
from tagger.formats.plain.vertical import VerticalParser
from tagger.formats.scan import Table, field, scan_table
from tagger.formats.tabular.sheets import unguarded
from tagger.formats.tabular.suggestions import read_sheet
from tagger.limits import MAX_SENTENCE_BYTES

# Token rows are passed on as vertical lines, with these between cells and for a cell's line break.
SEPARATOR, _BREAK = "\x01", "\x02"
_ONE_LINE = bytes.maketrans(f"\n{SEPARATOR}".encode(), 2 * _BREAK.encode())


class Grid(NamedTuple):
    """Where a table's rows and cells are."""

    delimiter: str
    # The header's cells, and how many rows there are up to and with it.
    names: tuple[str, ...] = ()
    header_rows: int = 0
    # How many cells a row has.
    width: int = 0
    # Whether it was saved as CSV, and not as Excel or Parquet, whose cells are beyond doubt.
    is_text: bool = True
    # Whether it may quote nothing, as many files with tabs do.
    lenient: bool = False

    def chunks(self, blocks: Blocks, start: Chunk) -> Chunks:
        """Whole rows. Their `content` is their `Table`, and which rows are below the header."""
        pending, scanned, position, above = bytearray(), 0, 0, self.header_rows
        for block in chain(blocks, [None]):
            data, position = block or (b"", position)
            pending += data
            # The scan starts afresh each time, so a long row is scanned only as its size doubles.
            if block and scanned >= BLOCK_BYTES and len(pending) < 2 * scanned:
                continue
            first = len(BOM_UTF8) * (start.offset == 0 and pending.startswith(BOM_UTF8))
            table = scan_table(bytes(pending), first, ord(self.delimiter), not block, self.lenient)
            if table.unclosed >= 0 or len(pending) - table.starts[-1] > MAX_SENTENCE_BYTES:
                raise CorpusError(
                    f"{start._replace(data=bytes(pending)).locate(table.starts[-1])}: a cell opens "
                    'with a quote that does not close; inside a quoted cell, write " twice'
                )
            if count := len(table.bounds) - 1:
                chunk, start = start.split_off(pending, int(table.starts[-1]))
                rows, above = np.arange(above, count, dtype=np.int32), max(0, above - count)
                self._check_widths(chunk, table, rows)
                yield chunk._replace(content=(table, rows)), position
            scanned = len(pending)

    def as_meant(self, cells: Spans) -> Spans:
        """Only CSV has apostrophes before what a spreadsheet would run."""
        return unguarded(cells) if self.is_text else cells

    def _check_widths(self, chunk: Chunk, table: Table, rows: Ints) -> None:
        """Refuse rows whose cells may have slipped: too many, too few, or past the last name."""
        if not (self.is_text and self.width):
            return
        firsts, stops = table.bounds[rows], table.bounds[rows + 1]
        named = max((n for n, name in enumerate(self.names, 1) if name), default=self.width)
        edges = np.append(0, table.cells.ends)
        odd = edges[stops] > edges[np.minimum(stops, firsts + named)]
        odd |= (stops - firsts != self.width) & bool(self.names)
        for row in rows[odd].tolist():
            cells = take(table.cells, slice(*table.bounds[row : row + 2])).strings()
            if any(map(str.strip, cells[named if len(cells) == self.width else 0 :])):
                usual = "the header has" if self.names else "other rows have"
                raise CorpusError(
                    f"{chunk.locate(table.starts[row])}: {usual} {named} columns, and this row "
                    f"{len(cells)}; give it a cell for each, and put double quotes around any "
                    f"that holds {self.delimiter!r} or a line break"
                )


@dataclass(frozen=True)
class DocumentTableParser(RecordParser):
    format = "csv"
    has_fields = True

    grid: Grid
    # Columns are numbered from 1, and 0 is none.
    text_column: int
    id_column: int
    # What each column is called as a field, or nothing; and the fields that a table keeps.
    fields: tuple[str, ...]
    kept: Sequence[str]

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None, names: DocumentNames) -> Chunks:
        return self.with_records(self.grid.chunks(blocks, start), names)

    def records(self, chunk: Chunk, before: int) -> Records:
        table, rows = chunk.content
        if self.grid.width > 1:
            # A blank line is no row, unless the table has only one column.
            lone = np.flatnonzero(np.diff(table.bounds)[rows] == 1)
            cells = _cells(table, rows[lone], 1).strings()
            rows = np.delete(rows, lone[[not cell.strip() for cell in cells]])
        columns = np.flatnonzero(list(map(bool, self.fields))).astype(np.int32)
        owners, keys = np.repeat(np.arange(len(rows)), len(columns)), np.tile(columns, len(rows))
        values = _cells(table, rows[owners], keys + 1)
        return Records(
            _cells(table, rows, self.text_column),
            table.starts[rows],
            _cells(table, rows, self.id_column),
            before + np.arange(1, len(rows) + 1, dtype=np.int32),
            Fields(self.fields, keys, owners.astype(np.int32), values, kept=self.kept),
        )


def _cells(table: Table, rows: Ints, columns: Ints | int) -> Spans:
    """A cell of each row; empty where the row has no such column."""
    firsts, stops = table.bounds[rows], table.bounds[rows + 1]
    wanted = firsts + columns - 1
    missing = (wanted < firsts) | (wanted >= stops)
    return emptied(take(table.cells, np.where(missing, firsts, wanted)), missing)


@dataclass(frozen=True)
class TokenTableParser(VerticalParser):
    """The table's rows are turned into the lines of a vertical file, and parsed as those are."""

    format = output = "csv"

    grid: Grid = dataclasses.field(kw_only=True)

    @property
    def width(self) -> int:
        return 0

    def document_marks(self, data: bytes) -> None:
        return None

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None, names: DocumentNames) -> Chunks:
        lines = ((_as_lines(chunk), at) for chunk, at in self.grid.chunks(blocks, start))
        return super().chunks(lines, start, cut, names)

    def cells(self, lines: Spans, number: int) -> Spans:
        return self.grid.as_meant(field(lines, number, ord(SEPARATOR)))

    def check_rows(self, batch: CorpusBatch, lines: Spans) -> None:
        if len(broken := containing(batch.words, _BREAK.encode())):
            raise CorpusError(
                f"{batch.locate(broken[0])}: a quote is not closed on its line; a word cannot hold "
                "a line break, and a quote within it must be doubled"
            )


def _as_lines(chunk: Chunk) -> bytes:
    """Each row on the line where it starts. Markup, which is ignored, fills its further lines."""
    table: Table = chunk.content[0]
    cells = dataclasses.replace(table.cells, data=table.cells.data.translate(_ONE_LINE))
    ends = np.zeros(len(cells), np.int32)
    ends[table.bounds[1:] - 1] = 1
    endings = [SEPARATOR, f"{SEPARATOR}\n"]
    if b"\n" in table.cells.data:
        heights = np.diff(line_indices(chunk.data, table.starts)).clip(1)
        heights, numbers = np.unique(heights, return_inverse=True)
        ends[table.bounds[1:] - 1] = 1 + numbers
        endings[1:] = [endings[1] + "<_>\n" * (height - 1) for height in heights.tolist()]
    return weave(cells, choose(ends, *endings)).data


@dataclass(frozen=True)
class SheetParser(Parser):
    """A sheet from `suggest` is one chunk, since its rows may have been sorted."""

    format = "suggestions"

    grid: Grid

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None, names: DocumentNames) -> Chunks:
        rows, position = [], 0
        for chunk, position in self.grid.chunks(blocks, start):  # noqa: B007
            table, body = chunk.content
            cells = table._replace(cells=self.grid.as_meant(table.cells)).rows()
            lines = chunk.line + line_indices(chunk.data, table.starts)
            rows += [(int(lines[row]), cells[row]) for row in body.tolist()]
        batch, notes = read_sheet(self.grid.names, rows, start.source)
        yield start._replace(data=b"\n", content=batch, notes=tuple(notes)), position

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        return replace(chunk.content, chunk=chunk)
