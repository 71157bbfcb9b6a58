"""Score the rounds of a refinement on a development corpus."""

from collections.abc import Callable, Iterable
from typing import Any

from tagger.decoding.engine import Engine
from tagger.errors import TaggerError
from tagger.evaluation.evaluate import gold_column
from tagger.evaluation.evaluator import Evaluator
from tagger.evaluation.inputs import read_text
from tagger.evaluation.predictions import run_model


def dev_accuracy(dev: Iterable[Any], tagger: Engine) -> Callable[[Engine], float]:
    """A function that scores a model on `dev`, which may be readable only once."""
    tagset = getattr(dev, "tagset", None)
    gold = read_text(dev, gold_column([tagger], tagset), tagset, "the development corpus")
    evaluator = Evaluator(gold)
    names = tagset.rename(tagger.tags) if tagset else tagger.tags
    if set(names).isdisjoint(gold.tags):
        raise TaggerError(
            f"{gold.name}: has none of the model's tags, such as {names[0]!r}, so it cannot tell "
            "one round from another. Choose its tags with --column or --tagset"
        )
    numbers = evaluator.numbers.of(names)
    return lambda model: evaluator.accuracy(run_model(model, gold, numbers, confidence=False)[0])
