"""P(tag | spelling) for words that are rare or new, by logistic regression on hashed features.

A feature's key picks a window in one table of small integers, and the window holds its weight for
each tag. Windows overlap, but nearly all weights are 0, so features seldom disturb each other. In
return a guess needs no search and no branch: it adds up a few dozen short vectors.

A key is a 64-bit hash of a feature's kind and its value. No kind belongs to one language. Saved
models depend on the keys, so a kind may be added but never redefined.
"""

from itertools import groupby
from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import ilogb
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.model.hashing import LANES, MAX_FEATURES, MAX_SCORES, mix, window
from cython.cimports.tagger.model.words.dictionary import PARADIGM_EDITS, Entry, Listing
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.model.words.vocabulary import Vocabulary

from tagger.arrays import Bytes, Doubles, Longs
from tagger.model.words.canonical import canonical
from tagger.model.words.spelling import stand_ins

STEPS_PER_NAT = 24
# A tag this many nats under the best gets probability 0.
HOPELESS = 14

SUFFIX = cython.declare(cython.int, 1)
PREFIX = cython.declare(cython.int, 2)
SHAPE = cython.declare(cython.int, 3)
LENGTH = cython.declare(cython.int, 4)
CASED_SUFFIX = cython.declare(cython.int, 5)
CASED_RELATIVE = cython.declare(cython.int, 6)
STEM_AND_ENDING = cython.declare(cython.int, 7)
LAST_PART = cython.declare(cython.int, 8)
STEM = cython.declare(cython.int, 9)
RELATIVE = cython.declare(cython.int, 10)
NO_RELATIVE = cython.declare(cython.int, 11)
FIRST_PART = cython.declare(cython.int, 12)
BOTH_PARTS = cython.declare(cython.int, 13)
INNER_TRIGRAM = cython.declare(cython.int, 14)
LISTED = cython.declare(cython.int, 15)
UNLISTED = cython.declare(cython.int, 16)
EDIT = cython.declare(cython.int, 17)
LEMMA_ENDING = cython.declare(cython.int, 18)
PARADIGM = cython.declare(cython.int, 19)
LEMMA_TAG = cython.declare(cython.int, 20)
NEW_LEMMA = cython.declare(cython.int, 21)
OTHER_ENTRY = cython.declare(cython.int, 22)
PARADIGM_SIZE = cython.declare(cython.int, 23)
EDIT_IN_PARADIGM = cython.declare(cython.int, 24)

# So many of a word's entries beside its best are looked at.
OTHER_ENTRIES = cython.declare(cython.int, 3)

# How `tagger explain` puts each kind; `find_clues` fills in the fields. Equal ones are added up.
WORDING = {
    SUFFIX: "ends in “{suffix}”",
    CASED_SUFFIX: "ends in “{suffix}”",
    PREFIX: "starts with “{prefix}”",
    SHAPE: "has the shape {shape}",
    LENGTH: "has length {size}",
    STEM: "is “{stem}” ({tag}) + “{suffix}”",
    STEM_AND_ENDING: "is “{stem}” ({tag}) + “{suffix}”",
    RELATIVE: "is known {casing} as {tag}",
    CASED_RELATIVE: "is known {casing} as {tag}",
    NO_RELATIVE: "is known in no other casing",
    FIRST_PART: "has the first part “{prefix}” ({tag})",
    LAST_PART: "has the last part “{rest}” ({tag})",
    BOTH_PARTS: "joins those two kinds of part",
    INNER_TRIGRAM: "contains “{rest:.3}”",
    LISTED: "is in the dictionary",
    UNLISTED: "is not in the dictionary",
    EDIT: "has that ending in place of its listed lemma's",
    EDIT_IN_PARADIGM: "has that ending in place of its listed lemma's",
    PARADIGM_SIZE: "has a listed lemma that inflects in that way",
    LEMMA_ENDING: "has a listed lemma with that ending",
    PARADIGM: "has a listed lemma that inflects in that way",
    LEMMA_TAG: "shares a lemma with a known {tag}",
    NEW_LEMMA: "shares its lemma with no known word",
    OTHER_ENTRY: "has another entry in the dictionary",
}
CASINGS = ("in lower case", "capitalised", "in capitals")


class GuesserWeights(NamedTuple):
    """Both are in steps of 1 / STEPS_PER_NAT, the bias times 4."""

    bias: Bytes
    table: Bytes


@cython.final
@cython.cclass
class Guesser:
    def __init__(self, weights: GuesserWeights) -> None:
        self.tag_count = len(weights.bias)
        self.windows = len(weights.table) - self.tag_count
        self.table = np.append(weights.table, np.zeros(LANES, np.int8))
        self.bias = np.append(4 * weights.bias.astype(np.int16), np.zeros(LANES, np.int16))
        nats = np.append(np.arange(HOPELESS * STEPS_PER_NAT) / STEPS_PER_NAT, np.inf)
        self.exponentials = np.exp(-nats).astype(np.float32)

    def guess(
        self, keys: cython.p_const_ulonglong, count: cython.int, shares: cython.p_float
    ) -> None:
        """Write P(tag | the features with these keys) to `shares`."""
        scores = cython.declare(cython.short[MAX_SCORES])
        sums = cython.declare(cython.short[LANES])
        weights = cython.declare(cython.schar[LANES])
        block: cython.Py_ssize_t
        tag: cython.Py_ssize_t
        feature: cython.int
        for block in range((self.tag_count + LANES - 1) // LANES):
            table: cython.p_const_schar = cython.address(self.table[block * LANES])
            memcpy(sums, cython.address(self.bias[block * LANES]), 2 * LANES)
            for feature in range(count):
                # Without this copy, compilers swap the loops and lose the vector instructions.
                memcpy(weights, table + window(keys[feature], self.windows), LANES)
                for tag in range(LANES):
                    sums[tag] += weights[tag]
            memcpy(cython.address(scores[block * LANES]), sums, 2 * LANES)
        best: cython.short = -32768
        for tag in range(self.tag_count):
            best = max(best, scores[tag])
        total: cython.float = 0
        for tag in range(self.tag_count):
            shares[tag] = self.exponentials[min(best - scores[tag], self.exponentials.shape[0] - 1)]
            total += shares[tag]
        total = 1 / total
        for tag in range(self.tag_count):
            shares[tag] *= total


def extract(word: Spelling, vocabulary: Vocabulary, keys: cython.p_ulonglong) -> cython.int:
    """Write the word's keys and return how many there are, as each function that it calls does."""
    keys[0] = _key(word, SHAPE, word.shape, 0, 0)
    keys[1] = _key(word, LENGTH, min(word.length, 12), word.length, 0)
    count: cython.int = 2
    count += _affixes(word, keys + count)
    count += _inner_trigrams(word, keys + count)
    count += _stems(word, vocabulary, keys + count)
    count += _other_casings(word, vocabulary, keys + count)
    count += _parts(word, vocabulary, keys + count)
    if vocabulary.dictionary is not None:
        count += _listing(word, vocabulary, keys + count)
    return count


def features_of(words: cython.const_int[::1], vocabulary: Vocabulary) -> tuple[Longs, Longs]:
    """The features of known words, end to end, and the bounds of each word's."""
    keys: cython.ulonglong[::1] = np.empty((words.shape[0] + 1) * MAX_FEATURES, np.uint64)
    bounds: cython.longlong[::1] = np.zeros(words.shape[0] + 1, np.int64)
    spelling: Spelling = Spelling(vocabulary.dotless_i)
    i: cython.Py_ssize_t
    for i in range(words.shape[0]):
        vocabulary.spell(words[i], spelling)
        bounds[i + 1] = bounds[i] + extract(spelling, vocabulary, cython.address(keys[bounds[i]]))
    return np.asarray(keys)[: bounds[words.shape[0]]].view(np.int64), np.asarray(bounds)


def _key(
    word: Spelling, kind: cython.int, value: cython.ulonglong, size: cython.int, tag: cython.int
) -> cython.ulonglong:
    """`size` and `tag` serve only to fill in the kind's WORDING, if the word is taking notes."""
    if word.notes:
        word.notes[0], word.notes[1], word.notes[2] = kind, size, tag
        word.notes += 3
    return mix(mix(0, kind), value)


def _affixes(word: Spelling, keys: cython.p_ulonglong) -> cython.int:
    count: cython.int = 0
    size: cython.int
    for size in range(1, min(word.length, 6) + 1):
        keys[count] = _key(word, SUFFIX, word.suffixes[size], size, 0)
        count += 1
        if size <= 5:
            keys[count] = _key(word, PREFIX, word.prefixes[size], size, 0)
            count += 1
        if size <= 3:
            keys[count] = _key(word, CASED_SUFFIX, mix(word.suffixes[size], word.casing), size, 0)
            count += 1
    return count


def _stems(word: Spelling, vocabulary: Vocabulary, keys: cython.p_ulonglong) -> cython.int:
    """The tags of the two longest known words that this one is made of, with an ending."""
    count: cython.int = 0
    size: cython.int
    for size in range(1, min(word.length - 3, 6) + 1):
        tag: cython.int = vocabulary.family_tag(word.prefixes[word.length - size])
        if tag >= 0:
            keys[count] = _key(word, STEM_AND_ENDING, mix(word.suffixes[size], tag), size, tag)
            if count:
                return count + 1
            keys[1] = _key(word, STEM, mix(word.casing, tag), size, tag)
            count = 2
    return count


def _other_casings(word: Spelling, vocabulary: Vocabulary, keys: cython.p_ulonglong) -> cython.int:
    family: cython.int = vocabulary.family(word)
    count: cython.int = 0
    casing: cython.int
    for casing in range(vocabulary.family_tags.shape[1] if family >= 0 else 0):
        tag: cython.int = vocabulary.family_tags[family, casing, 0]
        if tag >= 0 and casing != word.casing:
            second: cython.int = vocabulary.family_tags[family, casing, 1]
            both: cython.ulonglong = mix(3 * word.casing + casing, tag)
            keys[count] = _key(word, RELATIVE, tag, casing, tag)
            keys[count + 1] = _key(word, CASED_RELATIVE, both, casing, tag)
            keys[count + 2] = _key(word, CASED_RELATIVE, mix(both, second), casing, tag)
            count += 3
    if count == 0:
        keys[0] = _key(word, NO_RELATIVE, word.casing, 0, 0)
    return max(count, 1)


def _parts(word: Spelling, vocabulary: Vocabulary, keys: cython.p_ulonglong) -> cython.int:
    """The tags of the first and last parts of a compound."""
    if not word.last_part_start:
        return 0
    last_key: cython.ulonglong = 0
    at: cython.int
    for at in range(word.last_part_start, word.length):
        last_key = mix(last_key, word.letters[at])
    first: cython.int = vocabulary.family_tag(word.prefixes[word.first_part_end])
    last: cython.int = vocabulary.family_tag(last_key)
    keys[0] = _key(word, FIRST_PART, first, word.first_part_end, first)
    keys[1] = _key(word, LAST_PART, last, word.last_part_start, last)
    keys[2] = _key(word, BOTH_PARTS, mix(mix(0, first), last), 0, 0)
    return 3


def _inner_trigrams(word: Spelling, keys: cython.p_ulonglong) -> cython.int:
    """Where suffixes pile up, the telling one is often not the last."""
    count: cython.int = 0
    at: cython.int
    for at in range(max(1, word.length - 9), word.length - 3):
        trigram: cython.ulonglong = word.letters[at]
        trigram = (trigram << 21 | word.letters[at + 1]) << 21 | word.letters[at + 2]
        keys[count] = _key(word, INNER_TRIGRAM, trigram, at, 0)
        count += 1
    return count


def _listing(word: Spelling, vocabulary: Vocabulary, keys: cython.p_ulonglong) -> cython.int:
    """What the dictionary says of the word: much of its best entry, and a little of the others."""
    listing: Listing = vocabulary.dictionary.find(word.prefixes[word.length])
    best: cython.int = vocabulary.dictionary.best_entry(listing, word.casing)
    if best < 0:
        keys[0] = _key(word, UNLISTED, word.casing, 0, 0)
        return 1
    entry: Entry = vocabulary.dictionary.entry(best)
    count: cython.int = _inflection(word, entry, keys)
    count += _lemma_tags(word, vocabulary, entry, keys + count)
    casings: cython.int = 0
    others: cython.int = 0
    number: cython.int
    for number in range(listing.first, listing.stop):
        other: Entry = vocabulary.dictionary.entry(number)
        casings |= 1 << other.casing
        if number != best and others < OTHER_ENTRIES:
            kind: cython.ulonglong = mix(mix(0, other.paradigm.word_class), other.paradigm.edits[0])
            keys[count + others] = _key(word, OTHER_ENTRY, mix(kind, other.edit), 0, 0)
            others += 1
    count += others
    inflects: cython.bint = entry.paradigm.size > 1
    keys[count] = _key(word, LISTED, mix(mix(0, 8 * word.casing + casings), inflects), 0, 0)
    return count + 1


def _inflection(word: Spelling, entry: Entry, keys: cython.p_ulonglong) -> cython.int:
    """How the word differs from its lemma, and how that lemma ends and inflects."""
    # A capitalised word may be a name whatever the dictionary says, so it has features of its own.
    word_class: cython.ulonglong = mix(mix(0, word.capital), entry.paradigm.word_class)
    size: cython.int = ilogb(entry.paradigm.size + 0.5)
    keys[0] = _key(word, EDIT, mix(word_class, entry.edit), 0, 0)
    keys[1] = _key(word, PARADIGM_SIZE, mix(word_class, size), 0, 0)
    edits: cython.ulonglong = 0
    at: cython.int
    for at in range(PARADIGM_EDITS):
        edits = mix(edits, entry.paradigm.edits[at])
    keys[2] = _key(word, PARADIGM, edits, 0, 0)
    keys[3] = _key(word, EDIT_IN_PARADIGM, mix(mix(0, entry.paradigm.edits[0]), entry.edit), 0, 0)
    count: cython.int = 4
    # The lemma's last one, two and three letters. Each starts at a byte that is not 10xxxxxx.
    ending: cython.ulonglong = mix(0, size // 2)
    at = entry.lemma_size
    while at and count < 7:
        at -= 1
        ending = mix(ending, entry.lemma[at])
        if entry.lemma[at] & 0xC0 != 0x80:
            keys[count] = _key(word, LEMMA_ENDING, ending, 0, 0)
            count += 1
    return count


def _lemma_tags(
    word: Spelling, vocabulary: Vocabulary, entry: Entry, keys: cython.p_ulonglong
) -> cython.int:
    """The tags of the other known words that have the entry's lemma."""
    row: cython.int = vocabulary.headwords.find_key(entry.headword)
    family: cython.int = vocabulary.family(word)
    count: cython.int = 0
    at: cython.int
    for at in range(vocabulary.inflections.shape[1] if row >= 0 and entry.lemma_size else 0):
        tag: cython.int = vocabulary.inflections[row, at, 0]
        if tag >= 0 and (family < 0 or vocabulary.inflections[row, at, 1] != family):
            keys[count] = _key(word, LEMMA_TAG, mix(mix(word.capital, 0), tag), 0, tag)
            keys[count + 1] = _key(word, LEMMA_TAG, mix(mix(2, tag), entry.edit), 0, tag)
            count += 2
    if count == 0:
        keys[0] = _key(word, NEW_LEMMA, word.casing, 0, 0)
    return max(count, 1)


class Clues(NamedTuple):
    """Each array is [tag]. `shares` is the softmax of `bias` plus all the `weights`, in nats."""

    shares: Doubles
    bias: Doubles
    weights: dict[str, Doubles]


def find_clues(model: Any, word: str) -> Clues:
    """What the guesser of a `Model` sees in one word, spelled out for people."""
    guesser: Guesser = model.emission_tables.guesser
    spelling: Spelling = Spelling(model.vocabulary.dotless_i)
    keys = cython.declare(cython.ulonglong[MAX_FEATURES])
    notes: cython.int[:, ::1] = np.zeros((MAX_FEATURES, 3), np.int32)
    shares: cython.float[::1] = np.zeros(guesser.tag_count, np.float32)
    word = canonical(word)
    data: bytes = word.encode(errors="surrogatepass")
    spelling.read(data, len(data))
    spelling.notes = cython.address(notes[0, 0])
    count: cython.int = extract(spelling, model.vocabulary, keys)
    guesser.guess(keys, count, cython.address(shares[0]))

    letters = "".join(map(chr, np.asarray(spelling.letters)[: spelling.length].tolist()))
    shape = "".join([kind for kind, _ in groupby(stand_ins(word))])
    table = np.asarray(guesser.table)
    weights: dict[str, Doubles] = {}
    for feature in range(count):
        kind, size, tag = notes[feature]
        wording = WORDING[kind].format(
            size=size,
            shape=shape,
            prefix=letters[:size],
            rest=letters[size:],
            stem=letters[: len(letters) - size],
            suffix=letters[len(letters) - size :],
            casing=CASINGS[size % len(CASINGS)],
            tag=model.tags[tag] if tag >= 0 else "unknown",
        )
        first = window(keys[feature], guesser.windows)
        steps = table[first : first + guesser.tag_count]
        weights[wording] = weights.get(wording, 0) + steps / STEPS_PER_NAT
    bias = np.asarray(guesser.bias)[: guesser.tag_count] / STEPS_PER_NAT
    return Clues(np.asarray(shares, np.float64), bias, weights)
