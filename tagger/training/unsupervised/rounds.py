"""Run the rounds of a refinement, report each, and choose the one to keep."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tagger.decoding.engine import Engine
from tagger.errors import TaggerError
from tagger.model.expected_counts import ExpectedCounts, with_expected
from tagger.model.model import Parameters
from tagger.parallel import Workers
from tagger.tokenizer.traits import LearningTokenizer
from tagger.training.unsupervised.baum_welch import Step
from tagger.training.unsupervised.raw_text import read_raw_text
from tagger.training.unsupervised.refinement import Refinement
from tagger.training.unsupervised.sparse_counts import NO_TRIGRAMS, empty_columns


class Round(NamedTuple):
    """How the model stands after so many rounds. Round 0 is the model as it came."""

    number: int
    # The natural log of the raw text's probability, over its number of tokens.
    log_likelihood: float
    # On the development corpus, if there is one.
    accuracy: float | None = None
    # Whether this is the round to keep, of those so far.
    best: bool = True


Listener = Callable[[Round], object]
Kind = TypeVar("Kind", bound=Engine)


def refine(
    tagger: Kind,
    raw: Any,
    dev_accuracy: Callable[[Engine], float | None] | None,
    iterations: int,
    plain: bool,
    classes: bool,
    listener: Listener | None,
    workers: Workers,
) -> Kind:
    """See `Tagger.refine`."""
    check_count("iterations", iterations)
    accuracy_of: Callable[[Engine], float | None] = dev_accuracy or (lambda _: None)
    best, best_accuracy = tagger, accuracy_of(tagger)
    parameters = tagger.model.parameters
    tokenizer = LearningTokenizer(parameters.conventions)
    with read_raw_text(raw, tokenizer, parameters.counts.words) as text:
        conventions = tokenizer.learner.conventions()
        induced = not parameters.counts.word_tags.weights.any()
        refinement = Refinement(_as_labelled(parameters) if induced else parameters, text, workers)
        if listener:
            listener(Round(0, refinement.log_likelihood(plain) / text.tokens, best_accuracy))
        steps: Iterator[Step] = refinement.plain() if plain else refinement.anchored(classes)
        for number, step in zip(range(1, iterations + 1), islice(steps, 1, None), strict=False):
            refined = _as_expected(step.parameters, parameters) if induced else step.parameters
            refined = refined._replace(conventions=conventions)
            candidate = type(tagger)(refined) if dev_accuracy or number == iterations else best
            accuracy = accuracy_of(candidate)
            better = accuracy is None or best_accuracy is None or accuracy > best_accuracy
            if better:
                best, best_accuracy = candidate, accuracy
            if listener:
                listener(Round(number, step.log_likelihood / text.tokens, accuracy, better))
    return best


def check_count(name: str, value: int) -> None:
    if not hasattr(value, "__index__") or value < 0:
        raise TaggerError(f"{name} must be a whole number from 0 up, not {value!r}")


def _as_labelled(parameters: Parameters) -> Parameters:
    """An induced model has no labelled counts, so what it has learned so far is its anchor."""
    counts = with_expected(parameters.counts, parameters.expected_counts)
    return parameters._replace(counts=counts, expected_counts=None)


def _as_expected(refined: Parameters, induced: Parameters) -> Parameters:
    """Undo `_as_labelled`."""
    assert refined.expected_counts
    counts, frequency = (
        with_expected(refined.counts, refined.expected_counts),
        refined.expected_counts.frequency,
    )
    earlier = induced.expected_counts.frequency if induced.expected_counts else np.zeros(0)
    frequency = frequency + np.pad(earlier, (0, len(frequency) - len(earlier)))
    return refined._replace(
        counts=counts._replace(word_tags=empty_columns(len(frequency)), trigrams=NO_TRIGRAMS),
        expected_counts=ExpectedCounts(frequency, counts.word_tags, counts.trigrams),
    )
