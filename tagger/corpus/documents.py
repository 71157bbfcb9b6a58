"""How a batch's words stand in running text: in tokens, sentences, paragraphs and documents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import Batch, Spans, in_bytes, in_characters
from tagger.corpus.splice import Column, choose, distinct, emptied, grouped, sparse, take, weave
from tagger.corpus.splice import replace as replace_rows

_LINE_END = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")


class Tokenizer(Protocol):
    """What the reader needs in order to split running text."""

    # Whether some words are not written out, like the de and le of du.
    respells: bool

    def cut(self, data: bytes, /) -> int:
        """The last place in `data` at which a sentence surely ends, or 0."""

    def check(self, data: bytes, source: str, /) -> None:
        """Refuse a text whose script it cannot split."""

    def tokenize(self, data: bytes, offset: int, /) -> Batch:
        """Split whole sentences that start `offset` characters into their file."""


class Fields(NamedTuple):
    """What documents have beside their text: a row's other cells, or an object's other members.

    Field i belongs to the document `owners[i]`, and is called `names[keys[i]]`.
    """

    names: Sequence[str]
    keys: Ints
    owners: Ints
    values: Spans
    # The values as JSON, where they came so.
    json: Spans | None = None
    # The names of those that a table repeats beside each word.
    kept: Sequence[str] = ()

    def named(self, *names: str) -> Flags:
        """Whether each field has one of these names."""
        return np.array([name in names for name in self.names], np.bool_)[self.keys]

    def column(self, name: str, documents: int) -> Spans:
        """One field of each document; empty where it has none."""
        found = self.named(name)
        return sparse(take(self.values, found), self.owners[found], documents)

    def where(self, wanted: Flags) -> "Fields":
        """Only the flagged fields."""
        values, json = take(self.values, wanted), self.json and take(self.json, wanted)
        return Fields(self.names, self.keys[wanted], self.owners[wanted], values, json, self.kept)

    def joined(self, documents: int, *columns: Column) -> Spans:
        """Weave columns that have a row for each field into one row for each document."""
        return grouped(weave(*columns), np.searchsorted(self.owners, np.arange(documents + 1)))


class DocumentNames:
    """Gives the documents of one output names that differ. It keeps 8 bytes for each."""

    def __init__(self, several_sources: bool) -> None:
        self.several_sources = several_sources
        self._count = 0
        # The hashes of the names so far, in sorted runs that are merged as they pile up.
        self._runs: list[Longs] = []

    def claim(self, wanted: Spans) -> Spans:
        """A name that is taken gains the number of its document in the output, as in `r1#7`."""
        names, rows = wanted.strings(), np.arange(len(wanted))
        renamed = np.zeros(len(names), np.bool_)
        while len(rows := rows[self._are_taken([names[row] for row in rows.tolist()])]):
            renamed[rows] = True
            for row in rows.tolist():
                names[row] += f"#{self._count + row + 1}"
        self._count += len(names)
        return Spans.of(names) if renamed.any() else wanted

    def _are_taken(self, names: list[str]) -> Flags:
        """Whether each name was met before. From now on, all of them have been."""
        new, firsts = np.unique(np.fromiter(map(hash, names), np.int64), return_index=True)
        for run in self._runs:
            unseen = run.take(np.searchsorted(run, new), mode="clip") != new
            new, firsts = new[unseen], firsts[unseen]
        while self._runs and len(self._runs[-1]) <= 2 * len(new):
            new = np.sort(np.concatenate((self._runs.pop(), new)), kind="stable")
        self._runs += [new] if len(new) else []
        return np.bincount(firsts, minlength=len(names)) == 0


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
    # Whether their source can have only this one.
    alone: bool = False
    fields: Fields | None = None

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
    return grouped(weave(*columns), batch.bounds)


def is_last(batch: Batch) -> Flags:
    """Whether each word ends its sentence."""
    flags = np.zeros(len(batch.words) + 1, np.bool_)
    flags[batch.bounds] = True
    return flags[1:]


def is_joined(batch: Batch) -> Flags:
    """Whether each word is known to have no space after it."""
    return np.zeros(len(batch.words), np.bool_) if batch.joined is None else batch.joined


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
    return tokens, ~(inside | is_last(batch) | is_joined(batch))


def sentence_texts(batch: Batch) -> Spans:
    """Each sentence as running text, on one line."""
    tokens, spaced = written_tokens(batch)
    return by_sentence(batch, tokens, choose(spaced, "", " "))


def split_texts(tokenizer: Tokenizer, texts: Spans, names: Spans) -> tuple[Batch, Documents]:
    """Split each text as if it were alone, but in one call. Offsets count within each text."""
    joined = weave(texts, "\n\n")
    batch = tokenizer.tokenize(joined.data, 0)
    assert batch.offsets is not None
    starts = in_characters(joined.data, joined.starts.astype(np.int64))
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
    starts, ends = in_bytes(
        texts.data, np.array(token_edges(batch, documents.positions - documents.origin))
    )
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
