"""Whether a source is a table, how its cells are parted, and whether a row is a text or a token."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

from tagger.corpus.sources import abridge
from tagger.corpus.tag_column import column_choice
from tagger.corpus.tagsets import is_well_known
from tagger.errors import CorpusError
from tagger.formats.base import Head, Layout, Options, column_named, find_column
from tagger.formats.detect.columns import (
    MAX_TITLE_ROWS,
    TAG_NAMES,
    Row,
    TokenRows,
    find_header,
    is_header,
    refuse_lists,
    token_layout,
    trimmed,
    usual_width,
    word_column,
)
from tagger.formats.detect.evidence import are_names, is_prose
from tagger.formats.detect.vertical import has_tags, vertical_layout
from tagger.formats.plain.vertical import STOPS, ColumnMap, VerticalParser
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


class _TableSample(NamedTuple):
    grid: Grid
    # The rows below the header, without their empty last cells. A blank row has no cells.
    rows: list[Row]
    # The line on which the header ends, and whether anything stands above it.
    header_line: int
    is_titled: bool

    @property
    def filled(self) -> list[Row]:
        return [row for row in self.rows if row]

    def column(self, number: int) -> list[str]:
        return [row[number - 1] if number <= len(row) else "" for row in self.filled]


def _scan(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    data = "".join(f"{line}\n" for line in lines).encode()
    return scan_table(data, 0, ord(delimiter), False, delimiter == "\t").rows()


def _take_sample(head: Head, grid: Grid, is_named: Callable[[Row], bool]) -> _TableSample:
    """The grid gains its header and its width."""
    cells = _scan(islice(head.lines(), _SAMPLE_LINES), grid.delimiter)
    rows: list[Row] = [*map(trimmed, cells)]
    if is_told := next(head.rows(), "").startswith("sep="):
        rows[:1] = [[]]
    at = find_header(rows, is_named)
    names = tuple(map(str.strip, cells[at])) if at >= 0 else ()
    above = at + 1 or int(is_told)
    grid = grid._replace(names=names, header_rows=above, width=len(names) or usual_width(rows))
    line = above + "".join(chain(*cells[:above])).count("\n")
    return _TableSample(grid, rows[above:], line, any(rows[: max(at, 0)]))


def _find_delimiter(head: Head, is_named: Callable[[Row], bool]) -> str:
    """The one that Excel's first line names, that parts a header, or else that parts a row."""
    lines = list(islice(filter(str.strip, head.lines()), MAX_TITLE_ROWS + 1))
    if told := re.fullmatch(r"sep=([ -~\t])[,; ]*", "".join(lines[:1])):
        return told[1]
    # With SEPARATOR, which no file has, a table has one column.
    for line in lines:
        rows = {d: trimmed(chain(*_scan([line], d))) for d in (SEPARATOR, *_DELIMITERS)}
        named = [d for d, row in rows.items() if is_named(row) and (line is lines[0] or row[1:])]
        if named:
            return max(named, key=lambda d: (len(rows[d]), line.count(d)))
    counts = ({d: len(re.sub('"[^"]*"', "", line).split(d)) for d in "\t;,"} for line in lines)
    return next((max(n, key=n.__getitem__) for n in counts if max(n.values()) > 1), ",")


def _names_a_column(row: Row, options: Options) -> bool:
    """Whether a row is a header, by a name that we know or that the user gave."""
    if isinstance(options.text_column, str):
        return bool(column_named(row, options.text_column))
    # `text NOUN` is a token, and so is `word NOUN`.
    is_token = row[1:] and is_well_known(row[1]) and row[1] != "POS"
    first = column_named(row, "text") or word_column(row, options)
    return first > (1 if is_token else 0) or is_header(row, options)


def table_layout(head: Head, options: Options, delimiter: str = "", is_text: bool = True) -> Layout:
    """`is_text` is as in `Grid`."""
    is_named = partial(_names_a_column, options=options)
    delimiter = delimiter or _find_delimiter(head, is_named)
    sample = _take_sample(head, Grid(delimiter, is_text=is_text), is_named)
    if not (sample.grid.names or sample.filled):
        return Layout(TokenTableParser(ColumnMap((), 1, 2, {}), SEPARATOR, grid=sample.grid))
    if not sample.grid.names and options.text_column is not None:
        sample = _with_unknown_header(head, sample, options.text_column)
    if {*map(str.lower, sample.grid.names)} >= {*REQUIRED_COLUMNS} and not options.text_column:
        return Layout(SheetParser(sample.grid._replace(width=0)))
    if text := _text_column(sample, options, head.name):
        return _document_layout(head, sample, text, options)
    return _token_layout(head, sample, options)


def _token_layout(head: Head, sample: _TableSample, options: Options) -> Layout:
    grid = sample.grid._replace(lenient=sample.grid.delimiter == "\t")
    if not (options.word_column or word_column(grid.names, options)):
        options = options._replace(word_column=column_named(grid.names, "text") or None)
    # A cell with tabs and a line break is only two quotes that are words.
    runs_on = any("\n" in cell and "\t" not in cell for cell in chain(*sample.rows))
    if grid.delimiter == "\t" and not (grid.names and runs_on):
        # With tabs, a token table is a vertical file, and is tagged in place like one.
        layout = vertical_layout(head, options, full=True)
    else:
        is_marked = re.search("rr +r", "".join("r" if row else " " for row in sample.rows))
        rows = TokenRows(trimmed(grid.names), sample.filled, 1, sample.is_titled, bool(is_marked))
        line = sample.header_line
        make = partial(TokenTableParser, separator=SEPARATOR, header_line=line, grid=grid)
        layout = token_layout(partial(make, has_markup=True), rows, options, head.name)
    assert isinstance(layout.parser, VerticalParser)
    if not options.word_column and not _words_are_clear(sample, layout.parser.columns, options):
        first = [name[:40] for name in grid.names or sample.filled[0]]
        is_text = any(map(is_prose, chain(*sample.rows)))
        choice = "the text with --text-column" if is_text else "with --text-column or --word-column"
        raise CorpusError(
            f"{head.name}: no column is named text, and none is surely the words; choose {choice}: "
            f"{abridge(first, 30)}. For a token a row, pass --word-column, for a document a line "
            "--from lines, and for running text --from text"
        )
    return layout


def _words_are_clear(sample: _TableSample, columns: ColumnMap, options: Options) -> bool:
    """The columns beside the words go untagged, so they must be known not to be the text."""
    names, word = columns.names, columns.word
    rows = [row for row in sample.rows if len(row) >= word]
    width = max(map(len, rows), default=0)
    if word in (columns.sentence, columns.document, columns.tag):
        return False
    if options.expects_tags:
        return bool(names) or not any(is_prose(row[word - 1]) for row in rows)
    words = sample.column(word)
    if word_column(names, options):
        # A survey may have a column `form`, and a log one `token`; but they have no sentences.
        owners = sample.column(columns.sentence or column_named(names, "text") or width + 1)
        if any(a and b in (a, "") for a, b in pairwise(owners)) or not {*STOPS}.isdisjoint(words):
            return True
        others = set(range(1, width + 1)) - {word, *columns.layers.values()}
        is_plain = column_named(names, "word", "lemma", *TAG_NAMES) or width <= word
        return bool(is_plain) and not any(" " in "".join(sample.column(n)) for n in others)
    if width < 2:
        return sum(" " in cell for cell in words) <= len(words) / 2
    return bool(has_tags(rows, word))


def _quotes_cells(head: Head) -> bool:
    """Whether a file with tabs has quotes, and only around whole cells. The last may be cut off."""
    text = "\n".join(head.lines())
    cell = r'(?:"(?:[^"]|"")*+(?:"|\Z)|[^"\t\n]*+)'
    return '"' in text and bool(re.fullmatch(f"{cell}(?:[\t\n]{cell})*+", text))


def tsv_layout(head: Head, options: Options) -> Layout:
    """A spreadsheet saves with the delimiter that it was last set to, whatever the name."""
    untabbed = not any("\t" in row for row in head.rows())
    # Under this name, even rows with no header and no tags are a table if they line up.
    delimited = untabbed and has_delimited_rows(head, options._replace(expects_tags=True))
    is_told = next(head.rows(), "").startswith("sep=")
    return table_layout(head, options, "" if delimited or is_told else "\t")


def _with_unknown_header(head: Head, sample: _TableSample, chosen: str | int) -> _TableSample:
    """The first row is a header if it has only names, of which the text's is one word."""
    first = sample.filled[0]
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
    return _take_sample(head, sample.grid, lambda row: True)


def _text_column(sample: _TableSample, options: Options, source: str) -> int:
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


def _document_layout(head: Head, sample: _TableSample, text: int, options: Options) -> Layout:
    grid, source = sample.grid, head.name
    grid = grid._replace(lenient=grid.delimiter == "\t" and not _quotes_cells(head))
    kept = [find_column(grid.names, column_choice(n) or n, source) for n in options.keep_columns]
    named = find_column(grid.names, options.id_column, source) if options.id_column else 0
    if (last := max(text, named, *kept)) > grid.width:
        raise CorpusError(f"{source}: has no column {last}, only {grid.width}")
    refuse_lists(sample.column(text), source)
    fields = ["" if n == text else name for n, name in enumerate(grid.names, 1)]
    fields = fields or [""] * grid.width
    # A kept column goes by the user's name for it. One that repeats a name gains its number.
    for number, name in zip(kept, options.keep_columns, strict=True):
        fields[number - 1] = name
    fields = [f"{n}_{at + 1}" if n and n in fields[:at] else n for at, n in enumerate(fields)]
    named = named or column_named(grid.names, "id", "doc_id")
    notes = [f"{source}: the rows above the header were skipped"] if sample.is_titled else []
    if isinstance(options.text_column, int) and grid.names:
        notes.append(f"{source}: the row with {grid.names[text - 1]!r} was taken for a header")
    return Layout(DocumentTableParser(grid, text, named, (*fields,), options.keep_columns), notes)


def has_text_header(head: Head) -> bool:
    """Whether the first line is a header with a column `text`, over rows that hold phrases."""
    first = next(head.rows(), "")
    if "text" not in first.lower() or re.search("[,;] ", first):
        return bool(re.fullmatch("sep=.", first))
    is_named = partial(_names_a_column, options=Options())
    sample = _take_sample(head, Grid(_find_delimiter(head, is_named)), is_named)
    names, text = sample.grid.names, column_named(sample.grid.names, "text")
    if not (text and names[1:] and are_names(names)) or sample.is_titled:
        return False
    fits = all(len(row) <= len(names) for row in sample.rows[:1])
    return fits and any(re.search(r"\w\W? \W?\w", cell) for cell in sample.column(text)[:20])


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
