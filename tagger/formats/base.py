"""What all formats share: what detection is given and gives back, records, and pieces of output."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import DocumentNames, Documents, Fields, split_texts
from tagger.corpus.parsing import Chunk, Chunks, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.sources import Blocks, Source, abridge, decoded
from tagger.corpus.splice import choose, decimals, emptied, is_empty, weave
from tagger.corpus.tag_column import TagColumn
from tagger.errors import CorpusError
from tagger.limits import MAX_NAME_BYTES

HEAD_BYTES = 64 * 1024
HEAD_LINES = 600


Item = TypeVar("Item")


class Replay(Generic[Item]):
    """An iterator's items, as often as they are wanted. Each is waited for only when asked for."""

    def __init__(self, items: Iterator[Item]) -> None:
        self._taken: list[Item] = []
        self._rest = items

    def __iter__(self) -> Iterator[Item]:
        for index in count():
            if index == len(self._taken):
                self._taken += islice(self._rest, 1)
            if index == len(self._taken):
                return
            yield self._taken[index]

    def for_the_last_time(self) -> Iterator[Item]:
        """All the items, without keeping any more of them."""
        return chain(self._taken, self._rest)


class Head:
    """The start of a source. What it shows does not depend on how a pipe delivers the bytes."""

    def __init__(self, source: Source, blocks: Blocks) -> None:
        self.source, self.name = source, source.name
        self.blocks = Replay(blocks)
        self._lines = Replay(islice(_first_lines(self.blocks), HEAD_LINES))

    def lines(self) -> Iterator[str]:
        """The lines from the first on, without line ends or byte-order marks."""
        return (line.decode(errors="replace").lstrip("\ufeff").rstrip("\r") for line in self._lines)

    def rows(self) -> Iterator[str]:
        """The lines that are not blank, trimmed."""
        return filter(None, map(str.strip, self.lines()))

    def start(self, size: int, until: bytes | None = None) -> str:
        """Up to `size` bytes, however many lines that is. It waits only for the pattern `until`."""
        data = bytearray()
        for block, _ in self.blocks:
            data += block
            if len(data) >= size or (until and re.search(until, data[-len(block) - 64 :])):
                break
        return data[:size].decode(errors="replace").lstrip("\ufeff")


def _first_lines(blocks: Iterable[tuple[bytes, int]]) -> Iterator[bytes]:
    """The whole lines within HEAD_BYTES, or if there are none, the start of the first."""
    unfinished, room, has_lines = b"", HEAD_BYTES, False
    for block, _ in blocks:
        *lines, unfinished = (unfinished + block[:room]).split(b"\n")
        yield from lines
        has_lines = has_lines or any(map(bytes.strip, lines))
        if (room := room - len(block)) <= 0:
            break
    if unfinished and (room > 0 or not has_lines):
        yield unfinished


class Options(NamedTuple):
    """What is known of a source before its first lines are seen."""

    # False if only its words are wanted, and it may well be running text.
    expects_tags: bool = True
    column: TagColumn = None
    word_column: str | int | None = None
    text_column: str | int | None = None
    id_column: str | int | None = None
    keep_columns: Sequence[str] = ()
    # Whether nothing but its looks says that it is in this format.
    guessed: bool = False


class Layout(NamedTuple):
    """How to read one source. `notes` and `check` go with its chunks, and are described there."""

    parser: Parser
    notes: Sequence[str] = ()
    check: Callable[[CorpusBatch], None] | None = None


class Piece(NamedTuple):
    """The output for one batch."""

    data: bytes
    # Whether it is the input with tags added, rather than written afresh.
    passed_through: bool = False
    # Whatever else the format's `write` tells its `join`.
    details: Any = None
    # `render_piece` fills these in.
    format: str = ""
    opens_source: bool = False
    # Whether other sources go to the same output. `join_pieces` fills it in.
    shares_output: bool = False


def keep_apart(pieces: Iterable[Piece]) -> Iterator[bytes]:
    """Yield each piece, and stop a file's last sentence from running into the next file."""
    tail = b""
    # What the file that is being passed through lacks at its end, so far.
    closing = b""
    for piece in pieces:
        data = piece.data
        if tail and (piece.opens_source or not piece.passed_through):
            data = closing + data.removeprefix(BOM_UTF8)
        if data:
            tail = (tail + data[-64:])[-64:]
            closing = _closing(tail) if piece.passed_through else b""
            yield data


def _closing(tail: bytes) -> bytes:
    newline = b"\r\n" if b"\r\n" in tail else b"\n"
    wanted = 1 if re.search(rb"</\w+>\s*$", tail) else 2
    return newline * (wanted - tail[len(tail.rstrip()) :].count(b"\n"))


def as_text(source: Source, blocks: Blocks, encoding: str) -> Blocks:
    return decoded(blocks, source.name, "utf-8" if source.format else encoding)


class Format(NamedTuple):
    """One row of the registry."""

    name: str
    # The first is given to results.
    extensions: tuple[str, ...]
    # Looks at a source's first lines, and says how to read it.
    detect: Callable[[Head, Options], Layout]
    # One batch, perhaps on a worker.
    write: Callable[[CorpusBatch, Tagging], Piece] | None = None
    # The pieces of one output, in order: the place for a header, or for numbering.
    join: Callable[[Iterable[Piece]], Iterator[bytes]] = keep_apart
    # What it can hold beside words and tags: layers, confidences, alternatives, kept columns.
    holds: Collection[str] = ()
    # Turns a source's bytes, in the encoding that the user named, into UTF-8 for the parser.
    decode: Callable[[Source, Blocks, str], Blocks] = as_text


class Records(NamedTuple):
    """A chunk's documents. They are the same from a table, from JSON and from plain lines."""

    texts: Spans
    # Where each starts in the chunk.
    starts: Ints
    # Empty for one that has none, and goes by its number.
    names: Spans
    numbers: Ints
    fields: Fields | None = None


class RecordParser(Parser):
    """Parses a source of many documents. A subclass says what its records are."""

    output = "csv"
    is_running_text = True
    has_tags = False

    def records(self, chunk: Chunk, before: int) -> Records:
        """`before` is the count of records in the chunks before this one."""
        raise NotImplementedError

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None, names: DocumentNames) -> Chunks:
        return self.with_records(super().chunks(blocks, start, cut, names), names)

    def with_records(self, chunks: Chunks, names: DocumentNames) -> Chunks:
        before = 0
        for chunk, position in chunks:
            records = self.records(chunk, before)
            before += len(records.texts)
            ids, unnamed = records.names, is_empty(records.names)
            if (long := ids.ends - ids.starts > MAX_NAME_BYTES).any():
                raise CorpusError(
                    f"{chunk.locate(records.starts[long.argmax()])}: an id is longer than "
                    f"{MAX_NAME_BYTES:,} bytes; choose another with --id-column"
                )
            file = choose(unnamed, "", f"{chunk.title}:" * names.several_sources)
            ids = names.claim(weave(ids, file, emptied(decimals(records.numbers), ~unnamed)))
            yield chunk._replace(content=records._replace(names=ids)), position

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        assert wanted.tokenizer is not None
        records: Records = chunk.content
        batch, documents = split_texts(wanted.tokenizer, records.texts, records.names)
        places = np.repeat(records.starts, np.diff(batch.bounds[documents.bounds]))
        return CorpusBatch(
            **vars(batch),
            chunk=chunk,
            places=Spans(chunk.data, places, places),
            documents=replace(documents, fields=records.fields),
        )


def with_document_names(chunk: Chunk, names: DocumentNames) -> Chunk:
    """Give the documents that a corpus marks names that no other in the output has."""
    marks = chunk.parser.document_marks(chunk.data) or []
    wanted = Spans.of([name or chunk.title for _, name in marks])
    return chunk._replace(document_names=names.claim(wanted).strings())


def documents_of(batch: CorpusBatch) -> Documents:
    """The documents of running text, those that a corpus marks, or else the file as one."""
    if batch.documents is not None:
        return batch.documents
    chunk, title = batch.chunk, batch.chunk.title if batch.chunk else "1"
    names, firsts, paragraphs = [title], [0], None
    continued = bool(chunk.offset if chunk else batch.skipped)
    marks = chunk.parser.document_marks(chunk.data) if chunk else None
    if chunk and batch.places and marks is not None:
        starts = batch.places.starts[batch.bounds[:-1]]
        names += chunk.document_names or [name or title for _, name in marks]
        firsts += np.searchsorted(starts, [at for at, _ in marks]).tolist()
        paragraphs = np.searchsorted(starts, chunk.parser.paragraph_marks(chunk.data))
    if firsts[1:2] == [0]:
        names, firsts, continued = names[1:], firsts[1:], False
    return Documents(
        Spans.of(names),
        np.array([*firsts, len(batch.bounds) - 1], np.int32),
        continued,
        unfinished=True,
        paragraphs=None if paragraphs is None else paragraphs.astype(np.int32),
        respelled=chunk is not None and chunk.parser.has_ud_columns,
        alone=marks is None,
    )


def plain_name(name: str) -> str:
    """A column's name without its case and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def column_named(names: Sequence[str], *wanted: str) -> int:
    """The number, from 1, of the column that has the earliest of the `wanted` names; or else 0."""
    plain = [plain_name(name) for name in names]
    return next((plain.index(name) + 1 for name in map(plain_name, wanted) if name in plain), 0)


def find_column(names: Sequence[str], column: str | int, source: str) -> int:
    """The number of a column that the user chose."""
    if isinstance(column, int):
        return column
    if number := names.index(column) + 1 if column in names else column_named(names, column):
        return number
    choices = f"choose from {abridge(list(names), 30)}"
    way_out = choices if names else "with no header, give its number"
    raise CorpusError(f"{source}: unknown column {column!r}; {way_out}")
