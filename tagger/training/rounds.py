"""Run the rounds of a refinement, report each, and choose the one to keep."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tagger.api import Tagger
from tagger.errors import TaggerError
from tagger.model.learned import Learned, with_learned
from tagger.model.model import Parameters
from tagger.parallel import Mapper
from tagger.training.raw_text import read_raw_text
from tagger.training.refinement import Refinement, Step
from tagger.training.tables import NO_TRIGRAMS, empty_columns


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


def refine(
    tagger: Tagger,
    raw: Any,
    dev: Iterable[Any] | None,
    iterations: int,
    plain: bool,
    classes: bool,
    listener: Listener | None,
    mapper: Mapper,
) -> Tagger:
    """See `Tagger.refine`."""
    check_count("iterations", iterations)
    accuracy_of = (lambda _: None) if dev is None else _examiner(dev, tagger)
    # A fault in the development corpus should show before the long work starts.
    best, best_accuracy = tagger, accuracy_of(tagger)
    parameters = tagger.model.parameters
    with read_raw_text(raw, tagger.tokenizer, parameters.counts.words) as text:
        induced = not parameters.counts.word_tags.weights.any()
        refinement = Refinement(_as_labelled(parameters) if induced else parameters, text, mapper)
        if listener:
            listener(Round(0, refinement.log_likelihood(plain) / text.tokens, best_accuracy))
        steps: Iterator[Step] = refinement.plain() if plain else refinement.anchored(classes)
        for number, step in zip(range(1, iterations + 1), islice(steps, 1, None), strict=False):
            refined = _as_learned(step.parameters, parameters) if induced else step.parameters
            candidate = Tagger(refined) if dev is not None or number == iterations else best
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


def _examiner(dev: Iterable[Any], tagger: Tagger) -> Callable[[Tagger], float | None]:
    """A function that scores a model on `dev`, which may be readable only once."""
    from tagger.evaluation.answers import run_model
    from tagger.evaluation.evaluate import gold_column, read_text

    tagset = getattr(dev, "tagset", None)
    gold = read_text(dev, gold_column([tagger], tagset), tagset, "the development corpus")
    gold.require_tags()
    names = tagset.rename(tagger.tags) if tagset else tagger.tags
    if set(names).isdisjoint(gold.tags):
        raise TaggerError(
            f"{gold.name}: has none of the model's tags, such as {names[0]!r}, so it cannot tell "
            "one round from another. Choose its tags with --column or --tagset"
        )
    other = len(gold.tags)
    numbers = np.array([gold.tags.index(n) if n in gold.tags else other for n in names], np.int32)

    def accuracy_of(candidate: Tagger) -> float:
        tags, _ = run_model(candidate, gold, numbers, "viterbi", confidence=False)
        return float(np.mean((tags == gold.tag_ids)[gold.tag_ids >= 0]))

    return accuracy_of


def _as_labelled(parameters: Parameters) -> Parameters:
    """An induced model has no labelled counts, so what it has learned so far is its anchor."""
    counts = with_learned(parameters.counts, parameters.learned)
    return parameters._replace(counts=counts, learned=None)


def _as_learned(refined: Parameters, induced: Parameters) -> Parameters:
    """Undo `_as_labelled`."""
    assert refined.learned
    counts, frequency = with_learned(refined.counts, refined.learned), refined.learned.frequency
    earlier = induced.learned.frequency if induced.learned else np.zeros(0)
    frequency = frequency + np.pad(earlier, (0, len(frequency) - len(earlier)))
    return refined._replace(
        counts=counts._replace(word_tags=empty_columns(len(frequency)), trigrams=NO_TRIGRAMS),
        learned=Learned(frequency, counts.word_tags, counts.trigrams),
    )
