"""Fit the weights of the predictors: logistic regression over their candidates, by AdaGrad.

Each decision is posed as if its own answer had not been in the corpus, as new text will look.
"""

# Some attributes are declared only in the .pxd files.
# mypy: disable-error-code="attr-defined"

import cython
import numpy as np
from cython.cimports.libc.math import exp, expf, fabsf
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tagger.model.layers.choice import (
    LANES,
    MAX_CANDIDATES,
    OWN,
    SHARED,
    TAG_PARTS,
    Choice,
)
from cython.cimports.tagger.model.layers.forms import Forms
from cython.cimports.tagger.model.layers.lemmatiser import Lemmatiser, Rule, RuleChooser
from cython.cimports.tagger.model.layers.morphology import (
    LINK_FEATURES,
    MAX_STEPS,
    SHORTLIST,
    Analyser,
    Known,
    Morphology,
    Step,
)
from cython.cimports.tagger.native import adagrad, prefetch

from tagger.arrays import Bytes, Flags, Floats, Ints

# The sums of squared gradients start here, so that a small first gradient makes a small step.
DAMPING = 1.0
# Errors under this change no weight, which keeps the updates few.
TOLERANCE = cython.declare(cython.float, 0.02)


def blank_weights(cells: int, fewest: int, most: int) -> Bytes:
    return np.zeros(min(max(cells, fewest), most) + TAG_PARTS, np.int8)


@cython.final
@cython.cclass
class Regression(Choice):
    """A choice whose weights are real numbers, and still being learned."""

    learned: cython.float[::1]
    squares: cython.float[::1]
    rate: cython.float
    # The gradient of each candidate's score; and each part's score, and later its gradient.
    errors: cython.float[MAX_CANDIDATES]
    part_errors: cython.float[256]

    def __init__(self, blank: Bytes, rate: float) -> None:
        Choice.__init__(self, blank, 1)
        self.learned, self.rate = np.zeros(len(blank), np.float32), rate
        self.squares = np.full(len(blank), DAMPING, np.float32)

    def quantized(self) -> tuple[Bytes, int]:
        """The weights as bytes, and their unit."""
        weights = np.asarray(self.learned)
        unit = max(int(127 / max(weights.max(), -weights.min(), 1)), 1)
        return (unit * weights).round().clip(-127, 127).astype(np.int8), unit

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def total(self, cells: cython.p_const_int, count: cython.int) -> cython.float:
        total: cython.float = 0
        at: cython.int
        for at in range(count):
            total += self.learned[cells[at]]
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score(self) -> cython.void:
        sums = cython.declare(cython.float[16])
        candidate: cython.int
        at: cython.int
        part: cython.int
        parts: cython.int
        block: cython.int
        lane: cython.int
        if self.widths[OWN]:
            memset(self.part_errors + TAG_PARTS, 0, TAG_PARTS * cython.sizeof(cython.float))
        for parts in range(2):
            for at in range(self.window_counts[parts]):
                for block in range(self.widths[parts] // LANES + 1):
                    prefetch(cython.address(self.learned[self.windows[parts][at] + block * LANES]))
        for parts in range(2):
            for block in range(self.widths[parts] // LANES):
                part = block * LANES
                memset(sums, 0, cython.sizeof(sums))
                for at in range(self.window_counts[parts]):
                    start: cython.Py_ssize_t = self.windows[parts][at] + part
                    weights: cython.p_float = cython.address(self.learned[start])
                    for lane in range(LANES):
                        sums[lane] += weights[lane]
                memcpy(self.part_errors + parts * TAG_PARTS + part, sums, cython.sizeof(sums))
        for candidate in range(self.size):
            first: cython.int = self.own_bounds[candidate]
            score = self.total(self.own + first, self.own_bounds[candidate + 1] - first)
            for at in range(self.part_counts[candidate]):
                score += self.part_errors[self.parts[candidate][at]]
            self.scores[candidate] = score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def learn(self, right: cython.int) -> cython.void:
        """Learn that this candidate is right."""
        self.score()
        best: cython.float = self.scores[self.best()]
        total: cython.float = 0
        at: cython.int
        for at in range(self.size):
            self.errors[at] = expf(self.scores[at] - best) if best - self.scores[at] < 8 else 0
            total += self.errors[at]
        for at in range(self.size):
            self.errors[at] = self.errors[at] / total - (at == right)
        if -self.errors[right] > TOLERANCE:
            self.step()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def step_cells(
        self, cells: cython.p_const_int, count: cython.int, error: cython.float
    ) -> cython.void:
        at: cython.int
        for at in range(count if fabsf(error) > TOLERANCE / 4 else 0):
            square: cython.p_float = cython.address(self.squares[cells[at]])
            self.learned[cells[at]] -= adagrad(square, error * error, self.rate * error)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def step(self) -> cython.void:
        """Move the weights against `errors`."""
        candidate: cython.int
        at: cython.int
        if self.widths[OWN]:
            memset(self.part_errors, 0, cython.sizeof(self.part_errors))
        for candidate in range(self.size):
            error: cython.float = self.errors[candidate]
            for at in range(self.part_counts[candidate] if error else 0):
                self.part_errors[self.parts[candidate][at]] += error
            first: cython.int = self.own_bounds[candidate]
            self.step_cells(self.own + first, self.own_bounds[candidate + 1] - first, error)
        self._step_windows(OWN)
        self._step_windows(SHARED)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _step_windows(self, parts: cython.int) -> cython.void:
        """A window's weights share one sum of squares, so they move together."""
        errors = cython.declare(cython.float[128])
        width: cython.Py_ssize_t = self.widths[parts]
        square: cython.float = 0
        at: cython.int
        part: cython.Py_ssize_t
        block: cython.int
        lane: cython.int
        for part in range(width if self.window_counts[parts] else 0):
            errors[part] = self.part_errors[parts * TAG_PARTS + part]
            square = max(square, errors[part] * errors[part])
        for at in range(self.window_counts[parts]):
            cell: cython.int = self.windows[parts][at]
            rate: cython.float = adagrad(cython.address(self.squares[cell]), square, self.rate)
            for block in range(width // LANES):
                part = block * LANES
                weights: cython.p_float = cython.address(self.learned[cell + part])
                for lane in range(LANES):
                    weights[lane] -= rate * errors[part + lane]


@cython.final
@cython.cclass
class AnalysisLearner(Analyser):
    """It goes through sentences as prediction does, and learns from each run of doubtful words."""

    regression: Regression
    answers: cython.const_int[::1]
    # Which tokens are shown as if their words were new, and each one's chance of a wrong answer.
    hidden: cython.const_uchar[::1]
    losses: cython.float[::1]
    # [step, place]: the chance of each analysis, given the steps so far.
    forward: cython.double[:, ::1]

    def __init__(
        self, model: Morphology, forms: Forms, regression: Regression, answers: Ints
    ) -> None:
        Analyser.__init__(self, model, forms, regression)
        self.regression, self.answers = regression, answers
        self.forward = np.zeros((MAX_STEPS, SHORTLIST))
        self.look_up_new_forms()

    def learn(
        self,
        ids: cython.const_int[::1],
        sentences: cython.const_longlong[:, ::1],
        analyses: cython.int[::1],
        hidden: Flags,
    ) -> Floats:
        """One pass over the OPEN `analyses`. Each sentence is a row of its first token and stop."""
        self.ids, self.analyses = cython.address(ids[0]), cython.address(analyses[0])
        self.hidden, self.losses = hidden.view(np.uint8), np.zeros(len(hidden), np.float32)
        k: cython.Py_ssize_t
        with cython.nogil:
            for k in range(sentences.shape[0]):
                self.analyse(sentences[k, 0], sentences[k, 1], sentences[k, 1])
        return np.asarray(self.losses)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def recall(self, i: cython.Py_ssize_t) -> Known:
        known: Known = self.model.look_up(self.forms.items + self.ids[i], self.answers[i])
        if self.hidden[i]:
            known.count, known.usual, known.second, known.settled = 0, -1, -1, False
        return known

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def trace_back(self) -> cython.void:
        """First learn, by forward-backward, that the first analysis of each step is right."""
        backward = cython.declare(cython.double[SHORTLIST])
        earlier = cython.declare(cython.double[SHORTLIST])
        cells = cython.declare(cython.int[LINK_FEATURES])
        sums = cython.declare(cython.double[MAX_STEPS])
        number: cython.int
        at: cython.int
        before: cython.int
        for number in range(self.length):
            step: cython.pointer[Step] = self.steps + number
            sums[number] = 0
            for at in range(step.size):
                self.forward[number, at] = 0 if number else exp(step.scores[at] - step.scores[0])
                for before in range((step - 1).size if number else 0):
                    self.forward[number, at] += self.forward[number - 1, before] * _odds(
                        step, before, at
                    )
                sums[number] += self.forward[number, at]
            for at in range(step.size):
                self.forward[number, at] /= sums[number]
                backward[at] = 1
        for number in range(self.length - 1, -1, -1):
            step = self.steps + number
            self.losses[step.token] += 1 - self.forward[number, 0] * backward[0]
            if 1 - self.forward[number, 0] * backward[0] > TOLERANCE:
                self.describe(step.token, self.recall(step.token))
                memset(self.regression.errors, 0, self.choice.size * cython.sizeof(cython.float))
                for at in range(step.size):
                    chance: cython.double = self.forward[number, at] * backward[at]
                    self.regression.errors[step.places[at]] = chance - (at == 0)
                self.regression.step()
            for before in range((step - 1).size if number else 0):
                earlier[before] = 0
                for at in range(step.size):
                    onward: cython.double = _odds(step, before, at) * backward[at] / sums[number]
                    earlier[before] += onward
                    error: cython.float = self.forward[number - 1, before] * onward - (
                        before == at == 0
                    )
                    if fabsf(error) > TOLERANCE / 4:
                        count: cython.int = self.describe_link(step, before, at, cells)
                        self.regression.step_cells(cells, count, error)
            memcpy(backward, earlier, cython.sizeof(earlier))
        Analyser.trace_back(self)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _odds(step: cython.pointer[Step], before: cython.int, at: cython.int) -> cython.double:
    """Those of going from one analysis to another, against going between the right ones."""
    if before == at == 0:
        return 1
    return exp(step.links[before][at] + step.scores[at] - step.links[0][0] - step.scores[0])


# A form and its rule; whether the choice is of its case and not of its edit; and what is shown
# of it: a tag, an analysis or -1, and whether it seems to be missing from the dictionary.
LemmaExample = cython.struct(
    form=cython.int,
    rule=cython.int,
    of_case=cython.int,
    tag=cython.int,
    analysis=cython.int,
    unlisted=cython.int,
)


def learn_lemmas(
    model: Lemmatiser, forms: Forms, regression: Regression, examples: cython.const_int[:, ::1]
) -> None:
    """One pass over rows of `LemmaExample`."""
    chooser: RuleChooser = RuleChooser(model, forms, regression)
    k: cython.Py_ssize_t
    at: cython.int
    for k in range(examples.shape[0]):
        example = cython.cast(cython.pointer[LemmaExample], cython.address(examples[k, 0]))
        chooser.read(example.form, example.analysis)
        rule: Rule = model.rule(example.rule)
        if rule.cut_start + rule.cut > forms.spelling.length:
            continue
        chooser.note_lemma(cython.address(rule))
        chooser.held_out, chooser.held_out_tag = rule, chooser.form.tag
        chooser.form.tag, chooser.unlisted = example.tag, example.unlisted
        if example.of_case:
            chooser.describe_cases(chooser.form.lemma)
        else:
            chooser.describe_edits()
        chooser.form.tag = chooser.held_out_tag
        right: cython.int = -1
        rivalled: cython.bint = False
        for at in range(regression.size):
            if example.of_case:
                right = at if regression.labels[at] == rule.recasing else right
            elif chooser.guesses[at].lemma == chooser.form.lemma:
                right, rivalled = at, rivalled or not chooser.guesses[at].real
            else:
                rivalled |= chooser.guesses[at].real and chooser.guesses[at].count > 0
        # A lemma should go with the tag, even a wrong one, wherever a real one does.
        if (
            right >= 0
            and regression.size > 1
            and not (rivalled and example.tag != chooser.form.tag)
        ):
            regression.learn(right)


def note_lemmas(model: Lemmatiser, forms: Forms) -> None:
    """Leave each form's lemma in it, as prediction does before it chooses analyses."""
    chooser: RuleChooser = RuleChooser(model, forms)
    number: cython.Py_ssize_t
    for number in range(forms.size):
        rule: Rule = chooser.choose(number, -1, False)
        chooser.note_lemma(cython.address(rule))
