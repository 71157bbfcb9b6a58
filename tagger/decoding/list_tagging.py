"""From lists of words straight to pairs, tokens or probabilities, with no batch between.

Building a batch costs as much as tagging several sentences, and many callers bring only one.
"""

import cython
import numpy as np
from cython.cimports.cpython.exc import PyErr_Clear
from cython.cimports.cpython.list import PyList_GET_ITEM, PyList_GET_SIZE, PyList_New
from cython.cimports.cpython.ref import Py_XINCREF, PyObject
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.tagger.decoding.decoder import Decoder
from cython.cimports.tagger.model.words.respelling import Word
from cython.cimports.tagger.native import (
    PyObject_GC_UnTrack,
    ascii_data,
    ascii_size,
    is_ascii,
    is_str,
    list_set,
    prefetch,
    tuple_item,
    utf8_or_null,
)

from tagger.arrays import Longs, grown
from tagger.collector import Uncollected
from tagger.decoding.posteriors import distributions
from tagger.decoding.results import make_tokens
from tagger.model.model import Model

# Warming the decoder pays for this many sentences.
WARM_SENTENCES = 400
# Sentences are taken in blocks of about this many words. Each step over a block starts to load what
# the next will need, since waiting for memory would be most of the work.
BLOCK_WORDS = cython.declare(cython.int, 192)


@cython.final
@cython.cclass
class ListTagger:
    """One thread's workspace.

    Making a tuple costs as much as tagging a word, so each known word has two slots that keep its
    latest pairs. Slots 0 and 1 are for unknown words, and keep nothing.
    """

    decoder = cython.declare(Decoder, visibility="readonly")
    model: Model
    word_count: cython.int
    tag_of_state: cython.const_int[::1]
    tag_names: list
    slots: list
    # The block's words are held here, since another thread may change the caller's lists.
    words: list
    encoded: dict
    filled: cython.Py_ssize_t
    # For each word: its key in the vocabulary, its number there or -1, and its state.
    keys: cython.ulonglong[::1]
    numbers: cython.int[::1]
    path: cython.int[::1]
    # Only for tokens: whether it was guessed, and the analysis that a student chose.
    guessed: cython.uchar[::1]
    analyses: cython.int[::1]

    def __init__(self, model: Model) -> None:
        self.model, self.decoder = model, Decoder(model)
        self.tag_names = [model.tags[tag] for tag in model.tag_of_state.tolist()]
        self.word_count, self.tag_of_state = len(model.vocabulary.words), model.tag_of_state
        self.slots = [(None, None)] * (2 * self.word_count + 2)
        self.words, self.encoded, self.keys = [], {}, np.zeros(0, np.uint64)
        self._make_room(2 * BLOCK_WORDS)

    def all_pairs(self, sentences: list) -> list | None:
        """`pairs` for each sentence, or None if that fails for any."""
        if len(sentences) >= WARM_SENTENCES:
            self.decoder.warm()
        tagged: list = []
        bounds = cython.declare(cython.Py_ssize_t[65])
        k: cython.Py_ssize_t
        with Uncollected() as uncollected:
            while len(tagged) < len(sentences):
                count: cython.Py_ssize_t = 0
                self.filled = bounds[0] = 0
                while count < min(64, len(sentences) - len(tagged)) and self.filled < BLOCK_WORDS:
                    _expect(sentences, len(tagged) + count)
                    words = sentences[len(tagged) + count]
                    if type(words) is not list or not self._read(words):
                        return None
                    count += 1
                    bounds[count] = self.filled
                self._find()
                for k in range(count):
                    self._decode(bounds[k], bounds[k + 1])
                for k in range(count):
                    tagged.append(uncollected.hide(self._pairs(bounds[k], bounds[k + 1])))
        return tagged

    def pairs(self, words: list) -> list | None:
        """Each word with its Viterbi tag. Here and below, None means that some word is no str."""
        if not self._start(words):
            return None
        self._decode(0, self.filled)
        return self._pairs(0, self.filled)

    def tokens(self, words: list, layers: tuple, offsets: Longs | None = None) -> list | None:
        """Each word's `Token`, with its Viterbi tag and the named layers."""
        if not self._start(words):
            return None
        decoder, known = self.decoder, cython.address(self.numbers[0])
        words, values = self.words[: self.filled], {}
        # The path is turned from states into tags where it lies.
        tags: cython.p_int = cython.address(self.path[0])
        guessed: cython.p_uchar = cython.address(self.guessed[0])
        i: cython.Py_ssize_t
        for i in range(self.filled):
            guessed[i] = decoder.unlabelled[known[i] if known[i] >= 0 else self.word_count]
        decoder.decode(
            decoder.lattice, decoder.words, self.filled, known, cython.NULL, guessed, tags
        )
        for i in range(self.filled):
            tags[i] = self.tag_of_state[tags[i]]
        if layers:
            analyses = self.analyses if decoder.chooses_analyses else None
            if analyses is not None:
                chosen: cython.p_int = cython.address(self.analyses[0])
                decoder.rescorer.analyse(decoder.words, self.filled, known, tags, chosen)
            found = self.model.annotator.strings(words, self.path[: self.filled], layers, analyses)
            values = dict(zip(layers, found))  # noqa: B905
        bounds = [0, self.filled]
        return make_tokens(words, bounds, self.model.tags, self.path, self.guessed, values, offsets)

    def probabilities(self, words: list, given: cython.const_int[::1] = None) -> list | None:
        """Each word's distribution over tags. `given` has a tag to keep, or -1, for each."""
        if not self._start(words):
            return None
        decoder, known = self.decoder, cython.address(self.numbers[0])
        kept: cython.p_const_int = cython.NULL if given is None else cython.address(given[0])
        decoder.lattice.clear()
        decoder.decode(
            decoder.lattice, decoder.words, self.filled, known, kept, cython.NULL, cython.NULL
        )
        return distributions(self.model, decoder)

    @cython.cfunc
    def _start(self, words: list) -> cython.bint:
        """Make one sentence the block."""
        self.filled = 0
        if not self._read(words):
            return False
        self._find()
        return True

    @cython.cfunc
    def _read(self, words: list) -> cython.bint:
        """Add a sentence to the block, if `pairs` can take it."""
        length: cython.Py_ssize_t = len(words)
        if self.filled + length >= self.keys.shape[0]:
            self._make_room(self.filled + length + 1)
        i: cython.Py_ssize_t
        for i in range(length):
            word: cython.pointer[Word] = self.decoder.words + self.filled
            word.text = _utf8(words, i, cython.address(word.size))
            if word.text == cython.NULL and not self._read_odd(words, i, word):
                return False
            self.keys[self.filled] = self.decoder.known_words.expect(word.text, word.size)
            self.words[self.filled] = words[i]
            self.filled += 1
        return True

    @cython.cfunc
    def _read_odd(
        self, words: list, i: cython.Py_ssize_t, word: cython.pointer[Word]
    ) -> cython.bint:
        """A str with a lone surrogate has no UTF-8 of its own, so its bytes are held here."""
        if i >= len(words) or type(words[i]) is not str:
            return False
        text: bytes = words[i].encode(errors="surrogatepass")
        self.encoded[self.filled] = text
        word.text, word.size = text, len(text)
        return True

    @cython.cfunc
    def _make_room(self, size: cython.Py_ssize_t) -> cython.int:
        self.keys = grown(self.keys, size)
        self.numbers, self.path, self.analyses = np.zeros((3, self.keys.shape[0]), np.int32)
        self.guessed = np.zeros(self.keys.shape[0], np.uint8)
        self.words += [None] * (self.keys.shape[0] - len(self.words))
        return self.decoder.make_room(self.keys.shape[0])

    @cython.cfunc
    @cython.exceptval(check=False)
    def _find(self) -> cython.void:
        i: cython.Py_ssize_t
        for i in range(self.filled):
            word: Word = self.decoder.words[i]
            self.numbers[i] = self.decoder.known_words.find_expected(
                self.keys[i], word.text, word.size
            )
            self.decoder.expect(word, self.numbers[i])
            prefetch(PySequence_Fast_ITEMS(self.slots) + 2 * self.numbers[i] + 2)

    @cython.cfunc
    def _decode(self, first: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.int:
        i: cython.Py_ssize_t
        for i in range(first, stop):
            pair = PyList_GET_ITEM(self.slots, 2 * self.numbers[i] + 2)
            prefetch(pair)
        return self.decoder.decode(
            self.decoder.lattice,
            self.decoder.words + first,
            stop - first,
            cython.address(self.numbers[first]),
            cython.NULL,
            cython.NULL,
            cython.address(self.path[first]),
        )

    @cython.cfunc
    def _pairs(self, first: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> list:
        pairs: list = PyList_New(stop - first)
        i: cython.Py_ssize_t
        for i in range(first, stop):
            tag = PyList_GET_ITEM(self.tag_names, self.path[i])
            slot: cython.Py_ssize_t = 2 * self.numbers[i] + 2
            slot += tuple_item(PyList_GET_ITEM(self.slots, slot), 1) != tag
            if slot < 2 or tuple_item(PyList_GET_ITEM(self.slots, slot), 1) != tag:
                slot &= ~1
                self._make_pair(i, slot)
            pair = PyList_GET_ITEM(self.slots, slot)
            Py_XINCREF(pair)
            list_set(pairs, i - first, pair)
        return pairs

    @cython.cfunc
    def _make_pair(self, i: cython.Py_ssize_t, slot: cython.Py_ssize_t) -> cython.int:
        pair = (self.words[i], self.tag_names[self.path[i]])
        # Two strings cannot form a cycle, so the garbage collector need never visit them.
        PyObject_GC_UnTrack(pair)
        self.slots[slot], self.slots[slot + 1] = pair, self.slots[slot]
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
