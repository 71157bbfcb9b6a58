"""Precision, recall and F1."""

from dataclasses import dataclass

import numpy as np

from tagger.arrays import Ints


@dataclass(frozen=True)
class Score:
    """How many things the gold text has, how many the system gave, and how many agree."""

    gold: int
    predicted: int
    correct: int
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, gold: int, predicted: int, correct: int) -> "Score":
        shares = correct / (predicted or 1), correct / (gold or 1)
        return cls(gold, predicted, correct, *shares, 2 * correct / (gold + predicted or 1))


def tag_scores(
    names: list[str], truth: Ints, predictions: Ints, spurious: Ints
) -> dict[str, Score]:
    """Commonest first. `spurious` are the tags of words that the gold text does not have."""
    gold, predicted, correct = (
        np.bincount(tags + 1, minlength=len(names) + 1)[1:]
        for tags in (truth, np.append(predictions, spurious), truth[truth == predictions])
    )
    order = sorted(np.flatnonzero(gold + predicted), key=lambda tag: (-gold[tag], names[tag]))
    return {names[t]: Score.of(int(gold[t]), int(predicted[t]), int(correct[t])) for t in order}
