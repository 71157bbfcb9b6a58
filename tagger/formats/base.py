"""What a format's module provides."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tagger.corpus.batch import Tagging
from tagger.corpus.chunks import Head
from tagger.corpus.parsing import CorpusBatch, Parser
from tagger.corpus.tag_column import TagColumn


class Options(NamedTuple):
    """What is known of a source before its first lines are seen."""

    # False if only its words are wanted, and it may well be running text.
    expects_tags: bool = True
    column: TagColumn = None
    word_column: str | int | None = None
    guessed: bool = False
    text_column: str | int | None = None
    encoding: str = "utf-8"

    @property
    def on_trial(self) -> bool:
        """Whether the format is a guess that running text, further on, could disprove."""
        return self.guessed and not self.expects_tags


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


class Format(NamedTuple):
    """One row of the table of formats."""

    name: str
    # The first is given to results.
    extensions: tuple[str, ...]
    # The parser that suits a source in this format.
    open: Callable[[Head, Options], Parser]
    # What its sources are written as by default. None if that depends on their parsers.
    output: str | None = "slash"
    # One batch, perhaps on a worker. The column is the one of CoNLL-U that takes the tags.
    write: Callable[[CorpusBatch, Tagging, TagColumn], Piece] | None = None
    # The pieces of one output, in order: the place for a header, or for numbering.
    join: Callable[[Iterable[Piece]], Iterator[bytes]] = keep_apart
    # Whether it can hold confidences and layers.
    has_room: bool = False
    # Whether vertical files bear its extension too, and so stay vertical under it.
    names_vertical: bool = False
    # Whether a source's content says that it is in this format.
    declares: Callable[[Head], bool] = lambda head: False
    # Whether to guess this format. Unless tags are expected, there must be no doubt.
    resembles: Callable[[Head, Options], bool] = lambda head, options: False
