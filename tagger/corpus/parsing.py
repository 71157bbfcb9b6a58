"""What every format's parser is given and gives back: chunks in, batches out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import Batch, Spans, count_lines, in_bytes, line_indices
from tagger.corpus.documents import DocumentNames, Documents, Fields, Tokenizer
from tagger.corpus.sources import Blocks, undecodable
from tagger.corpus.splice import emptied, is_blank
from tagger.corpus.tag_column import TagColumn
from tagger.errors import CorpusError
from tagger.limits import MAX_SENTENCE_BYTES, MAX_SENTENCE_WORDS, MAX_TOKEN_BYTES

# The last place in some running text at which a sentence surely ends, or 0.
Cut = Callable[[bytes], int]
# The layers that a corpus can have beside its tags.
LAYERS = ("lemma", "xpos", "feats")


class Wanted(NamedTuple):
    """What to take from a chunk beside its words. See `parse`."""

    column: TagColumn = None
    tags: bool = True
    tokenizer: Tokenizer | None = None
    layers: Sequence[str] = ()


class Chunk(NamedTuple):
    """Whole sentences of one source, in valid UTF-8."""

    data: bytes
    source: str
    parser: "Parser"
    # The line of the source on which `data` starts.
    line: int = 1
    # How many characters of the source come before `data`.
    offset: int = 0
    # What the source is called as a document.
    title: str = ""
    # What the parser found while it cut the chunk, and needs again to parse it.
    content: Any = None
    # Where the format is only a guess, this refuses a batch that disproves it.
    check: "Callable[[CorpusBatch], None] | None" = None
    # What the user should hear about it.
    notes: tuple[str, ...] = ()
    # What the documents that it marks are called in the output, once that is settled.
    document_names: Sequence[str] = ()

    def locate(self, position: int) -> str:
        """The file and line of a byte of `data`."""
        return f"{self.source}:{self.line + count_lines(self.data[:position])}"

    def split_off(self, pending: bytearray, end: int) -> tuple["Chunk", "Chunk"]:
        """Move the first `end` bytes into a chunk here. Return it, and an empty one after it."""
        chunk = self._replace(data=bytes(memoryview(pending)[:end]))
        del pending[:end]
        try:
            characters = len(chunk.data.decode())
        except UnicodeDecodeError as error:
            raise undecodable(chunk.locate(error.start), "UTF-8") from None
        line = self.line + count_lines(chunk.data)
        return chunk, self._replace(line=line, offset=self.offset + characters)


# Chunks as they are cut, each with how far into its source the reading has come.
Chunks = Iterator[tuple[Chunk, int]]


class TokenLines(NamedTuple):
    """How lines that each hold a token are laid out, so that a writer can add to them in place."""

    format: str
    names: tuple[str, ...]
    separator: str = "\t"
    # The header as it is written, if there is one.
    header: str = ""


@dataclass(frozen=True)
class CorpusBatch(Batch):
    """A batch that knows where it came from. A parser fills in what its format has, and no more."""

    chunk: Chunk | None = None
    # Where each word stands in the chunk: its whole line, in a file with one word a line.
    places: Spans | None = None
    token_lines: TokenLines | None = None
    # Each word's line in the source, where the chunk is not the source's own text.
    source_lines: Longs | None = None
    # Whether the words are known to hold no white space.
    spaceless: bool = False
    # The CoNLL-U column that the tags were read from, or are to be written to.
    column: TagColumn = None
    # The tokens that should be a word and a tag, but were read whole as untagged words.
    malformed: Ints | None = None
    # The JSON members that came with each sentence, beside its tokens.
    members: Fields | None = None
    # How many sentences came before, where there is no chunk.
    skipped: int = 0
    # Only running text has them here; see `formats.base.documents_of`.
    documents: Documents | None = None
    # The XML or HTML around the words: an `Extract` of `formats.markup`.
    markup: Any = None

    @property
    def parser(self) -> "Parser | None":
        return None if self.chunk is None else self.chunk.parser

    def locate(self, word: int) -> str:
        if self.chunk is None:
            return f"sentence {self.skipped + np.searchsorted(self.bounds, word, side='right')}"
        return f"{self.chunk.source}:{self.lines([word])[0]}"

    def lines(self, words: Ints | list[int] | slice = slice(None)) -> Longs:
        """The line of the chunk's source on which each of these words stands."""
        assert self.chunk is not None
        if self.source_lines is not None:
            return self.source_lines[words]
        if self.places is not None:
            positions = self.places.starts[words].astype(np.int64)
        elif self.offsets is not None:
            positions = in_bytes(self.chunk.data, self.offsets[words, 0] - self.chunk.offset)
        else:
            positions = np.zeros(len(self.words), np.int64)[words]
        return self.chunk.line + line_indices(self.chunk.data, positions)

    def lines_in(self, format: str) -> tuple[Spans, TokenLines] | None:
        """Each word's line, and their layout, if the batch was read from lines in this format."""
        if self.places is None or self.token_lines is None or self.token_lines.format != format:
            return None
        return self.places, self.token_lines


class Parser:
    """Cuts and parses one source. Its fields are the source's layout, and it guesses nothing.

    It is sent to workers with each chunk, and never changes. A subclass must write `parse`, and
    unless a sentence ends with each line, `last_boundary`.
    """

    # The name of its format, and of the one that its sources are written in by default.
    format = ""
    output = "slash"
    # Whether its words are found by a tokeniser.
    is_running_text = False
    has_tags = True
    # Whether a model's tags have a column of their own, as UPOS and XPOS do.
    has_ud_columns = False
    # Whether its documents have other cells or members beside their text.
    has_fields = False

    @property
    def width(self) -> int:
        """How many columns there are, if tagging adds its own after them; otherwise 0."""
        return 0

    def paragraph_marks(self, data: bytes) -> list[int]:
        """The places in a chunk that say that the next sentence opens a paragraph."""
        return []

    def document_marks(self, data: bytes) -> list[tuple[int, str]] | None:
        """The places in a chunk that open a document, and any names; None if it can have none."""
        return None

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        raise NotImplementedError

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        """Where the last whole sentence ends, or 0. None was found in `pending[:searched]`."""
        return pending.rfind(b"\n", searched) + 1

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None, names: DocumentNames) -> Chunks:
        """Cut the source as it arrives."""
        pending = bytearray()
        searched = position = 0
        for block, position in blocks:
            pending += block
            if end := self.last_boundary(pending, searched, cut):
                chunk, start = start.split_off(pending, end)
                yield chunk, position
            searched = len(pending)
            if searched > MAX_SENTENCE_BYTES:
                raise CorpusError(
                    f"{start.locate(0)}: no sentence ends in the next {MAX_SENTENCE_BYTES >> 20} "
                    f"MB; break it into sentences, or if the file is not in {self.format} format, "
                    "name its format with --from"
                )
        if pending:
            yield start.split_off(pending, len(pending))[0], position


def parse(
    chunk: Chunk,
    column: TagColumn = None,
    with_tags: bool = True,
    tokenizer: Tokenizer | None = None,
    layers: Sequence[str] = (),
) -> CorpusBatch:
    """Find the chunk's words, and the tags and `layers` that are wanted, if it has them."""
    if chunk.parser.is_running_text and tokenizer is None:
        raise CorpusError(
            f"{chunk.source}: this is running text, with no tags and no word boundaries; give a "
            "corpus in conllu, slash, vertical, csv, jsonl or tei format, or name its format with "
            "--from"
        )
    batch = chunk.parser.parse(chunk, Wanted(column, with_tags, tokenizer, layers))
    if chunk.check:
        chunk.check(batch)
    if tokenizer and chunk.parser.is_running_text and chunk.offset == 0:
        texts = batch.documents.texts if batch.documents else None
        tokenizer.check(texts.data if texts else chunk.data, chunk.source)
    if not chunk.parser.is_running_text:
        _check_lengths(batch)
    if batch.tags is None:
        return batch
    return replace(batch, tags=emptied(batch.tags, is_blank(batch.tags)) if with_tags else None)


def _check_lengths(batch: CorpusBatch) -> None:
    if (sizes := np.diff(batch.bounds)).max(initial=0) > MAX_SENTENCE_WORDS:
        raise CorpusError(
            f"{batch.locate(batch.bounds[sizes.argmax()])}: a sentence has over "
            f"{MAX_SENTENCE_WORDS:,} words; break it up, or if it is running text, pass --from text"
        )
    lengths = batch.words.ends - batch.words.starts
    if lengths.min(initial=1) == 0:
        raise CorpusError(f"{batch.locate(int(lengths.argmin()))}: the word is empty")
    if lengths.max(initial=0) > MAX_TOKEN_BYTES:
        raise CorpusError(
            f"{batch.locate(int(lengths.argmax()))}: a word is longer than {MAX_TOKEN_BYTES:,} "
            "bytes; remove it, or name the file's format with --from"
        )
