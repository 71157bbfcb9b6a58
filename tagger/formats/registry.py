"""The table of formats, and the choice of one for a source."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from tagger.corpus.sources import Blocks
from tagger.errors import CorpusError
from tagger.files import StrPath, without_compression
from tagger.formats import detect
from tagger.formats.base import Format, Head, Layout, Options, as_text
from tagger.formats.conllu.writer import join_conllu, write_conllu
from tagger.formats.detect import conllu_layout, json_layout, markup_as_text, xml_layout
from tagger.formats.detect.evidence import slash_layout
from tagger.formats.detect.tables import table_layout, tsv_layout
from tagger.formats.detect.vertical import vertical_layout
from tagger.formats.jsonl.parser import array_as_lines
from tagger.formats.jsonl.writer import write_jsonl
from tagger.formats.markup.parser import HtmlParser
from tagger.formats.markup.tei import join_tei, write_tei
from tagger.formats.markup.vrt import join_vrt, write_vrt
from tagger.formats.plain.slash import write_slash
from tagger.formats.plain.text import LineParser, TextParser, TokensParser, write_text, write_tokens
from tagger.formats.plain.vertical import write_vertical
from tagger.formats.tabular import sheets
from tagger.formats.tabular.writer import join_converted, join_table, write_table

_DETAILS = "layers", "confidences", "alternatives"
_VERTICAL = "vert", "vertical", "vrt", "tsv", "xml"
_ALL = *_DETAILS, "kept columns"


def _table(name: str, layout: Callable[..., Layout], delimiter: str) -> Format:
    return Format(name, (name,), layout, partial(write_table, delimiter, True), join_table, _ALL)


def _converted(name: str, to_csv: Callable[..., Any], from_csv: Callable[..., None]) -> Format:
    """A format of tables that is read and written by way of CSV."""
    layout = partial(table_layout, delimiter=",", is_text=False)
    write = partial(write_table, ",", False)
    join, decode = partial(join_converted, from_csv), partial(sheets.as_csv, to_csv)
    return Format(name, (name,), layout, write, join, _ALL, decode)


_markup = partial(Format, decode=markup_as_text)
_with_details = partial(Format, holds=_DETAILS)
# Where two formats share an extension, it names the earlier.
_ROWS = (
    Format("text", (), lambda head, _: Layout(TextParser(head.source.once)), write_text),
    Format("lines", (), lambda *_: Layout(LineParser())),
    Format("tokens", ("tokens", "tok"), lambda *_: Layout(TokensParser()), write_tokens),
    Format("slash", ("slash",), slash_layout, write_slash),
    _with_details("conllu", ("conllu", "conllup"), conllu_layout, write_conllu, join_conllu),
    Format("jsonl", ("jsonl", "ndjson"), json_layout, write_jsonl, holds=_ALL),
    Format("json", ("json",), partial(json_layout, in_array=True), decode=array_as_lines),
    _table("csv", table_layout, ","),
    _table("tsv", tsv_layout, "\t"),
    _converted("xlsx", sheets.excel_to_csv, sheets.csv_to_excel),
    _converted("parquet", sheets.parquet_to_csv, sheets.csv_to_parquet),
    Format("vrt", ("vrt",), vertical_layout, write_vrt, join_vrt, _ALL),
    _markup("tei", ("xml", "tei"), xml_layout, write_tei, join_tei, ("layers", "confidences")),
    # Vertical files go by other formats' extensions too.
    _with_details("vertical", _VERTICAL, vertical_layout, write_vertical),
    _markup("xml", (), xml_layout),
    _markup("html", ("html", "htm", "xhtml"), lambda *_: Layout(HtmlParser())),
)
FORMATS = {format.name: format for format in _ROWS}
BINARY = ("xlsx", "parquet")
# The outputs that name each document of a corpus.
WITH_DOCUMENTS = ("csv", "tsv", *BINARY, "vrt", "tei")


def find_format(name: str, *, to_write: bool = False) -> Format:
    choices = [format.name for format in FORMATS.values() if format.write or not to_write]
    if name not in choices:
        cause = f"{name} is only read" if name in FORMATS else f"unknown format {name!r}"
        raise CorpusError(f"{cause}; choose from {', '.join(choices)}")
    return FORMATS[name]


def extension_of(path: StrPath) -> str:
    """In small letters, and without its dot or any compression."""
    return os.path.splitext(without_compression(path))[1][1:].lower()


def format_of_name(path: StrPath) -> Format | None:
    """The format that a file's extension shows, if any."""
    extension = extension_of(path)
    return next((format for format in FORMATS.values() if extension in format.extensions), None)


def open_source(
    raw: Head, name: str | None, options: Options, encoding: str
) -> tuple[Layout, Blocks, bool]:
    """How to read a source, its bytes as the parser takes them, and whether that is a guess.

    `raw` has its bytes as they come, and `name` is the format that the user named, if any.
    """
    source, (start, _) = raw.source, next(iter(raw.blocks), (b"", 0))
    name = source.format or detect.binary_format(source.name, start) or name
    if not name:
        as_written = Head(source, as_text(source, iter(raw.blocks), encoding))
        name, options = _choose_format(as_written, options)
    format = FORMATS[name]
    head = Head(source, format.decode(source, raw.blocks.for_the_last_time(), encoding))
    if format.decode is as_text and name != "text" and "\r" in next(head.rows(), ""):
        raise CorpusError(f"{head.name}:1: lines end in CR alone; save the file with LF or CRLF")
    layout, wants_fields = format.detect(head, options), options.id_column or options.keep_columns
    if wants_fields and not layout.parser.has_fields and any(head.rows()):
        raise CorpusError(
            f"{source.name}: --id-column and --keep-columns are for a table or JSON with a text in "
            "each row, and this is not one; leave them out, or name the text with --text-column"
        )
    return layout, head.blocks.for_the_last_time(), options.guessed


def _choose_format(head: Head, options: Options) -> tuple[str, Options]:
    """By the extension, by what the content declares, or by a guess, which the options note."""
    if shown := format_of_name(head.name):
        is_json = shown.name in ("json", "jsonl")
        return detect.json_format(next(head.rows(), "")) if is_json else shown.name, options
    detect.refuse_foreign_text(head)
    is_table = options.text_column or options.id_column or options.keep_columns
    if name := detect.declared_format(head) or ("csv" if is_table else None):
        return name, options
    name = detect.guess_format(head, options)
    return name, options._replace(guessed=name != "text")
