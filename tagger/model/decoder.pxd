cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.lattice.lattice cimport Lattice
from tagger.lattice.search cimport LatticeSearch
from tagger.model.emissions cimport Emissions
from tagger.model.network.rescoring cimport Rescorer


@cython.final
cdef class Decoder:
    cdef readonly Lattice lattice
    cdef readonly LatticeSearch search
    cdef Emissions emissions
    # Only a model of the accurate preset has one.
    cdef Rescorer rescorer
    cdef WordTable known_words
    cdef Lattice known_columns
    cdef const unsigned char[::1] unlabelled
    cdef WordTable lexicon_words
    cdef Lattice lexicon_columns
    cdef WordTable cached_words
    cdef Lattice cached_columns
    cdef unsigned char[::1] cached_guessed
    cdef unsigned char[::1] inert

    cdef int add(
        self, const unsigned char* word, Py_ssize_t size, int known
    ) except -1 nogil
    cdef int _add_in_context(
        self, const unsigned char* word, Py_ssize_t size, int known
    ) except -1 nogil
    cdef int _add_unknown(self, const unsigned char* word, Py_ssize_t size) except -1 nogil
    cdef int _add_afresh(
        self, const unsigned char* word, Py_ssize_t size, int given
    ) except -1 nogil
    cdef int _add_respelled(
        self, const unsigned char* word, Py_ssize_t size, int given
    ) except -1 with gil
    cdef int _add_canonical(
        self, const unsigned char* word, Py_ssize_t size, int given
    ) except -1 nogil
