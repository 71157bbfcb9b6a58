"""The distinct pairs of a word and a tag in some text. Most work is done once for each pair."""

# Some attributes are declared only in the .pxd file.
# mypy: disable-error-code="attr-defined"

import cython
import numpy as np
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.model.layers.forms import PREFIXES, SUFFIXES, Form
from cython.cimports.tagger.model.words.respelling import Respeller, Word
from cython.cimports.tagger.model.words.spelling import Spelling

from tagger.arrays import Ints, grown
from tagger.corpus.batch import Spans
from tagger.model.layers.parameters import Keys


@cython.final
@cython.cclass
class Forms:
    """One thread's numbering of the pairs that it has met, with what their spelling says."""

    def __init__(self, dotless_i: bool) -> None:
        self.dotless_i, self.spelling = dotless_i, Spelling(dotless_i)
        self.words, self.respeller = WordTable(), Respeller()
        self.heads = np.zeros(0, np.int32)
        self.memory = np.zeros((0, cython.sizeof(Form) // 8), np.uint64)
        self._make_room()

    def number(self, words: Spans, tags: cython.const_int[::1], ids: cython.int[::1]) -> None:
        """Fill `ids` with the form of each word and its tag."""
        text: cython.p_const_uchar = words.data
        starts: cython.const_int[:] = words.starts
        ends: cython.const_int[:] = words.ends
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(starts.shape[0]):
                ids[i] = self.add(text + starts[i], ends[i] - starts[i], tags[i])

    def endings(self, size: cython.int) -> Keys:
        """The hash of so many last letters of each form."""
        keys: cython.ulonglong[::1] = np.zeros(self.size, np.uint64)
        number: cython.Py_ssize_t
        for number in range(self.size if size else 0):
            keys[number] = self.items[number].suffixes[size - 1]
        return np.asarray(keys)

    def lemmas(self) -> Keys:
        """The hash of each form's lemma."""
        return np.array([self.items[number].lemma for number in range(self.size)], np.uint64)

    def clear(self) -> None:
        self.words.clear()
        self.heads[:], self.size = 0, 0

    def add(
        self, text: cython.p_const_uchar, size: cython.Py_ssize_t, tag: cython.int
    ) -> cython.int:
        word: cython.int = self.words.add(text, size)
        number: cython.int = self.heads[word] - 1
        while number >= 0 and self.items[number].tag != tag:
            number = self.items[number].next - 1
        return number if number >= 0 else self._add_form(word, tag)

    def typed(self, form: cython.Py_ssize_t) -> Word:
        offsets: cython.p_longlong = cython.address(self.words.offsets[self.items[form].word])
        return Word(text=cython.address(self.words.text[offsets[0]]), size=offsets[1] - offsets[0])

    def canonical(self, form: cython.Py_ssize_t) -> Word:
        """It lasts until the next call."""
        word: Word = self.typed(form)
        self.respeller.respell(cython.address(word))
        return word

    def spell(self, form: cython.Py_ssize_t) -> None:
        word: Word = self.canonical(form)
        self.spelling.read(word.text, word.size)

    def _add_form(self, word: cython.int, tag: cython.int) -> cython.int:
        if self.size + 1 >= self.memory.shape[0]:
            with cython.gil:
                self._make_room()
        form: cython.pointer[Form] = self.items + self.size
        form.word, form.tag, form.next = word, tag, self.heads[word]
        self.spell(self.size)
        length: cython.int = self.spelling.length
        form.family = form.lemma = self.spelling.prefixes[length]
        form.shape, form.casing = self.spelling.shape, self.spelling.casing
        form.paradigm = cython.NULL
        form.lemma_ending, form.edit, form.cut, form.listed_edit = 0, 0, 0, 0
        at: cython.int
        for at in range(SUFFIXES):
            form.suffixes[at] = self.spelling.suffixes[min(at + 1, length)]
        for at in range(PREFIXES):
            form.prefixes[at] = self.spelling.prefixes[min(at + 1, length)]
        self.size += 1
        self.heads[word] = self.size
        return self.size - 1

    def _make_room(self) -> cython.int:
        self.memory = grown(self.memory, 256)
        self.heads = grown(self.heads, self.memory.shape[0])
        self.items = cython.cast(cython.pointer[Form], cython.address(self.memory[0, 0]))
        return 0


def families_of(words: Spans, dotless_i: bool = False) -> tuple[Keys, Ints]:
    """The hash of each word's letters in lower case, and its casing."""
    text: cython.p_const_uchar = words.data
    starts: cython.const_int[:] = words.starts
    ends: cython.const_int[:] = words.ends
    keys: cython.ulonglong[::1] = np.empty(len(words), np.uint64)
    casings: cython.int[::1] = np.empty(len(words), np.int32)
    spelling: Spelling = Spelling(dotless_i)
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
