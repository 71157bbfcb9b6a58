"""A word's candidate states and their emission weights.

P(tag | word) blends the word's counts with the guesser's opinion, so that a rare word can take a
tag it was never seen with. By Bayes' rule, P(word | state) is proportional to that over P(state).
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple
from unicodedata import category

import cython
import numpy as np
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.model.guesser import Guesser, extract
from cython.cimports.tagger.model.hashing import MAX_FEATURES, MAX_SCORES
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.model.words.vocabulary import Vocabulary
from cython.cimports.tagger.native import Py_UNICODE_ISALPHA, Py_UNICODE_ISDIGIT

from tagger.arrays import Doubles, Floats
from tagger.lattice.lattice import Columns
from tagger.model.counts import Counts
from tagger.model.lexicon import Lexicon
from tagger.model.settings import Settings
from tagger.model.states import StateMap

# The least probability of a tag that the user allows, or of any tag when pruning is off.
SLIGHT = cython.declare(cython.float, 1e-7)
# Tags that are nearly as likely as the best pass the limit on candidates, but never this one.
MAX_TIED = cython.declare(cython.int, 96)
# The guesser has seen few capitals that only start a sentence, so it leaves names some share of any
# word that has one. A share under this is shrunk further.
LIKELY_NAME = cython.declare(cython.float, 0.33)
# Marks are looked for among the words of up to this many bytes, which any one character fits in.
MAX_MARK_BYTES = 4
# A tag with less than this share of a class belongs to an oddity in it, such as % among the stops.
ODD_SHARE = 0.05
# The group of the words of several marks.
RUNS = "runs"


class Marks:
    """The tags of punctuation marks and symbols that training never saw.

    The guesser learns from rare words, and a corpus has few rare marks. Its common ones show more.
    """

    def __init__(self, counts: Counts) -> None:
        self._counts = counts

    def correct(self, first: str, guess: Floats) -> None:
        """Change the guess for a word with no letter or digit, given its `first` character."""
        if (group := next(filter(self._shares.__contains__, _groups(first)), None)) is None:
            return
        shares = self._shares[group]
        # A run that starts with a known mark may be that mark, or be like other runs, as :-) is.
        as_run = guess * (self._shares.get(RUNS, shares) > 0) if group == first else 0
        guess[:] = (as_run + shares) / (np.sum(as_run) + 1)

    @cached_property
    def _shares(self) -> dict[str, Doubles]:
        """P(tag | group), for each group that has a known mark."""
        words, (bounds, tags, seen) = self._counts.words, self._counts.word_tags
        groups: dict[str, Doubles] = {}
        # Most words start with an ASCII letter or digit, and reading those would delay short jobs.
        initials = np.frombuffer(words.data + b" ", "S1")[words.starts]
        possible = ~np.char.isalnum(initials) & (words.ends - words.starts <= MAX_MARK_BYTES)
        for word in np.flatnonzero(possible).tolist():
            text = words.data[words.starts[word] : words.ends[word]].decode(errors="replace")
            own = slice(bounds[word], bounds[word + 1])
            if text and all(map(_groups, text)) and seen[own].any():
                for group in _groups(text) if len(text) == 1 else [RUNS]:
                    counted = groups.setdefault(group, np.zeros(len(self._counts.tags)))
                    counted[tags[own]] += seen[own]
        for counted in groups.values():
            counted[counted < ODD_SHARE * counted.max()] = 0
            counted /= counted.sum()
        return groups


class EmissionTables(NamedTuple):
    vocabulary: Vocabulary
    guesser: Guesser
    word_tags: Columns
    state_map: StateMap
    state_priors: Doubles
    # For each tag: 0 if its words have capitals of their own, as names do, and up to 1 if not.
    lower_case_rates: Doubles
    marks: Marks


@cython.final
@cython.cclass
class Emissions:
    """One thread's workspace: `consider` a word, perhaps `restrict` it, then `add_column`."""

    def __init__(self, tables: EmissionTables, settings: Settings) -> None:
        self.vocabulary, self.guesser = tables.vocabulary, tables.guesser
        self.count_bounds, self.count_tags, self.counts = tables.word_tags
        self.family_rows, self.ending_rows, self.state_table = tables.state_map
        self.inverse_priors = 1 / tables.state_priors
        self.guess_weight, self.floor = settings.guess_weight, settings.candidate_floor
        self.max_candidates = settings.max_candidates
        self.spelling = Spelling(self.vocabulary.dotless_i)
        self.follows_lower_case = settings.follows_lower_case
        self.lower_case_rates = tables.lower_case_rates
        self.marks = tables.marks if settings.marks_by_class else None
        self.shares, self.lower_case_shares = np.zeros((2, self.state_table.shape[1]), np.float32)

    def of_known_words(self, count: cython.int) -> Lattice:
        """A column for each of the vocabulary's first words."""
        lattice: Lattice = Lattice()
        words = self.vocabulary.words
        word: cython.int
        for word in range(min(count, words.size)):
            start: cython.longlong = words.offsets[word]
            self.consider(cython.address(words.text[start]), words.offsets[word + 1] - start, word)
            self.add_column(lattice, self.floor)
        return lattice

    def of_lexicon(self, lexicon: Lexicon) -> Lattice:
        """A column for each word of the lexicon, with all its allowed tags and no others."""
        lattice: Lattice = Lattice()
        data: cython.p_const_uchar = lexicon.words.data
        starts: cython.const_int[:] = lexicon.words.starts
        ends: cython.const_int[:] = lexicon.words.ends
        known: cython.const_int[::1] = self.vocabulary.words.number(lexicon.words)
        bounds: cython.const_longlong[::1] = lexicon.bounds
        tags: cython.const_int[::1] = lexicon.tags
        word: cython.Py_ssize_t
        for word in range(known.shape[0]):
            self.consider(data + starts[word], ends[word] - starts[word], known[word])
            self.restrict(cython.address(tags[bounds[word]]), bounds[word + 1] - bounds[word])
            self.add_column(lattice, 0)
        return lattice

    def consider(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, known: cython.int
    ) -> cython.int:
        """Set `shares` to P(tag | word). `known` is the word's number in the vocabulary, or -1."""
        shares: cython.p_float = cython.address(self.shares[0])
        self.spelling.read(word, size)
        self._guess(shares)
        if self.spelling.casing and self.follows_lower_case and self._consider_lower_case():
            self._follow_lower_case()
            self.spelling.read(word, size)
        new: cython.bint = known < 0 or self.count_bounds[known] == self.count_bounds[known + 1]
        if new and self.marks is not None and _lacks_letters(self.spelling):
            with cython.gil:
                self.marks.correct(chr(self.spelling.letters[0]), np.asarray(self.shares))
        self._add_counts(known, shares)
        return 0

    def _guess(self, shares: cython.p_float) -> None:
        keys = cython.declare(cython.ulonglong[MAX_FEATURES])
        self.guesser.guess(keys, extract(self.spelling, self.vocabulary, keys), shares)

    def _add_counts(self, known: cython.int, shares: cython.p_float) -> None:
        if known < 0:
            return
        total: cython.double = self.guess_weight
        at: cython.Py_ssize_t
        for at in range(self.count_bounds[known], self.count_bounds[known + 1]):
            total += self.counts[at]
        guess_share: cython.float = self.guess_weight / total
        for at in range(self.shares.shape[0]):
            shares[at] *= guess_share
        for at in range(self.count_bounds[known], self.count_bounds[known + 1]):
            shares[self.count_tags[at]] += self.counts[at] / total

    def _consider_lower_case(self) -> cython.bint:
        """If the word is known or listed in lower case, respell it so and set those shares."""
        family: cython.int = self.vocabulary.family(self.spelling)
        known: cython.int = self.vocabulary.lower_case_words[family] if family >= 0 else -1
        if known < 0 and not self.vocabulary.lists_in_lower_case(self.spelling):
            return False
        self.spelling.drop_capitals()
        self._guess(cython.address(self.lower_case_shares[0]))
        self._add_counts(known, cython.address(self.lower_case_shares[0]))
        return True

    def _follow_lower_case(self) -> None:
        """A capital may only mark the start of a sentence, or a heading.

        So each tag gives up some of its share to the tags of the word in lower case: the more, the
        more often its words are in lower case. Names and German nouns give up nothing.
        """
        given_up: cython.float = 0
        tag: cython.Py_ssize_t
        for tag in range(self.shares.shape[0]):
            part: cython.float = self.shares[tag] * self.lower_case_rates[tag]
            self.shares[tag] -= part
            given_up += part
        kept: cython.float = min(max(1 - given_up, 0) / LIKELY_NAME, 1)
        given_up = 1 - kept * (1 - given_up)
        for tag in range(self.shares.shape[0]):
            self.shares[tag] = kept * self.shares[tag] + given_up * self.lower_case_shares[tag]

    def restrict(self, allowed: cython.p_const_int, count: cython.Py_ssize_t) -> None:
        """Rule out every tag but the allowed ones, which are in rising order."""
        passed: cython.Py_ssize_t = 0
        total: cython.float = 0
        tag: cython.Py_ssize_t
        for tag in range(self.shares.shape[0]):
            if passed < count and allowed[passed] == tag:
                self.shares[tag] = max(self.shares[tag], SLIGHT)
                total += self.shares[tag]
                passed += 1
            else:
                self.shares[tag] = -1
        for tag in range(count):
            self.shares[allowed[tag]] /= total

    def add_column(self, lattice: Lattice, floor: cython.double) -> cython.int:
        """Add the states whose tags are at least `floor` times as likely as the best."""
        tag_count: cython.Py_ssize_t = self.shares.shape[0]
        best: cython.float = 0
        tag: cython.Py_ssize_t
        for tag in range(tag_count):
            best = max(best, self.shares[tag])
        least: cython.float = best * floor
        count: cython.int = 0
        while True:
            count = 0
            for tag in range(tag_count):
                count += self.shares[tag] >= least
            if count <= self.max_candidates or least == 0 or least == best:
                break
            if 2 * least > best and count <= MAX_TIED:
                break
            least = min(2 * least, best)
        count = min(count, MAX_TIED) if least else count
        family: cython.int = self.vocabulary.family(self.spelling)
        row: cython.int = self.family_rows[family] if family >= 0 else 0
        if not row and self.spelling.ending < self.ending_rows.shape[0]:
            row = self.ending_rows[self.spelling.ending]
        row += self.spelling.capital
        # Listing the tags without a branch is quicker than mispredicting one.
        chosen = cython.declare(cython.short[MAX_SCORES])
        listed: cython.int = 0
        for tag in range(tag_count):
            chosen[listed] = tag
            listed += self.shares[tag] >= least
        lattice.reserve(count)
        for listed in range(count):
            state: cython.int = self.state_table[row, chosen[listed]]
            share: cython.float = max(self.shares[chosen[listed]], SLIGHT)
            lattice.add(state, share * self.inverse_priors[state])
        lattice.close_column()
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _lacks_letters(word: Spelling) -> cython.bint:
    """Whether it has something, but no letter or digit."""
    at: cython.int
    for at in range(word.length):
        if Py_UNICODE_ISALPHA(word.letters[at]) or Py_UNICODE_ISDIGIT(word.letters[at]):
            return False
    return word.length > 0


def _groups(character: str) -> list[str]:
    """The mark itself and its ever wider Unicode classes, or nothing if it is no mark."""
    kind = category(character)
    if kind[0] not in "PS":
        return []
    # Languages differ in which quotation marks open and which close.
    kind = "Pi" if kind == "Pf" or character == '"' else kind
    return [character, kind, f"{kind[0]}*", "**"]
