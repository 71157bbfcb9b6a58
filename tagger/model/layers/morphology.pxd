cimport cython

from tagger.model.layers.choice cimport Choice
from tagger.model.layers.forms cimport Form, Forms
from tagger.model.layers.lookup cimport Lookup, Range

cpdef enum:
    # In place of an analysis that is still to be chosen.
    OPEN = -2

cdef enum:
    SHORTLIST = 8
    # After so many doubtful words in a row, the best path so far is taken.
    MAX_STEPS = 32
    # Two, and one for each attribute.
    LINK_FEATURES = 6


# The kinds of feature. Their numbers go into hashes, so they are part of the file format.
# These have one weight for an analysis, or for two in a row.
cdef enum Feature:
    ANALYSIS, COUNTS, SHARE
    LINKED_ANALYSES = -100, LINKED_VALUES, AGREEMENT


# These have a weight for each part of an analysis.
cdef enum Context:
    USUAL_ANALYSES, SHAPE, SUFFIX, SUFFIX_OF_ANY_TAG, PREFIX, LEMMA, EDIT, ANALYSIS_ELSEWHERE
    INNER_LETTERS, ENDING_START, ENDING_LENGTH, STEM_END, WORD_BEFORE, WORD_AFTER, ANALYSIS_BEFORE
    ANALYSIS_AFTER, TAGS_AROUND, TAGS_BEFORE, TAGS_AFTER, SUFFIX_AFTER, DOUBT_TAG_BEFORE
    DOUBT_TAG_AFTER, DOUBT_ANALYSIS_BEFORE, SECOND_WORD_BEFORE, DOUBT_WORD_BEFORE
    DOUBT_TAGS_AROUND, LAST_WORD, DOUBT_WORD_AFTER, WORD, WORD_TAG_BEFORE, WORD_TAG_AFTER
    WORD_WORD_BEFORE, WORD_WORD_AFTER, WORD_ANALYSIS_BEFORE, WORD_ANALYSIS_AFTER, SUFFIX_BEFORE
    PART_BEFORE, PART_AFTER
    LEMMA_ENDING, PARADIGM, PARADIGM_EDIT, PARADIGM_FORM, LISTED_EDIT, SIBLING, SIBLING_PART, SIBLING_EDIT
    NEAREST_BEFORE = 50, NEAREST_LEMMA, NEAREST_ALIKE, NEAREST_AFTER = 55


cdef struct Known:
    # The word's rows in the lookup, and how often it had this tag.
    Range rows
    int count
    # With this tag, its commonest two analyses; and its commonest with another tag.
    int usual
    int second
    int elsewhere
    bint settled
    # In training, the token's own analysis, which is left out of the counts. Otherwise -1.
    int held_out


cdef struct Step:
    Py_ssize_t token
    int tag
    # The tag of the word before, if the chain passes over that one, and otherwise -1.
    int gap
    # The shortlist: each analysis, its place in the `Choice`, and its score there.
    int size
    int analyses[SHORTLIST]
    int places[SHORTLIST]
    float scores[SHORTLIST]
    # The score of each analysis after each of the step before.
    float links[SHORTLIST][SHORTLIST]
    # The score of the best path to each, where that path comes from, and the best of them.
    float totals[SHORTLIST]
    int back[SHORTLIST]
    int best


@cython.final
cdef class Morphology:
    cdef readonly object stored
    cdef const int[::1] tag_bounds, part_bounds, parts, settling_counts, widths
    cdef const signed char[:, ::1] attributes
    # [analysis, 2]: the numbers in `table` of its features and its XPOS, or of its one layer twice.
    cdef const int[:, ::1] values
    cdef readonly object table
    cdef int shared_width
    cdef bint reads_lemmas
    cdef Lookup words, endings, lemmas

    cdef Known look_up(self, const Form* form, int held_out) noexcept nogil


cdef class Analyser:
    cdef Morphology model
    cdef Choice choice
    cdef Forms forms
    cdef int[:, ::1] memory
    cdef Known* known
    cdef Py_ssize_t looked_up, first, stop
    cdef const int* ids
    cdef int* analyses
    # For each token, the two of `Morphology.values` that it must have, with -1 for any; or NULL.
    cdef const int* given
    cdef Step steps[MAX_STEPS]
    cdef int length, tag
    # Whether it may exchange an analysis that is already chosen for its twin. Training may not.
    cdef bint refines
    cdef Form edge

    cdef int look_up_new_forms(self) except -1 nogil
    cdef void analyse(self, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t needed) noexcept nogil
    cdef bint had(self, Py_ssize_t form, int analysis) noexcept nogil
    cdef Known recall(self, Py_ssize_t i) noexcept nogil
    cdef void trace_back(self) noexcept nogil
    cdef int describe_link(self, Step* step, int before, int at, int* cells) noexcept nogil
    cdef void describe(self, Py_ssize_t i, Known known) noexcept nogil
    cdef inline void _shortlist(self, Py_ssize_t i, Step* step) noexcept nogil
    cdef inline bint _has_attributes(self, int analysis) noexcept nogil
    cdef inline void _advance(self, Step* step) noexcept nogil
    cdef inline void _start_from(self, Step* last) noexcept nogil
    cdef inline void _add_candidates(self, const Form* form, Known known) noexcept nogil
    cdef inline bint _has(self, int analysis) noexcept nogil
    cdef inline int _place_of(self, int analysis, int candidates) noexcept nogil
    cdef inline void _score_matching(self, const int* given) noexcept nogil
    cdef inline bint _matches(self, int analysis, const int* given) noexcept nogil
    cdef inline void _add_candidate(self, int analysis) noexcept nogil
    cdef inline void _describe_spelling(self, const Form* form, Known known) noexcept nogil
    cdef inline int _sibling(self, const Form* form, Known known) noexcept nogil
    cdef inline void _describe_inside(self, Py_ssize_t number) noexcept nogil
    cdef inline void _describe_neighbours(self, Py_ssize_t i, Known known) noexcept nogil
    cdef inline void _describe_parts(self, int kind, int analysis) noexcept nogil
    cdef inline void _describe_far(self, Py_ssize_t i, Py_ssize_t end, int step) noexcept nogil
    cdef inline int _expected(self, Py_ssize_t i) noexcept nogil
    cdef inline const Form* _form(self, Py_ssize_t i) noexcept nogil
    cdef inline void _add(self, int kind, unsigned long long key) noexcept nogil
    cdef inline void _add_shared(self, int kind, unsigned long long key) noexcept nogil
