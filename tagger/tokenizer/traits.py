"""What untagged text shows about single words, for the rules in `prose`.

The tests for abbreviations and sentence starters follow the idea of Punkt (Kiss and Strunk 2006):
an abbreviation is a word that keeps company with a stop, and a starter is a word that has a
capital only where a sentence begins.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Flags
from tagger.corpus.batch import Batch, Spans
from tagger.tokenizer.boundary_classifier import BoundaryClassifier, trait_codes
from tagger.tokenizer.conventions import Conventions
from tagger.tokenizer.pieces import fingerprints
from tagger.tokenizer.tokenizer import Tokenizer
from tagger.tokenizer.usage import Usage, lower_case_keys

# Traits and kinds of piece, as in structs.pxd.
WORD, ABBREVIATION, NEVER_FINAL, SENTENCE_STARTER = 1, 2, 3, 4
REPORTING_VERB, COMPOUND_HEAD, NUMBER_SUFFIX, COMMON_WORD, PRECEDES_NUMBERS = 5, 6, 7, 8, 9
LOWER, TITLE = 2, 5
# More text than this would only take memory.
MAX_LEARNED_BYTES = 200_000_000
MAX_KNOWN_WORDS = 50_000
MAX_ABBREVIATION_LETTERS = 7
MIN_REPORTING_VERBS = 20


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

    def tokenize(self, data: bytes, offset: int = 0) -> Batch:
        batch = super().tokenize(data, offset)
        self.learner.add(bytes(data))
        return batch


def with_number_suffixes(conventions: Conventions, suffixes: Sequence[str]) -> Conventions:
    spans = Spans.of(suffixes)
    keys = lower_case_keys(fingerprints(spans.data, spans.starts, spans.ends))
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
