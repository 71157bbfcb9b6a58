"""All the guessing: which format a source is in, and how it is laid out.

Each function looks only at the source's head. A doubt that could lose words is an error.
"""

import json
import os
import re
from itertools import accumulate, islice, takewhile

from tagger.corpus.sources import Blocks, Source, abridge, check_encoding
from tagger.corpus.tag_column import CONLLU_COLUMNS
from tagger.errors import CorpusError
from tagger.formats.base import HEAD_BYTES, Head, Layout, Options, as_text, find_column
from tagger.formats.conllu.parser import GLOBAL_COLUMNS, ConlluParser
from tagger.formats.detect.evidence import resembles_slash, resembles_tokens
from tagger.formats.detect.tables import has_delimited_rows, has_text_header
from tagger.formats.detect.vertical import is_markup, resembles_vertical, vertical_layout
from tagger.formats.jsonl.parser import DocumentParser, SentenceParser
from tagger.formats.markup.parser import TeiParser, XmlParser
from tagger.formats.plain.vertical import KORP_HEADER
from tagger.limits import MAX_SENTENCE_BYTES

_FIRST_WORD = r"[01]([-.]\d+)?(\t[^\t]*){2}\t[^\t\d][^\t]*(\t[^\t]*){2}\t(\d+|_)(\t[^\t]*){3}"
_SIGNATURES = {
    b"%PDF-": "a PDF file",
    b"{\\rtf": "an RTF file",
    b"PK\x03\x04": "a zipped document",
    b"\xd0\xcf\x11\xe0": "an old Microsoft Office file",
    b"SQLite format 3\0": "an SQLite database",
    b"ARROW1\0": "an Arrow or Feather file",
}
_PACKAGES = {
    ".docx": "a Word document (docx)",
    ".doc": "a Word document (doc)",
    ".pptx": "a PowerPoint file (pptx)",
    ".xls": "an old Excel workbook (xls)",
    ".odt": "an OpenDocument text (odt)",
    ".ods": "an OpenDocument spreadsheet (ods)",
    ".epub": "an EPUB book",
}
_ENCODING = r"""(?i)(?:^<\?xml[^>]*encoding|<meta[^>]*charset)\s*=\s*["']?([\w.:-]+)"""
_TIME_STAMPS = r"(\d+:)?\d\d:\d\d[,.]\d+ --> "
_PENN_PHRASE = r"\[( \S+/[A-Z$]{2,})+ \]"
# How much of an XML file may be its header.
_XML_HEAD_BYTES = 1024 * 1024


def binary_format(name: str, start: bytes) -> str | None:
    """The format of a file that is not text, by its first bytes. One we do not read is refused."""
    extension = os.path.splitext(name)[1].lower()
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    if start.startswith(b"PK\x03\x04") and (extension == ".xlsx" or b"xl/worksheets/" in start):
        return "xlsx"
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise CorpusError(
                f"{name}: is {_PACKAGES.get(extension, kind)}, which cannot be read; save it as "
                "plain text, html, csv or xlsx, or leave it out"
            )
    return None


def refuse_foreign_text(head: Head) -> None:
    """Refuse text in a format that we do not read, whose codes would be tagged as words."""
    extension, rows = os.path.splitext(head.name)[1].lower(), head.rows()
    first = next(rows, "")
    # The Treebank's .pos files have rules of = between paragraphs, and phrases in brackets.
    opening = first if first.strip("=") else "".join(islice(head.rows(), 1, 2))
    if extension in (".mrg", ".prd") or re.fullmatch(_PENN_PHRASE, opening):
        raise CorpusError(
            f"{head.name}: Penn Treebank files do not have one sentence a line; read "
            "nltk:treebank, or if this is running text, pass --from text"
        )
    is_timed = first.isdecimal() and re.match(_TIME_STAMPS, next(rows, ""))
    if is_timed or first.startswith("WEBVTT") or extension in (".srt", ".vtt"):
        raise CorpusError(
            f"{head.name}: holds subtitles (SRT or WebVTT), which cannot be read; take out the "
            "time stamps, or to tag them too, pass --from text"
        )


def declared_format(head: Head) -> str | None:
    """The format that a source's first lines name."""
    first = next(head.rows(), "")
    if _is_conllu(head):
        return "conllu"
    if re.match(r"\[$|\[?\s*\{", first) and _is_json(head):
        return json_format(first)
    prolog = takewhile(lambda row: row.startswith(("<!--", "<?")), head.rows())
    if any(re.match(KORP_HEADER, row) for row in prolog):
        return "vertical"
    if re.match(r"(?i)<!DOCTYPE html|<html[\s>]", first):
        return "html"
    return "csv" if has_text_header(head) else None


def _is_json(head: Head) -> bool:
    """Whether it opens with an object's first member, which is within three lines."""
    starts = accumulate(islice(head.rows(), 3))
    return any(re.match(r'\[?\s*\{\s*"[^"]*"\s*:', start) for start in starts)


def json_format(first_line: str) -> str:
    """Files called .json may have an object on each line, and those called .jsonl an array."""
    return "json" if re.match(r"\[|\{$", first_line) else "jsonl"


def guess_format(head: Head, options: Options) -> str:
    """Unless tags are expected, anything but `text` must be beyond doubt."""
    if options.word_column is not None:
        return "csv" if re.fullmatch(r"[^\t]*[,;][^\t]*", next(head.rows(), "")) else "vertical"
    if resembles_vertical(head, options):
        return "vertical"
    if resembles_slash(head, options):
        return "slash"
    if _resembles_xml(head, options):
        return "xml"
    if has_delimited_rows(head, options):
        return "csv"
    return "tokens" if resembles_tokens(head, options) else "text"


def _is_conllu(head: Head) -> bool:
    for row in head.rows():
        if re.match(r"#\s*(sent_id|text|global\.columns) =", row):
            return True
        if row[0] != "#":
            return "\t_" in row and bool(re.fullmatch(_FIRST_WORD, row))
    return False


def conllu_layout(head: Head, options: Options) -> Layout:
    names: tuple[str, ...] = CONLLU_COLUMNS
    for row in head.rows():
        if declared := re.match(GLOBAL_COLUMNS, row):
            names = tuple(declared[1].lower().split())
        if declared or row[0] != "#":
            break
    word = find_column(names, options.word_column or "form", head.name)
    if word > len(names):
        raise CorpusError(f"{head.name}: has no column {word}; change --word-column")
    open_choice = options.expects_tags and not options.column and {"upos", "xpos"} <= set(names)
    filled = _filled_column(head, names) if open_choice else "upos"
    notes = [f"{head.name}: UPOS is empty, so the tags were read from XPOS"]
    return Layout(ConlluParser(names, names[word - 1], filled), notes if filled == "xpos" else [])


def _filled_column(head: Head, names: tuple[str, ...]) -> str | None:
    """`upos` if any word has one. A pipe waits past its first sentence only if that has XPOS."""
    filled, words = None, 0
    for line in head.lines():
        cells = dict(zip(names, map(str.strip, line.split("\t")), strict=False))
        if not line.strip() and words and not filled:
            break
        if len(cells) == len(names) and line[0] != "#":
            words += 1
            if cells["upos"] not in ("", "_"):
                return "upos"
            if cells["xpos"] not in ("", "_"):
                filled = "xpos"
    return filled


def json_layout(head: Head, options: Options, in_array: bool = False) -> Layout:
    """The first object says whether they are documents, or sentences with their tokens."""
    if int in map(type, (options.word_column, options.text_column, options.id_column)):
        raise CorpusError(f"{head.name}: JSON has no numbered columns; give the member's name")
    start = head.start(MAX_SENTENCE_BYTES, until=rb"\}\s*[\n\x1e]").lstrip()
    try:
        members = dict(json.JSONDecoder(parse_int=float).raw_decode(start)[0])
    except (ValueError, TypeError, RecursionError):
        members = {}  # The parser says what is wrong, and where.
    key, tokens = str(options.text_column or "text"), members.get("tokens")
    has_words = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
    if has_words and isinstance(text := members.get(key), str) and not options.expects_tags:
        has_words = any(token.casefold() in text.casefold() for token in members["tokens"])
        if tokens and not (has_words or options.text_column or options.word_column):
            raise CorpusError(
                f'{head.name}:1: its "tokens" are not the words of its "text"; choose with '
                "--text-column text or --word-column tokens"
            )
    lacks_text = key not in members and (options.expects_tags or not members)
    if not options.text_column and (options.word_column or has_words or lacks_text):
        return Layout(SentenceParser(in_array, str(options.word_column or "tokens")))
    # A later object may have a member that the first lacks.
    others = filter(None, (options.id_column, *options.keep_columns))
    absent = [name for name in others if not any(f'"{name}"' in row for row in head.rows())]
    if members and (name := next((n for n in (key, *absent) if n not in members), "")):
        option = "--text-column" if name == key else "--id-column or --keep-columns"
        raise CorpusError(
            f'{head.name}:1: has no "{name}"; name a member with {option}: '
            f"{abridge(list(members), 30)}"
        )
    id_key = str(options.id_column or "id")
    return Layout(DocumentParser(in_array, key, id_key, options.keep_columns))


def markup_as_text(source: Source, blocks: Blocks, encoding: str) -> Blocks:
    """XML and HTML name their own encodings, which count unless the user names another."""
    head = Head(source, blocks)
    start = head.start(2048, until=rb"(?i)<body|\?>")
    if check_encoding(encoding) == "utf-8":
        if "\0" in start[:4]:
            encoding = {"<": "utf-16-le", "\0": "utf-16-be"}.get(start[0], "utf-16")
        elif (declared := re.search(_ENCODING, start)) and declared[1][:3].lower() != "utf":
            encoding = declared[1]
    try:
        return as_text(source, head.blocks.for_the_last_time(), encoding)
    except CorpusError as error:
        raise CorpusError(f"{source.name}:1: {error}") from None


def xml_layout(head: Head, options: Options) -> Layout:
    """The text may be running text, words in <w> elements, or a token on each line."""
    start = head.start(_XML_HEAD_BYTES)
    body = start.partition("</teiHeader>")[2][:HEAD_BYTES] or start
    words = len(re.findall(r"<(?:\w+:)?w[\s>]", body))
    if words and (options.expects_tags or words > len(re.sub("<[^<>]*>", " ", body).split()) / 2):
        return Layout(TeiParser())
    rows = [row for row in head.rows() if not is_markup(row)]
    tabbed = sum("\t" in row and " " not in row and "</" not in row for row in rows)
    has_columns = options.expects_tags and rows and resembles_vertical(head, options)
    if has_columns or tabbed > len(rows) / 2:
        return vertical_layout(head, options)
    return Layout(XmlParser())


def _resembles_xml(head: Head, options: Options) -> bool:
    """With no extension, it must begin as only XML does, or be one element from end to end."""
    first = next(head.rows(), "")
    if re.match(r"<(\?xml\s|TEI[\s>]|teiCorpus[\s>])", first):
        return True
    root = re.match(r"<(text|doc|corpus|p|div|body|article)(\s[^<>]*)?>", first)
    if options.expects_tags or not root:
        return False
    text = "\n".join(head.rows())
    closings = text.count(closing := f"</{root[1]}>")
    if not closings:
        return root[1] != "p" and "</" in text
    return text.endswith(closing) and (closings == 1 or root[1] == "div")
