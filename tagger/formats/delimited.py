"""`csv` and `tsv`: tables as a spreadsheet saves them, with a document or a token a row."""

import re
from functools import partial
from itertools import islice

from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Head
from tagger.corpus.parsing import Parser
from tagger.errors import CorpusError
from tagger.formats.column_map import is_header
from tagger.formats.document_table import names_text, open_document_table
from tagger.formats.format import Format, Options
from tagger.formats.row_sample import MAX_TITLE_ROWS, open_rows, split_row, take_sample
from tagger.formats.table_writer import join_table, unguarded, write_table
from tagger.formats.token_rows import RowParser, is_prose
from tagger.formats.vertical import open_vertical


class TokenTableParser(RowParser):
    format = "csv"

    def cells(self, lines: Spans, number: int) -> Spans:
        return unguarded(super().cells(lines, number))


def find_delimiter(head: Head) -> str:
    """The comma, semicolon or tab that parts the first row of several cells."""
    for row in islice(head.rows(), MAX_TITLE_ROWS + 1):
        if row.startswith("sep=") and row[4:] in (",", ";"):
            return row[4:]
        widths = {delimiter: len(split_row(row, delimiter)) for delimiter in "\t;,"}
        if max(widths.values()) > 1:
            return max(widths, key=widths.__getitem__)
    return ","


def open_token_table(head: Head, options: Options, delimiter: str) -> Parser:
    """With tabs, a token table is a vertical file, and is tagged in place like one."""
    sample = take_sample(head, delimiter, full=True)
    parser: RowParser
    if delimiter == "\t":
        parser = open_vertical(head, options, full=True)
    else:
        parser = open_rows(TokenTableParser, head, sample, options)
    rows = [(line, split_row(row, parser.separator, parser.quoted)) for line, row in sample.rows]
    if options.word_column is None and not parser.header:
        for line, cells in rows:
            if any(map(is_prose, cells[: parser.columns.word + 1])):
                raise CorpusError(
                    f"{head.name}:{line}: this row holds running text, and not one token; name "
                    "the column of words with --word-column, or pass --from text"
                )
    return parser


def _open(head: Head, options: Options, delimiter: str | None = None) -> Parser:
    delimiter = delimiter or find_delimiter(head)
    documents = open_document_table(head, options, delimiter)
    return documents or open_token_table(head, options, delimiter)


def _declares(head: Head) -> bool:
    """Whether the first line is a header that has a column `text`, with no space after commas."""
    first = next(head.rows(), "")
    return (
        "text" in first.lower()
        and not re.search("[,;] ", first)
        and any(names_text(first, d) for d in "\t,;")
    )


def _resembles(head: Head, options: Options) -> bool:
    first = next(head.rows(), "")
    if options.word_column is not None:
        return True
    for delimiter in ",;":
        width = len(cells := split_row(first, delimiter))
        if width < 2 or f"{delimiter} " in first or any(map(is_prose, cells)):
            continue
        if is_header(cells, options) or options.expects_tags:
            rows = [split_row(row, delimiter) for row in islice(head.rows(), 1, 60)]
            return sum(len(row) == width for row in rows) > len(rows) / 2
    return False


CSV = Format(
    "csv",
    ("csv",),
    _open,
    "csv",
    partial(write_table, delimiter=","),
    join_table,
    has_room=True,
    declares=_declares,
    resembles=_resembles,
)
TSV = Format(
    "tsv",
    ("tsv",),
    partial(_open, delimiter="\t"),
    None,
    partial(write_table, delimiter="\t"),
    join_table,
    has_room=True,
    names_vertical=True,
)
