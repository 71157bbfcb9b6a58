"""Find a few word classes by finding many and merging them, after Brown and others (1992).

From a random start, the exchange algorithm spends a few classes on the commonest words and cannot
undo that by moving one word at a time. Merging moves whole classes.
"""

import numpy as np

from tagger.arrays import Doubles, Ints
from tagger.model.counts import totals
from tagger.training.unsupervised.word_classes import Contexts, improve, random_classes

FIRST_SIZE = 100
CLUE_WEIGHT = 0.7


def merged_classes(contexts: Contexts, wanted: int, rng: np.random.Generator) -> Ints:
    """The class of each word. There must be at least as many words as classes are wanted."""
    size = min(max(FIRST_SIZE, wanted), len(contexts.ranked))
    classes = improve(contexts, random_classes(contexts, size, rng), size, CLUE_WEIGHT)
    after = contexts.after
    while size > wanted:
        cells = classes[after.owners()] * (size + 1) + classes[after.labels]
        pairs = totals(cells, after.weights, (size + 1) ** 2).reshape(size + 1, size + 1)
        size = max(wanted, size * 3 // 4)
        classes = improve(contexts, _merge(pairs, size)[classes], size, CLUE_WEIGHT)
    return classes[contexts.stand_ins]


def _merge(pairs: Doubles, wanted: int) -> Ints:
    """Each class's number after the cheapest merges. The last class, the edge, stays apart."""
    numbers = np.arange(len(pairs), dtype=np.int32)
    while len(pairs) > wanted + 1:
        firsts, seconds = np.triu_indices(len(pairs) - 1, 1)
        losses = sum(_losses(rows, firsts, seconds) for rows in (pairs, pairs.T.copy()))
        kept, gone = (side[np.argmin(losses)] for side in (firsts, seconds))
        pairs[kept] += pairs[gone]
        pairs[:, kept] += pairs[:, gone]
        pairs = np.delete(np.delete(pairs, gone, 0), gone, 1)
        numbers = np.where(numbers == gone, kept, numbers - (numbers > gone)).astype(np.int32)
    return numbers


def _losses(rows: Doubles, firsts: np.ndarray, seconds: np.ndarray) -> Doubles:
    """The log likelihood that is lost when each pair of rows has to share one distribution."""
    apart = _log_likelihoods(rows)
    return apart[firsts] + apart[seconds] - _log_likelihoods(rows[firsts] + rows[seconds])


def _log_likelihoods(rows: Doubles) -> Doubles:
    sums = rows.sum(axis=1)
    return (rows * np.log(np.maximum(rows, 1))).sum(axis=1) - sums * np.log(np.maximum(sums, 1))
