"""Read sources as chunks of whole sentences, each under the parser that its first lines suit."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import count
from typing import Any

from tagger.corpus.parsing import Chunk, Cut, Parser
from tagger.corpus.sources import Blocks, Source, check_encoding, refuse_binary, transcode

HEAD_BYTES = 64 * 1024
HEAD_LINES = 600


class Head:
    """The first lines of a source. Each is waited for only when someone asks for it.

    So what is decided from them depends on the bytes alone, and not on how a pipe delivers them.
    """

    def __init__(self, source: Source, blocks: Blocks) -> None:
        self.source = source
        self._blocks = blocks
        self._taken: list[tuple[bytes, int]] = []
        self._arrived = bytearray()
        self._start = 0
        self._lines: list[str] = []

    @property
    def name(self) -> str:
        return self.source.name

    def lines(self) -> Iterator[str]:
        """The lines from the first on, without line ends or byte-order marks."""
        for index in count():
            if index == len(self._lines) and not self._read_line():
                return
            yield self._lines[index]

    def rows(self) -> Iterator[str]:
        """The lines that are not blank, trimmed."""
        return filter(None, map(str.strip, self.lines()))

    def blocks(self) -> Blocks:
        """All the source's bytes, from the first on."""
        yield from self._taken
        yield from self._blocks

    def _read_line(self) -> bool:
        if len(self._lines) == HEAD_LINES:
            return False
        while (end := self._arrived.find(b"\n", self._start, HEAD_BYTES)) < 0:
            if len(self._arrived) >= HEAD_BYTES and any(self._lines):
                return False
            if len(self._arrived) >= HEAD_BYTES or not (block := next(self._blocks, None)):
                end = min(len(self._arrived), HEAD_BYTES)
                if end <= self._start:
                    return False
                break
            self._taken.append(block)
            self._arrived += block[0][:HEAD_BYTES]
        line = self._arrived[self._start : end].decode(errors="replace")
        self._lines.append(line.lstrip("\ufeff").rstrip("\r"))
        self._start = end + 1
        return True


def read_chunks(
    sources: Iterable[Source],
    choose_parser: Callable[[Head], Parser],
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
                blocks = transcode(blocks, source.name, encoding)
            head = Head(source, refuse_binary(blocks, source.name))
            start = Chunk(b"", source.name, choose_parser(head), title=source.title)
            position = 0
            for chunk, position in start.parser.chunks(head.blocks(), start, cut):
                yield chunk, done + position
            done += source.size or position
            if mark_ends:
                yield start, done
