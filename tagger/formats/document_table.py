"""Parse a table with a header and a document in each row."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Head
from tagger.corpus.parsing import Chunk, Cut
from tagger.corpus.sources import BLOCK_BYTES, Blocks, abridge
from tagger.corpus.splice import containing, emptied, take
from tagger.corpus.tagsets import is_well_known
from tagger.errors import CorpusError
from tagger.formats.base import Options
from tagger.formats.column_map import find_column, is_header, names_words
from tagger.formats.documents import DocumentParser, names_or_numbers
from tagger.formats.row_sample import MAX_TITLE_ROWS, split_row
from tagger.formats.scan_table import Table, scan_table
from tagger.formats.token_rows import is_prose


@dataclass(frozen=True)
class DocumentTableParser(DocumentParser):
    format = "csv"

    delimiter: str
    names: tuple[str, ...]
    # Columns are numbered from 0.
    text_column: int
    id_column: int | None
    # How many rows, up to and with the header, have yet to be passed.
    header_rows: int = 1
    # How many documents came before this chunk.
    rows_before: int = 0

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None) -> Iterator[tuple[Chunk, int]]:
        parser = self
        for chunk, position in super().chunks(blocks, start, cut):
            yield chunk._replace(parser=parser), position
            table = parser._scan(chunk.data, chunk.offset == 0, final=True)
            parser = replace(
                parser,
                header_rows=max(0, parser.header_rows - len(table.bounds) + 1),
                rows_before=parser.rows_before + len(parser._document_rows(table)),
            )

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        # The scan starts afresh each time, so past a block it is made only as the size doubles.
        if searched >= BLOCK_BYTES and len(pending).bit_length() == searched.bit_length():
            return 0
        table = self._scan(bytes(pending), True, final=False)
        if table.unclosed >= 0:
            return pending.rfind(b"\n") + 1
        return int(table.starts[-1]) if len(table.starts) > 1 else 0

    def _scan(self, data: bytes, opens_source: bool, final: bool) -> Table:
        start = len(BOM_UTF8) if opens_source and data.startswith(BOM_UTF8) else 0
        return scan_table(data, start, ord(self.delimiter), final)

    def _document_rows(self, table: Table) -> Ints:
        """A blank line is no row, unless the table has only one column."""
        rows = np.arange(self.header_rows, len(table.bounds) - 1, dtype=np.int32)
        if len(self.names) == 1:
            return rows
        firsts = table.bounds[rows]
        lone = np.flatnonzero(table.bounds[rows + 1] == firsts + 1)
        blank = [not cell.strip() for cell in take(table.cells, firsts[lone]).strings()]
        return np.delete(rows, lone[np.array(blank, np.bool_)])

    def documents(self, chunk: Chunk) -> tuple[Spans, Spans, Ints]:
        table = self._scan(chunk.data, chunk.offset == 0, final=True)
        rows = self._document_rows(table)
        self._check(chunk, table, rows)
        texts = _column(table, rows, self.text_column)
        if self.id_column is None:
            ids = emptied(texts, np.ones(len(rows), np.bool_))
        else:
            ids = _column(table, rows, self.id_column)
        numbers = self.rows_before + np.arange(1, len(rows) + 1, dtype=np.int32)
        return texts, names_or_numbers(ids, numbers), table.starts[rows]

    def metadata(self, chunk: Chunk) -> dict[str, Spans]:
        table = self._scan(chunk.data, chunk.offset == 0, final=True)
        rows = self._document_rows(table)
        others = ((n, name) for n, name in enumerate(self.names) if name and n != self.text_column)
        return {name: _column(table, rows, number) for number, name in others}

    def _check(self, chunk: Chunk, table: Table, rows: Ints) -> None:
        """Refuse rows of which some text would be lost."""
        if table.unclosed >= 0:
            raise CorpusError(
                f"{chunk.locate(table.unclosed)}: a cell opens with a quote that does not close; "
                'inside a quoted cell, write " twice'
            )
        firsts, stops = table.bounds[rows], table.bounds[rows + 1]
        edges = np.append(0, table.cells.ends)
        spare = edges[stops] > edges[np.minimum(stops, firsts + len(self.names))]
        short = np.flatnonzero(stops - firsts <= self.text_column)
        whole_rows = Spans(
            table.cells.data,
            edges[firsts[short]].astype(np.int32),
            edges[stops[short]].astype(np.int32),
        )
        spare[short[containing(whole_rows, b" ")]] = True
        if spare.any():
            row = int(spare.argmax())
            raise CorpusError(
                f"{chunk.locate(table.starts[rows[row]])}: the header has {len(self.names)} "
                f"columns, and this row {stops[row] - firsts[row]}; put double quotes around any "
                f"cell that holds {self.delimiter!r} or a line break"
            )


def _column(table: Table, rows: Ints, number: int) -> Spans:
    cells, stops = table.bounds[rows] + number, table.bounds[rows + 1]
    return emptied(take(table.cells, np.minimum(cells, stops - 1)), cells >= stops)


def _first_rows(head: Head, delimiter: str, lines: int) -> list[list[str]]:
    data = "".join(f"{line}\n" for line in islice(head.lines(), lines)).encode()
    table = scan_table(data, 0, ord(delimiter), False)
    cells = [cell.strip() for cell in table.cells.strings()]
    return [cells[first:stop] for first, stop in pairwise(table.bounds.tolist())]


def _plain_names(row: list[str]) -> list[str]:
    return [name.casefold() for name in row]


def names_text(line: str, delimiter: str) -> bool:
    """Whether a line is a header of several columns, one of which is `text`."""
    names = _plain_names(split_row(line, delimiter))
    # With two columns, `text NOUN` is a token.
    tagged = any(map(is_well_known, split_row(line, delimiter)))
    return len(names) > 1 and "text" in names and not tagged and not any(map(is_prose, names))


def open_document_table(head: Head, options: Options, delimiter: str) -> DocumentTableParser | None:
    """None if the table has a token in each row."""
    chosen = options.text_column
    if chosen is None and (options.expects_tags or options.word_column is not None):
        return None
    rows = _first_rows(head, delimiter, 200)
    filled = [at for at, row in enumerate(rows) if any(row) and not row[0].startswith("sep=")]
    if not filled:
        return None
    wanted = str(chosen or "text").casefold()
    at = next(
        (at for at in filled[: MAX_TITLE_ROWS + 1] if wanted in _plain_names(rows[at])), filled[0]
    )
    if any(sum(map(bool, rows[above])) > 1 for above in filled if above < at):
        at = filled[0]
    names, body = rows[at], [row for row in rows[at + 1 :] if any(row)]
    plain = _plain_names(names)
    if chosen is not None:
        column = find_column(names, chosen, head.name) - 1
        if column >= len(names):
            raise CorpusError(f"{head.name}: has no column {chosen}, only {len(names)}")
    elif "text" in plain and not _has_tokens(names, body, options):
        column = plain.index("text")
    else:
        if not names_words(names, options) and _has_prose(body):
            raise CorpusError(
                f"{head.name}: no column is named text; choose the one that holds the text with "
                f"--text-column: {abridge([name[:40] for name in names], 30)}. If the file has "
                "no header, add one, or for a document a line, pass --from lines"
            )
        return None
    ids = [plain.index(name) for name in ("id", "doc_id") if name in plain]
    return DocumentTableParser(delimiter, tuple(names), column, ids[0] if ids else None, at + 1)


def _has_tokens(names: list[str], body: list[list[str]], options: Options) -> bool:
    """Whether a table with a column `text` is one of tokens even so."""
    plain = _plain_names(names)
    texts = [row[plain.index("text")] for row in body if len(row) > plain.index("text")]
    if names_words(names, options):
        # A sentence's text is repeated beside each of its words; a count of tokens is no word.
        repeats = sum(a == b for a, b in pairwise(texts))
        return not any(" " in text for text in texts) or repeats > len(texts) / 2
    tagged = not {"pos", "upos", "xpos", "lemma"}.isdisjoint(plain)
    return tagged and is_header(["word", *names], options) and not any(map(is_prose, texts))


def _has_prose(body: list[list[str]]) -> bool:
    """Whether there is running text, in a table with no column that could be the words."""
    width = max(map(len, body), default=0)
    columns = ([row[n] for row in body if n < len(row) and row[n]] for n in range(width))
    return any(
        sum(" " in cell for cell in cells) > len(cells) / 2 and any(map(is_prose, cells))
        for cells in columns
    )
