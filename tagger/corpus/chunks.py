"""Cut a stream of bytes into pieces of whole sentences, which can be worked on apart."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from tagger.corpus.formats import HEAD_BYTES, Layout, detect
from tagger.corpus.scan import count_lines, last_break
from tagger.corpus.sources import BLOCK_BYTES, Source
from tagger.errors import CorpusError
from tagger.limits import MAX_SENTENCE_BYTES

Cut = Callable[[bytes], int]
Blocks = Iterator[tuple[bytes, int]]


class Chunk(NamedTuple):
    """Whole sentences of one source, in valid UTF-8."""

    data: bytes
    source: str
    layout: Layout
    # The line of the source on which `data` starts.
    line: int = 1
    # How many characters of the source come before `data`.
    offset: int = 0

    @property
    def format(self) -> str:
        return self.layout.format

    def locate(self, position: int) -> str:
        """The file and line of a byte of `data`."""
        return f"{self.source}:{self.line + count_lines(self.data[:position])}"


def read_chunks(
    sources: Iterable[Source],
    format: str | None,
    encoding: str,
    cut: Cut | None = None,
    mark_ends: bool = False,
) -> Iterator[tuple[Chunk, int]]:
    """Yield each chunk as soon as it has arrived, with the number of bytes read so far.

    With `mark_ends`, an empty chunk follows each source.
    """
    with ExitStack() as stack:

        @lru_cache(maxsize=1)
        def open_zip(path: str) -> Any:
            from zipfile import ZipFile

            stack.close()
            return stack.enter_context(ZipFile(path))

        done = 0
        for source in sources:
            blocks = source.blocks(open_zip)
            if not source.format and check_encoding(encoding) != "utf-8":
                blocks = _transcode(blocks, source.name, encoding)
            layout, blocks = _peek_layout(blocks, source.name, source.format or format)
            position = 0
            for chunk, position in _cut_chunks(blocks, Chunk(b"", source.name, layout), cut):
                yield chunk, done + position
            done += source.size or position
            if mark_ends:
                yield Chunk(b"", source.name, layout), done


def check_encoding(encoding: str) -> str:
    """The encoding's usual name."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise CorpusError(
            f"unknown encoding {encoding!r}; common ones are utf-8, utf-16, cp1252 and latin-1"
        ) from None
    return codecs.lookup(encoding).name


def _undecodable(place: str, encoding: str) -> CorpusError:
    return CorpusError(
        f"{place}: the bytes are not valid {encoding}; "
        "name the file's encoding with --encoding, such as cp1252 or utf-16"
    )


def _transcode(blocks: Blocks, name: str, encoding: str) -> Blocks:
    decoder = codecs.getincrementaldecoder(encoding)()
    line, position = 1, 0
    try:
        for block, position in blocks:
            data = decoder.decode(block).encode()
            line += count_lines(data)
            yield data, position
        yield decoder.decode(b"", final=True).encode(), position
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise _undecodable(f"{name}:{line}", encoding) from None


def _peek_layout(blocks: Blocks, name: str, format: str | None) -> tuple[Layout, Blocks]:
    head, position = b"", 0
    for block, position in blocks:
        head += block
        if layout := detect(name, head, format, complete=len(head) > HEAD_BYTES):
            return layout, chain([(head, position)], blocks)
    layout = detect(name, head, format, complete=True)
    assert layout is not None
    return layout, iter([(head, position)])


def _cut_chunks(blocks: Blocks, place: Chunk, cut: Cut | None) -> Iterator[tuple[Chunk, int]]:
    pending = bytearray()
    searched = position = 0
    for block, position in blocks:
        pending += block
        if place.format != "text":
            end = _last_boundary(pending, searched, place.format)
        elif cut is None:
            if pending.decode(errors="replace").replace("\ufeff", "").strip():
                _split_off(pending, pending.rfind(b"\n") + 1, place)  # Bad bytes come first.
                raise no_tokenizer(place.source)
            pending.clear()
            continue
        elif searched < BLOCK_BYTES or len(pending) > min(2 * searched, MAX_SENTENCE_BYTES):
            end = cut(bytes(pending))
        else:
            # `cut` starts afresh each time, so asking after every block would be quadratic.
            continue
        if end:
            chunk, place = _split_off(pending, end, place)
            yield chunk, position
        searched = len(pending)
        if searched > MAX_SENTENCE_BYTES:
            raise CorpusError(
                f"{place.locate(0)}: no sentence ends in the next {MAX_SENTENCE_BYTES >> 20} MB; "
                f"if the file is not in {place.format} format, name its format with --from"
            )
    if pending:
        yield _split_off(pending, len(pending), place)[0], position


def _last_boundary(pending: bytearray, searched: int, format: str) -> int:
    if format in ("conllu", "vertical"):
        return last_break(pending, searched, format == "vertical")
    return pending.rfind(b"\n", searched) + 1


def _split_off(pending: bytearray, end: int, place: Chunk) -> tuple[Chunk, Chunk]:
    """Move the first `end` bytes into a chunk. Return it, and the place that follows it."""
    chunk = place._replace(data=bytes(memoryview(pending)[:end]))
    del pending[:end]
    try:
        characters = end if chunk.data.isascii() else len(chunk.data.decode())
    except UnicodeDecodeError as error:
        raise _undecodable(chunk.locate(error.start), "UTF-8") from None
    line = place.line + count_lines(chunk.data)
    return chunk, place._replace(line=line, offset=place.offset + characters)


def no_tokenizer(source: str) -> CorpusError:
    """The error for running text where words, and most likely tags, were wanted."""
    return CorpusError(
        f"{source}: this is running text, with no tags and no word boundaries; give a corpus "
        "in conllu, slash, vertical or jsonl format, or name the file's format with --from"
    )
