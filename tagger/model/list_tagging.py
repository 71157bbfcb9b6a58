"""From lists of words straight to lists of (word, tag) pairs: the path behind `tag_sents`."""

import cython
import numpy as np
from cython.cimports.cpython.exc import PyErr_Clear
from cython.cimports.cpython.list import PyList_GET_ITEM, PyList_GET_SIZE, PyList_New
from cython.cimports.cpython.ref import Py_XINCREF, PyObject
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.tagger.gc_api import PyObject_GC_UnTrack
from cython.cimports.tagger.machine import prefetch
from cython.cimports.tagger.model.decoder import Decoder
from cython.cimports.tagger.model.python_api import (
    ascii_data,
    ascii_size,
    is_ascii,
    is_str,
    list_set,
    utf8_or_null,
)
from cython.cimports.tagger.model.word import Word

from tagger.arrays import grown
from tagger.collector import Uncollected
from tagger.model.model import Model

# Warming the decoder pays for this many sentences.
WARM_SENTENCES = 400


@cython.final
@cython.cclass
class ListTagger:
    """One thread's workspace.

    Making a tuple costs as much as tagging a word, so each known word has two slots that keep its
    latest pairs. Slots 0 and 1 are for unknown words, and keep nothing.
    """

    decoder = cython.declare(Decoder, visibility="readonly")
    tag_names: list
    slot_pairs: list
    slot_states: cython.short[::1]
    # The sentence's words are held here, since another thread may change the caller's list.
    words: list
    # For each word: its number in the vocabulary or -1, and its state.
    numbers: cython.int[::1]
    path: cython.int[::1]

    def __init__(self, model: Model) -> None:
        self.decoder = Decoder(model)
        self.tag_names = [model.tags[tag] for tag in model.tag_of_state.tolist()]
        self.slot_pairs = [None] * (2 * len(model.vocabulary.words) + 2)
        self.slot_states = np.full(len(self.slot_pairs), -1, np.int16)
        self.words = [None] * 256
        self.numbers, self.path = np.zeros((2, 256), np.int32)

    def all_pairs(self, sentences: list) -> list | None:
        """`pairs` for each sentence, or None if that fails for any."""
        if len(sentences) >= WARM_SENTENCES:
            self.decoder.warm()
        tagged: list = []
        k: cython.Py_ssize_t
        with Uncollected() as uncollected:
            for k, words in enumerate(sentences):
                _expect(sentences, k)
                pairs = self.pairs(words) if type(words) is list else None
                if pairs is None:
                    return None
                tagged.append(uncollected.hide(pairs))
        return tagged

    @cython.ccall
    def pairs(self, words: list) -> list | None:
        """Each word with its Viterbi tag, or None unless all are plain, well-formed strings."""
        length: cython.Py_ssize_t = len(words)
        if length >= self.path.shape[0]:
            self.numbers, self.path = grown(self.numbers, length + 1), grown(self.path, length + 1)
            self.words = [None] * self.path.shape[0]
            self.decoder.make_room(self.path.shape[0])
        if not self._decode(words, length):
            return None
        pairs: list = PyList_New(length)
        firsts: cython.p_longlong = cython.address(self.decoder.lattice.bounds[0])
        i: cython.Py_ssize_t
        for i in range(length):
            slot: cython.Py_ssize_t = 2 * self.numbers[i] + 2
            slot += self.path[i] != self.decoder.lattice.states[firsts[i]]
            if slot < 2 or self.slot_states[slot] != self.path[i]:
                self._make_pair(i, slot)
            pair: cython.pointer[PyObject] = PyList_GET_ITEM(self.slot_pairs, slot)
            Py_XINCREF(pair)
            list_set(pairs, i, pair)
        return pairs

    @cython.cfunc
    def _decode(self, words: list, length: cython.Py_ssize_t) -> cython.bint:
        decoder: Decoder = self.decoder
        numbers: cython.p_int = cython.address(self.numbers[0])
        i: cython.Py_ssize_t
        for i in range(length):
            word: cython.pointer[Word] = decoder.words + i
            word.text = _utf8(words, i, cython.address(word.size))
            if word.text == cython.NULL:
                return False
            self.words[i] = words[i]
            numbers[i] = decoder.known_words.find(word.text, word.size)
        path: cython.p_int = cython.address(self.path[0])
        decoder.decode(decoder.lattice, length, numbers, cython.NULL, cython.NULL, path)
        return True

    @cython.cfunc
    def _make_pair(self, i: cython.Py_ssize_t, slot: cython.Py_ssize_t) -> cython.int:
        pair = (self.words[i], self.tag_names[self.path[i]])
        # Two strings cannot form a cycle, so the garbage collector need never visit them.
        PyObject_GC_UnTrack(pair)
        self.slot_pairs[slot], self.slot_states[slot] = pair, self.path[i]
        return 0


@cython.cfunc
def _expect(sentences: list, k: cython.Py_ssize_t) -> cython.int:
    """Start to load the sentences after k. A caller's strings lie all over memory."""
    i: cython.Py_ssize_t
    if k + 3 >= len(sentences):
        return 0
    prefetch(PyList_GET_ITEM(sentences, k + 3))
    later, words = sentences[k + 2], sentences[k + 1]
    if type(later) is list and type(words) is list:
        prefetch(PySequence_Fast_ITEMS(later))
        for i in range(PyList_GET_SIZE(words)):
            word: cython.p_char = cython.cast(cython.p_char, PyList_GET_ITEM(words, i))
            prefetch(word)
            # Its characters follow its header, most often in the next cache line.
            prefetch(word + 56)
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _utf8(words: list, i: cython.Py_ssize_t, size: cython.p_Py_ssize_t) -> cython.p_const_uchar:
    """Word i's bytes, or NULL. The length is checked, since another thread may change the list."""
    if i >= len(words) or not is_str(PyList_GET_ITEM(words, i)):
        return cython.NULL
    word: cython.pointer[PyObject] = PyList_GET_ITEM(words, i)
    if is_ascii(word):
        size[0] = ascii_size(word)
        return cython.cast(cython.p_const_uchar, ascii_data(word))
    text = utf8_or_null(word, size)
    if text == cython.NULL:
        PyErr_Clear()
    return cython.cast(cython.p_const_uchar, text)
