"""Parse JSON objects: sentences, which have `tokens`, or documents, which have `text`."""

import codecs
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, line_indices
from tagger.corpus.documents import Fields
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.sources import Blocks, Source, decoded
from tagger.corpus.splice import (
    containing,
    distinct,
    emptied,
    equal_to,
    first_bytes,
    is_empty,
    replace,
    sparse,
    take,
    weave,
)
from tagger.corpus.tag_column import COLUMNS, JOINT, TagColumn, given_layers, joint_tags
from tagger.errors import CorpusError
from tagger.formats.base import RecordParser, Records
from tagger.formats.jsonl.scan import NotAnObject, scan_members, scan_strings
from tagger.limits import MAX_SENTENCE_BYTES

_BEFORE_OBJECT = re.compile(r"[\s\ufeff]*([\[,])\s*(?=\{)")


@dataclass(frozen=True)
class _ObjectParser(Parser):
    format = "jsonl"

    # Whether the objects come from `array_as_lines`, whose blocks end with whole ones.
    in_array: bool = False

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        return len(pending) if self.in_array else super().last_boundary(pending, searched, cut)


@dataclass(frozen=True)
class SentenceParser(_ObjectParser):
    words_key: str = "tokens"

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        members, starts = _find_members(chunk)
        words, lengths = scan_strings(members.column(self.words_key, len(starts)))
        if lengths.min(initial=0) < 0:
            cause = f'"{self.words_key}" is not a list of strings'
            raise _bad_line(chunk, starts[lengths.argmin()], cause)

        def aligned(key: str, *, strict: bool = False) -> Spans:
            """Each token's item. Unless it is `strict`, a list of another kind counts as absent."""
            values = members.column(key, len(starts))
            items, counts = scan_strings(values)
            if not (fits := counts == lengths).all():
                wrong = ~(fits | is_empty(values) | equal_to(values, "null"))
                if strict and wrong.any():
                    cause = f'"{key}" is not a list of {lengths[wrong][0]} strings, one a token'
                    raise _bad_line(chunk, starts[wrong][0], cause)
                given = np.flatnonzero(np.repeat(fits, lengths)).astype(np.int32)
                items = sparse(scan_strings(take(values, fits))[0], given, len(words))
            return _unescaped(items, chunk)

        words, tags, layers = _unescaped(words, chunk), None, {}
        if wanted.tags or wanted.layers:
            tags = aligned(_tags_key(members.names, wanted.column), strict=True)
            # Beside `tokens` and `tags`, others write `lemmas`.
            cells = {n: aligned(n if n in members.names else f"{n}s") for n in wanted.layers}
            layers = given_layers(cells, words, tags)
            if wanted.column == JOINT:
                tags = joint_tags(tags, aligned("feats"))
        places, is_sentence = np.repeat(starts, lengths), lengths > 0
        is_written = members.named("tokens") & (self.words_key == "tokens")
        members = members.where(is_sentence[members.owners] & ~is_written)
        return CorpusBatch(
            words,
            np.append(0, np.cumsum(lengths[is_sentence])).astype(np.int32),
            tags,
            layers=layers,
            chunk=chunk,
            places=Spans(chunk.data, places, places),
            members=members._replace(owners=is_sentence.cumsum(dtype=np.int32)[members.owners] - 1),
        )


@dataclass(frozen=True)
class DocumentParser(_ObjectParser, RecordParser):
    output = "jsonl"
    has_fields = True

    text_key: str = "text"
    id_key: str = "id"
    kept: Sequence[str] = ()

    def records(self, chunk: Chunk, before: int) -> Records:
        members, starts = _find_members(chunk)
        texts = members.column(self.text_key, len(starts))
        nested = np.isin(first_bytes(texts), tuple(b"[{")) & ~is_empty(texts)
        if (wrong := nested | is_empty(texts)).any():
            raise CorpusError(
                f'{chunk.locate(starts[wrong.argmax()])}: "{self.text_key}" is missing or is not '
                "a string; for an empty document, give it the value null"
            )
        if self.in_array:
            numbers = before + np.arange(1, len(starts) + 1)
        else:
            numbers = chunk.line + line_indices(chunk.data, starts)
        others = members.where(~members.named(self.text_key) | (self.text_key in self.kept))
        fields = others._replace(values=_plain(others.values), kept=self.kept)
        ids = fields.column(self.id_key, len(starts))
        return Records(_plain(texts, chunk), starts, ids, numbers.astype(np.int32), fields)


def _plain(values: Spans, chunk: Chunk | None = None) -> Spans:
    """What strings spell, nothing for null, and any other value as it is written."""
    quoted = (first_bytes(values) == ord('"')) & ~is_empty(values)
    insides = Spans(values.data, values.starts + quoted, values.ends - quoted)
    strings = _unescaped(emptied(insides, ~quoted), chunk)
    starts = np.where(quoted, strings.starts, values.starts)
    plain = Spans(strings.data, starts, np.where(quoted, strings.ends, values.ends))
    return emptied(plain, equal_to(values, "null", "NaN"))


def _tags_key(names: Sequence[str], column: TagColumn) -> str:
    """A CoNLL-U column's name stands for `tags`, unless there is a member of that name."""
    key = "upos" if column == JOINT else column
    return key if isinstance(key, str) and (key in names or key not in COLUMNS) else "tags"


def _find_members(chunk: Chunk) -> tuple[Fields, Ints]:
    """The members, with their values as JSON, and where each object starts."""
    try:
        keys, values, owners, starts = scan_members(chunk.data)
    except NotAnObject as error:
        [start] = error.args
        line = re.split(b"[\n\x1e]", chunk.data[start:], maxsplit=1)[0].decode("utf-8-sig").strip()
        cause = "not a JSON object, or too deeply nested"
        try:
            json.loads(line)
        except json.JSONDecodeError as fault:
            cause = f"not JSON: {fault.msg}"
        except (ValueError, RecursionError):
            pass
        raise _bad_line(chunk, start, cause) from None
    # One name may be spelled with escapes and without.
    spellings, spelled_as = distinct(keys)
    names, named_as = distinct(_unescaped(Spans.of(spellings), None))
    return Fields(names, named_as[spelled_as], owners, values, values), starts


def _unescaped(strings: Spans, chunk: Chunk | None) -> Spans:
    """What these insides of JSON strings spell. With no `chunk` to blame, none is refused."""
    rows = containing(strings, b"\\")
    if not len(rows):
        return strings
    array = weave(',"', take(strings, rows), '"').data
    values = json.loads(b"[" + array[1:] + b"]")
    try:
        "".join(values).encode()
    except UnicodeEncodeError as error:
        # JSON can spell half a surrogate pair, which UTF-8 cannot.
        if chunk is None:
            return replace(strings, rows, [v.encode(errors="replace").decode() for v in values])
        row = rows[np.searchsorted(np.cumsum(list(map(len, values))), error.start, "right")]
        raise _bad_line(chunk, strings.starts[row], error.reason) from None
    return replace(strings, rows, values)


def _bad_line(chunk: Chunk, position: int, cause: str) -> CorpusError:
    return CorpusError(
        f"{chunk.locate(position)}: {cause}; each line should be like "
        '{"tokens": ["It", "works"], "tags": ["PRON", "VERB"]}'
    )


def array_as_lines(source: Source, blocks: Blocks, encoding: str) -> Blocks:
    """A JSON array of objects as JSON Lines, with each object on the line where it starts."""
    decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
    find_end = json.JSONDecoder(parse_int=str).raw_decode
    # What has yet to be passed on, the line on which it starts, and the mark before its object.
    text, line, mark, tried = "", 1, "[", 0
    for block in chain(decoded(blocks, source.name, encoding), [None]):
        data, position = block or (b"", 0)
        text += decode(data, not block)
        # An object that is not yet whole is tried again only as the text doubles.
        if block and len(text) < 2 * tried:
            continue
        parts, at, fault = [], 0, None
        while not fault and (gap := _BEFORE_OBJECT.match(text, at)) and gap[1] == mark:
            try:
                at, mark = find_end(text, gap.end())[1], ","
            except (json.JSONDecodeError, RecursionError) as error:
                fault = error
            else:
                item, above = text[gap.end() : at], "\n" * gap[0].count("\n")
                parts.append(above + item.replace("\n", " ") + "\x1e" + "\n" * item.count("\n"))
        is_last = not block or len(text) - at > MAX_SENTENCE_BYTES
        if is_last and re.sub(r"[\s\ufeff]", "", text[at:]) not in (
            ("]",) if mark == "," else ("[]", "")
        ):
            line += text.count("\n", 0, getattr(fault, "pos", at))
            raise CorpusError(
                f"{source.name}:{line}: not a JSON array of objects: "
                f"{getattr(fault, 'msg', 'expected the next object, or the end')}; mend it, or "
                "name the file's format with --from"
            )
        text, line, tried = text[at:], line + text.count("\n", 0, at), len(text) - at
        yield "".join(parts).encode(errors="surrogateescape"), position
