"""Refine a model by Baum-Welch on raw text, held in place by the labelled counts.

Left to itself, Baum-Welch trades tags for whatever explains the text best (Merialdo 1994). Here
each round's expected counts are scaled down and added to the labelled ones, so they decide only
where those say little: for new words, and for transitions when few sentences were labelled.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tagger.arrays import Doubles, Flags, Ints
from tagger.constants import REFINEMENT_ROUNDS
from tagger.corpus.batch import IndexedCorpus, Spans
from tagger.errors import check_count
from tagger.lattice.lattice import Columns
from tagger.model.counts import ExpectedCounts, add_columns, totals, with_expected
from tagger.model.model import Model, Parameters
from tagger.model.words.vocabulary import Vocabulary
from tagger.parallel import THIS_THREAD, Workers
from tagger.tokenizer.traits import LearningTokenizer
from tagger.training.guesser import train_guesser
from tagger.training.unsupervised.baum_welch import (
    OVERWHELMING,
    Expectation,
    Listener,
    Round,
    Step,
    baum_welch,
    expect,
    maximise,
)
from tagger.training.unsupervised.class_guesser import ClassGuesser
from tagger.training.unsupervised.raw_text import PinnedText, UntaggedText, read_raw_text
from tagger.training.unsupervised.sparse_counts import (
    NO_TRIGRAMS,
    empty_columns,
    joined,
    scaled,
    weighted_trigrams,
    with_totals,
)
from tagger.training.unsupervised.word_classes import NO_CLASS, count_pairs, word_classes

# The rounds that learn from the unlabelled tokens of a partly labelled corpus.
HIDDEN_TAG_ROUNDS = 3
# What raw text says of a word is worth so many labelled sightings: see `_worth`.
NEW_WORD_SIGHTINGS, KNOWN_WORD_SIGHTINGS = 4.0, 0.5
# The share of a guess that comes from spelling alone. It steadies the guess from classes.
SPELLING_SHARE = 0.3
# The guesser is trained again if the new words add this much to its examples. Fewer only stir it.
MANY_NEW_WORDS = 0.33
# The most tokens that the expected transitions are worth. With more labels than FEW_LABELS, less.
TRANSITION_TOKENS = 8000.0
FEW_LABELS = 5000.0


def refine(
    parameters: Parameters,
    raw: Any,
    *,
    accuracy_of: Callable[[Parameters], float] | None = None,
    iterations: int = REFINEMENT_ROUNDS,
    plain: bool = False,
    classes: bool = True,
    on_round: Listener | None = None,
    workers: Workers = THIS_THREAD,
) -> Parameters:
    """The last round's model, or the best by `accuracy_of`. See `Tagger.refine`."""
    check_count("iterations", iterations)
    best, best_accuracy = parameters, accuracy_of(parameters) if accuracy_of else None
    tokenizer = LearningTokenizer(parameters.conventions)
    with read_raw_text(raw, tokenizer, parameters.counts.words) as text:
        conventions = tokenizer.learner.conventions()
        induced = not parameters.counts.word_tags.weights.any()
        refinement = Refinement(_as_labelled(parameters) if induced else parameters, text, workers)
        if on_round:
            on_round(Round(0, refinement.log_likelihood(plain) / text.tokens, best_accuracy))
        steps = refinement.plain() if plain else refinement.anchored(classes)
        for number, step in zip(range(1, iterations + 1), islice(steps, 1, None), strict=False):
            refined = _as_expected(step.parameters, parameters) if induced else step.parameters
            refined = refined._replace(conventions=conventions)
            accuracy = accuracy_of(refined) if accuracy_of else None
            if better := accuracy is None or best_accuracy is None or accuracy > best_accuracy:
                best, best_accuracy = refined, accuracy
            if on_round:
                on_round(Round(number, step.log_likelihood / text.tokens, accuracy, better))
    return best


def learn_hidden_tags(parameters: Parameters, corpus: IndexedCorpus) -> Parameters:
    """Refine a model on the corpus whose labelled tokens it was trained on."""
    steps = Refinement(parameters, PinnedText(corpus, Model(parameters))).anchored()
    return next(islice(steps, HIDDEN_TAG_ROUNDS, None)).parameters


class Refinement:
    """One model learning from one text, which must number the model's words as the model does."""

    def __init__(
        self, parameters: Parameters, text: UntaggedText, workers: Workers = THIS_THREAD
    ) -> None:
        self._text, self._workers = text, workers
        self._seen = text.frequency.astype(np.float64)
        self._original = _with_words(parameters, text.words)
        self._labelled = self._original.counts.word_totals()
        self._earlier = _within_bounds(_raw_counts(self._original), self._labelled)
        self._worth = _worth(self._labelled, self._seen)
        self._guesses = empty_columns(len(text.words))
        self._guesser = parameters.guesser

    def log_likelihood(self, plain: bool = False) -> float:
        """That of the model as it came, with the text's words added to its vocabulary."""
        return self._expect(self._original, plain).log_likelihood

    def anchored(self, classes: bool = True) -> Iterator[Step]:
        """The model that has only guessed at the new words, and then the one after each round."""
        self._guess_new_words(classes)
        return baum_welch(self._anchor(None), self._expect, self._anchor)

    def plain(self) -> Iterator[Step]:
        """The model as it came, and then the one after each round of textbook Baum-Welch."""
        m_step = partial(maximise, self._original, self._seen)
        return baum_welch(self._original, partial(self._expect, plain=True), m_step)

    def _expect(self, parameters: Parameters, plain: bool = False) -> Expectation:
        frequency = self._seen + (0 if plain else self._labelled + self._earlier.frequency)
        return expect(
            Model(parameters._replace(network=None)), self._text, frequency, self._workers
        )

    def _guess_new_words(self, use_classes: bool) -> None:
        """Guess from classes and spelling, and let the model's guesser learn from the answers."""
        counts, settings = self._original.counts, self._original.settings
        dictionary = self._original.dictionary
        known, met = self._labelled > 0, self._seen > 0
        if known[met].all():
            return
        rare = self._labelled <= max(settings.rare_count, self._labelled[known].min())
        vocabulary = Vocabulary(counts.words, counts.word_tags, settings, dictionary)

        def guess(classes: Ints, examples: Flags, share: float) -> Columns:
            guesser = ClassGuesser(vocabulary, classes, len(counts.tags))
            weights = guesser.learn(np.flatnonzero(examples), counts.word_tags, settings)
            guesses = guesser.guess(weights, rare & met, settings.candidate_floor / 2)
            return with_totals(guesses, share)

        guesses = guess(np.zeros((len(known), 0), np.int32), known & rare, SPELLING_SHARE)
        if use_classes:
            # A word that is new and yet common resembles common words, so they are examples too.
            by_class = guess(self._classes(), known & (rare | met), 1 - SPELLING_SHARE)
            guesses = add_columns(guesses, by_class)
        self._guesses = with_totals(guesses, self._worth)
        if np.sum(met & ~known) >= MANY_NEW_WORDS * np.sum(known & rare):
            guessed = with_expected(counts, self._anchor(None).expected_counts)
            self._guesser = train_guesser(guessed, settings, dictionary=dictionary)

    def _classes(self) -> Ints:
        """Each word's classes, of which the last is its band of frequency."""
        text, frequency = self._text, self._text.frequency
        pairs = count_pairs(text, frequency)
        classes = word_classes(pairs, text.words.strings(), frequency, self._workers)
        bands = np.where(frequency > 0, np.log1p(frequency).astype(np.int32), NO_CLASS)
        return np.column_stack([classes, bands])

    def _anchor(self, expected: Expectation | None) -> Parameters:
        """The M step. Texts from earlier refinements share the weight, by their size."""
        earlier, seen = self._earlier, self._seen
        frequency = earlier.frequency + seen
        word_tags, trigrams = self._guesses, NO_TRIGRAMS
        if expected is not None:
            worth = np.minimum(seen, self._worth)
            word_tags = add_columns(word_tags, with_totals(expected.word_tags, worth))
            trigrams = expected.trigrams
        share = seen / np.maximum(frequency, 1)
        word_tags = add_columns(scaled(word_tags, share), scaled(earlier.word_tags, 1 - share))
        worth_each = self._transition_tokens(frequency.sum()) / frequency.sum()
        trigrams = weighted_trigrams(
            (trigrams, worth_each * seen.sum()),
            (earlier.trigrams, worth_each * earlier.frequency.sum()),
        )
        learned = ExpectedCounts(frequency, word_tags, trigrams)
        return self._original._replace(guesser=self._guesser, expected_counts=learned)

    def _transition_tokens(self, raw_tokens: float) -> float:
        """Labelled tokens that a gap cut off from their neighbours count in full."""
        unchained = self._original.counts.unchained
        scarcity = min(1, FEW_LABELS / self._labelled.sum())
        worth = min(raw_tokens, TRANSITION_TOKENS) * scarcity**2
        return worth + (0 if unchained is None else float(unchained.sum()))


def _worth(labelled: Doubles, seen: Doubles) -> Doubles:
    """The weight of the guess at each word, and the most that its expected counts may weigh.

    A labelled word gets little, unless it is far commoner in the raw text than its labels foretell,
    which suggests that it has a new use there.
    """
    foretold = labelled * seen.sum() / labelled.sum()
    least = (seen > labelled) / np.maximum(labelled, 1)
    surprise = np.maximum((seen - foretold) / np.maximum(foretold, 1), least)
    known = np.minimum(KNOWN_WORD_SIGHTINGS * surprise, NEW_WORD_SIGHTINGS)
    return np.where(labelled > 0, known, NEW_WORD_SIGHTINGS)


def _within_bounds(learned: ExpectedCounts, labelled: Doubles) -> ExpectedCounts:
    """Cut back the counts of a textbook run, so that the labelled ones are an anchor again."""
    table = learned.word_tags
    sums = totals(table.owners(), table.weights, len(labelled))
    bounded = np.where(sums < OVERWHELMING / 2, sums, _worth(labelled, learned.frequency))
    return learned._replace(word_tags=with_totals(table, bounded))


def _with_words(parameters: Parameters, words: Spans) -> Parameters:
    """The same model, with a longer list of words that begins with its own."""
    counts, learned = parameters.counts, _raw_counts(parameters)
    more = len(words) - len(counts.words)
    counts = counts._replace(words=words, word_tags=joined(counts.word_tags, empty_columns(more)))
    learned = learned._replace(
        frequency=np.append(learned.frequency, np.zeros(more)),
        word_tags=joined(learned.word_tags, empty_columns(more)),
    )
    return parameters._replace(counts=counts, expected_counts=learned)


def _raw_counts(parameters: Parameters) -> ExpectedCounts:
    size = len(parameters.counts.words)
    return parameters.expected_counts or ExpectedCounts(
        np.zeros(size), empty_columns(size), NO_TRIGRAMS
    )


def _as_labelled(parameters: Parameters) -> Parameters:
    """An induced model has no labelled counts, so what it has learned so far is its anchor."""
    counts = with_expected(parameters.counts, parameters.expected_counts)
    return parameters._replace(counts=counts, expected_counts=None)


def _as_expected(refined: Parameters, induced: Parameters) -> Parameters:
    """Undo `_as_labelled`."""
    assert refined.expected_counts
    counts = with_expected(refined.counts, refined.expected_counts)
    frequency = refined.expected_counts.frequency
    earlier = _raw_counts(induced).frequency
    frequency = frequency + np.pad(earlier, (0, len(frequency) - len(earlier)))
    return refined._replace(
        counts=counts._replace(word_tags=empty_columns(len(frequency)), trigrams=NO_TRIGRAMS),
        expected_counts=ExpectedCounts(frequency, counts.word_tags, counts.trigrams),
    )
