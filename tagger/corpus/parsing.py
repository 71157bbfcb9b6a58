"""What every format's parser is given and gives back: chunks in, batches out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.documents import Documents, Tokenizer
from tagger.corpus.sources import Blocks, undecodable
from tagger.corpus.splice import emptied, is_blank
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.utf8 import count_lines, measure
from tagger.errors import CorpusError
from tagger.limits import MAX_SENTENCE_BYTES, MAX_SENTENCE_WORDS, MAX_TOKEN_BYTES

# The last place in some running text at which a sentence surely ends, or 0.
Cut = Callable[[bytes], int]
# The layers that a corpus can have beside its tags.
LAYERS = ("lemma", "xpos", "feats")


class Wanted(NamedTuple):
    """What to take from a chunk beside its words. See `parse`."""

    column: TagColumn
    tags: bool
    tokenizer: Tokenizer | None
    layers: Sequence[str]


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

    def locate(self, position: int) -> str:
        """The file and line of a byte of `data`."""
        return f"{self.source}:{self.line + count_lines(self.data[:position])}"

    def split_off(self, pending: bytearray, end: int) -> tuple["Chunk", "Chunk"]:
        """Move the first `end` bytes into a chunk here. Return it, and an empty one after it."""
        chunk = self._replace(data=bytes(memoryview(pending)[:end]))
        del pending[:end]
        valid, characters, line_feeds = measure(chunk.data)
        if not valid:
            try:
                chunk.data.decode()
            except UnicodeDecodeError as error:
                raise undecodable(chunk.locate(error.start), "UTF-8") from None
        return chunk, self._replace(line=self.line + line_feeds, offset=self.offset + characters)


@dataclass(frozen=True)
class CorpusBatch(Batch):
    """A batch that knows where it came from."""

    chunk: Chunk | None = None
    # Where each word stands in the chunk: its whole line, in a file with one word a line.
    places: Spans | None = None
    # The CoNLL-U column of the tags. None for other formats.
    column: TagColumn = None
    # The tokens that should be a word and a tag, but were read whole as untagged words.
    malformed: Ints | None = None
    # For each sentence, the JSON members that came with it, each after a comma.
    extras: Spans | None = None
    # How many sentences came before, where there is no chunk.
    skipped: int = 0
    # Only running text has them here; see `formats.documents.documents_of`.
    documents: Documents | None = None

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
        codes = np.frombuffer(self.chunk.data, np.uint8)
        if self.places is not None:
            positions = self.places.starts[words].astype(np.int64)
        else:
            assert self.offsets is not None
            codes, positions = codes[codes & 0xC0 != 0x80], self.offsets[words, 0]
            positions = positions - self.chunk.offset
        return self.chunk.line + np.searchsorted(np.flatnonzero(codes == ord("\n")), positions)


class Parser:
    """Cuts and parses one source. It is sent to workers with each chunk, and never changes."""

    # Its format's name in the table.
    format = ""
    # What its sources are written as by default, where the table does not say.
    output = ""
    # Whether its words are found by a tokeniser.
    is_running_text = False
    has_tags = True
    # Whether a model's tags have a column of their own, as UPOS and XPOS do.
    has_ud_columns = False

    @property
    def width(self) -> int:
        """How many columns there are, if tagging adds its own after them; otherwise 0."""
        return 0

    def notes(self) -> Iterator[str]:
        """What the user should know of how the source is read."""
        return iter(())

    def paragraph_marks(self, data: bytes) -> list[int]:
        """The places in a chunk that say that the next sentence opens a paragraph."""
        return []

    def document_marks(self, data: bytes) -> list[tuple[int, str]]:
        """The places in a chunk that open a document, each with its name if it has one."""
        return []

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        raise NotImplementedError

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        """Where the last whole sentence ends, or 0. None was found in `pending[:searched]`."""
        return pending.rfind(b"\n", searched) + 1

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None) -> Iterator[tuple[Chunk, int]]:
        """Cut the source as it arrives. Each chunk comes with the position of its last block."""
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
    batch = chunk.parser.parse(chunk, Wanted(column, with_tags, tokenizer, layers))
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
