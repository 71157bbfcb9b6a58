"""Finding where sentences end.

A sentence ends only at a space. The decision sees the sentence so far and the next chunk, and
nothing else, so a text may be cut at any sentence end without changing what either side gives.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memmove, memset
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.pieces import read_chunk
from cython.cimports.tagger.tokenizer.structs import (
    BREAK,
    CASELESS,
    CLOSER,
    DIGITS,
    EMOJI,
    LOWER,
    MAX_CHUNK_BYTES,
    MAX_SENTENCE_PIECES,
    NO_GAP,
    QUOTE,
    STARTS_SENTENCE,
    TERMINAL,
    Cursor,
    Piece,
    is_letters,
    is_word,
    mix,
    outline,
    piece_at,
)

# How many pieces back a decision can see.
HORIZON = cython.declare(cython.int, 12)


@cython.final
@cython.cclass
class SentenceReader:
    """Reads `data[start:end]` one sentence at a time.

    The sentence is `pieces[:count]`, and the `ahead` pieces after it are the next chunk.
    """

    def __init__(self, data: bytes, start: int, end: int, classifier: BoundaryClassifier) -> None:
        self.data = data
        self.classifier = classifier
        self.cursor = Cursor(text=self.data, size=end, position=start, character=0)
        self.room = min(end - start, MAX_SENTENCE_PIECES + 2 * MAX_CHUNK_BYTES) + 2
        self.buffer = cython.cast(cython.pointer[Piece], malloc(self.room * cython.sizeof(Piece)))
        if self.buffer == cython.NULL:
            raise MemoryError
        memset(self.buffer, 0, cython.sizeof(Piece))
        self.buffer.gap = BREAK
        self.pieces = self.buffer + 1
        self.count = 0
        self.ahead = read_chunk(cython.address(self.cursor), self.pieces)

    def __dealloc__(self) -> None:
        free(self.buffer)

    def advance(self) -> cython.int:
        """Read the next sentence and return its count of pieces: 0 at the end of the text."""
        memmove(self.pieces, self.pieces + self.count, self.ahead * cython.sizeof(Piece))
        self.count = 0
        while self.ahead:
            self.count += self.ahead
            self.ahead = read_chunk(cython.address(self.cursor), self.pieces + self.count)
            if self.ahead and self._ends(0):
                break
            if self.count >= MAX_SENTENCE_PIECES:
                break
        return self.count

    def _rule(self, first: cython.int, mark: cython.int) -> cython.float:
        """The general log odds that the sentence ends here, given a final stop at piece `mark`."""
        pieces: cython.pointer[cython.const[Piece]] = self.pieces
        stop, following = pieces + mark, pieces + self.count
        if following.kind in (TERMINAL, CLOSER) or following.key == ord(","):
            return -2
        if following.kind == QUOTE and self.ahead == 1 and following.key != ord("«"):
            return -2
        if mark < self.count - 1 or stop.length > 1:
            return -2 if following.kind == LOWER else 3
        if stop.key == ord(".") and stop.gap == NO_GAP and mark > first:
            word = stop - 1
            # A list's number, the last letter of e.g., and No. 4 or Jan. 3.
            if word.kind == DIGITS and mark - 1 == first:
                return -2
            if is_letters(word):
                inner: cython.bint = not word.gap and (word - 1).key == ord(".")
                if (inner and word.length == 1) or self.classifier.is_abbreviation(word):
                    return -2
                if word.length < 4 and following.kind == DIGITS:
                    return -1
                if word.length < 4 and following.kind == LOWER:
                    return 1 if self.classifier.word_class(word.key) else -1
        return 1 if following.kind == LOWER else 3

    def _ends(self, first: cython.int) -> cython.bint:
        """Whether the sentence would end here, if it had begun at piece `first`."""
        pieces: cython.pointer[cython.const[Piece]] = self.pieces
        end: cython.int = self.count
        last = pieces + end - 1
        following = pieces + end
        if following.gap == BREAK:
            return True
        if following.kind == LOWER and last.kind != TERMINAL:
            return False

        mark: cython.int = end - 1
        while mark > max(first, end - 4) and pieces[mark].kind in (CLOSER, QUOTE, EMOJI):
            mark -= 1
        stopped: cython.bint = pieces[mark].kind == TERMINAL
        if not stopped and following.kind == CASELESS:
            return False
        rule: cython.float = -5 - self.classifier.caution
        if stopped:
            rule = self._rule(first, mark)

        # The last word before the gap and the first after it, each past some punctuation.
        at: cython.int = mark - (mark > first and not is_word(pieces + mark))
        word = pieces + at
        before = pieces + (at - 1 if at > first else -1)
        earlier = pieces + (at - 2 if at - 1 > first else -1)
        second = piece_at(pieces, end + self.ahead, end + 1)
        coming = second if self.ahead > 1 and not is_word(following) else following
        length: cython.int = min(end - first, HORIZON)
        opening = pieces + (first if length < HORIZON else -1)

        edge: uint64_t = mix(outline(last) if not is_word(last) else 0, following.kind)
        word_class: uint64_t = mix(self.classifier.word_class(word.key), word.kind)
        coming_class: uint64_t = mix(self.classifier.word_class(coming.key), coming.kind)
        dotted_class: uint64_t = (
            self.classifier.word_class(mix(word.key, ord("."))) if stopped else 0
        )
        features = cython.declare(
            uint64_t[18],
            [
                mix(STARTS_SENTENCE, stopped + (rule > 0)),
                mix(edge, dotted_class),
                mix(mix(word_class, word.shape), coming_class),
                mix(mix(word_class, dotted_class), coming.kind),
                mix(mix(outline(last), following.shape), outline(second)),
                mix(mix(word.key, word.kind), last.kind),
                mix(word.key, edge),
                mix(mix(word.key, before.key), last.kind),
                mix(coming.key, coming.kind),
                mix(coming.key, edge),
                mix(mix(outline(word), outline(before)), edge),
                mix(mix(mix(outline(word), outline(before)), outline(earlier)), last.kind),
                mix(length, edge),
                mix(mix(opening.key, length), last.kind),
                mix(word_class, edge),
                mix(coming_class, last.kind),
                mix(mix(word_class, coming_class), is_word(last)),
                mix(
                    mix(word_class, self.classifier.word_class(before.key)),
                    mix(before.kind, last.kind),
                ),
            ],
        )
        return self.classifier.decide(STARTS_SENTENCE, following.start, rule, features, 18)

    def _ends_however_it_began(self) -> cython.bint:
        if self.pieces[self.count].gap == BREAK:
            return True
        if self.count < HORIZON:
            return False
        first: cython.int
        for first in range(self.count - HORIZON + 1, self.count):
            if self.pieces[first].gap != NO_GAP and not self._ends(first):
                return False
        return self._ends(0)

    def last_sure_end(self, in_step: cython.bint) -> cython.int:
        """The last sentence end that more text cannot change, or 0.

        A reader that starts in mid-text is not `in_step` with one that starts at the beginning
        until it meets an end that both must find.
        """
        sure: cython.int = 0
        while self.advance():
            following = self.pieces + self.count
            if not self.ahead:
                if following.gap == BREAK and self.pieces[self.count - 1].end < self.cursor.size:
                    sure = self.cursor.size
            elif following.gap == BREAK or self.cursor.position < self.cursor.size:
                in_step = in_step or self._ends_however_it_began()
                if in_step:
                    sure = following.start
        return sure


def cut(data: bytes, classifier: BoundaryClassifier) -> int:
    """See `Tokenizer.cut`."""
    # The last character may be incomplete, or grow with a mark; what precedes it is enough.
    end = len(data)
    while end > max(0, len(data) - 4) and data[end - 1] >= 0x80:
        end -= 1
        if data[end] >= 0xC0:
            break
    tail = 2048
    while True:
        start = _gap_before(data, end - tail)
        reader: SentenceReader = SentenceReader(data, start, end, classifier)
        in_step: cython.bint = start == 0
        with cython.nogil:
            sure: cython.int = reader.last_sure_end(in_step)
        if sure or in_step:
            return sure
        tail = 8 * (end - start)


def _gap_before(data: bytes, position: int) -> int:
    """A space or line break before `position`, or 0. No chunk runs across it."""
    space = max(0, data.rfind(b" ", 0, max(0, position)))
    return max(space, data.rfind(b"\n", space, max(0, position)))
