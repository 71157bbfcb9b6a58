cimport cython

from tagger.model.layers.choice cimport Choice
from tagger.model.layers.forms cimport Form, Forms
from tagger.model.layers.lookup cimport Lookup, Range
from tagger.model.words.dictionary cimport Dictionary, Listing
from tagger.model.words.spelling cimport Spelling

cdef enum:
    # The places of `parameters.RULE_CASES`.
    LOWER, KEEP, CAPITALIZE, VERBATIM

cdef enum:
    MAX_GUESSES = 96
    # `Spelling` reads no more of a word.
    MAX_LETTERS = 64


# The ways in which the dictionary may lead to a lemma: from the word, from the lemma that it gives
# for the word, from the last part of a word that it lacks, or from a word one letter away.
cdef enum Route:
    OF_WORD = 1, OF_LEMMA = 2, OF_LAST_PART = 4, OF_NEIGHBOUR = 8


# The kinds of feature. Their numbers go into hashes, so they are part of the file format.
cdef enum Feature:
    EDIT, EDIT_SHAPE, EDIT_OF_ANY_TAG, STEM_END_EDIT, STEM_END_EDIT_OF_ANY_TAG, STEM_END_ADDED
    ENDING_START, RULE_COUNT, ADDED_LENGTH, STEM_LENGTH
    LEMMA_COUNT, LEMMA_TAG, KNOWN_LENGTH, TAG_LENGTH, KNOWN_CUT, KNOWN_RULE_COUNT, KNOWN_EDIT
    CUT_WITH_THAT_TAG, CUT_WITH_OTHER_TAG
    CASE, CASE_TAG, CASE_SHAPE, CASE_SUFFIX, CASE_LONG_SUFFIX, CASE_LENGTH
    LEMMA_CASE, LEMMA_CASE_TAG, LISTED_CASE, LISTED_CASE_TAG
    LISTING, LISTING_TAG, LISTING_EDIT, LISTING_KNOWN, LISTING_LENGTH, STANDING, ROUTE_CLASS
    ROUTE_LENGTH, WORD_CLASS, PARADIGM, PARADIGM_SIZE, PARADIGM_EDIT, PARADIGM_EDIT_EDIT
    ANALYSIS_EDITS, ANALYSIS_LISTING
    ANALYSIS_SUFFIX, ANALYSIS_RULE_SEEN


cdef struct Rule:
    int recasing, cut_start, cut
    # The letters that it adds at the start, and then those that it adds at the end.
    const int* add_start
    const int* add
    const int* stop


cdef struct Reading:
    int tag, casing, analysis, rule


cdef struct Guess:
    Rule rule
    unsigned long long lemma, edit
    # How many words of the tag have this rule, and how many have any that cuts the same letters.
    int count, uses
    # A sum of `Route`s, and a bit for each word class in which the word itself has this lemma.
    int routes, word_classes
    # Whether the corpus has its lemma with the tag, or the dictionary has it as a lemma.
    bint real


@cython.final
cdef class Lemmatiser:
    cdef readonly object stored
    cdef const int[:, ::1] rules, reaches
    cdef const Reading* readings
    cdef const int[::1] letters, final_letters, unaccented
    cdef Lookup words, stems, cuts
    cdef Dictionary dictionary

    cdef Rule rule(self, int number) noexcept nogil


@cython.final
cdef class RuleChooser:
    cdef Lemmatiser model
    cdef Choice choice
    cdef Forms forms
    cdef Spelling spelling, listed
    cdef Form* form
    cdef Range rows
    cdef Listing listing
    cdef int analysis
    # In training: the tag that the word really has, and whether it seems to be unlisted.
    cdef int held_out_tag
    cdef bint unlisted
    cdef Rule held_out
    cdef int guess_count
    cdef Guess guesses[MAX_GUESSES]
    # What each guess that came from the dictionary adds.
    cdef int additions[MAX_GUESSES + 1][MAX_LETTERS]

    cdef Rule choose(self, Py_ssize_t form, int analysis, bint familiar) noexcept nogil
    cdef void read(self, Py_ssize_t form, int analysis) noexcept nogil
    cdef void note_lemma(self, const Rule* rule) noexcept nogil
    cdef void describe_edits(self) noexcept nogil
    cdef void describe_cases(self, unsigned long long lemma) noexcept nogil
    cdef unsigned long long lemma_key(self, const Rule* rule) noexcept nogil
    cdef Rule _guess(self, int other_casing) noexcept nogil
    cdef bint _is_homograph(self, int known) noexcept nogil
    cdef bint _is_literal(self) noexcept nogil
    cdef void _add_cuts(self, int cut_start) noexcept nogil
    cdef void _add_stems(self, int cut, int uses) noexcept nogil
    cdef void _add_listed(self, Listing listing, int skipped, int route) noexcept nogil
    cdef void _add_neighbours(self) noexcept nogil
    cdef Listing _find_rest(self, unsigned long long key, int start) noexcept nogil
    cdef void _add_last_part(self) noexcept nogil
    cdef Guess* _add_guess(self, Rule rule, int count, int uses) noexcept nogil
    cdef void _describe_edit(self, Guess* guess) noexcept nogil
    cdef int _describe_lemma(self, Guess* guess) noexcept nogil
    cdef int _describe_listing(self, Guess* guess, int known) noexcept nogil
    cdef void _describe_analysis(self, Guess* guess, int listing) noexcept nogil
    cdef inline void _add(self, int feature, unsigned long long key) noexcept nogil
    cdef unsigned long long _edit_key(self, const Rule* rule) noexcept nogil
    cdef unsigned long long _extend(self, unsigned long long key, const int* letter, const int* stop) noexcept nogil


cdef unsigned int recased(unsigned int letter, bint capital, bint dotless_i) noexcept nogil
