"""The table of formats, and the choice of one for a source."""

import os
import re
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from tagger.corpus.sources import Blocks, Source
from tagger.errors import CorpusError
from tagger.files import StrPath, without_compression
from tagger.formats import detect
from tagger.formats.base import Format, Head, Layout, Options, as_text
from tagger.formats.conllu.writer import join_conllu, write_conllu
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
_ALL = *_DETAILS, "kept columns"


def _converted(name: str, to_csv: Callable[..., Any], from_csv: Callable[..., None]) -> Format:
    """A format of tables that is read and written by way of CSV."""
    return Format(
        name,
        (name,),
        partial(table_layout, delimiter=",", is_text=False),
        partial(write_table, ",", False),
        partial(join_converted, from_csv),
        _ALL,
        partial(sheets.as_csv, to_csv),
    )


# Where two formats share an extension, it names the earlier.
FORMATS = {
    format.name: format
    for format in (
        Format("text", (), lambda head, _: Layout(TextParser(head.source.once)), write_text),
        Format("lines", (), lambda *_: Layout(LineParser())),
        Format("tokens", ("tokens", "tok"), lambda *_: Layout(TokensParser()), write_tokens),
        Format("slash", ("slash",), slash_layout, write_slash),
        Format(
            "conllu",
            ("conllu", "conllup"),
            detect.conllu_layout,
            write_conllu,
            join_conllu,
            _DETAILS,
        ),
        Format("jsonl", ("jsonl", "ndjson"), detect.json_layout, write_jsonl, holds=_ALL),
        Format(
            "json", ("json",), partial(detect.json_layout, in_array=True), decode=array_as_lines
        ),
        Format("csv", ("csv",), table_layout, partial(write_table, ",", True), join_table, _ALL),
        Format("tsv", ("tsv",), tsv_layout, partial(write_table, "\t", True), join_table, _ALL),
        _converted("xlsx", sheets.excel_to_csv, sheets.csv_to_excel),
        _converted("parquet", sheets.parquet_to_csv, sheets.csv_to_parquet),
        Format("vrt", ("vrt",), vertical_layout, write_vrt, join_vrt, _ALL),
        Format(
            "vertical",
            ("vert", "vertical", "vrt", "tsv"),
            vertical_layout,
            write_vertical,
            holds=_DETAILS,
        ),
        Format(
            "tei",
            ("xml", "tei"),
            detect.xml_layout,
            write_tei,
            join_tei,
            _DETAILS[:2],
            detect.markup_as_text,
        ),
        Format("xml", (), detect.xml_layout, decode=detect.markup_as_text),
        Format(
            "html",
            ("html", "htm", "xhtml"),
            lambda *_: Layout(HtmlParser()),
            decode=detect.markup_as_text,
        ),
    )
}
BINARY = ("xlsx", "parquet")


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
    source: Source, blocks: Blocks, name: str | None, options: Options, encoding: str
) -> tuple[Layout, Blocks, bool]:
    """How to read a source, its bytes as the parser takes them, and whether that is a guess."""
    first = next(blocks, (b"", 0))
    name = source.format or detect.binary_format(source.name, first[0]) or name
    format = FORMATS[name] if name else format_of_name(source.name)
    # Files called .json often have an object on each line.
    if (
        not name
        and format is FORMATS["json"]
        and re.match(rb'\W{0,3}?\{ *"[^"]*" *:', first[0])
        and b"[" not in first[0][:4]
    ):
        format = FORMATS["jsonl"]
    blocks = chain([first] * bool(first[0]), blocks)
    if format is None:
        # The bytes are looked at as text, and kept as they came for the format that they show.
        raw = Head(source, blocks)
        head = Head(source, as_text(source, raw.rereadable(), encoding))
        detect.refuse_foreign_text(head)
        is_table = options.text_column or options.id_column or options.keep_columns
        name = detect.declared_format(head) or ("csv" if is_table else None)
        format = FORMATS[name or detect.guess_format(head, options)]
        options, blocks = options._replace(guessed=not name and format.name != "text"), raw.blocks()
    head = Head(source, format.decode(source, blocks, encoding))
    if format.decode is as_text and format.name != "text" and "\r" in next(head.rows(), ""):
        raise CorpusError(f"{head.name}:1: lines end in CR alone; save the file with LF or CRLF")
    layout = format.detect(head, options)
    if (
        (options.id_column or options.keep_columns)
        and not layout.parser.has_fields
        and any(head.rows())
    ):
        raise CorpusError(
            f"{source.name}: --id-column and --keep-columns are for a table or JSON with a text in "
            "each row, and this is not one; leave them out, or name the text with --text-column"
        )
    return layout, head.blocks(), options.guessed
