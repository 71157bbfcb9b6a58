"""Counting how running text uses each word: with a stop, at the start of a sentence, and so on."""

import cython
import numpy as np
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.sentence_ends import SentenceReader
from cython.cimports.tagger.tokenizer.structs import (
    BREAK,
    DIGITS,
    LOWER,
    QUOTE,
    TITLE,
    Piece,
    cased_key,
    is_initialism,
    is_letters,
    is_one_of,
    is_word,
    joined_key,
    mix,
    piece_at,
)
from numpy.typing import NDArray

from tagger.arrays import grown

# Each is how often a word, in one casing, was seen so.
USE = np.dtype(
    [
        (name, np.int32)
        for name in (
            "seen",
            "opens_sentence",
            # Straight after a word in lower case.
            "mid_sentence",
            "with_stop",
            # With a stop, and then with lower case, a digit or a comma; or with a paragraph's end.
            "goes_on",
            "ends_paragraph",
            # With a stop, and after a comma or an opening bracket.
            "introduces",
            "before_hyphen",
            # Spelled with a hyphen inside it.
            "hyphenated",
            # In the place of `said` in: "No," Tom said.
            "reports",
            "before_number",
            "length",
            "kind",
        )
    ]
)
SEEN = cython.declare(cython.int, 0)
OPENS_SENTENCE = cython.declare(cython.int, 1)
MID_SENTENCE = cython.declare(cython.int, 2)
WITH_STOP = cython.declare(cython.int, 3)
GOES_ON = cython.declare(cython.int, 4)
ENDS_PARAGRAPH = cython.declare(cython.int, 5)
INTRODUCES = cython.declare(cython.int, 6)
BEFORE_HYPHEN = cython.declare(cython.int, 7)
HYPHENATED = cython.declare(cython.int, 8)
REPORTS = cython.declare(cython.int, 9)
BEFORE_NUMBER = cython.declare(cython.int, 10)
LENGTH = cython.declare(cython.int, 11)
KIND = cython.declare(cython.int, 12)


@cython.final
@cython.cclass
class Usage:
    """The counts so far. Words are numbered in the order in which they were met."""

    classifier: BoundaryClassifier
    words: WordTable
    counts: cython.int[:, ::1]
    # [pair, 2]: a word with a stop, and the capitalised word that came next.
    pairs: cython.int[:, ::1]
    pair_count: cython.Py_ssize_t

    def __init__(self, classifier: BoundaryClassifier) -> None:
        self.classifier, self.words = classifier, WordTable()
        self.counts = np.zeros((0, USE.itemsize // 4), np.int32)
        self.pairs = np.zeros((0, 2), np.int32)

    def keys(self) -> NDArray[np.uint64]:
        return np.frombuffer(self.words.spans().data, np.uint64)

    def uses(self) -> NDArray[np.void]:
        return np.asarray(self.counts)[: self.words.size].view(USE).ravel()

    def capitals_after_stops(self) -> NDArray[np.int32]:
        return np.asarray(self.pairs)[: self.pair_count]

    def add(self, text: bytes) -> None:
        reader: SentenceReader = SentenceReader(text, 0, len(text), self.classifier)
        index: cython.int
        while reader.advance():
            if self.words.size + 3 * reader.count > self.counts.shape[0]:
                self.counts = grown(self.counts, self.words.size + 3 * reader.count)
            if self.pair_count + reader.count > self.pairs.shape[0]:
                self.pairs = grown(self.pairs, self.pair_count + reader.count)
            for index in range(reader.count):
                if is_letters(reader.pieces + index):
                    self._count(reader.pieces, reader.count + reader.ahead, index)

    @cython.cfunc
    @cython.exceptval(check=False)
    def _count(
        self, pieces: cython.pointer[cython.const[Piece]], count: cython.int, index: cython.int
    ) -> cython.void:
        word, before = pieces + index, pieces + index - 1
        after, later = piece_at(pieces, count, index + 1), piece_at(pieces, count, index + 2)
        # Not the end of 3rd, we'll or a.org.
        inside: cython.bint = is_word(before) or (is_one_of(before, "'.") and not before.gap)
        if word.broken or (inside and not word.gap and not is_initialism(word)):
            return
        number: cython.int = self.words.add_key(cased_key(word))
        use: cython.p_int = cython.address(self.counts[number, 0])
        use[SEEN] += 1
        use[LENGTH], use[KIND] = word.length, word.kind
        use[OPENS_SENTENCE] += index == 0 or (index == 1 and not is_word(before))
        use[MID_SENTENCE] += before.kind == LOWER
        if word.kind == LOWER and index > 3 and before.kind in (TITLE, LOWER):
            quote = before - 1
            use[REPORTS] += quote.kind == QUOTE and not quote.gap and is_one_of(quote - 1, ",?!")
        if after.gap:
            use[BEFORE_NUMBER] += after.kind == DIGITS and after.gap != BREAK
            return
        if after.key == ord("-") and later.kind == LOWER and not later.gap:
            use[BEFORE_HYPHEN] += 1
            whole: uint64_t = mix(joined_key(word, later), LOWER)
            self.counts[self.words.add_key(whole), HYPHENATED] += 1
        elif after.key == ord(".") and (later.gap or is_one_of(later, ",;:")):
            use[WITH_STOP] += 1
            opening = before
            while opening > pieces + 1 and opening.key == ord(".") and not (opening + 1).gap:
                opening -= 2
            use[INTRODUCES] += is_one_of(opening, "(,;")
            if later.gap == BREAK:
                use[ENDS_PARAGRAPH] += 1
            elif later.kind in (LOWER, DIGITS) or not later.gap:
                use[GOES_ON] += 1
            elif later.kind == TITLE:
                self.pairs[self.pair_count, 0] = number
                self.pairs[self.pair_count, 1] = self.words.add_key(cased_key(later))
                self.pair_count += 1


def lower_case_keys(fingerprints: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The keys under which `Usage` counts these words when they have no capitals."""
    return np.array([mix(key, LOWER) for key in fingerprints], np.uint64)
