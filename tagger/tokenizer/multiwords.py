"""Recognising tokens that stand for several words."""

import cython
import numpy as np
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.pieces import (
    fingerprint,
    last_letters,
    letters_back,
    step_back,
)
from cython.cimports.tagger.tokenizer.structs import (
    BLANK,
    SPELLED,
    STARTS_MULTIWORD,
    STEM,
    WRITTEN,
    PieceView,
    mix,
)

from tagger.tokenizer.conventions import Conventions, align
from tagger.tokenizer.pieces import keys_of


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sieve_slot(key: uint64_t) -> cython.int:
    return mix(key, 0) >> 51


def _letters(form: str) -> int:
    """The length of a form, as `step_back` counts it."""
    encoded = form.encode(errors="surrogatepass")
    end: cython.int = len(encoded)
    count = 0
    while end:
        end = step_back(encoded, 0, end)
        count += 1
    return count


@cython.final
@cython.cclass
class Multiwords:
    """The rules of some conventions, ready for look-up. Whole forms are numbered before endings.

    The words of rule r are `parts[bounds[r]:bounds[r + 1]]`, and a part is one of:

    - WRITTEN, and where it starts and ends, in letters back from the end of the token;
    - STEM, which is the same but starts where the token does;
    - SPELLED, and the four offsets in `spellings` that bound its lower, title and upper case.
    """

    def __init__(self, conventions: Conventions) -> None:
        self.wholes = WordTable(capacity=len(conventions.multiwords))
        self.endings = WordTable(capacity=len(conventions.endings))
        self.longest_ending = max((len(form) for form, _ in conventions.endings), default=0)
        self.bare_endings = any(form.isalpha() for form, _ in conventions.endings)
        # Most tokens match no rule, and one glance at this table tells so.
        self.sieve = np.zeros(1 << 13, np.uint8)
        spellings = bytearray()
        parts = []
        bounds = [0]
        table: WordTable
        key: uint64_t
        for table, rules in (
            (self.wholes, conventions.multiwords),
            (self.endings, conventions.endings),
        ):
            for key, (form, words) in zip(keys_of([form for form, _ in rules]), rules, strict=True):
                if table.find_key(key) >= 0:
                    continue
                table.add_key(key)
                self.sieve[_sieve_slot(key)] = True
                if table is self.endings:
                    parts.append([STEM, 0, _letters(form), 0, 0])
                spans = align(form, words)
                if spans is None:
                    for word in words:
                        parts.append([SPELLED, len(spellings)])
                        for cased in (word, word.capitalize(), word.upper()):
                            spellings += cased.encode(errors="surrogatepass")
                            parts[len(parts) - 1].append(len(spellings))
                else:
                    for start, end in spans:
                        parts.append([WRITTEN, _letters(form[start:]), _letters(form[end:]), 0, 0])
                bounds.append(len(parts))
        self.spellings = bytes(spellings)
        self.parts = np.array(parts, np.int32).reshape(-1, 5)
        self.bounds = np.array(bounds, np.int32)

    def find(self, text: cython.p_const_uchar, token: PieceView) -> cython.int:
        """The rule for the whole token, or else for its longest ending, or -1."""
        rule: cython.int = -1
        if self.sieve[_sieve_slot(token.key)]:
            rule = self.wholes.find_key(token.key)
        if rule >= 0 or not (token.compound or self.bare_endings):
            return rule
        key: uint64_t = 0
        scale: uint64_t = 1
        end: cython.int = token.end
        _: cython.int
        for _ in range(self.longest_ending):
            start: cython.int = step_back(text, token.start, end)
            # The stem must be left, and must not end in a space.
            if start == token.start or text[start - 1] == ord(" "):
                break
            key += scale * fingerprint(text, start, end)
            scale, end = mix(scale, 0), start
            if self.sieve[_sieve_slot(key)] and self.endings.find_key(key) >= 0:
                rule = self.wholes.size + self.endings.find_key(key)
        return rule

    def applies(
        self,
        classifier: BoundaryClassifier,
        rule: cython.int,
        text: cython.p_const_uchar,
        token: PieceView,
    ) -> cython.bint:
        """Whether the token that a rule matches is several words here."""
        earlier, before, after, later = token - 2, token - 1, token + 1, token + 2
        before_class: uint64_t = classifier.word_class(before.key)
        after_class: uint64_t = classifier.word_class(after.key)
        ending: cython.int = self.parts[self.bounds[rule], 2] if rule >= self.wholes.size else 0
        stem_end: cython.int = letters_back(text, token, ending)
        features = cython.declare(
            uint64_t[14],
            [
                mix(rule, STARTS_MULTIWORD),
                token.key,
                mix(token.kind, before.kind == BLANK),
                classifier.word_class(token.key),
                classifier.word_class(fingerprint(text, token.start, stem_end)),
                before.key,
                after.key,
                before_class,
                after_class,
                mix(before_class, classifier.word_class(earlier.key)),
                mix(after_class, classifier.word_class(later.key)),
                mix(earlier.key, before_class),
                last_letters(text, before, 2),
                last_letters(text, after, 1),
            ],
        )
        return classifier.decide(STARTS_MULTIWORD, token.start, 2, features, 14)
