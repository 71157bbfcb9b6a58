"""The decisions of the predictors as examples to learn from.

Each is posed as if its own answer had not been in the corpus, which is how new text will look.
"""

import cython
import numpy as np
from cython.cimports.tagger.model.layers.forms import Forms
from cython.cimports.tagger.model.layers.lemmatiser import Lemmatiser, RuleChooser
from cython.cimports.tagger.model.layers.morphology import Analyser, Morphology
from cython.cimports.tagger.training.layers.regression import Examples

from tagger.arrays import Ints, Longs


@cython.final
@cython.cclass
class AnalysisExamples(Examples):
    """Example 2i is token i, and 2i + 1 is that token as if its word were new."""

    analyser: Analyser
    # [token, 2]: where its sentence starts and stops.
    sentences: cython.int[:, ::1]

    def __init__(self, model: Morphology, forms: Forms, analyses: Ints, bounds: Longs) -> None:
        self.analyser = Analyser(model, forms, analyses)
        self.choice = self.analyser.choice
        spans = np.stack((bounds[: len(bounds) - 1], bounds[1:]), axis=1).astype(np.int32)
        self.sentences = spans.repeat(np.diff(bounds), axis=0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pose(self, example: cython.Py_ssize_t) -> cython.int:
        i: cython.Py_ssize_t = example >> 1
        answer: cython.int = self.analyser.analyses[i]
        known = self.analyser.model.look_up(
            self.analyser.forms.items + self.analyser.ids[i], answer
        )
        if example & 1:
            known.count, known.usual, known.second = 0, -1, -1
        elif known.settled:
            return -1
        self.analyser.describe(i, self.sentences[i, 0], self.sentences[i, 1], known, answer)
        at: cython.int
        for at in range(self.choice.size):
            if self.choice.labels[at] == answer:
                return at
        return -1


@cython.final
@cython.cclass
class LemmaExamples(Examples):
    """Example 2k is the edit of form k, which has the rule `rules[k]`, and 2k + 1 is its case."""

    chooser: RuleChooser
    rules: cython.const_int[::1]

    def __init__(self, model: Lemmatiser, forms: Forms, rules: Ints) -> None:
        self.chooser, self.rules = RuleChooser(model, forms), rules
        self.choice = self.chooser.choice

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pose(self, example: cython.Py_ssize_t) -> cython.int:
        rule = self.chooser.model.rules + self.rules[example >> 1]
        self.chooser.read(example >> 1, rule)
        if rule.cut_start + rule.cut > self.chooser.spelling.length:
            return -1
        self.chooser.note_lemma(rule)
        at: cython.int
        if example & 1:
            self.chooser.describe_cases()
            for at in range(self.choice.size):
                if self.choice.labels[at] == rule.recasing:
                    return at
        else:
            self.chooser.describe_edits()
            for at in range(self.choice.size):
                if self.chooser.guesses[at].lemma == self.chooser.form.lemma:
                    return at
        return -1
