"""Parse JSON Lines with an object for each document: its `text`, and perhaps its `id`."""

import json
import re
from dataclasses import dataclass

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Head
from tagger.corpus.parsing import Chunk
from tagger.corpus.sources import abridge
from tagger.corpus.splice import distinct, emptied, equal_to, first_bytes, is_empty
from tagger.errors import CorpusError
from tagger.formats.base import Options
from tagger.formats.documents import WRITTEN_MEMBERS, DocumentParser, names_or_numbers
from tagger.formats.jsonl_parser import find_members, other_members, unescaped, values_of


@dataclass(frozen=True)
class JsonDocumentParser(DocumentParser):
    format = output = "jsonl"

    text_key: str = "text"

    def documents(self, chunk: Chunk) -> tuple[Spans, Spans, Ints]:
        members = find_members(chunk)
        starts, texts = members.object_starts, values_of(members, self.text_key)
        nested = np.isin(first_bytes(texts), tuple(b"[{")) & ~is_empty(texts)
        if (wrong := nested | is_empty(texts)).any():
            raise CorpusError(
                f'{chunk.locate(starts[wrong.argmax()])}: "{self.text_key}" is missing or is not '
                "a string; for an empty document, give it the value null"
            )
        line_ends = np.flatnonzero(np.frombuffer(chunk.data, np.uint8) == ord("\n"))
        lines = (chunk.line + np.searchsorted(line_ends, starts)).astype(np.int32)
        names = names_or_numbers(_plain(values_of(members, "id"), chunk), lines)
        return _plain(texts, chunk), names, starts

    def metadata(self, chunk: Chunk) -> dict[str, Spans]:
        members = find_members(chunk)
        keys = [json.loads(f'"{key}"') for key in distinct(members.keys)[0]]
        others = (key for key in keys if key != self.text_key)
        return {key: _plain(values_of(members, key), chunk) for key in others}

    def json_members(self, chunk: Chunk) -> Spans:
        spellings = (json.dumps(self.text_key, ensure_ascii=plain)[1:-1] for plain in (True, False))
        return other_members(find_members(chunk), *spellings, *WRITTEN_MEMBERS)


def _plain(values: Spans, chunk: Chunk) -> Spans:
    """What strings spell, nothing for null, and any other value as it is written."""
    quoted = (first_bytes(values) == ord('"')) & ~is_empty(values)
    insides = Spans(values.data, values.starts + quoted, values.ends - quoted)
    strings = unescaped(emptied(insides, ~quoted), chunk)
    starts = np.where(quoted, strings.starts, values.starts)
    plain = Spans(strings.data, starts, np.where(quoted, strings.ends, values.ends))
    return emptied(plain, equal_to(values, "null", "NaN"))


def open_json_documents(head: Head, options: Options) -> JsonDocumentParser | None:
    """None if the first object is a sentence, with its tokens."""
    first, key = next(head.rows(), ""), options.text_column or "text"
    if isinstance(key, int):
        raise CorpusError(f"{head.name}: JSON has no numbered columns; give --text-column a name")
    try:
        members = json.loads(first)
    except (ValueError, RecursionError):
        # The line may be longer than the head.
        members = None
    if not isinstance(members, dict):
        keys = re.findall(r'[{,]\s*"([^"\\]*)"\s*:', first)
        is_document = options.text_column or (key in keys and "tokens" not in keys)
        return JsonDocumentParser(key) if is_document else None
    if not options.text_column and (options.word_column or isinstance(members.get("tokens"), list)):
        return None
    if key in members:
        return JsonDocumentParser(key)
    if options.expects_tags or not members or ("tokens" in members and not options.text_column):
        return None
    raise CorpusError(
        f'{head.name}:1: has no "{key}" and no "tokens"; name the member that holds the text '
        f"with --text-column: {abridge(list(members), 30)}"
    )
