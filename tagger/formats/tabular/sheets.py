"""Rows of cells as files. Excel and Parquet are turned into CSV to be read, and made from it."""

import csv
import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.sources import Blocks, Source, unreadable
from tagger.corpus.splice import containing, distinct, first_bytes, replace, take
from tagger.errors import CorpusError
from tagger.files import StrPath, atomic_write, without_compression
from tagger.formats.scan import scan_table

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


def csv_to_excel(file: IO[bytes], blocks: Iterable[bytes], types: Mapping[str, type]) -> None:
    """`blocks` are whole rows of CSV, and `types` says of each column: str, int or float."""
    rows = chain.from_iterable(scan_table(block, 0, ord(","), True).rows() for block in blocks)
    typed = (
        [kind(cell) if cell else None for kind, cell in zip(types.values(), row, strict=True)]
        for row in rows
    )
    write_excel(file, chain([list(types)], typed), ())


def csv_to_parquet(file: IO[bytes], blocks: Iterable[bytes], types: Mapping[str, type]) -> None:
    """As `csv_to_excel`."""
    arrow, text, parquet = map(_library, ("pyarrow", "pyarrow.csv", "pyarrow.parquet"))
    kinds = {str: arrow.string(), int: arrow.int64(), float: arrow.float64()}
    schema = arrow.schema({name: kinds[kind] for name, kind in types.items()})
    parsing = text.ParseOptions(newlines_in_values=True), text.ConvertOptions(column_types=schema)
    with parquet.ParquetWriter(file, schema) as writer:
        for block in filter(None, blocks):
            reading = text.ReadOptions(column_names=list(types), block_size=len(block) + 1)
            writer.write_table(text.read_csv(io.BytesIO(block), reading, *parsing))


def excel_to_csv(file: IO[bytes], name: str, sheet: str | None) -> Iterator[tuple[bytes, float]]:
    """Blocks of CSV from the workbook `name`, each with the share of the rows that it reaches."""
    load = _library("openpyxl").load_workbook
    book = load(file, read_only=True)
    totals = {each.title: each.max_row or EXCEL_ROWS for each in book.worksheets}
    shown = [each for each in book.worksheets if each.sheet_state == "visible" or sheet]
    filled = [each.title for each in shown if any(map(any, _sheet_rows(each)))]
    if (sheet not in filled) if sheet else len(filled) > 1:
        raise CorpusError(
            f"{name}: its sheets are {', '.join(filled)}; name each one that is to be read, as in "
            f"{name.removesuffix(f'#{sheet}')}#{filled[0] if filled else 'Sheet1'}"
        )
    for title in [sheet] if sheet else filled:
        results = enumerate(_sheet_rows(load(file, read_only=True, data_only=True)[title]))
        yield from _as_csv(_with_results(_sheet_rows(book[title]), results), totals[title])


def _sheet_rows(sheet: Any) -> Iterator[Sequence[Any]]:
    # The size that a sheet states for itself may be too small.
    sheet.reset_dimensions()
    yield from sheet.iter_rows(values_only=True)


def _with_results(
    rows: Iterable[Sequence[Any]], results: Iterator[tuple[int, Sequence[Any]]]
) -> Iterator[Sequence[Any]]:
    """A formula gives way to its result. With none, it is text that happens to begin with =."""
    for number, row in enumerate(rows):
        if any(str(getattr(cell, "text", cell)).startswith("=") for cell in row):
            known = next(values for at, values in results if at == number)
            row = [cell if new is None else new for cell, new in zip(row, known, strict=True)]
        # Excel writes a carriage return as _x000D_.
        yield [cell.replace("_x000D_", "\r") if isinstance(cell, str) else cell for cell in row]


def parquet_to_csv(file: IO[bytes], name: str, sheet: None) -> Iterator[tuple[bytes, float]]:
    """As `excel_to_csv`."""
    table = _library("pyarrow.parquet").ParquetFile(file)
    rows = chain.from_iterable(
        zip(*(column.to_pylist() for column in batch.columns), strict=True)
        for batch in table.iter_batches(_ROWS_AT_ONCE)
    )
    return _as_csv(chain([table.schema_arrow.names], rows), table.metadata.num_rows + 1)


def _as_csv(rows: Iterator[Sequence[Any]], total: int) -> Iterator[tuple[bytes, float]]:
    done = 0
    while group := list(islice(rows, _ROWS_AT_ONCE)):
        writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
        writer.writerows([cell if type(cell) is str else _text(cell) for cell in r] for r in group)
        done += len(group)
        yield text.getvalue().encode(), min(done / total, 1)


def _text(value: Any) -> str:
    """A cell as a spreadsheet would save it."""
    if isinstance(value, float):
        return "" if np.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)


def as_csv(convert: Callable[..., Any], source: Source, blocks: Blocks, encoding: str) -> Blocks:
    """A source as CSV, by one of the functions above. They seek, so a stream is saved first."""
    from tempfile import TemporaryFile

    path = source.path or ""
    on_disk = not (source.once or source.member) and without_compression(path) == path
    try:
        with open(path, "rb") if on_disk else TemporaryFile() as file:
            for block, _ in () if on_disk else blocks:
                file.write(block)
            for data, share in convert(file, source.name, source.sheet):
                yield data, int(share * (source.size or 0))
    except CorpusError:
        raise
    except Exception as error:  # Each library has error classes of its own.
        raise unreadable(source.name, error) from error


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise CorpusError(
            "Excel and Parquet need the extra `tables`: pip install 'hmm-pos-tagger[tables]'"
        ) from None
