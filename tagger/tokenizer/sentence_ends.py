"""Finding where sentences end.

A decision sees the sentence so far and the next chunk, and looks further only in order to keep
the sentence open that far. So a text may be cut between two sentences, at a space or after a
wide stop such as `。`, without changing what either side gives.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memmove, memset
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.pieces import fingerprint, read_chunk
from cython.cimports.tagger.tokenizer.prose import (
    ends_after_abbreviation,
    footnote_start,
    is_list_marker,
    is_ordinal,
    may_be_shortened,
    mend_word,
    reporting_verb,
    run_on,
    starts_item,
)
from cython.cimports.tagger.tokenizer.structs import (
    BREAK,
    CASELESS,
    CLOSER,
    DIGITS,
    HORIZON,
    LINE_BREAK,
    LOWER,
    MAX_CHUNK_BYTES,
    MAX_SENTENCE_PIECES,
    NO_GAP,
    ONE_SPACE,
    QUOTE,
    STARTS_SENTENCE,
    TERMINAL,
    TITLE,
    Cursor,
    Piece,
    PieceView,
    final_mark,
    is_letters,
    is_one_of,
    is_word,
    mix,
    outline,
)

# A corpus does not say which of its sentences ended at a blank line, so it overstates how often
# one ends in mid-paragraph with no punctuation. Such an end needs this much more in log odds.
CAUTION = cython.declare(cython.float, 1.5)
# How many bytes ahead the speaker and the verb after a quotation are sought.
LOOKAHEAD = cython.declare(cython.int, 100)


@cython.final
@cython.cclass
class SentenceReader:
    """Reads `data[start:end]` one sentence at a time.

    The sentence is `pieces[:count]`, and the `ahead` pieces after it are the next chunk.
    """

    def __init__(self, data: bytes, start: int, end: int, classifier: BoundaryClassifier) -> None:
        self.data = data
        self.classifier = classifier
        self.cursor = Cursor(self.data, end, start, 0, classifier.unspaced, False)
        self.room = min(end - start, MAX_SENTENCE_PIECES + 3 * MAX_CHUNK_BYTES) + 2
        self.buffer = cython.cast(cython.pointer[Piece], malloc(self.room * cython.sizeof(Piece)))
        if self.buffer == cython.NULL:
            raise MemoryError
        memset(self.buffer, 0, cython.sizeof(Piece))
        self.buffer.gap = BREAK
        self.pieces = self.buffer + 1
        self.open_until, self.looked_past_end = 0, False
        self.count = 0
        self.ahead = read_chunk(cython.address(self.cursor), self.pieces)

    def __dealloc__(self) -> None:
        free(self.buffer)

    def advance(self) -> cython.int:
        """Read the next sentence and return its count of pieces: 0 at the end of the text."""
        memmove(self.pieces, self.pieces + self.count, self.ahead * cython.sizeof(Piece))
        self.count = 0
        self.pieces.gap = self.pieces.gap or BREAK
        while self.ahead:
            if self.ahead > 2 and not self.classifier.training:
                inside: cython.int = run_on(self.classifier, self.pieces + self.count, self.ahead)
                if inside:
                    self.count, self.ahead = self.count + inside, self.ahead - inside
                    break
            self._read_ahead()
            following: cython.pointer[Piece] = self.pieces + self.count
            # Most gaps lie before a word in lower case, and after another word.
            plain: cython.bint = following.gap == ONE_SPACE and following.kind == LOWER
            plain = plain and is_word(following - 1) and not self.classifier.unmarked_ends
            if self.ahead and not plain and self._ends(0):
                break
            if self.count >= MAX_SENTENCE_PIECES:
                break
            # In a script without spaces, a line break is none either.
            wrapped: cython.bint = self.cursor.unspaced and following.gap == LINE_BREAK
            if wrapped and self.ahead and (following.unspaced or (following - 1).unspaced):
                following.gap, following.broken = NO_GAP, True
        return self.count

    def _read_ahead(self) -> None:
        """Add the chunk ahead to the sentence, with the rest of its word if that is broken."""
        self.count += self.ahead
        following: cython.pointer[Piece] = self.pieces + self.count
        self.ahead = read_chunk(cython.address(self.cursor), following)
        if following.gap == LINE_BREAK and self.ahead:
            saved: cython.int = mend_word(self.classifier, self.cursor.text, following, self.ahead)
            if saved:
                self.count += self.ahead - saved
                self.ahead = read_chunk(cython.address(self.cursor), self.pieces + self.count)

    def _prose_rule(self, first: cython.int, end: cython.int, mark: cython.int) -> cython.int:
        """1 if the rules of prose end the sentence with the stop at `mark`, -1 if not, or 0."""
        stop, following = self.pieces + mark, self.pieces + self.count
        if stop.key == ord("."):
            if mark == first or stop.gap or mark < end - 1:
                return 0
            if not is_letters(stop - 1):
                return -(self.classifier.edition > 1 and is_ordinal(self.pieces, first, mark))
            # A writer who began this sentence with a capital would so begin the next.
            quoted: cython.bint = not is_word(self.pieces + first)
            opening = self.pieces + first + quoted
            if opening.kind == TITLE and may_be_shortened(self.classifier, stop - 1, following):
                return -1
            verdict: cython.int = ends_after_abbreviation(
                self.classifier, stop - 1, following, self.ahead
            )
            # P.S. and the like are no sentences by themselves.
            return min(verdict, 0) if mark - first < 4 else verdict
        if mark == end - 1 or (stop + 1).kind != QUOTE or not is_one_of(stop, "?!"):
            return 0
        scout: Cursor = self.cursor
        scout.size = scout.position + min(scout.size - scout.position, LOOKAHEAD)
        self.open_until = reporting_verb(
            self.classifier, cython.address(scout), following, self.ahead
        )
        self.looked_past_end |= scout.position >= self.cursor.size
        return -1 if self.open_until else 0

    def _rule(self, first: cython.int, end: cython.int, mark: cython.int) -> cython.float:
        """The general log odds that the sentence ends here, given a final stop at piece `mark`."""
        pieces: PieceView = self.pieces
        stop, following = pieces + mark, pieces + self.count
        if following.kind in (TERMINAL, CLOSER) or following.key == ord(","):
            return -2
        if following.kind == QUOTE and self.ahead == 1 and following.key != ord("«"):
            return -2
        if mark < end - 1 or stop.length > 1:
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
        pieces: PieceView = self.pieces
        end: cython.int = self.count
        last = pieces + end - 1
        following = pieces + end
        if following.gap == BREAK:
            return True
        if following.gap == LINE_BREAK and starts_item(
            self.classifier, pieces + first, end - first, self.ahead
        ):
            return True
        training: cython.bint = self.classifier.training
        if not training and not is_word(last) and is_list_marker(pieces + first, end - first):
            return False
        if not following.gap or (self.cursor.unspaced and (last.unspaced or following.unspaced)):
            return self._ends_unspaced(first)
        final: cython.bint = self.classifier.is_final_mark(last)
        unmarked: cython.bint = self.classifier.unmarked_ends
        if following.kind == LOWER and last.kind != TERMINAL and not (final or unmarked):
            return False
        if following.start <= self.open_until:
            return False
        if not training:
            # A list that runs on inside its sentence.
            inline: cython.bint = last.key == ord(":") and following.kind == DIGITS
            if inline and self.classifier.edition > 1 and is_list_marker(following, self.ahead):
                return False
            if not is_letters(last):
                end = footnote_start(self.classifier, self.cursor.text, pieces, first, end)
                last = pieces + end - 1

        mark: cython.int = final_mark(pieces, first, end)
        stopped: cython.bint = final or pieces[mark].kind == TERMINAL
        if not stopped and following.kind == CASELESS and not unmarked:
            return False
        rule: cython.float = -2 if unmarked else -5 if training else -5 - CAUTION
        if stopped:
            verdict: cython.int = 0 if training else self._prose_rule(first, end, mark)
            if verdict:
                return verdict > 0
            rule = self._rule(first, end, mark)

        # The last word before the gap and the first after it, each past some punctuation.
        at: cython.int = mark - (mark > first and not is_word(pieces + mark))
        word = pieces + at
        before = pieces + (at - 1 if at > first else -1)
        earlier = pieces + (at - 2 if at - 1 > first else -1)
        second = following + 1 if self.ahead > 1 else pieces - 1
        coming = second if self.ahead > 1 and not is_word(following) else following
        length: cython.int = min(end - first, HORIZON)
        opening = pieces + (first if length < HORIZON else -1)

        edge: uint64_t = mix(outline(last) if not is_word(last) else 0, following.kind)
        word_class: uint64_t = mix(self.classifier.word_class(word.key), word.kind)
        coming_class: uint64_t = mix(self.classifier.word_class(coming.key), coming.kind)
        before_class: uint64_t = self.classifier.word_class(before.key)
        dotted_class: uint64_t = stopped * self.classifier.word_class(mix(word.key, ord(".")))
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
                mix(mix(word_class, before_class), mix(before.kind, last.kind)),
            ],
        )
        return self.classifier.decide(STARTS_SENTENCE, following.start, rule, features, 18)

    def _ends_unspaced(self, first: cython.int) -> cython.bint:
        """Like `_ends`, where words are not yet known, so that letters must stand in for them."""
        text: cython.p_const_uchar = self.cursor.text
        mark: cython.int = final_mark(self.pieces, first, self.count)
        stop, following = self.pieces + mark, self.pieces + self.count
        stopped: cython.bint = stop.kind == TERMINAL
        if not stopped and (following.gap == LINE_BREAK or not self.classifier.unmarked_ends):
            return False
        if following.kind in (TERMINAL, CLOSER) or following.key == ord("，"):
            return False
        closed: cython.bint = mark < self.count - 1
        weak: cython.bint = stop.shape >> 8 in (ord("."), ord("…")) and following.gap != ONE_SPACE
        # Speech in brackets that the sentence goes on from: 「帰る。」と言った。
        weak |= (following - 1).kind == CLOSER and not following.gap and is_letters(following)
        rule: cython.float = -1 if weak or not stopped else 1 if closed else 4
        word: PieceView = stop - (stopped and mark > first)
        features = cython.declare(uint64_t[15])
        features[0] = mix(mix(STARTS_SENTENCE, stop.shape if stopped else 0), closed)
        features[1] = mix(word.shape, following.shape)
        features[2] = 0 if stopped else min(self.count - first, HORIZON)
        # The letters of these scripts take three bytes each.
        size: cython.int
        sizes: cython.int = 2 if stopped else 6
        for size in range(1, sizes + 1):
            start: cython.int = max(word.start, word.end - 3 * size)
            end: cython.int = min(following.end, following.start + 3 * size)
            features[2 * size + 1] = fingerprint(text, start, word.end)
            features[2 * size + 2] = fingerprint(text, following.start, end)
        return self.classifier.decide(
            STARTS_SENTENCE, following.start, rule, features, 3 + 2 * sizes
        )

    def ends_at_wide_stop(self) -> cython.bint:
        stop = self.pieces + final_mark(self.pieces, 0, self.count)
        return stop.kind == TERMINAL and stop.unspaced

    def _ends_however_it_began(self) -> cython.bint:
        if self.pieces[self.count].gap == BREAK:
            return True
        end: cython.int = footnote_start(
            self.classifier, self.cursor.text, self.pieces, 0, self.count
        )
        # Items, ordinals and unknown abbreviations depend on how the sentence began.
        following = self.pieces + self.count
        if end < HORIZON or (following.gap == LINE_BREAK and is_list_marker(following, self.ahead)):
            return False
        word = self.pieces + end - 2
        if word.kind == DIGITS or may_be_shortened(self.classifier, word, following):
            return False
        first: cython.int
        for first in range(end - HORIZON + 1, self.count):
            if (self.pieces[first].gap or self.pieces[first].broken) and not self._ends(first):
                return False
        return self._ends(0)

    def last_sure_end(self, in_step: cython.bint) -> cython.int:
        """The last sentence end that more text cannot change, or 0.

        A reader that starts in mid-text is not `in_step` with one that starts at the beginning
        until it meets an end that both must find.
        """
        sure: cython.int = 0
        while self.advance() and not self.looked_past_end:
            following = self.pieces + self.count
            if not self.ahead:
                if following.gap == BREAK and self.pieces[self.count - 1].end < self.cursor.size:
                    sure = self.cursor.size
            elif following.gap == BREAK or (
                (following.gap or self.ends_at_wide_stop())
                and self.cursor.position < self.cursor.size
            ):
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
