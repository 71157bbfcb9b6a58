"""Choose each word's analysis, its XPOS and features, among those that occur with its tag.

A lookup settles most words. The rest are classified from left to right, so that each can agree
with the analyses before it.
"""

# Some attributes are declared only in the .pxd file.
# mypy: disable-error-code="attr-defined"

import cython
import numpy as np
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.model.layers.choice import (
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
)
from cython.cimports.tagger.model.layers.dictionary import Dictionary, expect, value_at
from cython.cimports.tagger.model.layers.forms import AHEAD, PREFIXES, SUFFIXES, Form, Forms
from cython.cimports.tagger.model.layers.morphology import Known
from cython.cimports.tagger.model.words.spelling import Spelling

from tagger.arrays import Ints
from tagger.model.layers.parameters import MorphologyWeights

# A word seen less often with its tag is rare, and may have an analysis that it never had.
COMMON_COUNT = cython.declare(cython.int, 30)
# A word seen less often than this is nearly new, and all of its spelling is looked at.
NEW_COUNT = cython.declare(cython.int, 3)
# An analysis that a word has in fewer than one of so many uses is taken for noise.
NOISE_RATIO = cython.declare(cython.int, 200)
# How many words to the left and to the right can be heard.
LEFT_REACH = cython.declare(cython.int, 7)
RIGHT_REACH = cython.declare(cython.int, 3)
UNSETTLED = cython.declare(cython.int, -2)


@cython.final
@cython.cclass
class Morphology:
    """Read-only, and shared by all threads. An analysis of -1 is none."""

    def __init__(self, stored: MorphologyWeights) -> None:
        self.stored = stored
        # In training, words without a tag have one more, which has no analyses.
        self.tag_bounds = np.pad(stored.tag_bounds, (0, 1), "edge")
        self.part_bounds, self.parts = stored.part_bounds, stored.parts
        self.settling_counts, self.words = stored.settling_counts, Dictionary(stored.words)
        self.reads_lemmas = stored.reads_lemmas
        self.endings = Dictionary(stored.endings)
        widths = np.full(len(stored.tag_bounds), LANES, np.int32)
        tags = np.repeat(np.arange(len(widths) - 1), np.diff(stored.part_bounds[stored.tag_bounds]))
        owners = np.where(stored.parts < TAG_PARTS, tags, -1)
        np.maximum.at(widths, owners, (stored.parts % TAG_PARTS // LANES + 1) * LANES)
        self.widths, self.shared_width = widths, widths[len(widths) - 1]

    def look_up(self, form: cython.pointer[cython.const[Form]], held_out: cython.int) -> Known:
        """What training saw of a form, leaving out one use of the analysis `held_out`."""
        known = cython.declare(Known)
        known.rows = self.words.find(form.family)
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


@cython.final
@cython.cclass
class Analyser:
    """The analyses of some text, as far as they have been chosen.

    For each form, `settled` is its only analysis or else UNSETTLED. `expected` is its usual one,
    which is all that a word knows of those on its right. Each kind of feature has a number, which
    goes into its hash.
    """

    def __init__(self, model: Morphology, forms: Forms, analyses: Ints) -> None:
        self.model, self.forms, self.ids, self.analyses = model, forms, forms.ids, analyses
        self.choice, self.edge.tag = Choice(model.stored.weights), -1
        self.spelling = Spelling()
        self.memory = np.empty((forms.size + 1, cython.sizeof(Known) // 4), np.int32)
        self.known = cython.cast(cython.pointer[Known], cython.address(self.memory[0, 0]))
        self.settled, self.expected = np.empty((2, forms.size), np.int32)
        number: cython.Py_ssize_t
        with cython.nogil:
            for number in range(forms.size):
                form: cython.pointer[Form] = forms.items + number
                expect(model.words, form[2 * AHEAD].family, form[AHEAD].family)
                known = self.known[number] = model.look_up(form, -1)
                self.settled[number] = known.usual if known.settled else UNSETTLED
                # In training every word has been seen once, so that must count for nothing.
                self.expected[number] = known.usual if known.count > 1 else -1

    def analyse(
        self,
        bounds: cython.const_int[::1],
        values: cython.const_int[:, ::1] = None,
        given: cython.const_int[:, ::1] = None,
    ) -> None:
        """Fill the analyses of the sentences between `bounds`.

        `values[analysis]` numbers its value in each layer, and `given[token]` those that it must
        have, with -1 for any.
        """
        constrained: cython.bint = given is not None
        k: cython.Py_ssize_t
        i: cython.Py_ssize_t
        with cython.nogil:
            for k in range(bounds.shape[0] - 1):
                for i in range(bounds[k], bounds[k + 1]):
                    self.analyses[i] = self.settled[self.ids[i]]
                    free: cython.bint = not constrained or (
                        given[i, 0] < 0 and given[i, given.shape[1] - 1] < 0
                    )
                    if self.analyses[i] == -1 or (self.analyses[i] >= 0 and free):
                        continue
                    self.describe(i, bounds[k], bounds[k + 1], self.known[self.ids[i]], -1)
                    if not free:
                        self._add_matching(values, cython.address(given[i, 0]))
                    self.analyses[i] = self.choice.labels[self.choice.best()]

    def describe(
        self,
        i: cython.Py_ssize_t,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        known: Known,
        held_out: cython.int,
    ) -> None:
        """Set up the choice for token i, whose sentence goes from `first` up to `stop`."""
        form: cython.pointer[Form] = self.forms.items + self.ids[i]
        self.tag = form.tag
        clear(self.choice)
        self.choice.widths[OWN] = self.model.widths[form.tag]
        self.choice.widths[SHARED] = self.model.shared_width if known.count < NEW_COUNT else 0
        self._add_candidates(form, known, held_out)
        self._add(0, both(known.usual, known.second))
        self._add(1, both(form.shape, i == first))
        if known.count < COMMON_COUNT:
            self._describe_spelling(form, known)
        if known.count < NEW_COUNT:
            self._describe_inside(self.ids[i])
        self._describe_neighbours(i, first, stop, known)
        self._describe_far(i, max(i - LEFT_REACH, first) - 1, -1, 50)
        self._describe_far(i, min(i + RIGHT_REACH + 1, stop), 1, 55)

    def _add_candidates(
        self, form: cython.pointer[cython.const[Form]], known: Known, held_out: cython.int
    ) -> None:
        """The word's own analyses, and for a rare word those of others with its ending."""
        row: cython.int
        analysis: cython.int
        for row in range(known.rows.first, known.rows.stop if known.count else 0):
            analysis = value_at(self.model.words, row)
            count: cython.int = self.model.words.counts[row] - (analysis == held_out)
            if self._has(analysis) and count * NOISE_RATIO >= known.count:
                self._add_candidate(analysis)
                add_own(self.choice, 1, magnitude(count) * 8 + magnitude(known.count - count))
                add_own(self.choice, 2, analysis * 8 + 4 * count // known.count)
        own: cython.int = self.choice.size
        if own and known.count >= COMMON_COUNT:
            return
        rows = self.model.endings.find(mix(form.suffixes[1], form.tag))
        if rows.first == rows.stop:
            rows = self.model.endings.find(mix(form.suffixes[0], form.tag))
        if rows.first == rows.stop:
            rows = self.model.endings.find(mix(0, form.tag))
        at: cython.int
        for row in range(rows.first, rows.stop):
            analysis = value_at(self.model.endings, row)
            for at in range(own):
                if self.choice.labels[at] == analysis:
                    break
            else:
                if self._has(analysis):
                    self._add_candidate(analysis)
        if not self.choice.size:
            self._add_candidate(self.model.tag_bounds[self.tag])

    def _has(self, analysis: cython.int) -> cython.bint:
        return self.model.tag_bounds[self.tag] <= analysis < self.model.tag_bounds[self.tag + 1]

    def _add_matching(self, values: cython.const_int[:, ::1], given: cython.p_const_int) -> None:
        """Keep to the analyses that have the given values, if the tag has any such."""
        last: cython.Py_ssize_t = values.shape[1] - 1
        found: cython.bint = False
        analysis: cython.int
        for analysis in range(self.model.tag_bounds[self.tag], self.model.tag_bounds[self.tag + 1]):
            if given[0] in (-1, values[analysis, 0]) and given[last] in (
                -1,
                values[analysis, last],
            ):
                if not found:
                    found, self.choice.size = True, 0
                self._add_candidate(analysis)

    def _add_candidate(self, analysis: cython.int) -> None:
        at: cython.int = self.model.part_bounds[analysis]
        count: cython.int = self.model.part_bounds[analysis + 1] - at
        add_candidate(self.choice, analysis, cython.address(self.model.parts[at]), count)
        add_own(self.choice, 0, analysis)

    def _describe_spelling(self, form: cython.pointer[cython.const[Form]], known: Known) -> None:
        at: cython.int
        for at in range(SUFFIXES):
            self._add(2, form.suffixes[at] + at)
            if at < 4 and known.count < NEW_COUNT:
                self._add_shared(3, form.suffixes[at] + at)
        for at in range(PREFIXES):
            self._add(4, form.prefixes[at] + at)
        self._add(5, form.lemma)
        self._add(6, form.edit)
        self._add(7, known.elsewhere)

    def _describe_inside(self, number: cython.Py_ssize_t) -> None:
        """What lies between the stem and the last letters, where there may be more suffixes."""
        self.forms.spell(number, self.spelling)
        length: cython.int = self.spelling.length
        letters: cython.p_uint = cython.address(self.spelling.letters[0])
        stem: cython.int = length - self.forms.items[number].cut
        if not self.model.reads_lemmas:
            stem = min(length, max(length - 8, 2))
        at: cython.int
        for at in range(max(stem, length - 11), length - 2):
            self._add(8, both(letters[at], letters[at + 1]))
        key: cython.ulonglong = 0
        for at in range(stem, min(stem + 3, length)):
            key = both(key, letters[at])
            self._add(9, key)
        self._add(10, min(length - stem, 9))
        key = 0
        for at in range(1, min(stem, 3) + 1 if stem < length else 0):
            key = both(key, letters[stem - at])
            self._add(11, key)

    def _describe_neighbours(
        self, i: cython.Py_ssize_t, first: cython.Py_ssize_t, stop: cython.Py_ssize_t, known: Known
    ) -> None:
        form = self._form(i, first, stop)
        before, after = self._form(i - 1, first, stop), self._form(i + 1, first, stop)
        earlier, later = self._form(i - 2, first, stop), self._form(i + 2, first, stop)
        previous: cython.int = self.analyses[i - 1] if i > first else -1
        following: cython.int = self.expected[self.ids[i + 1]] if i + 1 < stop else -1
        # What kind of doubt this is: the word's analyses if it has several, or else its ending.
        doubt: cython.ulonglong = form.suffixes[1]
        if known.second >= 0:
            doubt = both(min(known.usual, known.second), max(known.usual, known.second))
        self._add(12, before.family)
        self._add(13, after.family)
        self._add(14, previous)
        self._add(15, both(after.tag, following))
        self._add(16, both(before.tag, after.tag))
        self._add(17, both(before.tag, earlier.tag))
        self._add(18, both(after.tag, later.tag))
        self._add(19, both(after.tag, after.suffixes[1]))
        self._add(20, both(doubt, before.tag))
        self._add(21, both(doubt, after.tag))
        self._add(22, both(doubt, previous))
        self._add(23, both(earlier.family, before.tag))
        self._add(24, both(doubt, before.family))
        self._add(25, both(doubt, both(before.tag, after.tag)))
        self._add(26, self._form(stop - 1, first, stop).family)
        self._add(27, both(doubt, after.family))
        if known.count > 1:
            self._add(28, form.family)
            self._add(29, both(form.family, before.tag))
            self._add(30, both(form.family, after.tag))
        if known.count >= COMMON_COUNT:
            self._add(31, both(form.family, before.family))
            self._add(32, both(form.family, after.family))
            self._add(33, both(form.family, previous))
            self._add(34, both(form.family, both(after.tag, following)))
        else:
            self._add(35, both(before.tag, before.suffixes[1]))
            self._describe_parts(36, previous)
            self._describe_parts(37, following)

    def _describe_parts(self, kind: cython.int, analysis: cython.int) -> None:
        """A neighbour's attributes one by one, for agreement."""
        at: cython.int
        if analysis >= 0:
            for at in range(self.model.part_bounds[analysis], self.model.part_bounds[analysis + 1]):
                if self.model.parts[at] >= TAG_PARTS:
                    self._add(kind, self.model.parts[at])

    def _describe_far(
        self, i: cython.Py_ssize_t, end: cython.Py_ssize_t, step: cython.int, kind: cython.int
    ) -> None:
        """The nearest word of each tag on one side: an auxiliary, say, or a subject.

        It matters less once a word with this word's own tag has come between.
        """
        heard: cython.ulonglong = 0
        at: cython.Py_ssize_t = i + step
        while at != end:
            form: cython.pointer[Form] = self.forms.items + self.ids[at]
            if not heard >> (form.tag & 63) & 1:
                analysis: cython.int = (
                    self.analyses[at] if step < 0 else self.expected[self.ids[at]]
                )
                screened: cython.bint = heard >> (self.tag & 63) & 1
                self._add(kind, both(both(form.tag, analysis), screened))
                if step < 0 and self.expected[self.ids[at]] >= 0:
                    self._add(kind + 1, both(form.lemma, screened))
                if step < 0 and form.tag == self.tag:
                    self._add(kind + 2, both(analysis, self.forms.items[self.ids[i - 1]].tag))
                heard |= cython.cast(cython.ulonglong, 1) << (form.tag & 63)
            at += step

    def _form(
        self, i: cython.Py_ssize_t, first: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.pointer[cython.const[Form]]:
        return self.forms.items + self.ids[i] if first <= i < stop else cython.address(self.edge)

    def _add(self, kind: cython.int, key: cython.ulonglong) -> None:
        add_window(self.choice, OWN, self.tag * 64 + kind, key)

    def _add_shared(self, kind: cython.int, key: cython.ulonglong) -> None:
        add_window(self.choice, SHARED, -1 - kind, key)
