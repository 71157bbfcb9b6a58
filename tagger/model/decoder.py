"""From words to their lattice."""

import cython
import numpy as np
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.lattice.search import LatticeSearch
from cython.cimports.tagger.machine import prefetch
from cython.cimports.tagger.model.emissions import Emissions
from cython.cimports.tagger.model.network.rescoring import Rescorer

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans
from tagger.model.canonical import canonical, is_inert
from tagger.model.model import Model

# The cache of unknown words starts afresh when it is full, which bounds its memory.
CACHE_WORDS = cython.declare(cython.int, 65_536)
CACHE_WORD_BYTES = cython.declare(cython.int, 64)
AHEAD = cython.declare(cython.int, 8)
# A larger table would not stay in the processor's cache.
WARM_BYTES = 4 << 20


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
                        guessed[i] = self.add(data + starts[i], size, known[i])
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

    def add(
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

    def _add_in_context(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, known: cython.int
    ) -> cython.int:
        """The rescorer needs the word's canonical spelling, which no cache keeps."""
        if known < 0 or self.lexicon_words.find(word, size) >= 0:
            return self._add_afresh(word, size, -1)
        self.lattice.copy_column(self.known_columns, known)
        self.rescorer.note(word, size, known, self.lattice)
        return self.unlabelled[known]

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

    def _add_afresh(
        self, word: cython.p_const_uchar, size: cython.Py_ssize_t, given: cython.int
    ) -> cython.int:
        if _all_inert(word, size, cython.address(self.inert[0])):
            return self._add_canonical(word, size, given)
        return self._add_respelled(word, size, given)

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
