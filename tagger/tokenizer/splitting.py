"""One pass over a text, through sentences, tokens and words, to a batch."""

import re

import cython
import numpy as np
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.multiwords import Multiwords
from cython.cimports.tagger.tokenizer.pieces import step_back
from cython.cimports.tagger.tokenizer.sentence_ends import SentenceReader
from cython.cimports.tagger.tokenizer.structs import (
    NO_GAP,
    SPACED_NUMBERS,
    SPACED_WORDS,
    SPELLED,
    STEM,
    TITLE,
    UPPER,
    Piece,
)
from cython.cimports.tagger.tokenizer.tokens import join_pieces

from tagger.arrays import grown
from tagger.corpus.batch import Batch, Multiword, Spans
from tagger.corpus.splice import replace, take
from tagger.tokenizer.conventions import MAX_WORDS, Conventions

WORDS_PER_TOKEN = cython.declare(cython.int, MAX_WORDS + 1)
# A bit of `joined`, until the batch is made: the word may have a line break inside it.
BROKEN = cython.declare(cython.int, 2)
LINE_END_HYPHEN = re.compile(r"[-‐‑\xad][\s\0-\x1f\u200b\ufeff]+")


@cython.final
@cython.cclass
class Splitting:
    """The arrays of a batch while they fill.

    `offsets` holds two numbers for each word. `ranged` holds four for each multiword token: its
    first word, the word after its last, and its start and end in bytes.
    """

    def __init__(
        self,
        data: bytes,
        offset: int,
        conventions: Conventions,
        rules: Multiwords,
        classifier: BoundaryClassifier,
    ) -> None:
        self.reader = SentenceReader(data, 0, len(data), classifier)
        self.classifier, self.rules, self.offset, self.ranges = (
            classifier,
            rules,
            offset,
            conventions.ranges,
        )
        self.spaced = (
            SPACED_WORDS * conventions.spaced_words | SPACED_NUMBERS * conventions.spaced_numbers
        )
        size: cython.size_t = self.reader.room * cython.sizeof(Piece)
        self.buffer = cython.cast(cython.pointer[Piece], malloc(size))
        if self.buffer == cython.NULL:
            raise MemoryError
        self.buffer[0] = self.reader.buffer[0]
        self.words = self.sentences = self.multiwords = 0
        room = len(data) // 4 + 32 * WORDS_PER_TOKEN
        self.starts, self.ends = np.empty(room, np.int32), np.empty(room, np.int32)
        self.joined, self.offsets = np.empty(room, np.uint8), np.empty(2 * room, np.int64)
        self.bounds, self.ranged = np.zeros(room // 8, np.int32), np.empty(room // 2, np.int32)

    def __dealloc__(self) -> None:
        free(self.buffer)

    def run(self) -> None:
        with cython.nogil:
            self._read()

    def batch(self) -> Batch:
        data: bytes = self.reader.data
        multiwords = []
        at: cython.Py_ssize_t
        for at in range(0, 4 * self.multiwords, 4):
            form = data[self.ranged[at + 2] : self.ranged[at + 3]].decode("utf-8", "surrogatepass")
            if self.joined[self.ranged[at]] & BROKEN:
                form = LINE_END_HYPHEN.sub("", form)
            multiwords.append(
                tuple.__new__(Multiword, (self.ranged[at], self.ranged[at + 1], form))
            )
        count = self.words
        starts, ends = np.asarray(self.starts)[:count], np.asarray(self.ends)[:count]
        words, joined = (
            Spans(data + self.rules.spellings, starts, ends),
            np.asarray(self.joined)[:count],
        )
        if self.has_broken_words:
            broken = np.flatnonzero(joined & BROKEN)
            halves = take(words, broken).strings()
            words = replace(
                words, broken, [LINE_END_HYPHEN.sub("", word) or word for word in halves]
            )
            joined &= 1
        return Batch(
            words,
            np.asarray(self.bounds)[: self.sentences + 1],
            joined=joined.view(np.bool_),
            multiwords=multiwords,
            offsets=np.asarray(self.offsets)[: 2 * count].reshape(-1, 2),
        )

    def _make_room(self, tokens: int) -> None:
        words = self.words + tokens * WORDS_PER_TOKEN
        if words > len(self.starts):
            self.starts, self.ends = grown(self.starts, words), grown(self.ends, words)
            self.joined = grown(self.joined, len(self.starts))
            self.offsets = grown(self.offsets, 2 * len(self.starts))
        if self.sentences + 2 > len(self.bounds):
            self.bounds = grown(self.bounds, self.sentences + 2)
        if 4 * (self.multiwords + tokens) > len(self.ranged):
            self.ranged = grown(self.ranged, 4 * (self.multiwords + tokens))

    def _read(self) -> cython.int:
        text: cython.p_const_uchar = self.reader.cursor.text
        tokens: cython.pointer[Piece] = self.buffer + 1
        index: cython.int
        word: cython.Py_ssize_t
        while self.reader.advance():
            count: cython.int = join_pieces(
                self.classifier, self.spaced, text, self.reader.pieces, self.reader.count, tokens
            )
            if (
                self.words + count * WORDS_PER_TOKEN > self.starts.shape[0]
                or self.sentences + 2 > self.bounds.shape[0]
                or 4 * (self.multiwords + count) > self.ranged.shape[0]
            ):
                with cython.gil:
                    self._make_room(count)
            for index in range(count):
                token = tokens + index
                first: cython.Py_ssize_t = self.words
                rule: cython.int = self.rules.find(text, token)
                if rule >= 0 and self.rules.applies(
                    self.classifier, rule, text, tokens, count, index
                ):
                    self._add_parts(token, rule)
                else:
                    self._add_word(
                        token.start, token.end, token.first_character, token.end_character
                    )
                self.joined[self.words - 1] = index + 1 < count and tokens[index + 1].gap == NO_GAP
                if token.broken:
                    self.has_broken_words = True
                    for word in range(first, self.words):
                        self.joined[word] |= BROKEN
            if self.reader.ahead and self.reader.pieces[self.reader.count].gap == NO_GAP:
                self.joined[self.words - 1] |= True
            self.sentences += 1
            self.bounds[self.sentences] = self.words
        return 0

    def _add_word(
        self,
        start: cython.int,
        end: cython.int,
        first_character: cython.int,
        end_character: cython.int,
    ) -> None:
        word: cython.Py_ssize_t = self.words
        self.starts[word], self.ends[word] = start, end
        self.offsets[2 * word] = self.offset + first_character
        self.offsets[2 * word + 1] = self.offset + end_character
        self.words += 1

    def _letters_back(
        self, token: cython.pointer[cython.const[Piece]], letters: cython.int
    ) -> cython.int:
        text: cython.p_const_uchar = self.reader.cursor.text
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

    def _character_at(
        self, token: cython.pointer[cython.const[Piece]], position: cython.int
    ) -> cython.int:
        character: cython.int = token.end_character
        at: cython.int
        for at in range(position, token.end):
            character -= self.reader.cursor.text[at] & 0xC0 != 0x80
        return character

    def _add_parts(self, token: cython.pointer[cython.const[Piece]], rule: cython.int) -> None:
        """Add the words of a multiword token. See `Multiwords` for the parts of a rule."""
        first: cython.int = self.words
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
                self._add_word(start, end, token.first_character, token.end_character)
            else:
                start = token.start if part[0] == STEM else self._letters_back(token, part[1])
                end = self._letters_back(token, part[2])
                if start >= end:
                    continue
                self._add_word(
                    start, end, self._character_at(token, start), self._character_at(token, end)
                )
            self.joined[self.words - 1] = not self.ranges
        if self.words == first:
            self._add_word(token.start, token.end, token.first_character, token.end_character)
        if self.ranges and self.words > first + 1:
            entry: cython.p_int = cython.address(self.ranged[4 * self.multiwords])
            entry[0], entry[1], entry[2], entry[3] = first, self.words, token.start, token.end
            self.multiwords += 1
