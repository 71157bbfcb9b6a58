"""`slash`: a sentence a line, or a token a line, written `word/TAG` or `word_TAG`."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.chunks import Head
from tagger.corpus.parsing import Chunk, CorpusBatch, Cut, Wanted
from tagger.corpus.splice import first_bytes, respell, weave
from tagger.corpus.tag_column import COLUMNS, TagColumn
from tagger.corpus.tagsets import is_brown
from tagger.errors import CorpusError
from tagger.formats.base import Format, Options, Piece
from tagger.formats.cells import between, check_tags, tag_cells
from tagger.formats.evidence import STOPS, are_tags, wrong_guess
from tagger.formats.scan import last_break, last_separators
from tagger.formats.tokens import SPACES, TokensParser, check_spaceless, split_at_spaces
from tagger.formats.unmarked import after_stops, last_opening, with_openings

_SAMPLE_TOKENS = 400
# A number such as 20 000, which a tokeniser takes for one word.
_SPACED_NUMBER = r"\d{1,3}( \d{3}){1,9}([.,]\d+)?"
_ATTRIBUTES = r"""(?:[ \t]+[\w:.-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s<>"']+))"""
# An element's tag on a line of its own, or around a line; or one that could not be a word.
_MARKUP = (
    rf"(?m)^[ \t]*(?:<[?!][^\n]*>|<[A-Za-z][\w:.-]*>)(?=[ \t\r]*$)"
    rf"|^[ \t]*<(\w+){_ATTRIBUTES}*>(?=[^\n]*</\1>[ \t\r]*$)|</[A-Za-z]\w*>(?=[ \t\r]*$)"
    rf"|(?<!\S)<(?:/[A-Za-z][\w:.-]*|[sSpP]|[A-Za-z][\w:.-]*{_ATTRIBUTES}+ ?/?)>(?!\S)"
)


@dataclass(frozen=True)
class SlashParser(TokensParser):
    format = "slash"
    has_tags = True

    separator: str = "/"
    # Brown's tags are lower case on disk and upper case everywhere else.
    upper_tags: bool = False
    # With one token a line, sentences end at blank lines and markup, or else at punctuation.
    one_a_line: bool = False
    splits_at_stops: bool = False
    # After a guess, a tag that begins with a byte of these is taken for the rest of a word.
    foreign_initials: bytes | None = None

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
        batch = self._split(chunk)
        if self.foreign_initials is not None:
            _check_guess(batch, self.foreign_initials)
        return batch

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
        return replace(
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
        parts += [data[done:start], re.sub(_MARKUP.encode(), blank, line) if b">" in line else line]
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
    return replace(batch, words=tokens, bounds=bounds, places=tokens)


def _check_guess(batch: CorpusBatch, foreign_initials: bytes) -> None:
    """Refuse a sentence that is mostly untagged, since its slashes belong to its words."""
    assert batch.tags is not None and batch.malformed is not None
    foreign = np.zeros(256, np.bool_)
    foreign[list(foreign_initials)] = True
    untagged = foreign[first_bytes(batch.tags)]
    untagged[batch.malformed] = True
    if untagged.any():
        counts = np.add.reduceat(untagged, batch.bounds[:-1], dtype=np.int32)
        if (prose := (counts > 1) & (2 * counts > np.diff(batch.bounds))).any():
            raise wrong_guess(batch.locate(batch.bounds[prose.argmax()]), "slash")


def _sample(head: Head) -> Iterator[list[str]]:
    """The tokens of each line. Blank lines and markup have none."""
    tokens = 0
    for line in head.lines():
        row = (re.sub(_MARKUP, " ", line) if "<" in line else line).split()
        yield row[:_SAMPLE_TOKENS]
        if (tokens := tokens + len(row)) >= _SAMPLE_TOKENS:
            return


def _pairs(tokens: list[str], separator: str) -> list[tuple[str, str]]:
    pieces = (token.rpartition(separator) for token in tokens)
    return [(word, tag) for word, _, tag in pieces if word and tag]


def _best_pairs(tokens: list[str]) -> tuple[str, list[tuple[str, str]]]:
    """The separator that more of the tokens have, and those tokens split at it."""
    slashed, underscored = _pairs(tokens, "/"), _pairs(tokens, "_")
    return ("_", underscored) if len(underscored) > len(slashed) else ("/", slashed)


def _resembles(head: Head, options: Options) -> bool:
    tokens: list[str] = []
    tagged = 0
    for row in _sample(head):
        if not "".join(row).strip("="):
            continue
        if _is_penn_chunk(row):
            return True
        # Dates, fractions and web addresses have slashes of their own.
        found = len(_best_pairs([t for t in row if "://" not in t and t.strip("0123456789/")])[1])
        if options.expects_tags and found == len(row) > 1:
            return True
        tokens += row
        tagged += found
        # Running text on a pipe must not wait for a full sample.
        if not options.expects_tags and tagged < 0.6 * len(tokens):
            return False
    pairs = _best_pairs(tokens)[1]
    if options.expects_tags:
        # A lone `and/or` is too little to go on.
        return tagged > 0.6 * len(tokens) and (tagged > 1 or pairs[0][1].isupper())
    return len(pairs) >= 0.9 * len(tokens) and are_tags(pairs, head.name, "slash")


def _is_penn_chunk(row: list[str]) -> bool:
    """Whether tagged words stand between bare brackets, as in the Treebank's .pos files."""
    words = row[1:-1]
    tagged = all(re.search(r"./[A-Z$]{2,}$", word) for word in words)
    return len(words) > 1 and (row[0], row[-1]) == ("[", "]") and tagged


def _open(head: Head, options: Options) -> SlashParser:
    if isinstance(options.column, str) and options.column not in COLUMNS:
        raise CorpusError(f"{head.name}: unknown column {options.column!r}; slash has no columns")
    rows: list[list[str]] = []
    for row in _sample(head):
        if _is_penn_chunk(row):
            raise penn_treebank_file(head.name)
        rows.append(row)
        tags = "".join(tag for _, tag in _best_pairs(row)[1])
        if len(row) > 1 and tags.lower() != tags and not options.on_trial:
            break
    separator, pairs = _best_pairs([token for row in rows for token in row])
    distinct = {tag for _, tag in pairs}
    lower_case = "".join(distinct).islower()
    parser = SlashParser(separator, lower_case and is_brown(map(str.upper, distinct)))
    if options.on_trial:
        letters = b"" if any(tag[0].islower() for tag in distinct) else bytes(range(97, 123))
        parser = replace(parser, foreign_initials=letters)
    shape = "".join(str(min(len(row), 2)) for row in rows).strip("0")
    if "2" in shape or "11" not in shape:
        return parser
    if "0" in shape:
        return replace(parser, one_a_line=True)
    stops = any(word in STOPS for word, _ in pairs)
    return replace(parser, one_a_line=stops, splits_at_stops=stops)


def penn_treebank_file(name: str) -> CorpusError:
    return CorpusError(
        f"{name}: Penn Treebank files do not have one sentence a line; read nltk:treebank, or if "
        "this is running text, pass --from text"
    )


def _unbroken(word: str) -> str:
    """Digits that are not grouped by threes stay together only across no-break spaces."""
    return word if re.fullmatch(_SPACED_NUMBER, word) else re.sub(r"(?<=\d) (?=\d)", "\xa0", word)


def _write(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    words = batch.words
    if batch.parser and batch.parser.is_running_text:
        # The default output must take the numbers that our own tokeniser makes.
        words = respell(weave(words), b" ", _unbroken)
        check_spaceless(batch, words, "slash", _SPACED_NUMBER.encode())
    elif not isinstance(batch.parser, TokensParser):
        check_spaceless(batch, weave(words), "slash")
    check_tags(tagging, "slash", SPACES + "/")
    tokens = weave(words, tag_cells(tagging.names, tagging.tags, between, "/", " "))
    data = bytearray(tokens.data)
    np.frombuffer(data, np.uint8)[tokens.ends[batch.bounds[batch.bounds > 0] - 1] - 1] = ord("\n")
    return Piece(bytes(data))


SLASH = Format("slash", ("slash",), _open, write=_write, resembles=_resembles)
