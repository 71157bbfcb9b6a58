"""Whether a source is a table, how its cells are parted, and whether a row is a text or a token."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

from tagger.corpus.sources import abridge
from tagger.corpus.tagsets import is_well_known
from tagger.errors import CorpusError
from tagger.formats.base import Head, Layout, Options, column_named, find_column
from tagger.formats.detect.columns import (
    MAX_TITLE_ROWS,
    Row,
    TokenRows,
    find_header,
    is_header,
    names_sentences,
    names_tags,
    token_layout,
    trimmed,
    usual_width,
    word_column,
)
from tagger.formats.detect.evidence import DoubtfulFormat, are_names, is_prose
from tagger.formats.detect.vertical import has_tags, vertical_layout
from tagger.formats.plain.vertical import ColumnMap, VerticalParser
from tagger.formats.scan import scan_table
from tagger.formats.tabular.parser import (
    SEPARATOR,
    DocumentTableParser,
    Grid,
    SheetParser,
    TokenTableParser,
)
from tagger.formats.tabular.suggestions import REQUIRED_COLUMNS

_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 200


class _Sample(NamedTuple):
    grid: Grid
    # The rows below the header, without their empty last cells. A blank row has no cells.
    rows: list[Row]
    # The line on which the header ends, and how many filled rows stand above it.
    header_line: int
    title_rows: int
    # Whether a cell holds a line break.
    has_breaks: bool

    def column(self, number: int) -> list[str]:
        return [row[number - 1] if number <= len(row) else "" for row in self.rows if row]


def _scan(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    data = "".join(f"{line}\n" for line in lines).encode()
    return scan_table(data, 0, ord(delimiter), False).rows()


def _take_sample(head: Head, delimiter: str, is_named: Callable[[Row], bool]) -> _Sample:
    cells = _scan(islice(head.lines(), _SAMPLE_LINES), delimiter)
    rows: list[Row] = [*map(trimmed, cells)]
    if is_told := next(head.rows(), "").startswith("sep="):
        rows[:1] = [[]]
    at = find_header(rows, is_named)
    names = tuple(map(str.strip, cells[at])) if at >= 0 else ()
    above = at + 1 or int(is_told)
    grid = Grid(delimiter, names, above, len(names) or usual_width(rows))
    breaks = ["".join(row).count("\n") for row in cells]
    titles = sum(map(any, rows[: max(at, 0)]))
    return _Sample(grid, rows[above:], above + sum(breaks[:above]), titles, any(breaks))


def _find_delimiter(head: Head, is_named: Callable[[Row], bool]) -> str:
    """The one that Excel's first line names, that parts a header, or else that parts a row."""
    lines = list(islice(filter(str.strip, head.lines()), MAX_TITLE_ROWS + 1))
    if told := re.fullmatch(r"sep=([ -~\t])[,; ]*", "".join(lines[:1])):
        return told[1]
    splits = [
        {d: [*chain(*_scan([line], d))] or line.split(d) for d in _DELIMITERS} for line in lines
    ]
    for rows in splits:
        if named := [d for d, row in rows.items() if is_named(trimmed(row))]:
            delimiter = max(named, key=lambda d: len(rows[d]))
            # Nothing parts the cells of a table that has one column.
            if len(rows[delimiter]) > 1 or rows is splits[0]:
                return delimiter if len(rows[delimiter]) > 1 else SEPARATOR
    widths = ({d: len(rows[d]) for d in "\t;,"} for rows in splits)
    return next((max(w, key=w.__getitem__) for w in widths if max(w.values()) > 1), ",")


def _names_a_column(row: Row, options: Options) -> bool:
    """Whether a row is a header, by a name that we know or that the user gave."""
    # With two columns, `text NOUN` is a token, and so is `word NOUN`.
    if len(row) > 1 and any(is_well_known(cell) and cell != "POS" for cell in row[1:3]):
        return is_header(row, options)
    chosen = options.text_column if isinstance(options.text_column, str) else "text"
    return bool(column_named(row, chosen) or word_column(row, options)) or is_header(row, options)


def table_layout(head: Head, options: Options, delimiter: str = "", is_text: bool = True) -> Layout:
    """`is_text` is as in `Grid`."""
    is_named = partial(_names_a_column, options=options)
    sample = _take_sample(head, delimiter or _find_delimiter(head, is_named), is_named)
    if not sample.grid.names and any(sample.rows) and options.text_column is not None:
        sample = _with_unknown_header(head, sample, options.text_column)
    sample = sample._replace(grid=sample.grid._replace(is_text=is_text))
    names, filled = sample.grid.names, [row for row in sample.rows if row]
    if {name.lower() for name in names} >= set(REQUIRED_COLUMNS) and options.text_column is None:
        return Layout(SheetParser(sample.grid._replace(width=0)))
    if not (names or filled):
        return Layout(TokenTableParser(ColumnMap((), 1, 2, {}), SEPARATOR, grid=sample.grid))
    if text := _text_column(sample, options, head.name):
        return _document_layout(sample, text, options, head.name)
    if (
        options.word_column is None
        and not word_column(names, options)
        and column_named(names, "text")
    ):
        options = options._replace(word_column=column_named(names, "text"))
    if sample.grid.delimiter == "\t" and not (names and sample.has_breaks and _runs_on(sample)):
        # With tabs, a token table is a vertical file, and is tagged in place like one.
        layout = vertical_layout(head, options, full=True)
    else:
        shape = "".join("r" if row else " " for row in sample.rows)
        rows = TokenRows(
            trimmed(names), filled, 1, sample.title_rows, "rr r" in " ".join(shape.split())
        )
        make = partial(
            TokenTableParser,
            separator=SEPARATOR,
            header_line=sample.header_line,
            has_markup=True,
            grid=sample.grid,
        )
        layout = token_layout(make, rows, options, head.name)
    assert isinstance(layout.parser, VerticalParser)
    if options.word_column is None:
        _refuse_doubtful_words(sample, layout.parser.columns, options, head.name)
    return layout


def _runs_on(sample: _Sample) -> bool:
    """Whether a cell beside the words has a line break. Two quotes as words only seem to."""
    return any("\n" in cell and "\t" not in cell for row in sample.rows for cell in row)


def tsv_layout(head: Head, options: Options) -> Layout:
    """A spreadsheet saves with the delimiter that it was last set to, whatever the name."""
    untabbed = not any("\t" in row for row in head.rows())
    # Under this name, even rows with no header and no tags are a table if they line up.
    delimited = untabbed and has_delimited_rows(head, options._replace(expects_tags=True))
    return table_layout(head, options, "" if delimited else "\t")


def _with_unknown_header(head: Head, sample: _Sample, chosen: str | int) -> _Sample:
    """The first row is a header if it has only names, of which the text's is one word."""
    first = next(row for row in sample.rows if row)
    number = find_column(first, chosen, head.name)
    cell = "".join(first[number - 1 : number])
    recurs = any(name in sample.column(n)[1:] for n, name in enumerate(first, 1) if name)
    if recurs or not are_names(first) or any(map(str.isdecimal, first)) or is_prose(cell):
        width = len(next(row for row in _scan(head.lines(), sample.grid.delimiter) if any(row)))
        return sample._replace(grid=sample.grid._replace(width=width))
    if " " in cell:
        raise CorpusError(
            f"{head.name}:1: this row may be a header or a document. If it is a header, pass "
            f"--text-column {cell!r}; if not, add one"
        )
    return _take_sample(head, sample.grid.delimiter, lambda row: True)


def _text_column(sample: _Sample, options: Options, source: str) -> int:
    """The column of running text, or 0 if each row is a token."""
    names = sample.grid.names
    if options.text_column is not None:
        return find_column(names, options.text_column, source)
    if options.expects_tags or options.word_column or not (text := column_named(names, "text")):
        return 0
    texts = sample.column(text)
    if word := word_column(names, options):
        # A sentence's text may be repeated beside each of its words.
        rows = zip(sample.column(word)[1:], pairwise(texts), strict=False)
        repeats = sum(a == b != "" and token in b for token, (a, b) in rows)
        return 0 if repeats > len(texts) / 2 else text
    # spaCy's tables call each word its text.
    is_tagged = column_named(names, "pos", "upos", "xpos", "lemma") and " " not in "".join(texts)
    return 0 if is_tagged else text


def _document_layout(sample: _Sample, text: int, options: Options, source: str) -> Layout:
    grid = sample.grid
    numbers = [find_column(grid.names, column, source) for column in options.keep_columns]
    named = find_column(grid.names, options.id_column, source) if options.id_column else 0
    if (last := max(text, named, *numbers)) > grid.width and grid.is_text:
        raise CorpusError(f"{source}: has no column {last}, only {grid.width}")
    fields = ["" if n == text else name for n, name in enumerate(grid.names, 1)]
    # A kept column goes by the user's name for it. One that repeats a name gains its number.
    for number, name in zip(numbers, options.keep_columns, strict=True):
        fields[number - 1] = name
    fields = [f"{n}_{at + 1}" if n and n in fields[:at] else n for at, n in enumerate(fields)]
    named = named or column_named(grid.names, "id", "doc_id")
    parser = DocumentTableParser(grid, text, named, tuple(fields), options.keep_columns)
    notes = [f"{source}: the rows above the header were skipped"] * bool(sample.title_rows)
    if isinstance(options.text_column, int) and grid.names:
        notes.append(f"{source}: the row with {grid.names[text - 1]!r} was taken for a header")
    return Layout(parser, notes)


def _refuse_doubtful_words(
    sample: _Sample, columns: ColumnMap, options: Options, source: str
) -> None:
    """The columns beside the words go untagged, so they must be known not to be the text."""
    names, rows = columns.names, [row for row in sample.rows if len(row) >= columns.word]
    width = max(map(len, rows), default=0)
    phrases = [[" " in cell for cell in sample.column(n + 1) if cell] for n in range(width)]
    has_text = any(sum(column) > len(column) / 2 for column in phrases)
    if options.expects_tags:
        is_clear = bool(names) or not any(is_prose(row[columns.word - 1]) for row in rows)
    elif word_column(names, options):
        # A survey may have a column `form`, and a log one `token`.
        is_plain = names_tags(names) or column_named(names, "word") or width <= columns.word
        is_clear = names_sentences(names) or (bool(is_plain) and not has_text)
    else:
        is_clear = width < 2 and not has_text
        with suppress(DoubtfulFormat):
            is_clear = is_clear or (width > 1 and has_tags(rows, columns.word, source))
    if not is_clear:
        first = [name[:40] for name in sample.grid.names or next(row for row in sample.rows if row)]
        choice = (
            "the text with --text-column" if has_text else "with --text-column or --word-column"
        )
        raise CorpusError(
            f"{source}: no column is named text, and none is surely the words; choose {choice}: "
            f"{abridge(first, 30)}. For a token a row, pass --word-column, for a document a line "
            "--from lines, and for running text --from text"
        )


def has_text_header(head: Head) -> bool:
    """Whether the first line is a header with a column `text`, over rows that hold phrases."""
    first = next(head.rows(), "")
    if first.startswith("sep=") and len(first) <= 5:
        return True
    if "text" not in first.lower() or re.search("[,;] ", first):
        return False
    is_named = partial(_names_a_column, options=Options())
    grid, rows, *_ = _take_sample(head, _find_delimiter(head, is_named), is_named)
    fits = (
        grid.width > 1 and all(len(row) <= grid.width for row in rows[:1]) and grid.header_rows == 1
    )
    named = fits and are_names(grid.names) and column_named(grid.names, "text")
    texts = [row[named - 1] for row in rows[:20] if named and len(row) >= named]
    return any(re.search(r"\w\W? \W?\w", text) for text in texts)


def has_delimited_rows(head: Head, options: Options) -> bool:
    """Whether commas or semicolons part the rows into as many cells as the first has."""
    first = next(head.rows(), "")
    for delimiter in ",;":
        width = len(cells := trimmed(chain(*_scan([first], delimiter))))
        if width < 2 or f"{delimiter} " in first or any(map(is_prose, cells)):
            continue
        if (named := is_header(cells, options) and are_names(cells)) or options.expects_tags:
            rows = _scan(islice(head.rows(), 1, 60), delimiter)
            # Under a header, the last columns may be empty.
            fitting = sum((2 if named else width) <= len(trimmed(row)) <= width for row in rows)
            return fitting > len(rows) / 2
    return False
