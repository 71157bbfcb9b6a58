"""`csv` and `tsv`: tables as a spreadsheet saves them, with a document or a token a row."""

import re
from contextlib import suppress
from functools import partial
from itertools import islice

from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Head
from tagger.corpus.parsing import Parser
from tagger.corpus.sources import abridge
from tagger.errors import CorpusError
from tagger.formats.base import Format, Options
from tagger.formats.column_map import is_header, names_words
from tagger.formats.document_table import names_text, open_document_table
from tagger.formats.evidence import DoubtfulFormat, are_names
from tagger.formats.row_sample import MAX_TITLE_ROWS, open_rows, split_row, take_sample
from tagger.formats.table_writer import join_table, write_table
from tagger.formats.tabular.sheets import unguarded
from tagger.formats.token_rows import RowParser, is_prose
from tagger.formats.vertical import open_vertical
from tagger.formats.vertical_guess import has_tags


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
    if options.word_column is None and not options.expects_tags:
        _check_words_are_clear(parser, [cells for _, cells in rows], head.name)
    return parser


def _check_words_are_clear(parser: RowParser, rows: list[list[str]], source: str) -> None:
    """The columns beside the words go untagged, so they must be known not to be the text."""
    if names_words(parser.columns.names, Options()) or max(map(len, rows), default=0) < 2:
        return
    word = parser.columns.word
    with suppress(DoubtfulFormat):
        if has_tags([row for row in rows if len(row) >= word], word, source):
            return
    raise CorpusError(
        f"{source}: no column is named text or word; choose among {abridge(rows[0], 30)} with "
        "--text-column or --word-column, or pass --from lines for a document a line"
    )


def _open(head: Head, options: Options, delimiter: str | None = None) -> Parser:
    delimiter = delimiter or find_delimiter(head)
    documents = open_document_table(head, options, delimiter)
    return documents or open_token_table(head, options, delimiter)


def _open_tsv(head: Head, options: Options) -> Parser:
    """A spreadsheet saves with the delimiter that it was last set to, whatever the name."""
    untabbed = not any("\t" in row for row in head.rows())
    # Under this name, even rows with no header and no tags are a table if they line up.
    delimited = untabbed and _has_delimited_rows(head, options._replace(expects_tags=True))
    return _open(head, options, None if delimited else "\t")


def _declares(head: Head) -> bool:
    """Whether the first line is a header that has a column `text`, with no space after commas."""
    first = next(head.rows(), "")
    return (
        "text" in first.lower()
        and not re.search("[,;] ", first)
        and any(names_text(first, d) and _has_document_rows(head, d) for d in "\t,;")
    )


def _has_document_rows(head: Head, delimiter: str) -> bool:
    """Whether the first line holds only names, the second as many cells, and one soon a phrase."""
    header, second, *_ = *islice(filter(str.strip, head.lines()), 2), ""
    if not are_names(split_row(header, delimiter)):
        return False
    # A cell in quotes may hold delimiters, or run on to further lines.
    cells = re.sub('"[^"]*"', "", second).count(delimiter)
    fits = cells == header.count(delimiter) or second.count('"') % 2 == 1
    return fits and any(re.search(r"\w\W? \W?\w", row) for row in islice(head.rows(), 1, 20))


def _resembles(head: Head, options: Options) -> bool:
    return options.word_column is not None or _has_delimited_rows(head, options)


def _has_delimited_rows(head: Head, options: Options) -> bool:
    first = next(head.rows(), "")
    for delimiter in ",;":
        width = len(cells := split_row(first, delimiter))
        if width < 2 or f"{delimiter} " in first or any(map(is_prose, cells)):
            continue
        if (named := is_header(cells, options) and are_names(cells)) or options.expects_tags:
            rows = [split_row(row, delimiter) for row in islice(head.rows(), 1, 60)]
            # Under a header, the last columns may be empty.
            fitting = sum((2 if named else width) <= len(row) <= width for row in rows)
            return fitting > len(rows) / 2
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
    _open_tsv,
    None,
    partial(write_table, delimiter="\t"),
    join_table,
    has_room=True,
    names_vertical=True,
)
