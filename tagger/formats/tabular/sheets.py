"""Rows of cells as files. Excel and Parquet are turned into CSV to be read, and made from it."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.splice import containing, distinct, first_bytes, replace, take
from tagger.errors import CorpusError
from tagger.files import StrPath, atomic_write, without_compression

EXCEL_ROWS, EXCEL_CELL_CHARACTERS = 1_048_576, 32_767
# What a spreadsheet may run, past any apostrophes. A lone hyphen and a negative number it will not.
_FORMULA = re.compile(r"'*([=+@\t\r]|-(?!(\d+([.,]\d+)?)?\Z))")
_MAY_OPEN_FORMULA = np.isin(np.arange(256), tuple(b"'=+@\t\r-"))
_ROWS_AT_ONCE = 4_000


class Style(NamedTuple):
    """How Excel shows a column. A width is in characters, and 0 hides the column."""

    width: int
    alignment: str = "left"


def csv_cell(value: str, delimiter: str, guarded: bool = True) -> str:
    """Quoted if need be. If `guarded`, an apostrophe stops a spreadsheet from running it."""
    if guarded and _FORMULA.match(value):
        value = "'" + value
    if any(special in value for special in (delimiter, '"', "\n", "\r")):
        value = '"' + value.replace('"', '""') + '"'
    return value


def csv_cells(values: Spans, delimiter: str, guarded: bool = True) -> Spans:
    """`csv_cell` for a whole column."""
    suspect = _MAY_OPEN_FORMULA[first_bytes(values)]
    suspect[containing(values, f'{delimiter}"\n\r'.encode())] = True
    rows = np.flatnonzero(suspect)
    kinds, numbers = distinct(take(values, rows))
    spelled = Spans.of([csv_cell(kind, delimiter, guarded) for kind in kinds])
    starts, ends = values.starts.copy(), values.ends.copy()
    starts[rows] = spelled.starts[numbers] + len(values.data)
    ends[rows] = spelled.ends[numbers] + len(values.data)
    return Spans(values.data + spelled.data, starts, ends)


def unguarded(cells: Spans) -> Spans:
    """Take off the apostrophes that kept cells from being formulas."""
    rows = np.flatnonzero((first_bytes(cells) == ord("'")) & (cells.ends > cells.starts + 1))
    values = take(cells, rows).strings()
    return replace(cells, rows, [value[1:] if _FORMULA.match(value) else value for value in values])


def write_rows(
    path: StrPath,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    bom: bool = False,
    styles: Sequence[Style] = (),
) -> None:
    """Save text cells as .xlsx or .csv, or under any other name with tabs between them.

    With `bom`, Excel knows a text file to be UTF-8. `styles` are for the columns of an .xlsx file.
    """
    name = without_compression(path).lower()
    delimiter = "," if name.endswith(".csv") else "\t"
    with atomic_write(path) as file:
        if name.endswith(".xlsx"):
            return write_excel(file, chain([header], rows), styles)
        file.write(BOM_UTF8 * bom)
        for row in chain([header], rows):
            file.write(f"{delimiter.join([csv_cell(cell, delimiter) for cell in row])}\n".encode())


def write_excel(file: IO[bytes], rows: Iterable[Sequence[Any]], styles: Sequence[Style]) -> None:
    """Strings stay text, whatever they look like. The first row is the header."""
    openpyxl = _library("openpyxl")
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
    sheet.freeze_panes = "A2"
    for number, style in enumerate(styles, 1):
        column = sheet.column_dimensions[openpyxl.utils.get_column_letter(number)]
        column.width, column.hidden = style.width or 10, not style.width
    alignments = [openpyxl.styles.Alignment(style.alignment) for style in styles]
    try:
        for number, row in enumerate(rows, 1):
            if number > EXCEL_ROWS:
                raise CorpusError(f"Excel holds only {EXCEL_ROWS:,} rows; write parquet or csv")
            cells = [_text_cell(openpyxl, sheet, v) if isinstance(v, str) else v for v in row]
            for cell, alignment in zip(cells, alignments, strict=False):
                cell.alignment, cell.number_format = alignment, "@"
            sheet.append(cells)
    finally:
        sheet.close()
    book.save(saved := io.BytesIO())
    file.write(saved.getvalue())


def _text_cell(openpyxl: Any, sheet: Any, text: str) -> Any:
    if len(text) > EXCEL_CELL_CHARACTERS or re.search("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]", text):
        raise CorpusError(
            f"Excel cannot hold {text[:40]!r}, which has a control character or is over "
            f"{EXCEL_CELL_CHARACTERS:,} characters long; write parquet or csv"
        )
    # Excel takes _x0041_ for A, unless it is written in two runs.
    runs = re.split("(?<=_)(?=x[0-9A-Fa-f]{4}_)", text)
    value = openpyxl.cell.rich_text.CellRichText(runs) if len(runs) > 1 else text
    cell = openpyxl.cell.WriteOnlyCell(sheet, value)
    cell.data_type = "s"
    return cell


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise CorpusError(
            "Excel and Parquet need the extra `tables`: pip install 'hmm-pos-tagger[tables]'"
        ) from None
