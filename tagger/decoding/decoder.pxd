cimport cython

from tagger.corpus.word_table cimport WordTable
from tagger.lattice.forward_backward cimport ForwardBackward
from tagger.lattice.lattice cimport Lattice
from tagger.lattice.viterbi cimport Viterbi
from tagger.model.emissions cimport Emissions
from tagger.model.rescorers.rescorer cimport Rescorer
from tagger.model.words.respelling cimport Respeller, Word


@cython.final
cdef class Decoder:
    cdef readonly Viterbi viterbi
    cdef readonly ForwardBackward forward_backward
    cdef Emissions emissions
    cdef readonly Respeller respeller
    # Only a model of the accurate preset has one.
    cdef Rescorer rescorer
    cdef readonly bint chooses_analyses
    cdef WordTable known_words
    cdef Lattice known_columns
    cdef const unsigned char[::1] unlabelled
    cdef WordTable lexicon_words
    cdef Lattice lexicon_columns
    cdef WordTable cached_words
    cdef Lattice cached_columns

    # The sentence in hand.
    cdef unsigned char[:, ::1] storage
    cdef Word* words
    cdef Lattice lattice

    cdef int make_room(self, Py_ssize_t length) except -1
    cdef void expect(self, Word word, int known) noexcept nogil
    cdef int decode(
        self,
        Lattice lattice,
        const Word* words,
        Py_ssize_t length,
        const int* known,
        const int* given,
        unsigned char* guessed,
        int* path,
    ) except -1 nogil
    cdef inline int _add(self, Lattice lattice, Word word, int known, int given) except -1 nogil
    cdef inline int _add_cached(self, Lattice lattice, Word word, int known) except -1 nogil
