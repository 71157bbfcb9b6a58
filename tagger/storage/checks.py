"""The checks that the parts of a model file have in common. Each raises a ValueError."""

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.word_table import WordTable


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def check_words(name: str, words: Spans) -> None:
    require(len(WordTable.of(words)) == len(words), f"one of the {name} is listed twice")


def check_ragged(name: str, bounds: np.ndarray, rows: int, *items: np.ndarray) -> None:
    whole = len(bounds) == rows + 1 and bounds[0] == 0 and (bounds[1:] >= bounds[:-1]).all()
    require(whole and all(len(item) == bounds[-1] for item in items), f"the {name} do not line up")


def check_range(name: str, values: np.ndarray, low: float, high: float) -> None:
    inside = not values.size or (low <= values.min() and values.max() <= high)
    require(inside, f"the {name} are out of range")
