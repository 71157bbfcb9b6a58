"""Raw text to sentences and words, in one pass through sentences, tokens and words."""

import re
from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.cpython.bytearray import PyByteArray_Resize
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.multiwords import Multiwords
from cython.cimports.tagger.tokenizer.pieces import read_letter, step_back
from cython.cimports.tagger.tokenizer.segmenter import Segmenter
from cython.cimports.tagger.tokenizer.sentence_ends import SentenceReader
from cython.cimports.tagger.tokenizer.structs import (
    CAPITAL,
    FIRST_SCRIPT,
    NO_GAP,
    PADDING,
    SPELLED,
    STEM,
    TITLE,
    UNSPACED,
    UPPER,
    WINDOW_ROOM,
    Cell,
    Cursor,
    Letter,
    Piece,
    PieceView,
    is_unspaced,
    mix,
    pad,
)
from cython.cimports.tagger.tokenizer.tokens import join_pieces

from tagger.corpus.batch import Batch, Multiword, Spans
from tagger.corpus.splice import replace
from tagger.errors import CorpusError, TaggerError
from tagger.limits import MAX_TEXT_BYTES
from tagger.tokenizer.conventions import MAX_WORDS, UNSPACED_SCRIPTS, Conventions, script_of
from tagger.tokenizer.sentence_ends import cut

WORDS_PER_TOKEN = cython.declare(cython.int, MAX_WORDS + 1)
SAMPLE_BYTES = cython.declare(cython.int, 6_000)
# A line break inside a word, with its hyphen and indentation.
LINE_END = re.compile(r"[-‐‑\xad]?{0}*[\n\r\v\f\x85\u2028]{0}*".format(r"[\s\0-\x1f\u200b\ufeff]"))
INT32, INT64, BOOL = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.bool_)


class Tokenizer:
    """Splits UTF-8 text the way a corpus did. Threads may share it."""

    def __init__(self, conventions: Conventions, terms: Spans | None = None) -> None:
        """`terms` are the words of a user's lexicon, for a segmenter to keep whole."""
        self.conventions, self.terms = conventions, terms
        self.classifier, self.rules = BoundaryClassifier(conventions), Multiwords(conventions)
        stored = conventions.segmenter
        self.segmenter = Segmenter(stored, terms.strings() if terms else ()) if stored else None
        self.respell = None
        if conventions.edits:
            from tagger.tokenizer.edits import respeller

            self.respell = respeller(conventions.edits, self.segmenter)
        # Whether some words are not written out, like the de and le of du.
        self.respells = bool(self.rules.spellings or conventions.edits)

    def __reduce__(self) -> tuple[type["Tokenizer"], tuple[Conventions, Spans | None]]:
        return Tokenizer, (self.conventions, self.terms)

    def check(self, text: bytes, source: str) -> None:
        """Refuse a text that opens mostly in a script without spaces that it cannot split."""
        if text[:SAMPLE_BYTES].isascii() or not (character := _unsplit(text, self.segmenter)):
            return
        language, longest_word = UNSPACED_SCRIPTS[script_of(character)]
        runs = text[:SAMPLE_BYTES].decode(errors="ignore").split()
        lengths = [len(run) for run in runs if max(run) >= "\u0e00"]
        if sum(lengths) >= longest_word * len(lengths):
            raise CorpusError(
                f"{source}: this is {language} text, with no spaces between its words, and this "
                "model cannot split it. Use one that was trained on such text (see `tagger "
                "download`), or run a word segmenter on it and pass --from tokens"
            )

    def tokenize(self, data: bytes | bytearray, offset: cython.longlong = 0) -> Batch:
        """The sentences of a text that begins at character `offset` of its stream.

        `words.data` begins with `data`. A word that is not written out, like the de of du, lies
        behind that and has the offsets of its whole token.
        """
        splitting: Splitting = Splitting(_checked(data), offset, self)
        with cython.nogil:
            splitting.read()
        return splitting.batch(self.respell)

    def cut(self, data: bytes | bytearray) -> int:
        """The last place where an unfinished stream can be cut with no effect on its tokens, or 0.

        `data` must begin where the stream does, or at an earlier cut.
        """
        return cut(_checked(data), self.classifier)


def _checked(data: bytes | bytearray) -> bytes:
    if len(data) > MAX_TEXT_BYTES:
        raise TaggerError(
            f"a text of {len(data):,} bytes is over the limit of {MAX_TEXT_BYTES:,} for one call; "
            "pass it in parts, or tag it as a file"
        )
    return bytes(data)


def _unsplit(text: bytes, segmenter: Segmenter | None) -> str:
    """One of the opening's letters, if most are of scripts without spaces that it lacks; or ""."""
    cursor: Cursor = Cursor(text, min(len(text), SAMPLE_BYTES), 0, 0, False, False)
    letter, example = cython.declare(Letter), cython.declare(Letter)
    lead: cython.int = 0
    while read_letter(cython.address(cursor), cython.address(letter)):
        if letter.script % UNSPACED < FIRST_SCRIPT:
            continue
        known: cython.bint = segmenter is not None and segmenter.scripts[letter.script % CAPITAL]
        if letter.script & UNSPACED and not known:
            lead, example = lead + 1, letter
        else:
            lead -= 1
    return text[example.start : example.end].decode(errors="ignore")[:1] if lead > 0 else ""


@cython.cfunc
def _resized(buffer: bytearray, size: cython.Py_ssize_t) -> cython.p_char:
    PyByteArray_Resize(buffer, size)
    return buffer


@cython.final
@cython.cclass
class Splitting:
    """The arrays of a batch while they fill. They lie in bytearrays, which are quick to make."""

    reader: SentenceReader
    classifier: BoundaryClassifier
    rules: Multiwords
    segmenter: Segmenter
    ranges: cython.bint
    offset: cython.longlong
    # Room for a sentence's pieces and for its tokens, each with their padding.
    scratch: bytearray
    pieces: cython.pointer[Piece]
    tokens: cython.pointer[Piece]
    buffers: list[bytearray]
    room: cython.Py_ssize_t
    words: cython.Py_ssize_t
    sentences: cython.Py_ssize_t
    multiwords: cython.Py_ssize_t
    starts: cython.p_int
    ends: cython.p_int
    joined: cython.p_char
    # Two numbers for each word.
    offsets: cython.p_longlong
    bounds: cython.p_int
    # Four for each multiword token: its first word, the word after its last, and its bytes' span.
    ranged: cython.p_int
    # The words that may have a line break inside them.
    broken: cython.p_int
    broken_words: cython.Py_ssize_t

    def __init__(self, data: bytes, offset: cython.longlong, tokenizer: Tokenizer) -> None:
        self.classifier, self.rules = tokenizer.classifier, tokenizer.rules
        self.segmenter, self.offset = tokenizer.segmenter, offset
        self.reader = SentenceReader(data, 0, len(data), self.classifier)
        self.ranges = tokenizer.conventions.ranges
        self.scratch, room = bytearray(), self.reader.room + 2 * PADDING
        scratch = _resized(self.scratch, 2 * room * cython.sizeof(Piece))
        self.pieces = cython.cast(cython.pointer[Piece], scratch) + PADDING
        self.tokens = self.pieces + self.reader.room + 2 * PADDING
        self.buffers = [bytearray() for _ in range(7)]
        self._make_room(len(data) // 4 + 4 * WORDS_PER_TOKEN)
        self.bounds[0] = 0

    @cython.cfunc
    def _make_room(self, words: cython.Py_ssize_t) -> cython.int:
        starts, ends, joined, offsets, bounds, ranged, broken = self.buffers
        self.starts = cython.cast(cython.p_int, _resized(starts, 4 * words))
        self.ends = cython.cast(cython.p_int, _resized(ends, 4 * words))
        self.joined = _resized(joined, words)
        self.offsets = cython.cast(cython.p_longlong, _resized(offsets, 16 * words))
        self.bounds = cython.cast(cython.p_int, _resized(bounds, 4 * words + 4))
        self.ranged = cython.cast(cython.p_int, _resized(ranged, 8 * words))
        self.broken = cython.cast(cython.p_int, _resized(broken, 4 * words))
        self.room = words
        return 0

    @cython.cfunc
    def batch(self, respell: Callable[..., list[str] | None] | None) -> object:
        # The words that are not in the text as they should be spelled, by their numbers.
        spellings: dict[int, str] = {}
        data: bytes = self.reader.data + self.rules.spellings
        word: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for at in range(self.broken_words):
            word = self.broken[at]
            spellings[word] = _mended(data, self.starts[word], self.ends[word])
        multiwords = []
        for at in range(0, 4 * self.multiwords, 4):
            first, stop = self.ranged[at], self.ranged[at + 1]
            form = data[self.ranged[at + 2] : self.ranged[at + 3]].decode("utf-8", "surrogatepass")
            if spellings and not spellings.keys().isdisjoint(range(first, stop)):
                form = _mended(data, self.ranged[at + 2], self.ranged[at + 3])
            multiwords.append(tuple.__new__(Multiword, (first, stop, form)))
            if respell is None or self.starts[first] >= self.reader.cursor.size:
                continue
            parts = [
                _mended(data, self.starts[word], self.ends[word]) for word in range(first, stop)
            ]
            if edited := respell(*parts):
                spellings.update(zip(range(first, stop), edited, strict=True))
                start, end = self.offsets[2 * first], self.offsets[2 * stop - 1]
                for word in range(first, stop):
                    self.offsets[2 * word], self.offsets[2 * word + 1] = start, end
        starts, ends, joined, offsets, bounds, _, _ = self.buffers
        words = Spans(
            data, np.frombuffer(starts, INT32, self.words), np.frombuffer(ends, INT32, self.words)
        )
        return Batch(
            replace(words, [*spellings], [*spellings.values()]) if spellings else words,
            np.frombuffer(bounds, INT32, self.sentences + 1),
            None,
            np.frombuffer(joined, BOOL, self.words),
            multiwords,
            np.ndarray((self.words, 2), INT64, offsets),
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def read(self) -> cython.int:
        text: cython.p_const_uchar = self.reader.cursor.text
        tokens: cython.pointer[Piece] = self.tokens
        index: cython.int
        while self.reader.advance():
            count: cython.int = self.reader.count
            memcpy(self.pieces, self.reader.pieces, count * cython.sizeof(Piece))
            pad(self.pieces, count)
            count = join_pieces(self.classifier, text, self.pieces, count, tokens)
            for index in range(count):
                token = tokens + index
                needed: cython.Py_ssize_t = self.words + WORDS_PER_TOKEN + token.end - token.start
                if needed > self.room:
                    with cython.gil:
                        self._make_room(needed + self.room // 2)
                first: cython.Py_ssize_t = self.words
                divisible: cython.bint = token.length + token.compound > 1 and not token.fixed
                rule: cython.int = self.rules.find(text, token)
                if rule >= 0:
                    if self.rules.applies(self.classifier, rule, text, token):
                        self._add_parts(token, rule)
                elif self.segmenter is not None and divisible:
                    if token.unspaced:
                        self._add_segments(token)
                    else:
                        self._add_unless_whole(token)
                if self.words == first:
                    self._add_word(
                        token, token.start, token.end, token.first_character, token.end_character
                    )
                elif self.words > first + 1 and self.ranges and not is_unspaced(token):
                    self._add_range(token, first)
                self.joined[self.words - 1] = token[1].gap == NO_GAP
            if self.reader.ahead:
                self.joined[self.words - 1] = self.reader.pieces[self.reader.count].gap == NO_GAP
            elif tokens[count - 1].end == self.reader.cursor.size:
                # The stream may have been cut here.
                self.joined[self.words - 1] = self.reader.ends_at_wide_stop()
            self.sentences += 1
            self.bounds[self.sentences] = self.words
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_word(
        self,
        token: PieceView,
        start: cython.int,
        end: cython.int,
        first_character: cython.int,
        end_character: cython.int,
    ) -> cython.void:
        word: cython.Py_ssize_t = self.words
        self.starts[word], self.ends[word], self.joined[word] = start, end, True
        self.offsets[2 * word] = self.offset + first_character
        self.offsets[2 * word + 1] = self.offset + end_character
        self.words += 1
        if token.broken:
            self.broken[self.broken_words] = word
            self.broken_words += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_range(self, token: PieceView, first: cython.Py_ssize_t) -> cython.void:
        entry: cython.p_int = self.ranged + 4 * self.multiwords
        entry[0], entry[1], entry[2], entry[3] = first, self.words, token.start, token.end
        self.multiwords += 1
        word: cython.Py_ssize_t
        for word in range(first, self.words):
            self.joined[word] = False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_unless_whole(self, token: PieceView) -> cython.void:
        """Like `_add_segments`, but add nothing for a token that is known to be one word."""
        # Unlike its key, this tells apart all the ways of writing the token.
        spelling: uint64_t = 1
        at: cython.int
        for at in range(token.start, token.end):
            spelling = mix(spelling + self.reader.cursor.text[at], 0)
        memory = cython.address(self.segmenter.found_whole[spelling >> 48])
        first: cython.Py_ssize_t = self.words
        if memory[0] == spelling:
            return
        if not self.segmenter.stays_whole(token.key):
            self._add_segments(token)
        if self.words == first or self.ends[first] == token.end:
            memory[0] = spelling

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_segments(self, token: PieceView) -> cython.void:
        room = cython.declare(Cell[WINDOW_ROOM])
        cells: cython.pointer[Cell] = room + 2
        text: cython.p_const_uchar = self.reader.cursor.text
        cursor: Cursor = Cursor(text, token.end, token.start, token.first_character, False, False)
        start: cython.int = token.start
        character: cython.int = token.first_character
        letters: cython.int = 0
        index: cython.int
        while cursor.position < cursor.size:
            count: cython.int = self.segmenter.split(cython.address(cursor), cells)
            for index in range(1, count + 1):
                letters += 1
                if cells[index].starts_word:
                    last: Letter = cells[index - 1].letter
                    self._add_word(token, start, last.end, character, last.end_character)
                    # Few of the words of a run are the ones that a line break falls in.
                    if is_unspaced(token) and last.end_character - character == letters:
                        self.broken_words -= token.broken
                    following: Letter = cells[index].letter
                    start = following.start if index < count else cursor.position
                    character = following.first_character if index < count else cursor.character
                    letters = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_parts(self, token: PieceView, rule: cython.int) -> cython.void:
        """Add the words of a multiword token. See `Multiwords` for the parts of a rule."""
        first: cython.Py_ssize_t = self.words
        text: cython.p_const_uchar = self.reader.cursor.text
        index: cython.int
        start: cython.int
        end: cython.int
        for index in range(self.rules.bounds[rule], self.rules.bounds[rule + 1]):
            part: cython.p_int = cython.address(self.rules.parts[index, 0])
            if part[0] == SPELLED:
                case: cython.int = (
                    2 if token.kind == UPPER else token.kind == TITLE and self.words == first
                )
                start = self.reader.cursor.size + part[1 + case]
                end = self.reader.cursor.size + part[2 + case]
                self._add_word(token, start, end, token.first_character, token.end_character)
                continue
            start = token.start if part[0] == STEM else _letters_back(text, token, part[1])
            end = _letters_back(text, token, part[2])
            if start < end:
                first_character: cython.int = _character_at(text, token, start)
                self._add_word(token, start, end, first_character, _character_at(text, token, end))


@cython.cfunc
def _mended(data: bytes, start: cython.int, end: cython.int) -> str:
    written: str = data[start:end].decode("utf-8", "surrogatepass")
    return written if written.isalnum() else LINE_END.sub("", written) or written


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _letters_back(text: cython.p_const_uchar, token: PieceView, letters: cython.int) -> cython.int:
    position: cython.int = token.end
    _: cython.int
    for _ in range(letters):
        position = step_back(text, token.start, position)
        while (
            token.broken
            and position > token.start
            and text[position] <= ord("-")
            and text[position] != ord("'")
        ):
            position = step_back(text, token.start, position)
    return position


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _character_at(text: cython.p_const_uchar, token: PieceView, position: cython.int) -> cython.int:
    character: cython.int = token.end_character
    at: cython.int
    for at in range(position, token.end):
        character -= text[at] & 0xC0 != 0x80
    return character
