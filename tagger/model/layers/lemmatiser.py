"""Choose each word's edit rule: the one that it had in training, or else the likeliest guess."""

# Some attributes are declared only in the .pxd file, and compiled code checks for None elsewhere.
# mypy: disable-error-code="attr-defined, union-attr"

from unicodedata import normalize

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
from cython.cimports.tagger.model.layers.forms import Forms
from cython.cimports.tagger.model.layers.lemmatiser import (
    CAPITALIZE,
    KEEP,
    LOWER,
    MAX_GUESSES,
    MAX_LETTERS,
    VERBATIM,
    Feature,
    Guess,
    Reading,
    Route,
    Rule,
)
from cython.cimports.tagger.model.layers.lookup import Lookup, value_at
from cython.cimports.tagger.model.words.dictionary import PARADIGM_EDITS, Dictionary, Listing
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.native import (
    Py_UNICODE_ISALPHA,
    Py_UNICODE_TOLOWER,
    Py_UNICODE_TOUPPER,
)

from tagger.model.layers.parameters import LemmatiserWeights

# A guess waits for the word's analysis unless its log-odds against every other are at least this.
SURE_LEAD = cython.declare(cython.int, 2)
# An edit that the dictionary gives for the word counts as a rule that training saw so often.
LISTED_COUNT = cython.declare(cython.int, 30)
# The Latin, Greek and Cyrillic alphabets lie below this code point.
ACCENTED_LETTERS = 0x500
# The last part of a compound has at least so many letters, and so has what comes before it.
MIN_LAST_PART = cython.declare(cython.int, 4)
MIN_FIRST_PART = cython.declare(cython.int, 2)


@cython.final
@cython.cclass
class Lemmatiser:
    """Read-only, and shared by all threads. Rule 0 only lowers the case."""

    def __init__(self, stored: LemmatiserWeights, dictionary: Dictionary | None) -> None:
        self.stored, self.rules, self.letters = stored, stored.rules, stored.letters
        readings: cython.const_int[:, ::1] = stored.readings
        self.readings = cython.cast(cython.pointer[Reading], cython.address(readings[0, 0]))
        self.words, self.stems = Lookup(stored.words), Lookup(stored.stems)
        self.cuts = Lookup(stored.cuts)
        if stored.final_letters is not None:
            self.dictionary, self.final_letters = dictionary, stored.final_letters
            letters = map(chr, range(ACCENTED_LETTERS))
            self.unaccented = np.array([ord(normalize("NFD", c)[0]) for c in letters], np.int32)
        # In training, words without a tag have one more.
        self.reaches = np.pad(stored.reaches, ((0, 1), (0, 0)))

    def rule(self, number: cython.int) -> Rule:
        row: cython.p_const_int = cython.address(self.rules[number, 0])
        letters: cython.p_const_int = cython.address(self.letters[0])
        return Rule(row[0], row[1], row[2], letters + row[3], letters + row[4], letters + row[5])


@cython.final
@cython.cclass
class RuleChooser:
    """One thread's workspace, which chooses for its `forms` one at a time.

    A guess takes two choices: the edit of the letters, and then their case. In training, the rule
    `held_out` is the word's own, and the word is treated as if it had not been seen with its tag.
    """

    def __init__(self, model: Lemmatiser, forms: Forms, choice: Choice | None = None) -> None:
        self.model, self.forms, self.spelling = model, forms, forms.spelling
        self.choice = choice or Choice(model.stored.weights, model.stored.unit)
        self.listed = Spelling(forms.dotless_i)

    def choose(self, form: cython.Py_ssize_t, analysis: cython.int, familiar: cython.bint) -> Rule:
        """The rule, which lasts until the next call.

        With the analysis -1, the form is told whether a real one might make a difference.
        The analysis is `familiar` if the word had it in training.
        """
        self.read(form, analysis)
        own: cython.int = -1
        other_casing: cython.int = -1
        row: cython.int
        if analysis < 0:
            self.form.varies = False
        for row in range(self.rows.first, self.rows.stop):
            reading = self.model.readings + value_at(self.model.words, row)
            if reading.tag != self.form.tag:
                continue
            if reading.analysis >= 0:
                self.form.varies = True
                if reading.analysis == analysis and reading.casing == self.form.casing:
                    return self.model.rule(reading.rule)
            elif reading.casing == self.form.casing:
                own = reading.rule
            elif other_casing < 0:
                other_casing = reading.rule
        if max(own, other_casing) >= 0 and self._is_homograph(own if own >= 0 else other_casing):
            self.form.varies = True
            if analysis >= 0 and not familiar:
                return self._guess(-1)
        return self.model.rule(own) if own >= 0 else self._guess(other_casing)

    def _is_homograph(self, known: cython.int) -> cython.bint:
        """Whether training saw it as a lemma, and some word class has it as a form, like `lay`."""
        rule: Rule = self.model.rule(known)
        if self.model.dictionary is None or _edits(cython.address(rule)):
            return False
        listing: Listing = self.model.dictionary.find(self.form.family)
        number: cython.int
        for number in range(listing.first, listing.stop):
            entry = self.model.dictionary.entry(number)
            if entry.edit and entry.paradigm.word_class:
                return True
        return False

    def read(self, form: cython.Py_ssize_t, analysis: cython.int) -> None:
        self.form, self.analysis = self.forms.items + form, analysis
        self.rows, self.held_out_tag = self.model.words.find(self.form.family), -1
        self.forms.spell(form)

    def _guess(self, other_casing: cython.int) -> Rule:
        """`other_casing` is the rule of the same word with other capitals, or -1."""
        rule: Rule = self.model.rule(max(other_casing, 0))
        at: cython.int
        if other_casing < 0 and self.choice.unit and self._is_literal():
            rule.recasing = VERBATIM
            return rule
        if other_casing < 0:
            self.describe_edits()
            self.choice.score()
            best: cython.int = self.choice.best()
            floor: cython.float = self.choice.scores[best] - SURE_LEAD * self.choice.unit
            for at in range(self.choice.size):
                self.form.varies |= at != best and self.choice.scores[at] > floor
            rule = self.guesses[best].rule
        inside: cython.bint = rule.cut_start + rule.cut <= self.spelling.length
        self.describe_cases(self.lemma_key(cython.address(rule)) if inside else self.form.family)
        self.choice.score()
        rule.recasing = self.choice.labels[self.choice.best()]
        return rule

    def _is_literal(self) -> cython.bint:
        """Whether it is a mark, a number, a URL or an address, none of which inflects."""
        letters: cython.p_uint = cython.address(self.spelling.letters[0])
        alphabetic: cython.bint = False
        dotted: cython.bint = False
        addressed: cython.bint = False
        at: cython.int
        for at in range(self.spelling.length):
            if letters[at] == ord("/") and (dotted or (at and letters[at - 1] == ord(":"))):
                return True
            if letters[at] == ord(".") and at + 1 < self.spelling.length:
                web: cython.bint = at == 3 and letters[0] == letters[1] == letters[2] == ord("w")
                if addressed or web:
                    return True
                dotted = True
            addressed |= letters[at] == ord("@")
            alphabetic |= Py_UNICODE_ISALPHA(letters[at])
        return not alphabetic or letters[0] == ord("@")

    def note_lemma(self, rule: cython.pointer[cython.const[Rule]]) -> None:
        """Leave in the form what the rule makes of it, which says much of its analysis."""
        end: cython.int = self.spelling.length - rule.cut
        if rule.cut_start > end:
            return
        if _edits(rule):
            self.form.lemma, self.form.edit = self.lemma_key(rule), self._edit_key(rule)
            self.form.cut = rule.cut
        ending: cython.ulonglong = 0
        at: cython.int
        for at in range(max(end - 2 + (rule.stop - rule.add), 0), end):
            ending = mix(ending, self.spelling.letters[at])
        self.form.lemma_ending = self._extend(ending, max(rule.add, rule.stop - 2), rule.stop)
        if self.model.dictionary is not None:
            at = self.model.dictionary.find_lemma(self.form.lemma)
            if at >= 0:
                self.form.paradigm = self.model.dictionary.entry(at).paradigm
            listing: Listing = self.model.dictionary.find(self.form.family)
            at = self.model.dictionary.best_entry(listing, self.spelling.casing)
            self.form.listed_edit = self.model.dictionary.entry(at).edit + 1 if at >= 0 else 0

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
        self._add_guess(self.model.rule(0), 0, 0)
        if self.model.dictionary is not None:
            self.listing = self.model.dictionary.find(self.form.family)
            if self.unlisted:
                self.listing.stop = self.listing.first
            self._add_listed(self.listing, 0, Route.OF_WORD)
            if self.listing.first == self.listing.stop:
                self._add_last_part()
            self._add_neighbours()
        at: cython.int
        for at in range(self.guess_count):
            add_candidate(self.choice, at, cython.NULL, 0)
            if self.guess_count > 1:
                self._describe_edit(self.guesses + at)
                known: cython.int = self._describe_lemma(self.guesses + at)
                listing: cython.int = self._describe_listing(self.guesses + at, known)
                if self.analysis >= 0 and self.choice.unit:
                    self._describe_analysis(self.guesses + at, listing)

    def _add_cuts(self, cut_start: cython.int) -> None:
        """The key of a cut is the hash of the start, of a zero, and of the ending backwards."""
        length: cython.int = self.spelling.length
        key: cython.ulonglong = mix(self.spelling.prefixes[cut_start], 0)
        cut: cython.int
        row: cython.int
        for cut in range(min(length - cut_start, self.model.reaches[self.form.tag, 1] + 1)):
            rows = self.model.cuts.find(mix(key, self.form.tag))
            uses: cython.int = -(self.held_out_tag == self.form.tag and self.held_out.cut == cut)
            for row in range(rows.first, rows.stop):
                uses += self.model.cuts.counts[row]
            for row in range(rows.first, rows.stop):
                rule: Rule = self.model.rule(value_at(self.model.cuts, row))
                count: cython.int = self.model.cuts.counts[row]
                if rule.cut_start == cut_start and rule.cut == cut:
                    if self.held_out_tag == self.form.tag:
                        count -= self.lemma_key(cython.address(rule)) == self.form.lemma
                    if count > 0:
                        self._add_guess(rule, count, uses)
            if self.model.reaches[self.form.tag, 2] and not cut_start and 0 < cut < length - 1:
                self._add_stems(cut, max(uses, 0))
            key = mix(key, self.spelling.letters[length - 1 - cut])

    def _add_stems(self, cut: cython.int, uses: cython.int) -> None:
        """A word may start with a known stem, and go on with an ending that was never seen."""
        rows = self.model.stems.find(self.spelling.prefixes[self.spelling.length - cut])
        row: cython.int
        for row in range(rows.first, rows.stop):
            reading = self.model.readings + value_at(self.model.stems, row)
            rule: Rule = self.model.rule(reading.rule)
            rule.cut_start, rule.cut = 0, cut
            count: cython.int = self.model.stems.counts[row]
            if reading.tag == self.held_out_tag:
                count -= self.lemma_key(cython.address(rule)) == self.form.lemma
            if count and (reading.tag == self.form.tag or rule.add == rule.stop):
                self._add_guess(rule, 0, uses)
        stem: cython.ulonglong = self.spelling.prefixes[self.spelling.length - cut]
        if self.model.dictionary is not None and self.model.dictionary.find_lemma(stem) >= 0:
            rule = self.model.rule(0)
            rule.cut = cut
            self._add_guess(rule, 0, uses)

    def _add_listed(self, listing: Listing, skipped: cython.int, route: cython.int) -> None:
        """The lemmas of some entries, each in place of all but the first `skipped` letters."""
        letters: cython.p_uint = cython.address(self.spelling.letters[skipped])
        length: cython.int = self.spelling.length - skipped
        number: cython.int
        at: cython.int
        for number in range(listing.first, listing.stop):
            entry = self.model.dictionary.entry(number)
            if not 0 < entry.lemma_size <= MAX_LETTERS or (
                route in (Route.OF_LEMMA, Route.OF_NEIGHBOUR) and not entry.edit
            ):
                continue
            self.listed.read(entry.lemma, entry.lemma_size)
            stem: cython.int = 0
            while (
                stem < min(length, self.listed.length)
                and letters[stem] == self.listed.letters[stem]
            ):
                stem += 1
            added: cython.p_int = self.additions[self.guess_count]
            for at in range(stem, self.listed.length):
                capital: cython.bint = self.listed.capital and at + skipped == 0
                added[at - stem] = recased(self.listed.letters[at], capital, self.forms.dotless_i)
            stop: cython.p_int = added + self.listed.length - stem
            guess = self._add_guess(Rule(LOWER, 0, length - stem, added, added, stop), 0, 0)
            if guess == cython.NULL:
                return
            guess.routes |= route
            if route == Route.OF_WORD:
                guess.count = max(guess.count, LISTED_COUNT)
                guess.word_classes |= 1 << (entry.paradigm.word_class & 15)
            # The corpus may go further than the dictionary, as from a participle to its verb.
            if entry.edit and route == Route.OF_WORD:
                self._add_listed(self.model.dictionary.find(guess.lemma), 0, Route.OF_LEMMA)

    def _add_neighbours(self) -> None:
        """A dictionary may list a form under one lemma alone: French `vins` as wine, not as came.

        Then the other is found from a form with another last letter, such as `vint`, or with one
        accent fewer.
        """
        length: cython.int = self.spelling.length
        at: cython.int
        kept: cython.int
        if length < 3:
            return
        shorter: Listing = self.model.dictionary.find(self.spelling.prefixes[length - 1])
        self._add_listed(shorter, 0, Route.OF_NEIGHBOUR)
        for kept in range(length - 1, length + 1):
            for at in range(self.model.final_letters.shape[0]):
                key = mix(self.spelling.prefixes[kept], self.model.final_letters[at])
                if key != self.form.family:
                    self._add_listed(self.model.dictionary.find(key), 0, Route.OF_NEIGHBOUR)
        for kept in range(length):
            if self.spelling.letters[kept] < self.model.unaccented.shape[0]:
                key = mix(
                    self.spelling.prefixes[kept], self.model.unaccented[self.spelling.letters[kept]]
                )
                if key != self.spelling.prefixes[kept + 1]:
                    self._add_listed(self._find_rest(key, kept + 1), 0, Route.OF_NEIGHBOUR)

    def _find_rest(self, key: cython.ulonglong, start: cython.int) -> Listing:
        """Look up the letters that `key` stands for, followed by the word's from `start` on."""
        at: cython.int
        for at in range(start, self.spelling.length):
            key = mix(key, self.spelling.letters[at])
        return self.model.dictionary.find(key)

    def _add_last_part(self) -> None:
        """A compound inflects as the longest listed word that it ends in."""
        start: cython.int
        for start in range(MIN_FIRST_PART, self.spelling.length - MIN_LAST_PART + 1):
            listing: Listing = self._find_rest(0, start)
            if listing.first < listing.stop:
                self._add_listed(listing, start, Route.OF_LAST_PART)
                return

    def _add_guess(self, rule: Rule, count: cython.int, uses: cython.int) -> cython.pointer[Guess]:
        """The guess that has the rule's lemma, or NULL if there is no room for it."""
        lemma: cython.ulonglong = self.lemma_key(cython.address(rule))
        at: cython.int
        for at in range(self.guess_count):
            if self.guesses[at].lemma == lemma:
                return self.guesses + at
        if self.guess_count == MAX_GUESSES:
            return cython.NULL
        self.guesses[self.guess_count] = Guess(rule, lemma, 0, count, uses, 0, 0, False)
        self.guess_count += 1
        return self.guesses + self.guess_count - 1

    def _describe_edit(self, guess: cython.pointer[Guess]) -> None:
        rule: cython.pointer[Rule] = cython.address(guess.rule)
        letters: cython.p_uint = cython.address(self.spelling.letters[0])
        end: cython.int = self.spelling.length - rule.cut
        guess.edit = self._edit_key(rule)
        edit: cython.ulonglong = both(guess.edit, self.form.tag)
        added: cython.ulonglong = self._extend(mix(self.form.tag, 0), rule.add, rule.stop)
        self._add(Feature.EDIT, edit)
        self._add(Feature.EDIT_SHAPE, both(edit, self.form.shape))
        self._add(
            Feature.EDIT_OF_ANY_TAG,
            both(edit, self.form.prefixes[2]) if rule.cut_start else guess.edit,
        )
        # How the stem ends and how the ending starts still say much where the edit is rare.
        stem_end: cython.ulonglong = 0
        ending: cython.ulonglong = added
        at: cython.int
        for at in range(1, min(end, 4) + 1):
            stem_end = both(stem_end, letters[end - at])
            self._add(Feature.STEM_END_EDIT, both(stem_end, edit))
            if at < 3:
                self._add(Feature.STEM_END_EDIT_OF_ANY_TAG, both(stem_end, guess.edit))
            if at < 4:
                self._add(Feature.STEM_END_ADDED, both(stem_end, added))
        for at in range(end, min(end + 3, self.spelling.length)):
            ending = both(ending, letters[at])
            self._add(Feature.ENDING_START, ending)
        count: cython.int = magnitude(guess.count)
        self._add(
            Feature.RULE_COUNT, (magnitude(guess.uses) * 8 + count) * 2 + (rule.add < rule.stop)
        )
        self._add(Feature.ADDED_LENGTH, min(rule.stop - rule.add_start, 5) * 8 + count)
        self._add(Feature.STEM_LENGTH, min(end, 6) * 8 + count)

    def _describe_lemma(self, guess: cython.pointer[Guess]) -> cython.int:
        """Whether other words have this lemma, and whether this word has it with another tag.

        Return 2 if the corpus has the lemma with this tag, 1 if with another, and otherwise 0.
        """
        cut: cython.int = guess.rule.cut
        with_tag: cython.int = 0
        other_tag: cython.int = -1
        row: cython.int
        rows = self.model.stems.find(guess.lemma)
        for row in range(rows.first, rows.stop):
            reading = self.model.readings + value_at(self.model.stems, row)
            own: cython.bint = reading.tag == self.held_out_tag and guess.lemma == self.form.lemma
            if reading.rule == 0 and reading.tag == self.form.tag:
                with_tag += self.model.stems.counts[row]
            elif reading.rule == 0 and other_tag < 0 and self.model.stems.counts[row] > own:
                other_tag = reading.tag
        if self.held_out_tag == self.form.tag and with_tag and guess.lemma == self.form.lemma:
            with_tag -= 1
        guess.real = with_tag > 0
        known: cython.int = 2 if with_tag else other_tag >= 0
        length: cython.int = min(self.spelling.length - cut - guess.rule.cut_start, 10)
        self._add(Feature.LEMMA_COUNT, magnitude(with_tag) * 2 + (other_tag >= 0))
        self._add(Feature.LEMMA_TAG, both(self.form.tag * 4 + known, -1 if with_tag else other_tag))
        self._add(Feature.KNOWN_LENGTH, length * 4 + known)
        self._add(Feature.TAG_LENGTH, both(self.form.tag, length))
        self._add(Feature.KNOWN_CUT, both(self.form.tag * 4 + known, min(cut, 8)))
        self._add(Feature.KNOWN_RULE_COUNT, (magnitude(guess.count) * 4 + known) * 2 + (cut > 0))
        self._add(Feature.KNOWN_EDIT, both(guess.edit, known))
        for row in range(self.rows.first, self.rows.stop):
            reading = self.model.readings + value_at(self.model.words, row)
            elsewhere: cython.bint = (
                reading.tag != self.form.tag and reading.tag != self.held_out_tag
            )
            if elsewhere and self.model.rule(reading.rule).cut == cut:
                self._add(Feature.CUT_WITH_THAT_TAG, both(self.form.tag, reading.tag))
                self._add(Feature.CUT_WITH_OTHER_TAG, 0)
                break
        return known

    def _describe_listing(self, guess: cython.pointer[Guess], known: cython.int) -> cython.int:
        """What the dictionary says of the word and of this lemma. Return a summary of that."""
        if self.model.dictionary is None:
            return 0
        tag: cython.int = self.form.tag
        edits: cython.bint = _edits(cython.address(guess.rule))
        listing: Listing = self.model.dictionary.find(guess.lemma)
        # Not listed at all, only as a form of something else, or as a lemma.
        standing: cython.int = listing.first < listing.stop
        number: cython.int
        at: cython.int
        for number in range(listing.first, listing.stop):
            entry = self.model.dictionary.entry(number)
            if entry.edit or not entry.lemma_size:
                continue
            standing, guess.real = 2, True
            self._add(Feature.WORD_CLASS, both(tag * 2 + edits, entry.paradigm.word_class))
            self._add(Feature.PARADIGM, both(tag, entry.paradigm_number))
            self._add(Feature.PARADIGM_SIZE, both(tag * 2 + edits, magnitude(entry.paradigm.size)))
            for at in range(PARADIGM_EDITS):
                if entry.paradigm.edits[at]:
                    self._add(Feature.PARADIGM_EDIT, both(tag, entry.paradigm.edits[at]))
                    self._add(
                        Feature.PARADIGM_EDIT_EDIT, both(guess.edit, entry.paradigm.edits[at])
                    )
        word_listed: cython.bint = self.listing.first < self.listing.stop
        summary: cython.int = (guess.routes * 3 + standing) * 2 + word_listed
        length: cython.int = min(self.spelling.length - guess.rule.cut, 6)
        self._add(Feature.LISTING, summary)
        self._add(Feature.STANDING, standing)
        self._add(Feature.LISTING_TAG, both(summary, tag * 2 + edits))
        self._add(Feature.LISTING_EDIT, both(summary, both(tag, guess.edit)))
        self._add(Feature.LISTING_KNOWN, (summary * 3 + known) * 2 + (guess.count > 0))
        self._add(Feature.LISTING_LENGTH, summary * 8 + length)
        self._add(
            Feature.ROUTE_LENGTH, both(guess.routes * 2 + (guess.count > 0), length * 2 + edits)
        )
        if guess.word_classes:
            self._add(Feature.ROUTE_CLASS, both(edits, both(tag, guess.word_classes)))
        return summary

    def _describe_analysis(self, guess: cython.pointer[Guess], listing: cython.int) -> None:
        """Whether such an edit goes with the word's analysis: an infinitive needs none."""
        edits: cython.bint = _edits(cython.address(guess.rule))
        self._add(Feature.ANALYSIS_SUFFIX, both(self.analysis * 2 + edits, self.form.suffixes[1]))
        self._add(Feature.ANALYSIS_RULE_SEEN, both(self.analysis * 2 + edits, guess.count > 0))
        self._add(Feature.ANALYSIS_EDITS, both(self.analysis, edits))
        self._add(Feature.ANALYSIS_LISTING, both(self.analysis * 2 + edits, listing))

    def describe_cases(self, lemma: cython.ulonglong) -> None:
        """Set up the choice among the cases that can differ for this word."""
        clear(self.choice)
        stems = self.model.stems.find(lemma)
        listing = Listing(0, 0)
        if self.model.dictionary is not None:
            listing = self.model.dictionary.find(lemma)
        casing: cython.int = self.form.casing
        case: cython.int
        row: cython.int
        for case in range(LOWER, CAPITALIZE + 1):
            if (case == KEEP and casing == 0) or (case == CAPITALIZE and casing == 1):
                continue
            add_candidate(self.choice, case, cython.NULL, 0)
            key: cython.ulonglong = case * 4 + casing
            tagged: cython.ulonglong = both(key, self.form.tag)
            self._add(Feature.CASE, key)
            self._add(Feature.CASE_TAG, tagged)
            self._add(Feature.CASE_SHAPE, both(tagged, self.form.shape))
            self._add(Feature.CASE_SUFFIX, both(tagged, self.form.suffixes[1]))
            self._add(Feature.CASE_LONG_SUFFIX, both(tagged, self.form.suffixes[2]))
            self._add(Feature.CASE_LENGTH, both(tagged, min(self.spelling.length, 7)))
            for row in range(stems.first, stems.stop):
                reading = self.model.readings + value_at(self.model.stems, row)
                same: cython.bint = reading.tag == self.form.tag
                own: cython.bint = reading.tag == self.held_out_tag
                if reading.rule == 0 and self.model.stems.counts[row] > own:
                    self._add(Feature.LEMMA_CASE, (key * 4 + reading.casing) * 2 + same)
                    self._add(Feature.LEMMA_CASE_TAG, both(tagged, reading.casing * 2 + same))
            casings: cython.int = 0
            for row in range(listing.first, listing.stop):
                casings |= 1 << self.model.dictionary.entry(row).casing
            if casings:
                self._add(Feature.LISTED_CASE, both(key, casings))
                self._add(Feature.LISTED_CASE_TAG, both(tagged, casings))

    def _add(self, feature: cython.int, key: cython.ulonglong) -> None:
        add_own(self.choice, feature, key)

    def lemma_key(self, rule: cython.pointer[cython.const[Rule]]) -> cython.ulonglong:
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
        self, key: cython.ulonglong, letter: cython.p_const_int, stop: cython.p_const_int
    ) -> cython.ulonglong:
        while letter < stop:
            key = mix(key, recased(letter[0], False, self.forms.dotless_i))
            letter += 1
        return key


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _edits(rule: cython.pointer[cython.const[Rule]]) -> cython.bint:
    """Whether it changes more than the case."""
    return rule.cut_start + rule.cut > 0 or rule.add_start < rule.stop


def recased(letter: cython.uint, capital: cython.bint, dotless_i: cython.bint) -> cython.uint:
    """The capital or the small letter. In Turkish, I goes with ı, and İ with i."""
    if capital:
        return ord("İ") if dotless_i and letter == ord("i") else Py_UNICODE_TOUPPER(letter)
    if ord("a") <= letter <= ord("z"):
        return letter
    return ord("ı") if dotless_i and letter == ord("I") else Py_UNICODE_TOLOWER(letter)
