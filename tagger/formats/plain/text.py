"""Text with no tags: running `text`, a document on each of its `lines`, or spaced-out `tokens`."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass

import numpy as np

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import (
    DocumentNames,
    Documents,
    has_blank_line,
    is_last,
    sentence_texts,
)
from tagger.corpus.parsing import Chunk, Chunks, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.sources import BLOCK_BYTES, Blocks
from tagger.corpus.splice import choose, containing, take, weave
from tagger.formats.base import Piece, RecordParser, Records
from tagger.formats.cells import check_cells, matching, refuse_words
from tagger.formats.scan import scan_tokens
from tagger.limits import MAX_SENTENCE_BYTES

SPACES = " \t\n\r\v\f"
# A no-break space parts tokens like any other, except between the digits of one number.
_INVISIBLE_SPACE = rb"\xc2\xa0(?:(?!\d)|(?<!\d..))|\xef\xbb\xbf"


@dataclass(frozen=True)
class TextParser(Parser):
    """A chunk's `content` says whether it opens a paragraph."""

    format = "text"
    is_running_text = True
    has_tags = False

    # On a pipe a paragraph is tagged as soon as it ends, without the white space yet to come.
    is_live: bool = False

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None, names: DocumentNames) -> Chunks:
        opens_paragraph = True
        for chunk, position in super().chunks(blocks, start, cut, names):
            # Where there is no tokeniser, a blank file is still an empty corpus.
            if cut or chunk.data.decode().replace("\ufeff", "").strip():
                yield chunk._replace(content=opens_paragraph), position
            end = chunk.data[-1000:].decode(errors="ignore")
            opens_paragraph = has_blank_line(end[len(end.rstrip()) :])

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        if cut is None:
            return super().last_boundary(pending, searched, cut)
        # `cut` starts afresh each time, so past a block it is asked only as the size doubles.
        doubled = len(pending).bit_length() > searched.bit_length()
        if searched < BLOCK_BYTES or doubled or len(pending) > MAX_SENTENCE_BYTES:
            return cut(bytes(pending if self.is_live else pending.rstrip()))
        return 0

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        assert wanted.tokenizer is not None
        batch = wanted.tokenizer.tokenize(chunk.data, chunk.offset)
        documents = Documents(
            Spans.of([chunk.title]),
            np.array([0, len(batch.bounds) - 1], np.int32),
            continued=chunk.offset > 0,
            unfinished=True,
            paragraphs=np.zeros(int(chunk.content), np.int32),
            texts=Spans(chunk.data, np.zeros(1, np.int32), np.array([len(chunk.data)], np.int32)),
            positions=batch.offsets,
            origin=chunk.offset,
            respelled=wanted.tokenizer.respells,
            alone=True,
        )
        return CorpusBatch(**vars(batch), chunk=chunk, documents=documents)


class LineParser(RecordParser):
    format = "lines"

    def records(self, chunk: Chunk, before: int) -> Records:
        codes = np.frombuffer(chunk.data.removesuffix(b"\n") + b"\n", np.uint8)
        ends = np.flatnonzero(codes == ord("\n")).astype(np.int32)
        first = len(BOM_UTF8) * (chunk.offset == 0 and chunk.data.startswith(BOM_UTF8))
        starts = np.append(first, ends[:-1] + 1).astype(np.int32)
        ends -= codes[ends - 1] == ord("\r")
        texts, numbers = Spans(chunk.data, starts, ends), np.arange(len(ends), dtype=np.int32)
        return Records(
            texts, starts, Spans(b"", *np.zeros((2, len(ends)), np.int32)), chunk.line + numbers
        )


class TokensParser(Parser):
    format = "tokens"
    has_tags = False

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        return split_at_spaces(chunk.data, chunk)


def split_at_spaces(data: bytes, chunk: Chunk) -> CorpusBatch:
    """`data` is the chunk's, perhaps with some parts blanked out."""
    if _may_hide_spaces(data):
        data = re.sub(_INVISIBLE_SPACE, lambda space: b" " * len(space[0]), data)
    starts, ends, bounds = scan_tokens(data)
    words = Spans(data, starts, ends)
    return CorpusBatch(words, bounds, chunk=chunk, places=words, spaceless=True)


def _may_hide_spaces(data: bytes) -> bool:
    """One byte is much faster to search for than two."""
    return (b"\xa0" in data and b"\xc2\xa0" in data) or (b"\xef" in data and BOM_UTF8 in data)


def check_spaceless(batch: CorpusBatch, packed: Spans, to: str, allowed: str = "") -> None:
    """Refuse words that would read back as several, unless they match `allowed`.

    `packed` are the words without what lay between them, so that one search clears them all.
    """
    if any(space in packed.data for space in SPACES.encode()) or 0 in packed.ends - packed.starts:
        check_cells(batch, to, SPACES.replace(" ", "").encode())
        spaced = containing(packed, b" ")
        refuse_words(batch, matching(packed, spaced, rf"(?a)^(?!({allowed})$)"), to)
    if _may_hide_spaces(packed.data):
        rows = containing(packed, b"\xa0\xef")
        hiding = [re.search(_INVISIBLE_SPACE, w.encode()) for w in take(packed, rows).strings()]
        refuse_words(batch, rows[list(map(bool, hiding))], to)


def write_tokens(batch: CorpusBatch, tagging: Tagging) -> Piece:
    if not batch.spaceless:
        check_spaceless(batch, weave(batch.words), "tokens")
    return Piece(weave(batch.words, choose(is_last(batch), " ", "\n")).data)


def write_text(batch: CorpusBatch, tagging: Tagging) -> Piece:
    check_cells(batch, "text", b"\n\r")
    return Piece(weave(sentence_texts(batch), "\n").data)
