"""How a batch's words stand in running text: in tokens, sentences, paragraphs and documents."""

import re
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.splice import Column, choose, constant, distinct, emptied, take, weave
from tagger.corpus.splice import replace as replace_rows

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


def by_sentence(batch: Batch, *columns: Column) -> Spans:
    """Weave columns that have a row for each word into one row for each sentence."""
    rows = weave(*columns)
    edges = np.append(rows.starts, np.int32(len(rows.data)))[batch.bounds]
    return Spans(rows.data, edges[:-1], edges[1:])


def is_last(batch: Batch) -> Flags:
    """Whether each word ends its sentence."""
    flags = np.zeros(len(batch.words) + 1, np.bool_)
    flags[batch.bounds] = True
    return flags[1:]


def multiword_ranges(batch: Batch) -> tuple[Ints, Ints, Flags]:
    """The multiword tokens' first and stop words, and whether each word is part of one."""
    firsts = np.array([token.first for token in batch.multiwords], np.int32)
    stops = np.array([token.stop for token in batch.multiwords], np.int32)
    depth = np.zeros(len(batch.words) + 1, np.int8)
    depth[firsts] += 1
    depth[stops] -= 1
    return firsts, stops, depth[:-1].cumsum(dtype=np.int8) > 0


def written_tokens(batch: Batch) -> tuple[Spans, Flags]:
    """What is written at each word, and whether a space follows within the sentence.

    A multiword token stands whole at its last word, and nothing stands at its others.
    """
    _, stops, inside = multiword_ranges(batch)
    forms = [token.form for token in batch.multiwords]
    tokens = replace_rows(emptied(batch.words, inside), stops - 1, forms)
    inside[stops - 1] = False
    unspaced = inside | is_last(batch)
    return tokens, ~(unspaced if batch.joined is None else unspaced | batch.joined)


def sentence_texts(batch: Batch) -> Spans:
    """Each sentence as running text, on one line."""
    tokens, spaced = written_tokens(batch)
    return by_sentence(batch, tokens, choose(spaced, "", " "))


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
