"""From words to their lattice, and from lists of words straight to their tags."""

import cython
import numpy as np
from cython.cimports.cpython.exc import PyErr_Clear
from cython.cimports.cpython.list import PyList_GET_ITEM, PyList_New
from cython.cimports.cpython.ref import Py_XINCREF, PyObject
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.hmm.lattice import Lattice
from cython.cimports.tagger.hmm.lattice_search import LatticeSearch
from cython.cimports.tagger.machine import prefetch
from cython.cimports.tagger.model.emissions import Emissions
from cython.cimports.tagger.model.python_api import (
    PyObject_GC_UnTrack,
    ascii_data,
    ascii_size,
    is_ascii,
    is_str,
    list_set,
    utf8_or_null,
)
from cython.cimports.tagger.model.rescoring import Rescorer

from tagger.arrays import Flags, Ints, grown
from tagger.corpus.batch import Spans
from tagger.model.canonical import canonical, is_inert
from tagger.model.model import Model

# The cache of unknown words starts afresh when it is full, which bounds its memory.
CACHE_WORDS = cython.declare(cython.int, 65_536)
CACHE_WORD_BYTES = cython.declare(cython.int, 64)
AHEAD = cython.declare(cython.int, 8)
# Warming pays for this many sentences, and for tables that the cache can hold.
WARM_SENTENCES, WARM_BYTES = 400, 4 << 20


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _all_inert(
    word: cython.p_const_uchar, size: cython.Py_ssize_t, inert: cython.p_const_uchar
) -> cython.bint:
    """Whether each character is ASCII, or is below U+10000 and is marked in `inert`."""
    at: cython.Py_ssize_t = 0
    while at < size:
        first: cython.int = word[at]
        if first < 0x80:
            at += 1
        elif first < 0xE0 and at + 1 < size:
            if not inert[(first & 0x1F) << 6 | word[at + 1] & 0x3F]:
                return False
            at += 2
        elif first < 0xF0 and at + 2 < size:
            if not inert[(first & 0x0F) << 12 | (word[at + 1] & 0x3F) << 6 | word[at + 2] & 0x3F]:
                return False
            at += 3
        else:
            return False
    return True


@cython.final
@cython.cclass
class Decoder:
    """One thread's workspace."""

    lattice = cython.declare(Lattice, visibility="readonly")
    search = cython.declare(LatticeSearch, visibility="readonly")
    emissions: Emissions
    # Only a model of the accurate preset has one.
    rescorer: Rescorer
    known_words: WordTable
    known_columns: Lattice
    unlabelled: cython.const_uchar[::1]
    lexicon_words: WordTable
    lexicon_columns: Lattice
    cached_words: WordTable
    cached_columns: Lattice
    cached_guessed: cython.uchar[::1]
    inert: cython.uchar[::1]
    tag_names: list
    recent_pairs: list
    recent_states: cython.short[::1]
    # The Viterbi state of each word of a sentence, and its number in the vocabulary or -1.
    path: cython.int[::1]
    numbers: cython.int[::1]

    def __init__(self, model: Model) -> None:
        settings = model.parameters.settings
        self.lattice = Lattice(capacity=256)
        self.search = LatticeSearch(model.search_automaton, settings.beam)
        self.emissions = Emissions(model.emission_tables, settings)
        if network := model.parameters.network:
            self.rescorer = Rescorer(network, model.context_tables, settings)
        self.known_words, self.known_columns = model.vocabulary.words, model.known_columns
        self.unlabelled = model.unlabelled.view(np.uint8)
        self.lexicon_words, self.lexicon_columns = model.lexicon_words, model.lexicon_columns
        self.cached_words, self.cached_columns = WordTable(capacity=4096), Lattice(capacity=4096)
        self.cached_guessed = np.zeros(CACHE_WORDS, np.uint8)
        self.inert = np.zeros(0x10000, np.uint8)
        self.tag_names = [model.tags[tag] for tag in model.tag_of_state.tolist()]
        self.recent_pairs = [None] * (2 * len(self.known_words) + 2)
        self.recent_states = np.full(len(self.recent_pairs), -1, np.int16)
        self.path, self.numbers = np.zeros((2, 256), np.int32)

    def fill(self, words: Spans, bounds: Ints, given: Ints | None = None) -> Flags:
        """Give `lattice` a column for each word, and say which words were guessed.

        Sentence k spans `bounds[k]` to `bounds[k + 1]`. A word whose `given` tag is not -1 has
        that tag as its only candidate.
        """
        return self._read(words, bounds, given)

    def best_states(
        self, words: Spans, bounds: Ints, given: Ints | None = None
    ) -> tuple[Ints, Flags]:
        """The Viterbi state of each word, and what `fill` returns.

        Searching each sentence as soon as it is read keeps its lattice in the processor's cache.
        """
        path = np.empty(len(words), np.int32)
        return path, self._read(words, bounds, given, path)

    def _read(
        self,
        words: Spans,
        bounds: cython.const_int[::1],
        given: cython.const_int[::1] = None,
        path: cython.int[::1] = None,
    ) -> Flags:
        data: cython.p_const_uchar = words.data
        starts: cython.const_int[:] = words.starts
        ends: cython.const_int[:] = words.ends
        guessed: cython.uchar[::1] = np.empty(len(words), np.uint8)
        known: cython.const_int[::1] = self.known_words.number(words)
        column_bounds: cython.p_longlong = cython.address(self.known_columns.bounds[0])
        constrained: cython.bint = given is not None
        searching: cython.bint = path is not None
        k: cython.Py_ssize_t
        i: cython.Py_ssize_t
        with cython.nogil:
            self.lattice.clear()
            for k in range(bounds.shape[0] - 1):
                for i in range(bounds[k], bounds[k + 1]):
                    if i + 2 * AHEAD < known.shape[0]:
                        # Fetch the bounds of a later word's column, and the next one's contents.
                        prefetch(column_bounds + max(known[i + 2 * AHEAD], 0))
                        soon: cython.Py_ssize_t = column_bounds[max(known[i + AHEAD], 0)]
                        prefetch(cython.address(self.known_columns.states[soon]))
                        prefetch(cython.address(self.known_columns.weights[soon]))
                    size: cython.Py_ssize_t = ends[i] - starts[i]
                    if constrained and given[i] >= 0:
                        guessed[i] = self._add_afresh(data + starts[i], size, given[i])
                    else:
                        guessed[i] = self._add(data + starts[i], size, known[i])
                if self.rescorer is not None:
                    self.rescorer.rescore(self.lattice)
                if searching:
                    self.search.viterbi(
                        self.lattice, 0, self.lattice.length, cython.address(path[bounds[k]])
                    )
                    self.lattice.clear()
        return np.asarray(guessed).view(np.bool_)

    def warm(self) -> None:
        """Read through the tables, to bring them into the processor's cache.

        That is many times quicker than meeting each cache line by chance, and takes a quarter off
        the time of the first 25,000 words.
        """
        vocabulary, known = self.emissions.vocabulary, self.known_columns
        for table in (
            *self.search.automaton,
            self.emissions.guesser.table,
            vocabulary.families.slots,
            vocabulary.family_tags,
            known.bounds[: known.length],
            known.states[: known.filled],
            known.weights[: known.filled],
            self.known_words.text,
            self.known_words.offsets,
            self.known_words.slots,
        ):
            if table.nbytes < WARM_BYTES:
                np.asarray(table).view(np.uint8).ravel()[::64].max(initial=0)

    def all_pairs(self, sentences: list) -> list | None:
        """`pairs` for each sentence, or None if that fails for any."""
        tagged: list = []
        if len(sentences) >= WARM_SENTENCES:
            self.warm()
        for words in sentences:
            pairs = self.pairs(words) if type(words) is list else None
            if pairs is None:
                return None
            tagged.append(pairs)
        return tagged

    @cython.ccall
    def pairs(self, words: list) -> list | None:
        """Each word with its Viterbi tag, or None unless all are plain, well-formed strings."""
        length: cython.Py_ssize_t = len(words)
        if length >= self.path.shape[0]:
            self.path, self.numbers = grown(self.path, length + 1), grown(self.numbers, length + 1)
        self.lattice.clear()
        text: cython.p_const_char
        size: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(length):
            # Another thread could shorten the list.
            word: cython.pointer[PyObject] = (
                PyList_GET_ITEM(words, i) if i < len(words) else cython.NULL
            )
            if word == cython.NULL or not is_str(word):
                return None
            if is_ascii(word):
                text, size = ascii_data(word), ascii_size(word)
            elif (text := utf8_or_null(word, cython.address(size))) == cython.NULL:
                PyErr_Clear()
                return None
            spelled = cython.cast(cython.p_const_uchar, text)
            self.numbers[i] = self.known_words.find(spelled, size)
            self._add(spelled, size, self.numbers[i])
        if self.rescorer is not None:
            self.rescorer.rescore(self.lattice)
        self.search.viterbi(self.lattice, 0, length, cython.address(self.path[0]))
        pairs: list = PyList_New(length)
        for i in range(length):
            # Making a tuple costs as much as tagging a word, so known words reuse their last two.
            state: cython.int = self.path[i]
            slot: cython.Py_ssize_t = 2 * self.numbers[i] + 2
            slot += state != self.lattice.states[self.lattice.bounds[i]]
            if slot < 2 or self.recent_states[slot] != state:
                self._make_pair(words, i, slot)
            pair: cython.pointer[PyObject] = PyList_GET_ITEM(self.recent_pairs, slot)
            Py_XINCREF(pair)
            list_set(pairs, i, pair)
        return pairs

    @cython.cfunc
    @cython.boundscheck(True)
    def _make_pair(self, words: list, i: cython.Py_ssize_t, slot: cython.Py_ssize_t) -> cython.int:
        pair = (words[i], self.tag_names[self.path[i]])
        # Two strings cannot form a cycle, so the garbage collector need never visit them.
        PyObject_GC_UnTrack(pair)
        self.recent_pairs[slot], self.recent_states[slot] = pair, self.path[i]
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, known: cython.int
    ) -> cython.int:
        """Add the word's column. `known` is its number, or -1. Return 1 if guessed."""
        if self.rescorer is not None:
            return self._add_in_context(word, size, known)
        if self.lexicon_words.size and (listed := self.lexicon_words.find(word, size)) >= 0:
            return self.lattice.copy_column(self.lexicon_columns, listed)
        if known < 0:
            return self._add_unknown(word, size)
        self.lattice.copy_column(self.known_columns, known)
        return self.unlabelled[known]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add_in_context(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, known: cython.int
    ) -> cython.int:
        """The rescorer needs the word's canonical spelling, which no cache keeps."""
        if known < 0 or self.lexicon_words.find(word, size) >= 0:
            return self._add_afresh(word, size, -1)
        self.lattice.copy_column(self.known_columns, known)
        self.rescorer.note(word, size, known, self.lattice)
        return self.unlabelled[known]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add_unknown(self, word: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.int:
        number: cython.int = self.cached_words.find(word, size)
        if number >= 0:
            self.lattice.copy_column(self.cached_columns, number)
            return self.cached_guessed[number]
        guessed: cython.int = self._add_afresh(word, size, -1)
        if size <= CACHE_WORD_BYTES:
            if self.cached_words.size == CACHE_WORDS:
                self.cached_words.clear()
                self.cached_columns.clear()
            self.cached_columns.copy_column(self.lattice, self.lattice.length - 1)
            self.cached_guessed[self.cached_words.add(word, size)] = guessed
        return guessed

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add_afresh(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, given: cython.int
    ) -> cython.int:
        if _all_inert(word, size, cython.address(self.inert[0])):
            return self._add_canonical(word, size, given)
        return self._add_respelled(word, size, given)

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def _add_respelled(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, given: cython.int
    ) -> cython.int:
        """Threads queue here for the GIL, so note which characters need not come again."""
        text: str = word[:size].decode("utf-8", "surrogatepass")
        for character in text:
            if 0x80 <= ord(character) < 0x10000 and not self.inert[ord(character)]:
                self.inert[ord(character)] = is_inert(character)
        plain: bytes = canonical(text).encode("utf-8", "surrogatepass")
        return self._add_canonical(plain, len(plain), given)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add_canonical(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, given: cython.int
    ) -> cython.int:
        known: cython.int = self.known_words.find(word, size)
        listed: cython.int = self.lexicon_words.find(word, size)
        if given >= 0:
            self.emissions.consider(word, size, known)
            self.emissions.restrict(cython.address(given), 1)
            self.emissions.add_column(self.lattice, 0)
        elif listed >= 0:
            self.lattice.copy_column(self.lexicon_columns, listed)
        else:
            self.emissions.consider(word, size, known)
            self.emissions.add_column(self.lattice, self.emissions.floor)
        if self.rescorer is not None:
            self.rescorer.note(word, size, known, self.lattice)
        return listed < 0 and (known < 0 or self.unlabelled[known])
