"""Score the rounds of a refinement on a development corpus."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tagger.errors import TaggerError
from tagger.evaluation.answers import run_model
from tagger.evaluation.evaluate import gold_column, read_text
from tagger.model.engine import Engine


def examiner(dev: Iterable[Any], tagger: Engine) -> Callable[[Engine], float]:
    """A function that scores a model on `dev`, which may be readable only once."""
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

    def accuracy_of(candidate: Engine) -> float:
        tags, _ = run_model(candidate, gold, numbers, "viterbi", confidence=False)
        return float(np.mean((tags == gold.tag_ids)[gold.tag_ids >= 0]))

    return accuracy_of
