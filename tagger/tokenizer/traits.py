"""What untagged text shows about single words, for the rules in `prose`.

The tests for abbreviations and sentence starters follow the idea of Punkt (Kiss and Strunk 2006):
an abbreviation is a word that keeps company with a stop, and a starter is a word that has a
capital only where a sentence begins.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cython
import numpy as np
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.sentence_ends import SentenceReader
from cython.cimports.tagger.tokenizer.structs import (
    ABBREVIATION,
    BREAK,
    COMMON_WORD,
    COMPOUND_HEAD,
    DIGITS,
    LOWER,
    NEVER_FINAL,
    NUMBER_SUFFIX,
    PRECEDES_NUMBERS,
    QUOTE,
    REPORTING_VERB,
    SENTENCE_STARTER,
    TITLE,
    WORD,
    PieceView,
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

from tagger.arrays import Flags, grown
from tagger.corpus.batch import Batch
from tagger.tokenizer.boundary_classifier import trait_codes
from tagger.tokenizer.conventions import Conventions
from tagger.tokenizer.pieces import keys_of
from tagger.tokenizer.splitting import Tokenizer

# More text than this would only take memory.
MAX_LEARNED_BYTES = 200_000_000
MAX_KNOWN_WORDS = 50_000
MAX_ABBREVIATION_LETTERS = 7
MIN_REPORTING_VERBS = 20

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
    """How running text uses each word. Words are numbered in the order in which they were met."""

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
    def _count(self, pieces: PieceView, count: cython.int, index: cython.int) -> cython.void:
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


def learn_from_raw_text(
    conventions: Conventions, sources: Iterable[Iterable[bytes]], min_sources: int = 2
) -> Conventions:
    """The conventions, with the traits of the words of some running text.

    Each source comes in parts of UTF-8, with blank lines between paragraphs. Nothing is kept of a
    word that occurs in fewer than `min_sources` of them.
    """
    learner = TraitLearner(conventions)
    for source in sources:
        for text in source:
            learner.add(text)
        learner.end_source()
    return learner.conventions(min_sources)


class TraitLearner:
    """Takes running text part by part, and adds what it shows to some conventions."""

    def __init__(self, conventions: Conventions, abbreviations: bool = True) -> None:
        self._conventions, self._abbreviations = conventions, abbreviations
        self._usage = Usage(BoundaryClassifier(conventions))
        self._room = MAX_LEARNED_BYTES
        # For each word: its count when the last source ended, and in how many sources it was.
        self._seen = self._sources = np.zeros(0, np.int32)

    def add(self, text: bytes) -> None:
        if self._room > 0:
            self._room -= len(text)
            self._usage.add(text)

    def end_source(self) -> None:
        seen = self._usage.uses()["seen"].copy()
        padding = 0, len(seen) - len(self._seen)
        self._sources = np.pad(self._sources, padding) + (seen > np.pad(self._seen, padding))
        self._seen = seen

    def conventions(self, min_sources: int = 1) -> Conventions:
        self.end_source()
        keys, uses = self._usage.keys(), self._usage.uses()
        starters, verbs = _sentence_starters(keys, uses), _reporting_verbs(uses)
        abbreviations, never_final = _abbreviations(
            uses, self._usage.capitals_after_stops(), starters
        )
        shared = self._sources >= min_sources
        traits = {
            WORD: _known_words(uses, shared),
            ABBREVIATION: abbreviations & self._abbreviations,
            NEVER_FINAL: never_final,
            SENTENCE_STARTER: starters,
            REPORTING_VERB: verbs,
            COMPOUND_HEAD: _compound_heads(uses),
            COMMON_WORD: _common_words(uses),
            PRECEDES_NUMBERS: 300 * uses["before_number"] > uses["seen"],
        }
        conventions = self._conventions
        for trait, words in traits.items():
            conventions = _with_trait(conventions, keys[words & shared], trait)
        if np.count_nonzero(verbs & shared) >= MIN_REPORTING_VERBS:
            return replace(conventions, reporting_verbs_known=True)
        return conventions


class LearningTokenizer(Tokenizer):
    """Shows its `learner` all the text that it splits. For one thread only."""

    def __init__(self, conventions: Conventions) -> None:
        super().__init__(conventions)
        self.learner = TraitLearner(conventions)

    def tokenize(self, data: bytes | bytearray, offset: cython.longlong = 0) -> Batch:
        batch = super().tokenize(data, offset)
        self.learner.add(bytes(data))
        return batch


def with_number_suffixes(conventions: Conventions, suffixes: Sequence[str]) -> Conventions:
    keys = np.array([mix(key, LOWER) for key in keys_of(suffixes)], np.uint64)
    return _with_trait(conventions, keys, NUMBER_SUFFIX)


def _with_trait(conventions: Conventions, keys: NDArray[np.uint64], trait: int) -> Conventions:
    codes = np.union1d(np.frombuffer(conventions.traits, "<u4"), trait_codes(keys, trait))
    return replace(conventions, traits=codes.astype("<u4").tobytes())


def _known_words(uses: NDArray[np.void], allowed: Flags) -> Flags:
    """The commonest words in lower case, less those like `wellknown` that mostly have a hyphen."""
    counts = uses["seen"] * (
        allowed & (uses["kind"] == LOWER) & (uses["seen"] > uses["hyphenated"])
    )
    known = counts > 0
    known[np.argsort(-counts, kind="stable")[MAX_KNOWN_WORDS:]] = False
    return known


def _common_words(uses: NDArray[np.void]) -> Flags:
    """Words in lower case that stand alone once in 50,000 words, and three times at least."""
    alone = uses["seen"] - uses["before_hyphen"] - uses["goes_on"]
    return (uses["kind"] == LOWER) & (alone >= max(3, uses["seen"].sum() / 50_000))


def _sentence_starters(keys: NDArray[np.uint64], uses: NDArray[np.void]) -> Flags:
    """A name that only ever follows `Dr.` seems to open sentences, but has no lower-case twin."""
    has_twin = np.isin(keys - np.uint64(TITLE - LOWER), keys[uses["seen"] > 0])
    opens = uses["opens_sentence"]
    mostly_opens = (opens > 10 * uses["mid_sentence"]) & (3 * opens > 2 * uses["seen"])
    return (uses["kind"] == TITLE) & has_twin & (opens >= 5) & mostly_opens


def _reporting_verbs(uses: NDArray[np.void]) -> Flags:
    return (uses["reports"] >= 3) & (100 * uses["reports"] > uses["seen"])


def _compound_heads(uses: NDArray[np.void]) -> Flags:
    """Words like `self` and `well`, after which a hyphen is no sign of a broken word."""
    return (
        (uses["kind"] == LOWER)
        & (uses["before_hyphen"] >= 5)
        & (25 * uses["before_hyphen"] > uses["seen"])
    )


def _abbreviations(
    uses: NDArray[np.void], pairs: NDArray[np.int32], starters: Flags
) -> tuple[Flags, Flags]:
    """The abbreviations, and those of them, like `Mr` and `e.g`, that never end a sentence."""
    stops = uses["with_stop"]
    before_starter = np.bincount(pairs[starters[pairs[:, 1]], 0], minlength=len(uses))
    ends = before_starter + uses["ends_paragraph"]
    # An ordinary word's stop is plainly a sentence's end about as often as any stop is.
    rate = np.clip(ends.sum() / max(1, stops.sum()), 0.01, 0.99)
    surprise = (rate * stops - ends) / np.sqrt(np.maximum(stops, 1) * rate * (1 - rate))
    seldom_final = (surprise > 2.5) & (ends < 0.5 * rate * stops) & (5 * stops > uses["seen"])
    # Words such as `etc` and `Inc` do end sentences, but go on far more often than others.
    usual = uses["goes_on"].sum() / max(1, stops.sum())
    goes_on = (uses["goes_on"] >= 3) & (uses["goes_on"] > max(0.25, 3 * usual) * stops)
    found = (seldom_final | (goes_on & (2 * stops > uses["seen"]))) & (
        uses["length"] <= MAX_ABBREVIATION_LETTERS
    )
    introduces = (2 * uses["introduces"] > stops) & (10 * ends < stops)
    return found, found & (stops >= 20) & (2 * stops > uses["seen"]) & (
        (40 * ends < stops) | introduces
    )
