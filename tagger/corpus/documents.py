"""Which document and paragraph each sentence is in, and splitting many texts at once."""

import re
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.columns import constant, multiword_ranges
from tagger.corpus.splice import distinct, take, weave

_LINE_END = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")


class Tokenizer(Protocol):
    """What the reader needs in order to split running text."""

    # Whether some words are not written out, like the de and le of du.
    respells: bool

    def cut(self, data: bytes, /) -> int:
        """The last place in `data` at which a sentence surely ends, or 0."""

    def tokenize(self, data: bytes, offset: int, /) -> Batch:
        """Split whole sentences that start `offset` characters into their file."""


@dataclass(frozen=True)
class Documents:
    """Document k of a batch has the sentences from `bounds[k]` up to `bounds[k + 1]`, or none."""

    names: Spans
    bounds: Ints
    # Whether the first began in an earlier batch, and whether the last may go on in a later one.
    continued: bool = False
    unfinished: bool = False
    # The sentences that are known to open a paragraph, besides those after a blank line.
    paragraphs: Ints | None = None
    # Their running text, and [word, 2]: each word's characters in `texts.data`, plus `origin`.
    texts: Spans | None = None
    positions: Longs | None = None
    origin: int = 0
    # Whether a multiword token's words may differ from what is written.
    respelled: bool = False

    def of_sentences(self) -> Ints:
        """The number of each sentence's document."""
        return np.repeat(np.arange(len(self.names), dtype=np.int32), np.diff(self.bounds))

    def opening_sentences(self) -> Flags:
        """Whether each sentence is the first of its document."""
        flags = np.zeros(self.bounds[-1] + 1, np.bool_)
        flags[self.bounds[int(self.continued) :]] = True
        return flags[:-1]


def split_texts(tokenizer: Tokenizer, texts: Spans, names: Spans) -> tuple[Batch, Documents]:
    """Split each text as if it were alone, but in one call. Offsets count within each text."""
    joined = weave(texts, constant("\n\n", len(texts)))
    batch = tokenizer.tokenize(joined.data, 0)
    assert batch.offsets is not None
    starts = joined.starts.astype(np.int64)
    if not joined.data.isascii():
        continuations = np.flatnonzero(np.frombuffer(joined.data, np.uint8) & 0xC0 == 0x80)
        starts -= np.searchsorted(continuations, starts)
    firsts = np.searchsorted(batch.offsets[batch.bounds[:-1], 0], starts)
    bounds = np.append(firsts, len(batch.bounds) - 1).astype(np.int32)
    documents = Documents(
        names,
        bounds,
        texts=Spans(joined.data, joined.starts, joined.ends - 2),
        positions=batch.offsets,
        respelled=tokenizer.respells,
    )
    shifts = np.repeat(starts, np.diff(batch.bounds[bounds]))
    return replace(batch, offsets=batch.offsets - shifts[:, None]), documents


def token_edges(batch: Batch, positions: Longs) -> tuple[Longs, Longs]:
    """Where each word's written token starts and ends."""
    starts, ends = positions.T.copy()
    firsts, stops, inside = multiword_ranges(batch)
    starts[inside] = np.repeat(starts[firsts], stops - firsts)
    ends[inside] = np.repeat(ends[stops - 1], stops - firsts)
    return starts, ends


def white_space(batch: Batch, documents: Documents) -> tuple[Spans, Spans]:
    """What stands before the first word of each document, and after each word's token."""
    texts = documents.texts
    assert texts is not None and documents.positions is not None
    starts, ends = token_edges(batch, documents.positions - documents.origin)
    if not texts.data.isascii():
        characters = np.flatnonzero(np.frombuffer(texts.data + b" ", np.uint8) & 0xC0 != 0x80)
        starts, ends = characters[starts], characters[ends]
    words = batch.bounds[documents.bounds]
    filled = np.flatnonzero(np.diff(words))
    following = np.append(starts[1:], 0)[: len(starts)]
    following[words[filled + 1] - 1] = texts.ends[filled]
    openings = texts.starts.copy()
    openings[filled] = starts[words[filled]]
    after = Spans(texts.data, ends.astype(np.int32), np.maximum(ends, following).astype(np.int32))
    return Spans(texts.data, texts.starts, openings), after


def has_blank_line(space: str) -> bool:
    return len(_LINE_END.findall(space)) > 1 or "\u2029" in space


def paragraph_openings(batch: Batch, documents: Documents, spaces: Spans | None = None) -> Flags:
    """Whether each sentence opens a paragraph. `spaces` are those after the words, if at hand."""
    flags = documents.opening_sentences()
    if documents.paragraphs is not None:
        flags[documents.paragraphs[documents.paragraphs < len(flags)]] = True
    if documents.texts is not None and len(flags) > 1:
        spaces = white_space(batch, documents)[1] if spaces is None else spaces
        kinds, numbers = distinct(take(spaces, batch.bounds[1:-1] - 1))
        flags[1:] |= np.array(list(map(has_blank_line, kinds)))[numbers]
    return flags
