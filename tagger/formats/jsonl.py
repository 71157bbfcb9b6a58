"""`jsonl`: JSON Lines, with an object on each line."""

import re

from tagger.corpus.chunks import Head
from tagger.corpus.parsing import Parser
from tagger.errors import CorpusError
from tagger.formats.base import Format, Options
from tagger.formats.json_documents import open_json_documents
from tagger.formats.jsonl_parser import JsonlParser
from tagger.formats.jsonl_writer import write_jsonl


def _declares(head: Head) -> bool:
    return bool(re.match(r'\{\s*"[^"]*"\s*:', next(head.rows(), "")))


def _open(head: Head, options: Options) -> Parser:
    if isinstance(options.word_column, int):
        raise CorpusError(f"{head.name}: JSON has no numbered columns; give --word-column a name")
    return open_json_documents(head, options) or JsonlParser(options.word_column or "tokens")


JSONL = Format(
    "jsonl", ("jsonl", "ndjson"), _open, None, write=write_jsonl, has_room=True, declares=_declares
)
