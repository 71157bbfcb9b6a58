"""The words that a model knows, grouped in families that differ only in case."""

import cython
import numpy as np
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.model.hashing import window
from cython.cimports.tagger.model.words.dictionary import Dictionary, Listing
from cython.cimports.tagger.model.words.spelling import Spelling

from tagger.corpus.batch import Spans
from tagger.lattice.lattice import Columns
from tagger.model.settings import Settings
from tagger.model.words.dictionary import DictionaryTables

CASINGS = cython.declare(cython.int, 3)
# A second tag is part of a word's habits when it is at least this common beside the first.
SECOND_TAG_SHARE = cython.declare(cython.double, 0.1)
# So many of the tags of a lemma's known forms are kept.
LEMMA_TAGS = 3


@cython.final
@cython.cclass
class Vocabulary:
    """`family_tags[family, casing]` are a word's two commonest tags, or -1 where there is none.

    `lower_case_words[family]` is the number of its member with no capital, or -1. `headwords`
    numbers the dictionary's lemmas that known words have, and `inflections[that number]` are pairs
    of a tag that those words have and their family, or -1 if they are of several.

    Most keys that are looked up are no family's. `sieve` is a Bloom filter that says so quickly.
    """

    def __init__(
        self,
        words: Spans,
        word_tags: Columns,
        settings: Settings | None = None,
        dictionary: DictionaryTables | None = None,
    ) -> None:
        self.dotless_i = bool(settings and settings.dotless_i)
        self.dictionary = Dictionary(dictionary) if dictionary else None
        self.words = WordTable.of(words)
        self.families = WordTable(capacity=len(words))
        self.sieve = np.zeros(len(words) // 3 + 1, np.uint64)
        self.family_of, self.capital_of, self.ending_of = np.zeros((3, len(words)), np.int32)
        self.family_tags = np.full((len(words), CASINGS, 2), -1, np.int16)
        self.lower_case_words = np.full(len(words), -1, np.int32)
        rows = len(words) if dictionary else 0
        self.headwords = WordTable(capacity=rows)
        self.inflections = np.full((rows, LEMMA_TAGS, 2), -1, np.int32)
        usual_tags: cython.int[:, ::1] = _usual_tags(*word_tags)
        spelling: Spelling = Spelling(self.dotless_i)
        word: cython.int
        for word in range(self.words.size):
            self.spell(word, spelling)
            key: cython.ulonglong = spelling.prefixes[spelling.length]
            self.sieve[window(key, self.sieve.shape[0])] |= _bits(key)
            family: cython.int = self.families.add_key(key)
            self.family_of[word] = family
            self.ending_of[word] = spelling.ending
            self.capital_of[word] = spelling.capital
            if self.family_tags[family, spelling.casing, 0] < 0:
                self.family_tags[family, spelling.casing, 0] = usual_tags[word, 0]
                self.family_tags[family, spelling.casing, 1] = usual_tags[word, 1]
            if not spelling.casing:
                self.lower_case_words[family] = word
            if self.dictionary is not None and usual_tags[word, 0] >= 0:
                _note_inflection(self, spelling, family, usual_tags[word, 0])

    def spell(self, word: cython.int, spelling: Spelling) -> None:
        start: cython.longlong = self.words.offsets[word]
        spelling.read(cython.address(self.words.text[start]), self.words.offsets[word + 1] - start)

    def family(self, spelling: Spelling) -> cython.int:
        return self._find(spelling.prefixes[spelling.length])

    def lists_in_lower_case(self, spelling: Spelling) -> cython.bint:
        if self.dictionary is None:
            return False
        listing: Listing = self.dictionary.find(spelling.prefixes[spelling.length])
        best: cython.int = self.dictionary.best_entry(listing, 0)
        return best >= 0 and self.dictionary.entry(best).casing == 0

    def _find(self, key: cython.ulonglong) -> cython.int:
        if ~self.sieve[window(key, self.sieve.shape[0])] & _bits(key):
            return -1
        return self.families.find_key(key)

    def family_tag(self, family_key: cython.ulonglong) -> cython.int:
        """The commonest tag of the family's member with the fewest capitals, or -1."""
        family: cython.int = self._find(family_key)
        casing: cython.int
        if family >= 0:
            for casing in range(CASINGS):
                if self.family_tags[family, casing, 0] >= 0:
                    return self.family_tags[family, casing, 0]
        return -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bits(key: cython.ulonglong) -> cython.ulonglong:
    one: cython.ulonglong = 1
    return one << (key & 63) | one << (key >> 6 & 63)


@cython.cfunc
def _note_inflection(
    vocabulary: Vocabulary, word: Spelling, family: cython.int, tag: cython.int
) -> cython.int:
    dictionary: Dictionary = vocabulary.dictionary
    listing: Listing = dictionary.find(word.prefixes[word.length])
    best: cython.int = dictionary.best_entry(listing, word.casing)
    if best < 0:
        return 0
    row: cython.int = vocabulary.headwords.add_key(dictionary.entry(best).headword)
    at: cython.int
    for at in range(vocabulary.inflections.shape[1]):
        pair: cython.p_int = cython.address(vocabulary.inflections[row, at, 0])
        if pair[0] < 0 or pair[0] == tag:
            pair[0], pair[1] = tag, family if pair[0] < 0 or pair[1] == family else -1
            break
    return 0


def _usual_tags(
    bounds: cython.const_longlong[::1],
    tags: cython.const_int[::1],
    counts: cython.const_double[::1],
) -> cython.int[:, ::1]:
    usual: cython.int[:, ::1] = np.full((bounds.shape[0] - 1, 2), -1, np.int32)
    word: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for word in range(usual.shape[0]):
        most: cython.double = 0
        second: cython.double = 0
        for at in range(bounds[word], bounds[word + 1]):
            if counts[at] > most:
                usual[word, 1], second = usual[word, 0], most
                usual[word, 0], most = tags[at], counts[at]
            elif counts[at] > second:
                usual[word, 1], second = tags[at], counts[at]
        if second < SECOND_TAG_SHARE * most:
            usual[word, 1] = -1
    return usual
