"""Choose each word's edit rule: the one that it had in training, or else the likeliest guess."""

# Some attributes are declared only in the .pxd file.
# mypy: disable-error-code="attr-defined"

import cython
import numpy as np
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.model.layers.choice import (
    Choice,
    add_candidate,
    add_own,
    both,
    clear,
    magnitude,
)
from cython.cimports.tagger.model.layers.dictionary import Dictionary, expect, value_at
from cython.cimports.tagger.model.layers.forms import AHEAD, Form, Forms
from cython.cimports.tagger.model.layers.lemmatiser import (
    CAPITALIZE,
    KEEP,
    LOWER,
    MAX_GUESSES,
    Guess,
    Reading,
    Rule,
)
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.native import Py_UNICODE_TOLOWER

from tagger.arrays import Ints
from tagger.model.layers.parameters import LemmatiserWeights

RULE_FIELDS = 6


@cython.final
@cython.cclass
class Lemmatiser:
    """Read-only, and shared by all threads. Rule 0 only lowers the case."""

    def __init__(self, stored: LemmatiserWeights) -> None:
        self.stored, self.letters = stored, stored.letters
        rules: cython.const_int[:, ::1] = stored.rules
        readings: cython.const_int[:, ::1] = stored.readings
        self.rules = cython.cast(cython.pointer[Rule], cython.address(rules[0, 0]))
        self.readings = cython.cast(cython.pointer[Reading], cython.address(readings[0, 0]))
        self.words, self.stems = Dictionary(stored.words), Dictionary(stored.stems)
        self.cuts = Dictionary(stored.cuts)
        # In training, words without a tag have one more.
        self.reaches = np.pad(stored.reaches, ((0, 1), (0, 0)))


@cython.final
@cython.cclass
class RuleChooser:
    """Chooses for the forms of some text, one at a time.

    A guess takes two choices: the edit of the letters, and then their case. In training, the rule
    `held_out` is the word's own, and the word is treated as if it had not been seen with its tag.
    """

    def __init__(self, model: Lemmatiser, forms: Forms) -> None:
        self.model, self.forms = model, forms
        self.choice, self.spelling = Choice(model.stored.weights), Spelling()

    def rules(self) -> tuple[Ints, np.ndarray]:
        """[form, 6] each form's rule, and whether that may depend on its analysis."""
        rules: cython.int[:, ::1] = np.empty((self.forms.size, RULE_FIELDS), np.int32)
        varies: cython.uchar[::1] = np.zeros(self.forms.size, np.uint8)
        number: cython.Py_ssize_t
        row: cython.int
        with cython.nogil:
            for number in range(self.forms.size):
                form: cython.pointer[Form] = self.forms.items + number
                expect(self.model.words, form[2 * AHEAD].family, form[AHEAD].family)
                rows = self.model.words.find(form.family)
                own: cython.int = -1
                other_casing: cython.int = -1
                for row in range(rows.first, rows.stop):
                    reading = self.model.readings + value_at(self.model.words, row)
                    if reading.tag != form.tag:
                        continue
                    if reading.analysis >= 0:
                        varies[number] = True
                    elif reading.casing == form.casing:
                        own = reading.rule
                    elif other_casing < 0:
                        other_casing = reading.rule
                rule = cython.cast(cython.pointer[Rule], cython.address(rules[number, 0]))
                rule[0] = self.model.rules[own] if own >= 0 else self._guess(number, other_casing)
                if own < 0 or not _edits(rule):
                    continue
                self.read(number, cython.NULL)
                self.note_lemma(rule)
        return np.asarray(rules), np.asarray(varies).view(np.bool_)

    def exceptions(self, forms: cython.const_int[::1], analyses: cython.const_int[::1]) -> Ints:
        """The number of the rule that a form has with this analysis alone, or else -1."""
        rules: cython.int[::1] = np.full(forms.shape[0], -1, np.int32)
        i: cython.Py_ssize_t
        row: cython.int
        with cython.nogil:
            for i in range(forms.shape[0]):
                form: cython.pointer[Form] = self.forms.items + forms[i]
                rows = self.model.words.find(form.family)
                for row in range(rows.first, rows.stop):
                    reading = self.model.readings + value_at(self.model.words, row)
                    if 0 <= reading.analysis == analyses[i] and reading.casing == form.casing:
                        rules[i] = reading.rule
        return np.asarray(rules)

    def read(self, form: cython.Py_ssize_t, held_out: cython.pointer[cython.const[Rule]]) -> None:
        self.form, self.held_out = self.forms.items + form, held_out
        self.rows = self.model.words.find(self.form.family)
        self.forms.spell(form, self.spelling)

    def _guess(self, form: cython.Py_ssize_t, other_casing: cython.int) -> Rule:
        """`other_casing` is the rule of the same word with other capitals, or -1."""
        self.read(form, cython.NULL)
        rule = cython.declare(Rule)
        if other_casing >= 0:
            rule = self.model.rules[other_casing]
        else:
            self.describe_edits()
            rule = self.guesses[self.choice.best()].rule
        self.note_lemma(cython.address(rule))
        self.describe_cases()
        rule.recasing = self.choice.labels[self.choice.best()]
        return rule

    def note_lemma(self, rule: cython.pointer[cython.const[Rule]]) -> None:
        """Leave in the form what the rule makes of it, which says much of its analysis."""
        if _edits(rule) and rule.cut_start + rule.cut <= self.spelling.length:
            self.form.lemma, self.form.edit = self._lemma_key(rule), self._edit_key(rule)
            self.form.cut = rule.cut

    def describe_edits(self) -> None:
        """Set up the choice among `guesses`, which lead to different lemmas."""
        clear(self.choice)
        self.guess_count = 0
        self._add_cuts(0)
        cut: cython.int
        for cut in range(
            1, min(self.spelling.length - 2, self.model.reaches[self.form.tag, 0]) + 1
        ):
            starts = self.model.cuts.find(mix(self.spelling.prefixes[cut], self.form.tag))
            if starts.first < starts.stop:
                self._add_cuts(cut)
        self._add_guess(self.model.rules[0], 0, 0)
        at: cython.int
        for at in range(self.guess_count):
            add_candidate(self.choice, at, cython.NULL, 0)
            if self.guess_count > 1:
                self._describe_edit(self.guesses + at)
                self._describe_lemma(self.guesses + at)

    def _add_cuts(self, cut_start: cython.int) -> None:
        """The key of a cut is the hash of the start, of a zero, and of the ending backwards."""
        length: cython.int = self.spelling.length
        key: cython.ulonglong = mix(self.spelling.prefixes[cut_start], 0)
        cut: cython.int
        row: cython.int
        for cut in range(min(length - cut_start, self.model.reaches[self.form.tag, 1] + 1)):
            rows = self.model.cuts.find(mix(key, self.form.tag))
            uses: cython.int = -(self.held_out != cython.NULL and self.held_out.cut == cut)
            for row in range(rows.first, rows.stop):
                uses += self.model.cuts.counts[row]
            for row in range(rows.first, rows.stop):
                rule = self.model.rules + value_at(self.model.cuts, row)
                count: cython.int = self.model.cuts.counts[row]
                if rule.cut_start == cut_start and rule.cut == cut:
                    if self.held_out != cython.NULL:
                        count -= self._lemma_key(rule) == self.form.lemma
                    if count > 0:
                        self._add_guess(rule[0], count, uses)
            if self.model.reaches[self.form.tag, 2] and not cut_start and 0 < cut < length - 1:
                self._add_stems(cut, max(uses, 0))
            key = mix(key, self.spelling.letters[length - 1 - cut])

    def _add_stems(self, cut: cython.int, uses: cython.int) -> None:
        """A word may start with a known stem, and go on with an ending that was never seen."""
        rows = self.model.stems.find(self.spelling.prefixes[self.spelling.length - cut])
        row: cython.int
        for row in range(rows.first, rows.stop):
            reading = self.model.readings + value_at(self.model.stems, row)
            rule: Rule = self.model.rules[reading.rule]
            rule.cut_start, rule.cut = 0, cut
            count: cython.int = self.model.stems.counts[row]
            if self.held_out != cython.NULL and reading.tag == self.form.tag:
                count -= self._lemma_key(cython.address(rule)) == self.form.lemma
            if count and (reading.tag == self.form.tag or rule.add == rule.stop):
                self._add_guess(rule, 0, uses)

    def _add_guess(self, rule: Rule, count: cython.int, uses: cython.int) -> None:
        lemma: cython.ulonglong = self._lemma_key(cython.address(rule))
        at: cython.int
        for at in range(self.guess_count):
            if self.guesses[at].lemma == lemma:
                return
        if self.guess_count < MAX_GUESSES:
            guess = self.guesses + self.guess_count
            guess.rule, guess.lemma, guess.count, guess.uses = rule, lemma, count, uses
            self.guess_count += 1

    def _describe_edit(self, guess: cython.pointer[Guess]) -> None:
        rule: cython.pointer[Rule] = cython.address(guess.rule)
        letters: cython.p_uint = cython.address(self.spelling.letters[0])
        end: cython.int = self.spelling.length - rule.cut
        guess.edit = self._edit_key(rule)
        edit: cython.ulonglong = both(guess.edit, self.form.tag)
        added: cython.ulonglong = self._extend(mix(self.form.tag, 0), rule.add, rule.stop)
        add_own(self.choice, 0, edit)
        add_own(self.choice, 1, both(edit, self.form.shape))
        add_own(self.choice, 2, both(edit, self.form.prefixes[2]) if rule.cut_start else guess.edit)
        # How the stem ends and how the ending starts still say much where the edit is rare.
        stem_end: cython.ulonglong = 0
        ending: cython.ulonglong = added
        at: cython.int
        for at in range(1, min(end, 4) + 1):
            stem_end = both(stem_end, letters[end - at])
            add_own(self.choice, 3, both(stem_end, edit))
            if at < 3:
                add_own(self.choice, 4, both(stem_end, guess.edit))
            if at < 4:
                add_own(self.choice, 5, both(stem_end, added))
        for at in range(end, min(end + 3, self.spelling.length)):
            ending = both(ending, letters[at])
            add_own(self.choice, 6, ending)
        count: cython.int = magnitude(guess.count)
        add_own(self.choice, 7, (magnitude(guess.uses) * 8 + count) * 2 + (rule.add < rule.stop))
        add_own(self.choice, 8, min(rule.stop - rule.add_start, 5) * 8 + count)
        add_own(self.choice, 9, min(end, 6) * 8 + count)

    def _describe_lemma(self, guess: cython.pointer[Guess]) -> None:
        """Whether other words have this lemma, and whether this word has it with another tag."""
        cut: cython.int = guess.rule.cut
        with_tag: cython.int = 0
        other_tag: cython.int = -1
        row: cython.int
        rows = self.model.stems.find(guess.lemma)
        for row in range(rows.first, rows.stop):
            reading = self.model.readings + value_at(self.model.stems, row)
            if reading.rule == 0 and reading.tag == self.form.tag:
                with_tag += self.model.stems.counts[row]
            elif reading.rule == 0 and other_tag < 0:
                other_tag = reading.tag
        if self.held_out != cython.NULL and with_tag and guess.lemma == self.form.lemma:
            with_tag -= 1
        known: cython.int = 2 if with_tag else other_tag >= 0
        length: cython.int = min(self.spelling.length - cut - guess.rule.cut_start, 10)
        add_own(self.choice, 10, magnitude(with_tag) * 2 + (other_tag >= 0))
        add_own(self.choice, 11, both(self.form.tag * 4 + known, -1 if with_tag else other_tag))
        add_own(self.choice, 12, length * 4 + known)
        add_own(self.choice, 13, both(self.form.tag, length))
        add_own(self.choice, 14, both(self.form.tag * 4 + known, min(cut, 8)))
        add_own(self.choice, 15, (magnitude(guess.count) * 4 + known) * 2 + (cut > 0))
        add_own(self.choice, 16, both(guess.edit, known))
        for row in range(self.rows.first, self.rows.stop):
            reading = self.model.readings + value_at(self.model.words, row)
            if reading.tag != self.form.tag and self.model.rules[reading.rule].cut == cut:
                add_own(self.choice, 17, both(self.form.tag, reading.tag))
                add_own(self.choice, 18, 0)
                break

    def describe_cases(self) -> None:
        """Set up the choice among the cases that can differ for this word."""
        clear(self.choice)
        stems = self.model.stems.find(self.form.lemma)
        casing: cython.int = self.form.casing
        case: cython.int
        row: cython.int
        for case in range(LOWER, CAPITALIZE + 1):
            if (case == KEEP and casing == 0) or (case == CAPITALIZE and casing == 1):
                continue
            add_candidate(self.choice, case, cython.NULL, 0)
            key: cython.ulonglong = case * 4 + casing
            tagged: cython.ulonglong = both(key, self.form.tag)
            add_own(self.choice, 19, key)
            add_own(self.choice, 20, tagged)
            add_own(self.choice, 21, both(tagged, self.form.shape))
            add_own(self.choice, 22, both(tagged, self.form.suffixes[1]))
            add_own(self.choice, 23, both(tagged, self.form.suffixes[2]))
            add_own(self.choice, 24, both(tagged, min(self.spelling.length, 7)))
            for row in range(stems.first, stems.stop):
                reading = self.model.readings + value_at(self.model.stems, row)
                same: cython.bint = reading.tag == self.form.tag
                own: cython.bint = same and self.held_out != cython.NULL
                if reading.rule == 0 and self.model.stems.counts[row] > own:
                    add_own(self.choice, 25, (key * 4 + reading.casing) * 2 + same)
                    add_own(self.choice, 26, both(tagged, reading.casing * 2 + same))

    def _lemma_key(self, rule: cython.pointer[cython.const[Rule]]) -> cython.ulonglong:
        """The family of the lemma that the rule makes of the word."""
        end: cython.int = self.spelling.length - rule.cut
        key: cython.ulonglong = self.spelling.prefixes[end]
        at: cython.int
        if rule.cut_start or rule.add_start < rule.add:
            key = self._extend(0, rule.add_start, rule.add)
            for at in range(rule.cut_start, end):
                key = mix(key, self.spelling.letters[at])
        return self._extend(key, rule.add, rule.stop)

    def _edit_key(self, rule: cython.pointer[cython.const[Rule]]) -> cython.ulonglong:
        """A hash of the letters that the rule cuts off the word and adds to it."""
        key: cython.ulonglong = self.spelling.prefixes[rule.cut_start]
        at: cython.int
        for at in range(self.spelling.length - rule.cut, self.spelling.length):
            key = mix(key, self.spelling.letters[at])
        return self._extend(mix(key, rule.add - rule.add_start), rule.add_start, rule.stop)

    def _extend(
        self, key: cython.ulonglong, first: cython.int, stop: cython.int
    ) -> cython.ulonglong:
        at: cython.int
        for at in range(first, stop):
            key = mix(key, _lower(self.model.letters[at]))
        return key


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _edits(rule: cython.pointer[cython.const[Rule]]) -> cython.bint:
    """Whether it changes more than the case."""
    return rule.cut_start + rule.cut > 0 or rule.add_start < rule.stop


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _lower(code: cython.uint) -> cython.uint:
    return code if ord("a") <= code <= ord("z") else Py_UNICODE_TOLOWER(code)
