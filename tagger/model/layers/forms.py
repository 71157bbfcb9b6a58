"""The distinct pairs of a word and a tag in some text. Most work is done once for each pair."""

import cython
import numpy as np
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.model.layers.forms import AHEAD, PREFIXES, SUFFIXES, Form
from cython.cimports.tagger.model.words.respelling import Respeller
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.model.words.word import Word

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.corpus.splice import take
from tagger.model.layers.parameters import Keys


@cython.final
@cython.cclass
class Forms:
    """Token i has the form `ids[i]`. Form k is `words[k]` with `tags[k]`.

    It is built from distinct, canonical words, and each token's word and tag. `word_ids[k]` is
    the place of a form's word among those.
    """

    def __init__(self, words: Spans, word_ids: Ints, tags: Ints) -> None:
        self.ids, firsts = _number_pairs(word_ids, tags, len(words))
        self.word_ids, self.tags, self.size = word_ids[firsts], tags[firsts], len(firsts)
        self.words = take(words, self.word_ids)
        self.text, self.starts, self.ends = words.data, self.words.starts, self.words.ends
        self.memory = np.zeros((self.size + 2 * AHEAD) * cython.sizeof(Form) // 8, np.uint64)
        memory: cython.ulonglong[::1] = self.memory
        self.items = cython.cast(cython.pointer[Form], cython.address(memory[0]))
        form_tags: cython.const_int[::1] = self.tags
        spelling: Spelling = Spelling()
        number: cython.Py_ssize_t
        at: cython.int
        with cython.nogil:
            for number in range(self.size):
                self.spell(number, spelling)
                form: cython.pointer[Form] = self.items + number
                form.family = form.lemma = spelling.prefixes[spelling.length]
                form.shape = spelling.shape
                form.tag, form.casing = form_tags[number], spelling.casing
                for at in range(SUFFIXES):
                    form.suffixes[at] = spelling.suffixes[min(at + 1, spelling.length)]
                for at in range(PREFIXES):
                    form.prefixes[at] = spelling.prefixes[min(at + 1, spelling.length)]

    def endings(self, size: cython.int) -> Keys:
        """The hash of so many last letters of each form."""
        keys: cython.ulonglong[::1] = np.zeros(self.size, np.uint64)
        number: cython.Py_ssize_t
        for number in range(self.size if size else 0):
            keys[number] = self.items[number].suffixes[size - 1]
        return np.asarray(keys)

    def spell(self, form: cython.Py_ssize_t, spelling: Spelling) -> None:
        spelling.read(self.text + self.starts[form], self.ends[form] - self.starts[form])


def _number_pairs(
    words: cython.const_int[::1], tags: cython.const_int[::1], word_count: int
) -> tuple[Ints, Ints]:
    """The number of each token's pair, and the first token of each pair."""
    ids: cython.int[::1] = np.empty(words.shape[0], np.int32)
    firsts: cython.int[::1] = np.empty(words.shape[0], np.int32)
    # The pairs of a word form a linked list.
    heads: cython.int[::1] = np.full(word_count, -1, np.int32)
    links: cython.int[:, ::1] = np.empty((words.shape[0], 2), np.int32)
    size: cython.int = 0
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(words.shape[0]):
            link: cython.p_int = cython.address(heads[words[i]])
            while link[0] >= 0 and links[link[0], 0] != tags[i]:
                link = cython.address(links[link[0], 1])
            if link[0] < 0:
                link[0], firsts[size], links[size, 0], links[size, 1] = size, i, tags[i], -1
                size += 1
            ids[i] = link[0]
    return np.asarray(ids), np.asarray(firsts)[:size]


def canonical_words(words: Spans, respeller: Respeller) -> Spans:
    if words.data.isascii() and b"&" not in words.data:
        return words
    text: cython.p_const_uchar = words.data
    starts: cython.const_int[:] = words.starts
    ends: cython.const_int[:] = words.ends
    table: WordTable = WordTable(capacity=len(words))
    numbers: cython.int[::1] = np.empty(len(words), np.int32)
    word = cython.declare(Word)
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(numbers.shape[0]):
            word.text, word.size = text + starts[i], ends[i] - starts[i]
            respeller.respell(cython.address(word))
            numbers[i] = table.add(word.text, word.size)
    return take(table.spans(), np.asarray(numbers))


def families_of(words: Spans) -> tuple[Keys, Ints]:
    """The hash of each word's letters in lower case, and its casing."""
    text: cython.p_const_uchar = words.data
    starts: cython.const_int[:] = words.starts
    ends: cython.const_int[:] = words.ends
    keys: cython.ulonglong[::1] = np.empty(len(words), np.uint64)
    casings: cython.int[::1] = np.empty(len(words), np.int32)
    spelling: Spelling = Spelling()
    i: cython.Py_ssize_t
    for i in range(keys.shape[0]):
        spelling.read(text + starts[i], ends[i] - starts[i])
        keys[i], casings[i] = spelling.prefixes[spelling.length], spelling.casing
    return np.asarray(keys), np.asarray(casings)


def with_tags(keys: Keys, tags: cython.const_int[::1]) -> Keys:
    """Hashes that stand for a key and a tag together."""
    mixed: cython.ulonglong[::1] = keys.copy()
    i: cython.Py_ssize_t
    for i in range(mixed.shape[0]):
        mixed[i] = mix(mixed[i], tags[i])
    return np.asarray(mixed)
