"""`slash`: a sentence a line, or a token a line, written `word/TAG` or `word_TAG`."""

import dataclasses
import re
from codecs import BOM_UTF8
from dataclasses import dataclass

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.splice import respell, weave
from tagger.formats.base import Piece
from tagger.formats.cells import between, check_tags, tag_cells
from tagger.formats.plain.text import SPACES, check_spaceless, split_at_spaces
from tagger.formats.plain.vertical import after_stops, last_opening, with_openings
from tagger.formats.scan import last_break, last_separators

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
        batch = self.parse(Chunk(data, "", self), Wanted())
        return batch.words.starts[batch.bounds[1:-1]]

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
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


def write_slash(batch: CorpusBatch, tagging: Tagging) -> Piece:
    words = batch.words
    if batch.parser and batch.parser.is_running_text:
        # The default output must take the numbers that our own tokeniser makes.
        words = respell(weave(words), b" ", _unbroken)
        check_spaceless(batch, words, "slash", _SPACED_NUMBER)
    elif not batch.spaceless:
        check_spaceless(batch, weave(words), "slash")
    check_tags(tagging, "slash", SPACES + "/")
    tokens = weave(words, tag_cells(tagging.names, tagging.tags, between, "/", " "))
    data = bytearray(tokens.data)
    np.frombuffer(data, np.uint8)[tokens.ends[batch.bounds[batch.bounds > 0] - 1] - 1] = ord("\n")
    return Piece(bytes(data))
