"""`slash`: a sentence a line, or a token a line, written `word/TAG` or `word_TAG`."""

import dataclasses
import json
import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, count, islice, pairwise
from typing import IO, Any, NamedTuple

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import Batch, Multiword, Spans, Tagging
from tagger.corpus.documents import DocumentNames, Documents, Fields, by_sentence, has_blank_line, is_last, multiword_ranges, paragraph_openings, sentence_texts, token_edges, white_space, written_tokens
from tagger.corpus.parsing import Chunk, Chunks, CorpusBatch, Cut, Parser, TokenLines, Wanted, no_tokenizer
from tagger.corpus.sources import BLOCK_BYTES, Blocks, Source, abridge, check_encoding, decoded, unreadable
from tagger.corpus.splice import Column, Picked, choose, containing, decimals, distinct, edit, emptied, equal_to, first_bytes, grouped, is_blank, is_empty, replace, respell, sparse, starting_with, take, weave
from tagger.corpus.tag_column import COLUMNS, CONLLU_COLUMNS, JOINT, TagColumn, given_layers, joint_tags
from tagger.corpus.tagsets import is_brown, is_well_known
from tagger.corpus.utf8 import count_lines, in_characters, line_indices
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.formats.base import Head, Layout, Options, Piece, RecordParser, Records, column_named, documents_of, find_column, plain_name
from tagger.formats.cells import added_names, alternatives, between, check_cells, check_tags, escaped, free_names, layer_cells, probability_cells, refuse_words, tag_cells
from tagger.formats.scan import Rows, Table, field, last_break, last_separators, scan_table, scan_tokens, scan_vertical
from tagger.limits import MAX_SENTENCE_BYTES
from tagger.formats.plain.text import SPACES, check_spaceless, split_at_spaces
from tagger.formats.plain.vertical import after_stops, last_opening, with_openings

# A number such as 20 000, which a tokeniser takes for one word.
_SPACED_NUMBER = r"\d{1,3}( \d{3}){1,9}([.,]\d+)?"
_ATTRIBUTES = r"""(?:[ \t]+[\w:.-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s<>"']+))"""
# An element's tag on a line of its own, or around a line; or one that could not be a word.
MARKUP = (
    rf"(?m)^[ \t]*(?:<[?!][^\n]*>|<[A-Za-z][\w:.-]*>)(?=[ \t\r]*$)"
    rf"|^[ \t]*<(\w+){_ATTRIBUTES}*>(?=[^\n]*</\1>[ \t\r]*$)|</[A-Za-z]\w*>(?=[ \t\r]*$)"
    rf"|(?<!\S)<(?:/[A-Za-z][\w:.-]*|[sSpP]|[A-Za-z][\w:.-]*{_ATTRIBUTES}+ ?/?)>(?!\S)"
)


@dataclass(frozen=True)
class SlashParser(Parser):
    format = "slash"

    separator: str = "/"
    # Brown's tags are lower case on disk and upper case everywhere else.
    upper_tags: bool = False
    # With one token a line, sentences end at blank lines and markup, or else at punctuation.
    one_a_line: bool = False
    splits_at_stops: bool = False

    def last_boundary(self, pending: bytearray, searched: int, cut: Cut | None) -> int:
        if self.splits_at_stops:
            return last_opening(pending, searched, self._openings)
        if self.one_a_line:
            return last_break(pending, searched, True)
        return super().last_boundary(pending, searched, cut)

    def _openings(self, data: bytes) -> Ints:
        batch = self._split(Chunk(data, "", self))
        return batch.words.starts[batch.bounds[1:-1]]

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        return self._split(chunk)

    def _split(self, chunk: Chunk) -> CorpusBatch:
        batch = split_at_spaces(_without_markup(chunk.data), chunk)
        marks = last_separators(batch.words, ord(self.separator))
        if groups := _digit_groups(batch, marks):
            batch, marks = _joined_to_next(batch, groups), np.delete(marks, groups)
        data, starts, ends = batch.words.data, batch.words.starts, batch.words.ends
        # A token that is not a word and a tag stays whole, as a word with no tag.
        clean = (marks > starts) & (marks < ends - 1)
        words = Spans(data, starts, np.where(clean, marks, ends))
        tag_data = data.upper() if self.upper_tags else data
        return dataclasses.replace(
            batch,
            words=words,
            bounds=self._sentences_of_lines(batch, words) if self.one_a_line else batch.bounds,
            tags=Spans(tag_data, np.where(clean, marks + 1, ends), ends),
            malformed=np.flatnonzero(~clean).astype(np.int32),
        )

    def _sentences_of_lines(self, batch: CorpusBatch, words: Spans) -> Ints:
        opens = np.diff(batch.lines(), prepend=0) > 1
        if self.splits_at_stops:
            opens |= after_stops(words)
        # A line with several tokens is a sentence, as in any other file.
        long = np.flatnonzero(np.diff(batch.bounds) > 1)
        return with_openings(batch.bounds[np.concatenate(([0], long, long + 1))], opens)


def _without_markup(data: bytes) -> bytes:
    """Markup becomes spaces, and the end of an `s` element the end of a line."""

    def blank(markup: re.Match[bytes]) -> bytes:
        return (b"\n" if markup[0].lower() == b"</s>" else b" ").ljust(len(markup[0]))

    parts, done = [], 0
    while (bracket := data.find(b"<", done)) >= 0:
        start, end = data.rfind(b"\n", 0, bracket) + 1, data.find(b"\n", bracket) + 1 or len(data)
        line = data[start:end].replace(BOM_UTF8, b"   ")
        parts += [data[done:start], re.sub(MARKUP.encode(), blank, line) if b">" in line else line]
        done = end
    return b"".join([*parts, data[done:]]) if parts else data


def _digit_groups(batch: CorpusBatch, separators: Ints) -> list[int]:
    """The untagged tokens that belong to the next one, as 20 does in `20 000/NUM`.

    In a sentence that has other untagged tokens, they are words like those.
    """
    tokens = batch.words
    untagged = np.flatnonzero(separators < tokens.starts)
    if not len(untagged):
        return []
    number = re.compile(rf"{_SPACED_NUMBER}/\S".encode())
    grouped = np.array([bool(number.match(tokens.data, at)) for at in tokens.starts[untagged]])
    sentences = np.searchsorted(batch.bounds, untagged, "right")
    return untagged[~np.isin(sentences, sentences[~grouped])].tolist()


def _joined_to_next(batch: CorpusBatch, groups: list[int]) -> CorpusBatch:
    old = batch.words
    tokens = Spans(old.data, np.delete(old.starts, np.add(groups, 1)), np.delete(old.ends, groups))
    bounds = batch.bounds - np.searchsorted(groups, batch.bounds).astype(np.int32)
    return dataclasses.replace(batch, words=tokens, bounds=bounds, places=tokens, spaceless=False)


def _unbroken(word: str) -> str:
    """Digits that are not grouped by threes stay together only across no-break spaces."""
    return word if re.fullmatch(_SPACED_NUMBER, word) else re.sub(r"(?<=\d) (?=\d)", "\xa0", word)


def write_slash(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    words = batch.words
    if batch.offsets is not None:
        # The default output must take the numbers that our own tokeniser makes.
        words = respell(weave(words), b" ", _unbroken)
        check_spaceless(batch, words, "slash", _SPACED_NUMBER.encode())
    elif not batch.spaceless:
        check_spaceless(batch, weave(words), "slash")
    check_tags(tagging, "slash", SPACES + "/")
    tokens = weave(words, tag_cells(tagging.names, tagging.tags, between, "/", " "))
    data = bytearray(tokens.data)
    np.frombuffer(data, np.uint8)[tokens.ends[batch.bounds[batch.bounds > 0] - 1] - 1] = ord("\n")
    return Piece(bytes(data))


