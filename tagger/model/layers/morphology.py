"""Choose each word's analysis, its XPOS and features, among those that occur with its tag.

A lookup settles most words. For each of the rest, a classifier shortlists a few analyses. Viterbi
then finds the best sequence of those, with weights for how each goes with the one before, so that
an article learns its case from its noun. This is a pruned conditional random field.
"""

# Some attributes are declared only in the .pxd file, and compiled code checks for None elsewhere.
# mypy: disable-error-code="attr-defined, union-attr"

import cython
import numpy as np
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.model.layers.choice import (
    ATTRIBUTES,
    LANES,
    OWN,
    SHARED,
    TAG_PARTS,
    Choice,
    add_candidate,
    add_own,
    add_window,
    both,
    clear,
    magnitude,
    place,
)
from cython.cimports.tagger.model.layers.forms import PREFIXES, SUFFIXES, Form, Forms
from cython.cimports.tagger.model.layers.lookup import Lookup, value_at
from cython.cimports.tagger.model.layers.morphology import (
    LINK_FEATURES,
    MAX_STEPS,
    OPEN,
    SHORTLIST,
    Context,
    Feature,
    Known,
    Step,
)
from cython.cimports.tagger.model.words.dictionary import PARADIGM_EDITS

from tagger.arrays import grown
from tagger.corpus.word_table import WordTable
from tagger.model.layers.parameters import MorphologyWeights

# A word seen less often with its tag is rare, and may have an analysis that it never had.
COMMON_COUNT = cython.declare(cython.int, 30)
# A word seen less often than this is nearly new, and all of its spelling is looked at.
NEW_COUNT = cython.declare(cython.int, 3)
# An analysis that a word has in fewer than one of so many uses is taken for noise.
NOISE_RATIO = cython.declare(cython.int, 200)
# How many words to the left and to the right can be heard.
LEFT_REACH = cython.declare(cython.int, 14)
FORMAT_2_LEFT_REACH = cython.declare(cython.int, 7)
RIGHT_REACH = cython.declare(cython.int, 3)
# An analysis is shortlisted if the best one's log-odds against it are less than this.
BEAM = cython.declare(cython.int, 3)


@cython.final
@cython.cclass
class Morphology:
    """Read-only, and shared by all threads. An analysis of -1 is none."""

    def __init__(self, stored: MorphologyWeights) -> None:
        self.stored = stored
        # In training, words without a tag have one more, which has no analyses.
        self.tag_bounds = np.pad(stored.tag_bounds, (0, 1), "edge")
        self.part_bounds, self.parts = stored.part_bounds, stored.parts
        self.settling_counts, self.words = stored.settling_counts, Lookup(stored.words)
        self.reads_lemmas, self.endings = stored.reads_lemmas, Lookup(stored.endings)
        self.lemmas = stored.lemmas and Lookup(stored.lemmas)
        self.table = WordTable()
        numbers = self.table.number(stored.values, add=True).reshape(-1, len(stored.names))
        self.values = numbers.take([0, -1], axis=1)
        none = np.zeros((len(stored.settling_counts), ATTRIBUTES), np.int8)
        self.attributes = none if stored.attributes is None else stored.attributes
        widths = np.full(len(stored.tag_bounds), LANES, np.int32)
        tags = np.repeat(np.arange(len(widths) - 1), np.diff(stored.part_bounds[stored.tag_bounds]))
        owners = np.where(stored.parts < TAG_PARTS, tags, -1)
        np.maximum.at(widths, owners, (stored.parts % TAG_PARTS // LANES + 1) * LANES)
        self.widths, self.shared_width = widths, widths[len(widths) - 1]

    def look_up(self, form: cython.pointer[cython.const[Form]], held_out: cython.int) -> Known:
        """What training saw of a form, leaving out one use of the analysis `held_out`."""
        known = cython.declare(Known)
        known.rows, known.held_out = self.words.find(form.family), held_out
        known.count, known.usual, known.second, known.elsewhere = 0, -1, -1, -1
        first: cython.int = self.tag_bounds[form.tag]
        stop: cython.int = self.tag_bounds[form.tag + 1]
        most: cython.int = 0
        row: cython.int
        for row in range(known.rows.first, known.rows.stop):
            analysis: cython.int = value_at(self.words, row)
            count: cython.int = self.words.counts[row] - (analysis == held_out)
            if not first <= analysis < stop:
                known.elsewhere = analysis if known.elsewhere < 0 else known.elsewhere
                continue
            known.count += count
            if count > most:
                known.usual, known.second, most = analysis, known.usual, count
            elif count and known.second < 0:
                known.second = analysis
        if stop - first < 2:
            known.usual, known.settled = first if first < stop else -1, True
        else:
            alone: cython.bint = (known.count - most) * NOISE_RATIO < 2 * known.count
            known.settled = alone and most >= self.settling_counts[known.usual]
        return known


@cython.cclass
class Analyser:
    """One thread's workspace, which remembers what was looked up of each of its `forms`.

    Token i is the form `ids[i]`, and its sentence goes from `first` up to `stop`. The words with
    attributes make a chain, whose `steps` go back to the last one that had no choice.
    """

    def __init__(self, model: Morphology, forms: Forms, choice: Choice | None = None) -> None:
        self.model, self.forms, self.edge.tag = model, forms, -1
        self.refines = choice is None
        self.choice = choice or Choice(model.stored.weights, model.stored.unit)
        self.memory = np.zeros((1, cython.sizeof(Known) // 4), np.int32)

    def look_up_new_forms(self) -> cython.int:
        if self.forms.size >= self.memory.shape[0]:
            with cython.gil:
                self.memory = grown(self.memory, self.forms.size + 1)
        self.known = cython.cast(cython.pointer[Known], cython.address(self.memory[0, 0]))
        while self.looked_up < self.forms.size:
            self.known[self.looked_up] = self.model.look_up(self.forms.items + self.looked_up, -1)
            self.looked_up += 1
        return 0

    def analyse(
        self, first: cython.Py_ssize_t, stop: cython.Py_ssize_t, needed: cython.Py_ssize_t
    ) -> None:
        """Choose the sentence's OPEN `analyses`, at least of the tokens before `needed`."""
        self.first, self.stop, self.length = first, stop, 0
        gap: cython.int = -1
        i: cython.Py_ssize_t
        for i in range(first, stop):
            step: cython.pointer[Step] = self.steps + self.length
            self._shortlist(i, step)
            self.analyses[i] = step.analyses[0]
            if step.size == 1 and not self._has_attributes(step.analyses[0]):
                gap = self._form(i).tag
                continue
            step.token, step.tag, step.gap, gap = i, self._form(i).tag, gap, -1
            self._advance(step)
            if step.size == 1 or self.length == MAX_STEPS:
                if self.length > 1:
                    self.trace_back()
                if i >= needed - 1:
                    return
                self._start_from(step)
        self.trace_back()

    def had(self, form: cython.Py_ssize_t, analysis: cython.int) -> cython.bint:
        row: cython.int
        for row in range(self.known[form].rows.first, self.known[form].rows.stop):
            if value_at(self.model.words, row) == analysis:
                return True
        return False

    def recall(self, i: cython.Py_ssize_t) -> Known:
        return self.known[self.ids[i]]

    def _shortlist(self, i: cython.Py_ssize_t, step: cython.pointer[Step]) -> None:
        """The token's best few analyses. In training, the one that is held out comes first."""
        step.size, step.analyses[0], step.scores[0] = 1, self.analyses[i], 0
        given: cython.p_const_int = cython.NULL
        # An analysis that the caller chose may have a twin, which differs only in its lemma.
        if self.analyses[i] >= 0 and self._form(i).varies and self.refines:
            given = cython.address(self.model.values[step.analyses[0], 0])
        elif self.analyses[i] != OPEN:
            return
        elif self.given != cython.NULL and max(self.given[2 * i], self.given[2 * i + 1]) >= 0:
            given = self.given + 2 * i
        known: Known = self.recall(i)
        step.analyses[0] = known.usual if known.held_out < 0 else known.held_out
        if known.settled and (given == cython.NULL or known.usual < 0):
            return
        self.describe(i, known)
        if given == cython.NULL:
            self.choice.score()
        else:
            self._score_matching(given)
        at: cython.int = self.choice.best()
        floor: cython.float = self.choice.scores[at] - BEAM * self.choice.unit
        if known.held_out >= 0:
            at = self._place_of(known.held_out, self.choice.size)
        step.size = at < 0
        while at >= 0:
            step.places[step.size], step.analyses[step.size] = at, self.choice.labels[at]
            step.scores[step.size], self.choice.scores[at] = self.choice.scores[at], floor
            step.size += 1
            at = self.choice.best()
            if step.size == SHORTLIST or self.choice.scores[at] <= floor:
                return

    def _has_attributes(self, analysis: cython.int) -> cython.bint:
        attribute: cython.int
        for attribute in range(ATTRIBUTES if analysis >= 0 else 0):
            if self.model.attributes[analysis, attribute]:
                return True
        return False

    def _advance(self, step: cython.pointer[Step]) -> None:
        """One step of Viterbi. The words after it hear of the analysis that is best so far."""
        cells = cython.declare(cython.int[LINK_FEATURES])
        previous: cython.pointer[Step] = step - 1
        linked: cython.bint = self.length > 0 and previous.size * step.size > 1
        step.best = 0
        at: cython.int
        before: cython.int
        for at in range(step.size):
            highest: cython.float = 0
            step.back[at] = 0
            for before in range(previous.size if linked else 0):
                count: cython.int = self.describe_link(step, before, at, cells)
                step.links[before][at] = self.choice.total(cells, count)
                if before == 0 or previous.totals[before] + step.links[before][at] > highest:
                    highest = previous.totals[before] + step.links[before][at]
                    step.back[at] = before
            step.totals[at] = highest + step.scores[at]
            if step.totals[at] > step.totals[step.best]:
                step.best = at
        self.analyses[step.token] = step.analyses[step.best]
        self.length += 1

    def trace_back(self) -> None:
        """Give the tokens of `steps` the analyses of the best path."""
        at: cython.int = self.steps[self.length - 1].best if self.length else 0
        number: cython.int
        for number in range(self.length - 1, -1, -1):
            self.analyses[self.steps[number].token] = self.steps[number].analyses[at]
            at = self.steps[number].back[at]

    def _start_from(self, last: cython.pointer[Step]) -> None:
        step: cython.pointer[Step] = self.steps
        step.token, step.tag, step.analyses[0] = last.token, last.tag, last.analyses[last.best]
        step.best, step.scores[0], step.totals[0] = 0, 0, 0
        self.length = step.size = 1

    def describe_link(
        self, step: cython.pointer[Step], before: cython.int, at: cython.int, cells: cython.p_int
    ) -> cython.int:
        """Find the weights for two analyses in a row, and return how many there are."""
        left: cython.int = (step - 1).analyses[before]
        right: cython.int = step.analyses[at]
        tags: cython.ulonglong = both(both((step - 1).tag, step.tag), step.gap)
        agreement: cython.int = 0
        count: cython.int = 2
        attribute: cython.int
        for attribute in range(ATTRIBUTES):
            old: cython.int = self.model.attributes[left, attribute]
            new: cython.int = self.model.attributes[right, attribute]
            agreement *= 3
            if old and new:
                agreement += 1 + (old == new)
                values: cython.int = (attribute * 256 + old) * 256 + new
                cells[count] = place(self.choice, both(tags, values), Feature.LINKED_VALUES)
                count += 1
        cells[0] = place(self.choice, both(both(left, right), step.gap), Feature.LINKED_ANALYSES)
        cells[1] = place(self.choice, both(tags, agreement), Feature.AGREEMENT)
        return count

    def describe(self, i: cython.Py_ssize_t, known: Known) -> None:
        """Set up the choice for token i."""
        form = self._form(i)
        self.tag = form.tag
        clear(self.choice)
        self.choice.widths[OWN] = self.model.widths[form.tag]
        self.choice.widths[SHARED] = self.model.shared_width if known.count < NEW_COUNT else 0
        self._add_candidates(form, known)
        self._add(Context.USUAL_ANALYSES, both(known.usual, known.second))
        self._add(Context.SHAPE, both(form.shape, i == self.first))
        if known.count < COMMON_COUNT:
            self._describe_spelling(form, known)
        if known.count < NEW_COUNT:
            self._describe_inside(self.ids[i])
        self._describe_neighbours(i, known)
        reach: cython.int = LEFT_REACH if self.choice.unit else FORMAT_2_LEFT_REACH
        self._describe_far(i, max(i - reach, self.first) - 1, -1)
        self._describe_far(i, min(i + RIGHT_REACH + 1, self.stop), 1)

    def _add_candidates(self, form: cython.pointer[cython.const[Form]], known: Known) -> None:
        """The word's own analyses, and for a rare word those of others with its ending."""
        row: cython.int
        analysis: cython.int
        for row in range(known.rows.first, known.rows.stop if known.count else 0):
            analysis = value_at(self.model.words, row)
            count: cython.int = self.model.words.counts[row] - (analysis == known.held_out)
            if self._has(analysis) and count * NOISE_RATIO >= known.count:
                self._add_candidate(analysis)
                counts: cython.int = magnitude(count) * 8 + magnitude(known.count - count)
                add_own(self.choice, Feature.COUNTS, counts)
                add_own(self.choice, Feature.SHARE, analysis * 8 + 4 * count // known.count)
        own: cython.int = self.choice.size
        if own and known.count >= COMMON_COUNT:
            return
        rows = self.model.endings.find(mix(form.suffixes[1], form.tag))
        if rows.first == rows.stop:
            rows = self.model.endings.find(mix(form.suffixes[0], form.tag))
        if rows.first == rows.stop:
            rows = self.model.endings.find(mix(0, form.tag))
        for row in range(rows.first, rows.stop):
            analysis = value_at(self.model.endings, row)
            if self._has(analysis) and self._place_of(analysis, own) < 0:
                self._add_candidate(analysis)
        if not self.choice.size:
            self._add_candidate(self.model.tag_bounds[self.tag])

    def _has(self, analysis: cython.int) -> cython.bint:
        return self.model.tag_bounds[self.tag] <= analysis < self.model.tag_bounds[self.tag + 1]

    def _place_of(self, analysis: cython.int, candidates: cython.int) -> cython.int:
        at: cython.int
        for at in range(candidates):
            if self.choice.labels[at] == analysis:
                return at
        return -1

    def _score_matching(self, given: cython.p_const_int) -> None:
        """Keep to the candidates with the two given values, or else to any analyses with them."""
        likely: cython.bint = False
        at: cython.int
        for at in range(self.choice.size if self.choice.unit else 0):
            likely |= self._matches(self.choice.labels[at], given)
        replaced: cython.bint = False
        for at in range(self.model.tag_bounds[self.tag], self.model.tag_bounds[self.tag + 1]):
            if not likely and self._matches(at, given):
                if not replaced:
                    replaced, self.choice.size = True, 0
                self._add_candidate(at)
        self.choice.score()
        for at in range(self.choice.size if likely else 0):
            if not self._matches(self.choice.labels[at], given):
                self.choice.scores[at] = -1e9

    def _matches(self, analysis: cython.int, given: cython.p_const_int) -> cython.bint:
        values: cython.p_const_int = cython.address(self.model.values[analysis, 0])
        return given[0] in (-1, values[0]) and given[1] in (-1, values[1])

    def _add_candidate(self, analysis: cython.int) -> None:
        at: cython.int = self.model.part_bounds[analysis]
        count: cython.int = self.model.part_bounds[analysis + 1] - at
        add_candidate(self.choice, analysis, cython.address(self.model.parts[at]), count)
        add_own(self.choice, Feature.ANALYSIS, analysis)

    def _describe_spelling(self, form: cython.pointer[cython.const[Form]], known: Known) -> None:
        at: cython.int
        for at in range(SUFFIXES):
            self._add(Context.SUFFIX, form.suffixes[at] + at)
            if at < 4 and known.count < NEW_COUNT:
                self._add_shared(Context.SUFFIX_OF_ANY_TAG, form.suffixes[at] + at)
        for at in range(PREFIXES):
            self._add(Context.PREFIX, form.prefixes[at] + at)
        self._add(Context.LEMMA, form.lemma if self.model.reads_lemmas else form.family)
        self._add(Context.EDIT, form.edit if self.model.reads_lemmas else 0)
        self._add(Context.ANALYSIS_ELSEWHERE, known.elsewhere)
        if not (self.choice.unit and self.model.reads_lemmas):
            return
        self._add(Context.LEMMA_ENDING, both(form.lemma_ending, form.edit))
        self._add(Context.LISTED_EDIT, form.listed_edit)
        if self.model.lemmas is not None:
            sibling: cython.int = self._sibling(form, known)
            self._add(Context.SIBLING, sibling)
            self._add(Context.SIBLING_EDIT, both(sibling, form.edit))
            self._describe_parts(Context.SIBLING_PART, sibling)
        if form.paradigm:
            paradigm: cython.ulonglong = form.paradigm.word_class
            for at in range(PARADIGM_EDITS):
                paradigm = both(paradigm, form.paradigm.edits[at])
                if form.paradigm.edits[at]:
                    self._add(Context.PARADIGM_EDIT, form.paradigm.edits[at])
            self._add(Context.PARADIGM, paradigm)
            self._add(Context.PARADIGM_FORM, both(paradigm, form.edit))

    def _sibling(self, form: cython.pointer[cython.const[Form]], known: Known) -> cython.int:
        """The commonest analysis of the lemma's other words, which have its gender, say."""
        rows = self.model.lemmas.find(form.lemma)
        sibling: cython.int = -1
        row: cython.int
        own: cython.int
        for row in range(rows.first, rows.stop):
            analysis: cython.int = value_at(self.model.lemmas, row)
            others: cython.int = self.model.lemmas.counts[row]
            for own in range(known.rows.first, known.rows.stop):
                others -= value_at(self.model.words, own) == analysis
            if others > 0 and self._has(analysis):
                return analysis
            if others > 0 and sibling < 0:
                sibling = analysis
        return sibling

    def _describe_inside(self, number: cython.Py_ssize_t) -> None:
        """What lies between the stem and the last letters, where there may be more suffixes."""
        self.forms.spell(number)
        length: cython.int = self.forms.spelling.length
        letters: cython.p_uint = cython.address(self.forms.spelling.letters[0])
        stem: cython.int = length - self.forms.items[number].cut
        if not self.model.reads_lemmas:
            stem = min(length, max(length - 8, 2))
        at: cython.int
        for at in range(max(stem, length - 11), length - 2):
            self._add(Context.INNER_LETTERS, both(letters[at], letters[at + 1]))
        key: cython.ulonglong = 0
        for at in range(stem, min(stem + 3, length)):
            key = both(key, letters[at])
            self._add(Context.ENDING_START, key)
        self._add(Context.ENDING_LENGTH, min(length - stem, 9))
        key = 0
        for at in range(1, min(stem, 3) + 1 if stem < length else 0):
            key = both(key, letters[stem - at])
            self._add(Context.STEM_END, key)

    def _describe_neighbours(self, i: cython.Py_ssize_t, known: Known) -> None:
        form = self._form(i)
        before, after = self._form(i - 1), self._form(i + 1)
        earlier, later = self._form(i - 2), self._form(i + 2)
        previous: cython.int = self.analyses[i - 1] if i > self.first else -1
        following: cython.int = self._expected(i + 1) if i + 1 < self.stop else -1
        # What kind of doubt this is: the word's analyses if it has several, or else its ending.
        doubt: cython.ulonglong = form.suffixes[1]
        if known.second >= 0:
            doubt = both(min(known.usual, known.second), max(known.usual, known.second))
        self._add(Context.WORD_BEFORE, before.family)
        self._add(Context.WORD_AFTER, after.family)
        self._add(Context.ANALYSIS_BEFORE, previous)
        self._add(Context.ANALYSIS_AFTER, both(after.tag, following))
        self._add(Context.TAGS_AROUND, both(before.tag, after.tag))
        self._add(Context.TAGS_BEFORE, both(before.tag, earlier.tag))
        self._add(Context.TAGS_AFTER, both(after.tag, later.tag))
        self._add(Context.SUFFIX_AFTER, both(after.tag, after.suffixes[1]))
        self._add(Context.DOUBT_TAG_BEFORE, both(doubt, before.tag))
        self._add(Context.DOUBT_TAG_AFTER, both(doubt, after.tag))
        self._add(Context.DOUBT_ANALYSIS_BEFORE, both(doubt, previous))
        self._add(Context.SECOND_WORD_BEFORE, both(earlier.family, before.tag))
        self._add(Context.DOUBT_WORD_BEFORE, both(doubt, before.family))
        self._add(Context.DOUBT_TAGS_AROUND, both(doubt, both(before.tag, after.tag)))
        self._add(Context.LAST_WORD, self._form(self.stop - 1).family)
        self._add(Context.DOUBT_WORD_AFTER, both(doubt, after.family))
        if known.count > 1:
            self._add(Context.WORD, form.family)
            self._add(Context.WORD_TAG_BEFORE, both(form.family, before.tag))
            self._add(Context.WORD_TAG_AFTER, both(form.family, after.tag))
        if known.count >= COMMON_COUNT:
            self._add(Context.WORD_WORD_BEFORE, both(form.family, before.family))
            self._add(Context.WORD_WORD_AFTER, both(form.family, after.family))
            self._add(Context.WORD_ANALYSIS_BEFORE, both(form.family, previous))
            self._add(Context.WORD_ANALYSIS_AFTER, both(form.family, both(after.tag, following)))
        else:
            self._add(Context.SUFFIX_BEFORE, both(before.tag, before.suffixes[1]))
            self._describe_parts(Context.PART_BEFORE, previous)
            self._describe_parts(Context.PART_AFTER, following)

    def _describe_parts(self, kind: cython.int, analysis: cython.int) -> None:
        """A neighbour's attributes one by one, for agreement."""
        at: cython.int
        if analysis >= 0:
            for at in range(self.model.part_bounds[analysis], self.model.part_bounds[analysis + 1]):
                if self.model.parts[at] >= TAG_PARTS:
                    self._add(kind, self.model.parts[at])

    def _describe_far(self, i: cython.Py_ssize_t, end: cython.Py_ssize_t, step: cython.int) -> None:
        """The nearest word of each tag on one side: an auxiliary, say, or a subject.

        It matters less once a word with this word's own tag has come between.
        """
        heard: cython.ulonglong = 0
        at: cython.Py_ssize_t = i + step
        while at != end:
            form: cython.pointer[Form] = self.forms.items + self.ids[at]
            if not heard >> (form.tag & 63) & 1:
                analysis: cython.int = self.analyses[at] if step < 0 else self._expected(at)
                screened: cython.bint = heard >> (self.tag & 63) & 1
                side: cython.int = Context.NEAREST_BEFORE if step < 0 else Context.NEAREST_AFTER
                self._add(side, both(both(form.tag, analysis), screened))
                if step < 0 and self._expected(at) >= 0:
                    lemma: cython.ulonglong = form.lemma if self.model.reads_lemmas else form.family
                    self._add(Context.NEAREST_LEMMA, both(lemma, screened))
                if step < 0 and form.tag == self.tag:
                    self._add(Context.NEAREST_ALIKE, both(analysis, self._form(i - 1).tag))
                heard |= cython.cast(cython.ulonglong, 1) << (form.tag & 63)
            at += step

    def _expected(self, i: cython.Py_ssize_t) -> cython.int:
        """The word's usual analysis. In training every word was seen once, so that is too few."""
        known: cython.pointer[Known] = self.known + self.ids[i]
        return known.usual if known.count > 1 else -1

    def _form(self, i: cython.Py_ssize_t) -> cython.pointer[cython.const[Form]]:
        inside: cython.bint = self.first <= i < self.stop
        return self.forms.items + self.ids[i] if inside else cython.address(self.edge)

    def _add(self, kind: cython.int, key: cython.ulonglong) -> None:
        add_window(self.choice, OWN, self.tag * 64 + kind, key)

    def _add_shared(self, kind: cython.int, key: cython.ulonglong) -> None:
        add_window(self.choice, SHARED, -1 - kind, key)
