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
)
from numpy.typing import NDArray

from tagger.arrays import Flags, Ints, grown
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

# The counts that are kept for each word, in one casing: mostly how often it was seen so.
SEEN = cython.declare(cython.int, 0)
OPENS_SENTENCE = cython.declare(cython.int, 1)
# Straight after a word in lower case.
MID_SENTENCE = cython.declare(cython.int, 2)
WITH_STOP = cython.declare(cython.int, 3)
# With a stop, and then with lower case, a digit or a comma; or with a paragraph's end.
GOES_ON = cython.declare(cython.int, 4)
ENDS_PARAGRAPH = cython.declare(cython.int, 5)
# With a stop, and after a comma or an opening bracket.
INTRODUCES = cython.declare(cython.int, 6)
BEFORE_HYPHEN = cython.declare(cython.int, 7)
# Spelled with a hyphen inside it.
HYPHENATED = cython.declare(cython.int, 8)
# In the place of `said` in: "No," Tom said.
REPORTS = cython.declare(cython.int, 9)
BEFORE_NUMBER = cython.declare(cython.int, 10)
LENGTH = cython.declare(cython.int, 11)
KIND = cython.declare(cython.int, 12)
SOURCES = cython.declare(cython.int, 13)
LAST_SOURCE = cython.declare(cython.int, 14)


@cython.final
@cython.cclass
class TraitLearner:
    """Takes running text part by part, and adds what it shows to some conventions."""

    given: Conventions
    abbreviations: bool
    classifier: BoundaryClassifier
    room: cython.longlong
    # The number of the source that is being read, from 1.
    source: cython.int
    words: WordTable
    counts: cython.int[:, ::1]
    # [pair, 2]: a word with a stop, and the capitalised word that came next.
    pairs: cython.int[:, ::1]
    pair_count: cython.Py_ssize_t

    def __init__(self, conventions: Conventions, abbreviations: bool = True) -> None:
        self.given, self.abbreviations = conventions, abbreviations
        self.classifier, self.words = BoundaryClassifier(conventions), WordTable()
        self.room, self.source = MAX_LEARNED_BYTES, 1
        self.counts = np.zeros((0, LAST_SOURCE + 1), np.int32)
        self.pairs = np.zeros((0, 2), np.int32)

    def conventions(self, min_sources: int = 1) -> Conventions:
        keys = np.frombuffer(self.words.spans().data, np.uint64)
        uses = np.asarray(self.counts)[: self.words.size].T
        pairs = np.asarray(self.pairs)[: self.pair_count]
        starters, verbs = _sentence_starters(keys, uses), _reporting_verbs(uses)
        abbreviations, never_final = _abbreviations(uses, pairs, starters)
        shared = uses[SOURCES] >= min_sources
        traits = {
            WORD: _known_words(uses, shared),
            ABBREVIATION: abbreviations & self.abbreviations,
            NEVER_FINAL: never_final,
            SENTENCE_STARTER: starters,
            REPORTING_VERB: verbs,
            COMPOUND_HEAD: _compound_heads(uses),
            COMMON_WORD: _common_words(uses),
            PRECEDES_NUMBERS: 300 * uses[BEFORE_NUMBER] > uses[SEEN],
        }
        conventions = self.given
        for trait, words in traits.items():
            conventions = _with_trait(conventions, keys[words & shared], trait)
        if np.count_nonzero(verbs & shared) >= MIN_REPORTING_VERBS:
            return replace(conventions, reporting_verbs_known=True)
        return conventions

    def add(self, text: bytes) -> None:
        if self.room <= 0:
            return
        self.room -= len(text)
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
        # The blank piece before the sentence stands for what has not been read.
        after = word + 1 if index + 1 < count else pieces - 1
        later = word + 2 if index + 2 < count else pieces - 1
        # Not the end of 3rd, we'll or a.org.
        inside: cython.bint = is_word(before) or (is_one_of(before, "'.") and not before.gap)
        if word.broken or (inside and not word.gap and not is_initialism(word)):
            return
        number: cython.int = self.words.add_key(cased_key(word))
        use: cython.p_int = cython.address(self.counts[number, 0])
        use[SEEN] += 1
        use[SOURCES] += use[LAST_SOURCE] != self.source
        use[LAST_SOURCE] = self.source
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
    learner: TraitLearner = TraitLearner(conventions)
    for source in sources:
        for text in source:
            learner.add(text)
        learner.source += 1
    return learner.conventions(min_sources)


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


def _known_words(uses: Ints, allowed: Flags) -> Flags:
    """The commonest words in lower case, less those like `wellknown` that mostly have a hyphen."""
    counts = uses[SEEN] * (allowed & (uses[KIND] == LOWER) & (uses[SEEN] > uses[HYPHENATED]))
    known = counts > 0
    known[np.argsort(-counts, kind="stable")[MAX_KNOWN_WORDS:]] = False
    return known


def _common_words(uses: Ints) -> Flags:
    """Words in lower case that stand alone once in 50,000 words, and three times at least."""
    alone = uses[SEEN] - uses[BEFORE_HYPHEN] - uses[GOES_ON]
    return (uses[KIND] == LOWER) & (alone >= max(3, uses[SEEN].sum() / 50_000))


def _sentence_starters(keys: NDArray[np.uint64], uses: Ints) -> Flags:
    """A name that only ever follows `Dr.` seems to open sentences, but has no lower-case twin."""
    has_twin = np.isin(keys - np.uint64(TITLE - LOWER), keys[uses[SEEN] > 0])
    opens = uses[OPENS_SENTENCE]
    mostly_opens = (opens > 10 * uses[MID_SENTENCE]) & (3 * opens > 2 * uses[SEEN])
    return (uses[KIND] == TITLE) & has_twin & (opens >= 5) & mostly_opens


def _reporting_verbs(uses: Ints) -> Flags:
    return (uses[REPORTS] >= 3) & (100 * uses[REPORTS] > uses[SEEN])


def _compound_heads(uses: Ints) -> Flags:
    """Words like `self` and `well`, after which a hyphen is no sign of a broken word."""
    return (
        (uses[KIND] == LOWER) & (uses[BEFORE_HYPHEN] >= 5) & (25 * uses[BEFORE_HYPHEN] > uses[SEEN])
    )


def _abbreviations(uses: Ints, pairs: Ints, starters: Flags) -> tuple[Flags, Flags]:
    """The abbreviations, and those of them, like `Mr` and `e.g`, that never end a sentence."""
    stops = uses[WITH_STOP]
    before_starter = np.bincount(pairs[starters[pairs[:, 1]], 0], minlength=len(stops))
    ends = before_starter + uses[ENDS_PARAGRAPH]
    # An ordinary word's stop is plainly a sentence's end about as often as any stop is.
    rate = np.clip(ends.sum() / max(1, stops.sum()), 0.01, 0.99)
    surprise = (rate * stops - ends) / np.sqrt(np.maximum(stops, 1) * rate * (1 - rate))
    seldom_final = (surprise > 2.5) & (ends < 0.5 * rate * stops) & (5 * stops > uses[SEEN])
    # Words such as `etc` and `Inc` do end sentences, but go on far more often than others.
    usual = uses[GOES_ON].sum() / max(1, stops.sum())
    goes_on = (uses[GOES_ON] >= 3) & (uses[GOES_ON] > max(0.25, 3 * usual) * stops)
    mostly_stopped = 2 * stops > uses[SEEN]
    found = (seldom_final | (goes_on & mostly_stopped)) & (uses[LENGTH] <= MAX_ABBREVIATION_LETTERS)
    introduces = (2 * uses[INTRODUCES] > stops) & (10 * ends < stops)
    return found, found & (stops >= 20) & mostly_stopped & ((40 * ends < stops) | introduces)
