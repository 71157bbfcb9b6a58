"""`vertical`: one token a line, with its columns after it, and markup on lines of its own."""

import re

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.chunks import Head
from tagger.corpus.documents import is_last
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import Column, choose, constant, edit, replace, respell, take, weave
from tagger.corpus.tag_column import TagColumn
from tagger.formats.base import Format, Options, Piece
from tagger.formats.cells import (
    alternatives,
    check_row_words,
    check_tags,
    layer_cells,
    probability_cells,
    tag_cells,
)
from tagger.formats.row_sample import (
    KORP_HEADER,
    open_rows,
    take_sample,
)
from tagger.formats.suspects import starting_with
from tagger.formats.token_rows import NEEDED_QUOTES, RowParser
from tagger.formats.vertical_guess import resembles_vertical

_ENTITY = r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});"


class VerticalParser(RowParser):
    format = "vertical"

    @property
    def width(self) -> int:
        return self.usual_width

    def document_marks(self, data: bytes) -> list[tuple[int, str]]:
        marks = re.finditer(rb'(?m)^<(?:text|doc)(?: (?:[^>\n]* )?id="([^"\n]*)"|[ >])', data)
        return [(mark.start(), _expand_entities((mark[1] or b"").decode())) for mark in marks]

    def cells(self, lines: Spans, number: int) -> Spans:
        return respell(super().cells(lines, number), b"&", _expand_entities)


def _expand_entities(cell: str) -> str:
    if ";" not in cell:
        return cell
    from html import unescape

    return re.sub(_ENTITY, lambda entity: unescape(entity[0]) or entity[0], cell)


def open_vertical(head: Head, options: Options, *, full: bool = False) -> VerticalParser:
    sample = take_sample(head, full=full or options.on_trial, with_tags=options.expects_tags)
    return open_rows(VerticalParser, head, sample, options)


def _declares(head: Head) -> bool:
    for row in head.rows():
        if re.match(KORP_HEADER, row):
            return True
        if not row.startswith(("<!--", "<?")):
            break
    return False


def _escaped(value: str) -> str:
    return value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _tag_cell(name: str, before: str, after: str = "") -> str:
    return before + _guarded_quotes(_escaped(name)) + after


def _guarded_quotes(value: str) -> str:
    return "&quot;" + value[1:] if re.fullmatch(NEEDED_QUOTES, value) else value


def _as_it_reads_back(values: Spans) -> Spans:
    """Escape only what the parser would take for an entity, or for a spreadsheet's quotes."""
    values = respell(values, b"&", lambda value: re.sub(_ENTITY, r"&amp;\1;", value))
    rows = starting_with(values, ord('"'), 3)
    return replace(values, rows, list(map(_guarded_quotes, take(values, rows).strings())))


def added_cells(tagging: Tagging, separator: str, *, in_markup: bool) -> list[Column]:
    """The columns that tagging gives each token, each after a separator."""
    check_tags(tagging, "vertical", "\t\n\r" + separator)
    before = constant(separator, len(tagging.tags))
    cells: list[Column] = [tag_cells(tagging.names, tagging.tags, _tag_cell, separator)]
    for values in layer_cells(tagging, "\t\n\r" + separator).values():
        spelled = respell(values, b"&<>", _escaped) if in_markup else _as_it_reads_back(values)
        cells += [before, spelled]
    if tagging.confidence is not None:
        status = choose(tagging.guessed, f"{separator}known", f"{separator}guessed")
        cells += [before, probability_cells(tagging.confidence), status]
    for tags, probabilities in alternatives(tagging):
        names = tag_cells(tagging.names, tags, _tag_cell, separator, separator)
        cells += [names, probabilities, choose(tags < 0, "", "_")]
    return cells


def added_names(tagging: Tagging, taken: tuple[str, ...] = ()) -> list[str]:
    """What a header calls the `added_cells`, given the names that it already has."""
    names = ["tag", *tagging.layers]
    if tagging.confidence is not None:
        names += ["confidence", "guessed"]
    for rank in range(1, len(alternatives(tagging)) + 1):
        names += [f"alternative{rank}", f"probability{rank}"]
    while not {name.lower() for name in taken}.isdisjoint(names):
        names = [f"new_{name}" for name in names]
    return names


def _with_longer_header(data: bytes, parser: VerticalParser, tagging: Tagging) -> bytes:
    names = added_names(tagging, parser.columns.names)
    if parser.header:
        pattern = rb"(?m)^((?:\xef\xbb\xbf)? *)(%b[ \t]*)(\r*)$" % re.escape(parser.header.encode())
        added = "".join(parser.separator + name for name in names)
    else:
        pattern, added = KORP_HEADER.encode(), "".join(f" {name}" for name in names)
    if (parser.header or "#vrt").encode() not in data:
        return data
    return re.sub(pattern, lambda line: line[1] + line[2] + added.encode() + line[3], data)


def _write(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    parser, lines = batch.parser, batch.places
    if not isinstance(parser, VerticalParser) or lines is None:
        check_row_words(batch, "vertical")
        cells = added_cells(tagging, "\t", in_markup=False)
        line_ends = choose(is_last(batch), "\n", "\n\n")
        return Piece(weave(_as_it_reads_back(batch.words), *cells, line_ends).data)
    cells = added_cells(tagging, parser.separator, in_markup=True)
    data = edit([(Spans(lines.data, lines.ends, lines.ends), cells)])
    if parser.columns.names:
        data = _with_longer_header(data, parser, tagging)
    return Piece(data, passed_through=True)


VERTICAL = Format(
    "vertical",
    ("vert", "vertical"),
    open_vertical,
    output="vertical",
    write=_write,
    has_room=True,
    declares=_declares,
    resembles=resembles_vertical,
)
