"""From words to their lattice, and to its best path."""

import cython
import numpy as np
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.lattice.forward_backward import ForwardBackward
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.lattice.viterbi import Viterbi
from cython.cimports.tagger.model.emissions import Emissions
from cython.cimports.tagger.model.words.respelling import Respeller, Word
from cython.cimports.tagger.native import prefetch

from tagger.arrays import Flags, Ints, grown
from tagger.corpus.batch import Spans
from tagger.model.model import Model

# The cache of unknown words starts afresh when it is full, which bounds its memory.
MAX_CACHED_WORDS = cython.declare(cython.int, 65_536)
MAX_CACHED_WORD_BYTES = cython.declare(cython.int, 64)
# The tables' entries for so many words past the sentence in hand are on their way.
AHEAD = cython.declare(cython.int, 16)
# A larger table would not stay in the processor's cache.
WARM_BYTES = 4 << 20


@cython.final
@cython.cclass
class Decoder:
    """One thread's workspace."""

    def __init__(self, model: Model) -> None:
        settings = model.parameters.settings
        self.viterbi = Viterbi(model.search_automaton, settings.beam)
        self.forward_backward = ForwardBackward(model.search_automaton, settings.beam)
        self.emissions = Emissions(model.emission_tables, settings)
        self.respeller, self.rescorer = Respeller(), model.new_rescorer()
        self.chooses_analyses = getattr(self.rescorer, "chooses_analyses", False)
        self.known_words, self.known_columns = model.vocabulary.words, model.ready_columns
        # Its last entry is for unknown words.
        self.unlabelled = np.append(model.unlabelled, True).view(np.uint8)
        self.lexicon_words, self.lexicon_columns = model.lexicon_words, model.lexicon_columns
        self.cached_words, self.cached_columns = WordTable(capacity=4096), Lattice(capacity=4096)
        self.lattice = Lattice(capacity=256)
        self.storage = np.zeros((0, cython.sizeof(Word)), np.uint8)
        self.make_room(256)

    def fill(self, words: Spans, bounds: Ints, given: Ints | None = None) -> tuple[Lattice, Flags]:
        """A lattice with a column for each word, and which words were guessed.

        Sentence k spans `bounds[k]` to `bounds[k + 1]`. A word whose `given` tag is not -1 has
        that tag as its only candidate.
        """
        lattice = Lattice(capacity=len(words))
        return lattice, self._read(lattice, words, bounds, given)

    def best_states(
        self, words: Spans, bounds: Ints, given: Ints | None = None
    ) -> tuple[Ints, Flags]:
        """The Viterbi state of each word, and which words were guessed.

        Searching each sentence as soon as it is read keeps its lattice in the processor's cache.
        """
        path = np.empty(len(words), np.int32)
        return path, self._read(self.lattice, words, bounds, given, path)

    def analyses(
        self, words: Spans, bounds: cython.const_int[::1], tags: cython.const_int[::1]
    ) -> Ints:
        """If it `chooses_analyses`: that of each word that has these tags, or else -1."""
        data: cython.p_const_uchar = words.data
        starts: cython.const_int[:] = words.starts
        ends: cython.const_int[:] = words.ends
        known: cython.const_int[::1] = self.known_words.number(words)
        chosen: cython.int[::1] = np.empty(len(words), np.int32)
        self.make_room(np.diff(bounds).max(initial=0))
        k: cython.Py_ssize_t
        i: cython.Py_ssize_t
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                first: cython.Py_ssize_t = bounds[k]
                for i in range(first, bounds[k + 1]):
                    self.words[i - first] = Word(text=data + starts[i], size=ends[i] - starts[i])
                self.rescorer.analyse(  # type: ignore[union-attr]
                    self.words,
                    bounds[k + 1] - first,
                    cython.address(known[first]),
                    cython.address(tags[first]),
                    cython.address(chosen[first]),
                )
        return np.asarray(chosen)

    def _read(
        self,
        lattice: Lattice,
        words: Spans,
        bounds: cython.const_int[::1],
        given: cython.const_int[::1] = None,
        path: cython.int[::1] = None,
    ) -> Flags:
        data: cython.p_const_uchar = words.data
        starts: cython.const_int[:] = words.starts
        ends: cython.const_int[:] = words.ends
        known: cython.const_int[::1] = self.known_words.number(words)
        guessed: cython.uchar[::1] = np.take(self.unlabelled, known)
        constrained: cython.bint = given is not None
        searching: cython.bint = path is not None
        self.make_room(np.diff(bounds).max(initial=0))
        k: cython.Py_ssize_t
        i: cython.Py_ssize_t
        expected: cython.Py_ssize_t = 0
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                first: cython.Py_ssize_t = bounds[k]
                stop: cython.Py_ssize_t = bounds[k + 1]
                for i in range(expected, min(stop + AHEAD, known.shape[0])):
                    self.expect(Word(text=data + starts[i], size=ends[i] - starts[i]), known[i])
                expected = stop + AHEAD
                for i in range(first, stop):
                    self.words[i - first] = Word(text=data + starts[i], size=ends[i] - starts[i])
                self.decode(
                    lattice,
                    self.words,
                    stop - first,
                    cython.address(known[first]),
                    cython.address(given[first]) if constrained else cython.NULL,
                    cython.address(guessed[first]),
                    cython.address(path[first]) if searching else cython.NULL,
                )
        return np.asarray(guessed).view(np.bool_)

    def make_room(self, length: cython.Py_ssize_t) -> cython.int:
        """Let `words` hold a sentence of that length."""
        if length > self.storage.shape[0]:
            self.storage = grown(self.storage, length)
            self.words = cython.cast(cython.pointer[Word], cython.address(self.storage[0, 0]))
        return 0

    def expect(self, word: Word, known: cython.int) -> None:
        """Start to load what `decode` will first need of a word."""
        if 0 <= known < self.known_columns.length:
            prefetch(cython.address(self.known_columns.bounds[known]))
            if self.rescorer is not None:
                self.rescorer.expect(known)
        else:
            self.cached_words.expect(word.text, word.size)

    def decode(
        self,
        lattice: Lattice,
        words: cython.pointer[cython.const[Word]],
        length: cython.Py_ssize_t,
        known: cython.p_const_int,
        given: cython.p_const_int,
        guessed: cython.p_uchar,
        path: cython.p_int,
    ) -> cython.int:
        """Add a column for each word, rescore them, and search them if there is a `path`.

        `known` has each word's number in the vocabulary, or -1. `guessed` is corrected for words
        that are respelled or in the lexicon. It and `given` may be NULL. A search empties the
        lattice first.
        """
        plain: cython.bint = not given and not self.lexicon_words.size and self.rescorer is None
        if path:
            lattice.clear()
        if self.rescorer is not None:
            self.rescorer.given = given  # type: ignore[attr-defined]
            self.rescorer.begin(length)
        i: cython.Py_ssize_t
        # Columns lie all over memory, so all are asked for before the first is needed.
        for i in range(length):
            word: cython.Py_ssize_t = min(max(known[i], 0), self.known_columns.length)
            prefetch(cython.address(self.known_columns.states[self.known_columns.bounds[word]]))
            prefetch(cython.address(self.known_columns.weights[self.known_columns.bounds[word]]))
        i = 0
        while i < length:
            if plain:
                i += lattice.copy_columns(self.known_columns, known + i, length - i)
            if i < length:
                tag: cython.int = given[i] if given else -1
                guess: cython.int = self._add(lattice, words[i], known[i], tag)
                if guessed:
                    guessed[i] = guess
                i += 1
        if self.rescorer is not None:
            self.rescorer.rescore(lattice)
        if path:
            self.viterbi.best_path(lattice, 0, length, path)
        return 0

    def _add(
        self, lattice: Lattice, word: Word, known: cython.int, given: cython.int
    ) -> cython.int:
        """Add the word's column. Return 1 if it is a guess."""
        listed: cython.int = -1
        if self.lexicon_words.size:
            listed = self.lexicon_words.find(word.text, word.size)
        if known < 0 and listed < 0 and self.respeller.respell(cython.address(word)):
            known = self.known_words.find(word.text, word.size)
            listed = self.lexicon_words.find(word.text, word.size)
        if given >= 0:
            self.emissions.consider(word.text, word.size, known)
            self.emissions.restrict(cython.address(given), 1)
            self.emissions.add_column(lattice, 0)
        elif listed >= 0:
            lattice.copy_column(self.lexicon_columns, listed)
        elif 0 <= known < self.known_columns.length:
            lattice.copy_column(self.known_columns, known)
        else:
            self._add_cached(lattice, word, known)
        if self.rescorer is not None:
            self.rescorer.note(word.text, word.size, known, lattice)
        return listed < 0 and (known < 0 or self.unlabelled[known])

    def _add_cached(self, lattice: Lattice, word: Word, known: cython.int) -> cython.int:
        cached: cython.bint = word.size <= MAX_CACHED_WORD_BYTES
        if cached:
            if self.cached_words.size == MAX_CACHED_WORDS:
                self.cached_words.clear()
                self.cached_columns.clear()
            number: cython.int = self.cached_words.add(word.text, word.size)
            if number < self.cached_columns.length:
                return lattice.copy_column(self.cached_columns, number)
        self.emissions.consider(word.text, word.size, known)
        self.emissions.add_column(lattice, self.emissions.floor)
        return self.cached_columns.copy_column(lattice, lattice.length - 1) if cached else 0

    def warm(self) -> None:
        """Read through the tables, to bring them into the processor's cache.

        That is many times quicker than meeting each cache line by chance, and takes a quarter off
        the time of the first 25,000 words.
        """
        vocabulary, known = self.emissions.vocabulary, self.known_columns
        for table in (
            *self.viterbi.automaton,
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
