cimport cython

from tagger.model.layers.choice cimport Choice
from tagger.model.layers.dictionary cimport Dictionary, Range
from tagger.model.layers.forms cimport Form, Forms
from tagger.model.words.spelling cimport Spelling

cpdef enum:
    # The places of `parameters.RULE_CASES`.
    LOWER, KEEP, CAPITALIZE, VERBATIM

cdef enum:
    MAX_GUESSES = 96


cdef struct Rule:
    int recasing
    int cut_start
    int cut
    int add_start
    int add
    int stop


cdef struct Reading:
    int tag
    int casing
    int analysis
    int rule


cdef struct Guess:
    Rule rule
    unsigned long long lemma
    unsigned long long edit
    # How many words of the tag have this rule, and how many have any that cuts the same letters.
    int count
    int uses


@cython.final
cdef class Lemmatiser:
    cdef readonly object stored
    cdef const Rule* rules
    cdef const Reading* readings
    cdef const int[::1] letters
    cdef Dictionary words
    cdef Dictionary stems
    cdef Dictionary cuts
    cdef const int[:, ::1] reaches


@cython.final
cdef class RuleChooser:
    cdef Lemmatiser model
    cdef readonly Choice choice
    cdef Forms forms
    cdef Spelling spelling
    cdef Form* form
    cdef Range rows
    cdef const Rule* held_out
    cdef int guess_count
    cdef Guess guesses[MAX_GUESSES]

    cdef void read(self, Py_ssize_t form, const Rule* held_out) noexcept nogil
    cdef Rule _guess(self, Py_ssize_t form, int other_casing) noexcept nogil
    cdef void note_lemma(self, const Rule* rule) noexcept nogil
    cdef void describe_edits(self) noexcept nogil
    cdef void describe_cases(self) noexcept nogil
    cdef void _add_cuts(self, int cut_start) noexcept nogil
    cdef void _add_stems(self, int cut, int uses) noexcept nogil
    cdef void _add_guess(self, Rule rule, int count, int uses) noexcept nogil
    cdef void _describe_edit(self, Guess* guess) noexcept nogil
    cdef void _describe_lemma(self, Guess* guess) noexcept nogil
    cdef unsigned long long _lemma_key(self, const Rule* rule) noexcept nogil
    cdef unsigned long long _edit_key(self, const Rule* rule) noexcept nogil
    cdef unsigned long long _extend(self, unsigned long long key, int first, int stop) noexcept nogil
