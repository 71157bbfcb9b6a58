"""The table of formats, and the choice among them."""

from tagger.corpus.chunks import Head
from tagger.corpus.parsing import Parser
from tagger.errors import CorpusError
from tagger.files import StrPath, without_compression
from tagger.formats.base import Format, Options
from tagger.formats.conllu_layout import CONLLU
from tagger.formats.delimited import CSV, TSV
from tagger.formats.jsonl import JSONL
from tagger.formats.lines import LINES
from tagger.formats.slash import SLASH, penn_treebank_file
from tagger.formats.text import TEXT
from tagger.formats.tokens import TOKENS
from tagger.formats.vertical import VERTICAL
from tagger.formats.vrt import VRT
from tagger.formats.xml import XML

# Guesses are tried in this order.
FORMATS = {
    format.name: format
    for format in (TEXT, CONLLU, JSONL, VERTICAL, SLASH, XML, CSV, TSV, TOKENS, LINES, VRT)
}
WRITABLE = [name for name, format in FORMATS.items() if format.write]


def check_format(name: str) -> str:
    if name not in FORMATS:
        raise CorpusError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
    return name


def check_output_format(name: str) -> str:
    if name not in WRITABLE:
        cause = f"{name} is only read" if name in FORMATS else f"unknown format {name!r}"
        raise CorpusError(f"{cause}; choose from {', '.join(WRITABLE)}")
    return name


def format_of_name(path: StrPath) -> Format | None:
    """The format that a file's extension shows, if any."""
    _, dot, extension = without_compression(path).lower().rpartition(".")
    return next((f for f in FORMATS.values() if dot and extension in f.extensions), None)


def choose_parser(head: Head, name: str | None, options: Options) -> tuple[Parser, bool]:
    """The parser for a source whose format may have a `name`, and whether it is a guess."""
    if head.name.endswith((".mrg", ".prd")) and not name:
        raise penn_treebank_file(head.name)
    format = (
        FORMATS.get(head.source.format or name or "")
        or format_of_name(head.name)
        or next((format for format in FORMATS.values() if format.declares(head)), None)
    )
    if options.text_column is not None and format is None:
        format = CSV
    if format is None:
        format = next((f for f in FORMATS.values() if f.resembles(head, options)), TEXT)
        options = options._replace(guessed=format is not TEXT)
    if format not in (TEXT, XML) and "\r" in next(head.rows(), ""):
        raise CorpusError(f"{head.name}:1: lines end in CR alone; save the file with LF or CRLF")
    return format.open(head, options), options.guessed
