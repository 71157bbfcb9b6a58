"""Work out, from its first rows, how a file with one token a row is laid out."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from tagger.corpus.chunks import Head
from tagger.corpus.tagsets import is_well_known
from tagger.errors import CorpusError
from tagger.formats.base import Options
from tagger.formats.column_map import ColumnMap, is_header, map_columns, names_words
from tagger.formats.evidence import MIN_SAMPLE
from tagger.formats.token_rows import COMMENT, RowParser
from tagger.formats.unmarked import has_inner_stop

KORP_HEADER = r"(<!--\s*#vrt positional-attributes:)(.*?)(\s*-->)"
# A title and notes may stand above the header.
MAX_TITLE_ROWS = 5
_SAMPLE_ROWS = 200

Rows = TypeVar("Rows", bound=RowParser)


class Sample(NamedTuple):
    """The first rows of tokens, each with the number of its line, and what stands among them."""

    rows: list[tuple[int, str]]
    markup: list[str]
    has_comments: bool
    marks_sentences: bool
    separator: str


def is_markup(line: str) -> bool:
    """As `scan.scan_vertical` has it."""
    bracketed = len(line) > 2 and line[0] + line[-1] == "<>"
    return (bracketed and ("\t" not in line or line[-2] == '"')) or line.startswith("-DOCSTART-")


def take_sample(
    head: Head, separator: str = "\t", *, full: bool = False, with_tags: bool = True
) -> Sample:
    """Unless it must be `full`, stop at a first sentence that leaves nothing open."""
    rows: list[tuple[int, str]] = []
    markup: list[str] = []
    comments = marked = False
    last = ""
    for number, line in enumerate(head.lines(), 1):
        bare = line.strip()
        if not (bare if separator == "\t" else bare.strip(separator)):
            last = "blank after row" if last.endswith("row") else ""
            ended = True
        elif separator == "\t" and is_markup(bare):
            markup.append(bare)
            ended = bool(re.match(r"(?i)</?(s|sentence)[\s>]", bare))
            marked, last = marked or ended, ""
        elif re.fullmatch(COMMENT, bare):
            comments, ended = True, False
        else:
            marked |= last == "blank after row" and len(rows) > 1
            rows.append((number, line.strip(" \xa0")))
            last, ended = "row", False
        if ended and not full and _leaves_nothing_open([row for _, row in rows], with_tags):
            marked = True
            break
        if len(rows) == _SAMPLE_ROWS:
            break
    if separator == "\t" and _has_spaced_columns([row for _, row in rows]):
        separator = " "
    return Sample(rows, markup, comments, marked, separator)


def _leaves_nothing_open(rows: list[str], with_tags: bool) -> bool:
    """Whether the rows are plainly one sentence of words, and any tags plainly follow them."""
    if not rows:
        return False
    separator = " " if _has_spaced_columns(rows) else "\t"
    cells = [split_row(row, separator, quoted=False) for row in rows]
    words = [row[0] for row in cells]
    return not (
        (with_tags and max(map(len, cells)) > 2)
        or " " in "".join(words)
        or (len(cells[0]) > 1 and words[0].isdecimal())
        or (len(rows) == 1 and is_header(cells[0], Options()))
        or (with_tags and _stands_out([row[-1] for row in cells]))
        or _are_tags(words)
        or has_inner_stop(words)
    )


def split_row(row: str, separator: str, quoted: bool = True) -> list[str]:
    """A row's cells, less the empty ones at its end."""
    if separator == " ":
        return row.split()
    if quoted and '"' in row:
        cell = rf'{separator} *(?:"((?:[^"]|"")*)"\s*(?={separator}|$)|([^{separator}]*))'
        cells = [a.replace('""', '"') or b for a, b in re.findall(cell, separator + row)]
    else:
        cells = row.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _has_spaced_columns(rows: list[str]) -> bool:
    """Whether spaces part the columns. A row or two may be names such as New York."""
    spaced = [row.split() for row in rows if "\t" not in row.strip() and len(row.split()) > 1]
    if not spaced or len(spaced) < 0.8 * len(rows):
        return False
    return len(spaced) > 2 or "".join(cells[1] for cells in spaced).isupper()


def open_rows(kind: type[Rows], head: Head, sample: Sample, options: Options) -> Rows:
    """A parser of this `kind` for the file that the sample is from."""
    texts, separator = [row for _, row in sample.rows], sample.separator
    quoted = separator in ",;" or sum(map(_has_quoted_cell, texts)) > len(texts) / 2
    rows = [split_row(row, separator, quoted) for row in texts]
    at = find_header(rows, options, lone=separator in ",;")
    names, body = (rows[at], rows[at + 1 :]) if at >= 0 else (_korp_names(sample.markup), rows)
    filled = {len(row) - row.count("") for row in body}
    aligned = separator == "\t" and not names and not isinstance(options.column, int)
    aligned = (
        aligned and any("" in row[1:] for row in body) and (len(filled) == 1 or filled == {1, 2})
    )
    if aligned:
        body = [[row[0], *filter(None, row[1:])] for row in body]
    columns = map_columns(names, body, options, head.name)
    words = [row[columns.word - 1] for row in body if columns.word < len(row)]
    if options.word_column is None and not names and _are_tags(words):
        raise CorpusError(
            f"{head.name}: column {columns.word} holds tags, not words. Are the word and tag "
            f"columns swapped? Pass --word-column {columns.word + 1} --column {columns.word}"
        )
    tags = [row[columns.tag - 1] for row in body if columns.tag <= len(row)]
    chosen = names or isinstance(options.column, int) or not options.expects_tags
    if not chosen and len(tags) > MIN_SAMPLE and _stands_out(tags):
        raise CorpusError(
            f"{head.name}:{sample.rows[0][0]}: this row looks like a header. If it is, name the "
            f"tags' column with --column {tags[0]!r}; if not, pass --column {columns.tag}"
        )
    counts = [row[columns.counter - 1] for row in body] if columns.counter else []
    marked = sample.marks_sentences or columns.sentence or columns.first_count in counts[1:]
    return kind(
        columns,
        separator,
        usual_width=len(names) or _usual_width(body),
        header=texts[at].rstrip() if at >= 0 else "",
        header_line=sample.rows[at][0] if at >= 0 else 0,
        has_markup=separator in "\t " and (bool(sample.markup) or not options.guessed),
        has_comments=sample.has_comments,
        aligned=aligned,
        quoted=quoted,
        splits_at_stops=not marked,
        on_trial=options.on_trial,
        sample_tags=frozenset(tags),
        remarks=tuple(f"{head.name}: {note}" for note in _remarks(columns, at, options)),
    )


def _has_quoted_cell(row: str) -> bool:
    return bool(re.search(r'^"[^\t]+"\t|\t"[^\t]+"(\t|$)', row.rstrip()))


def find_header(rows: list[list[str]], options: Options, *, lone: bool = False) -> int:
    """Which row is the header, or -1. With `lone`, it need name no column but that of the words."""
    for at, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        named = is_header(row, options) or (lone and names_words(row, options))
        if named and (at == 0 or len(row) > 1):
            return at
        if len(row) > 1:
            break
    return -1


def _korp_names(markup: list[str]) -> list[str]:
    headers = (re.match(KORP_HEADER, line) for line in markup)
    return next((header[2].split() for header in headers if header), [])


def _usual_width(rows: list[list[str]]) -> int:
    """Rows with only a word are those that have yet to be tagged."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return width if count >= 0.6 * widths.total() else 0


def _are_tags(cells: list[str]) -> bool:
    return len(set(filter(str.isalpha, cells))) > 2 and all(map(is_well_known, cells))


def _stands_out(tags: list[str]) -> bool:
    """Whether the first tag is so unlike the others that it may be the name of their column."""
    first, *others = tags
    if first in others or not "".join(others).isupper():
        return False
    return first == "POS" or (first != first.upper() and not is_well_known(first.upper()))


def _remarks(columns: ColumnMap, header: int, options: Options) -> Iterator[str]:
    if header > 0:
        yield "the rows above the header were skipped"
    if not columns.names and options.word_column is None and columns.word > 1:
        yield f"the words were read from column {columns.word}; --word-column chooses another"
    if options.expects_tags and not columns.names and options.column is None and columns.tag > 2:
        yield f"the tags were read from column {columns.tag}; --column chooses another"
