"""Classes of words that keep the same company and look alike, found in raw text."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.lattice.lattice import Columns
from tagger.lattice.tally import Tally
from tagger.model.counts import totals
from tagger.parallel import THIS_THREAD, Workers
from tagger.training.unsupervised.exchange import Exchange
from tagger.training.unsupervised.raw_text import Passage

# In a longer text the pairs of common words are sampled, so that memory follows the vocabulary.
PAIR_BUDGET = 600_000
MIN_SIGHTINGS = 4
# Clustering ends after this many sweeps, or once one moves under this share of the words.
SWEEPS, SETTLED = 8, 0.02
NO_CLASS = -1
# Merging starts from so many classes, and gives spelling this weight.
FIRST_SIZE, CLUE_WEIGHT = 100, 0.7


class Bigrams(NamedTuple):
    """How often one word follows another. The number after the last word is the sentence's edge."""

    firsts: Longs
    seconds: Longs
    counts: Doubles


class WordContexts(NamedTuple):
    """What `Exchange` knows of each word, and the words that occur, commonest first."""

    before: Columns
    after: Columns
    clues: Ints
    ranked: Ints
    # The word whose class each word takes.
    stand_ins: Longs


class Recipe(NamedTuple):
    """One way to cluster: whether case is ignored, into how many, and the weight of spelling."""

    caseless: bool
    size: int
    clue_weight: float


# Any one clustering draws arbitrary lines. Together they say how alike two words are.
RECIPES = [
    Recipe(caseless, size, clue_weight)
    for caseless in (False, True)
    for size in (16, 32, 64, 128)
    for clue_weight in (0.4, 1.0)
]


def word_classes(
    pairs: Bigrams,
    words: list[str],
    frequency: Longs,
    workers: Workers = THIS_THREAD,
    seed: int = 0,
) -> Ints:
    """[word, recipe]: each word's class under each of RECIPES, or NO_CLASS if it does not occur."""
    clues = spelling_clues(words)
    cased = contexts_of(pairs, clues, np.arange(len(words)))
    caseless = contexts_of(pairs, clues, commonest_casings(words, frequency))
    tasks = enumerate(RECIPES, seed * len(RECIPES))
    return np.column_stack(list(workers.map(_follow, (cased, caseless), tasks)))


def _follow(views: tuple[WordContexts, WordContexts], task: tuple[int, Recipe]) -> Ints:
    seed, recipe = task
    contexts, rng = views[recipe.caseless], np.random.default_rng(seed)
    start = random_classes(contexts, recipe.size, rng)
    classes = improve(contexts, start, recipe.size, recipe.clue_weight)[contexts.stand_ins]
    return np.where(classes == recipe.size, NO_CLASS, classes)


def random_classes(contexts: WordContexts, size: int, rng: np.random.Generator) -> Ints:
    """The commonest words get a class each. The edge and absent words are in the class `size`."""
    classes = np.full(len(contexts.clues), size, np.int32)
    classes[contexts.ranked] = rng.integers(size, size=len(contexts.ranked))
    classes[contexts.ranked[:size]] = np.arange(size)[: len(contexts.ranked)]
    return classes


def improve(contexts: WordContexts, classes: Ints, size: int, clue_weight: float) -> Ints:
    exchange = Exchange(contexts.before, contexts.after, contexts.clues, clue_weight, classes, size)
    for _ in range(SWEEPS):
        if exchange.sweep(contexts.ranked) <= SETTLED * len(contexts.ranked):
            break
    return exchange.assignment()


def count_pairs(passages: Iterable[Passage], frequency: Longs) -> Bigrams:
    edge, most = len(frequency), int(frequency.max())
    while most > MIN_SIGHTINGS and np.minimum(frequency, most).sum() > PAIR_BUDGET:
        most = most * 3 // 4
    chance = np.append(most / np.maximum(frequency, 1), 0)
    tally, rng = Tally(), np.random.default_rng(0)
    for passage in passages:
        path = np.insert(passage.words.astype(np.int64), passage.bounds, edge)
        firsts, seconds = path[:-1], path[1:]
        kept = rng.random(len(firsts)) < np.maximum(chance[firsts], chance[seconds])
        tally.update((firsts * (edge + 1) + seconds)[kept], np.ones(kept.sum()))
    pairs, counts = tally.items()
    return Bigrams(pairs // (edge + 1), pairs % (edge + 1), counts)


def contexts_of(pairs: Bigrams, clues: Ints, stand_ins: Longs) -> WordContexts:
    """Each word's contexts count for its stand-in."""
    edge = len(stand_ins)
    firsts, seconds = (np.append(stand_ins, edge)[words] for words in pairs[:2])
    seen = totals(firsts, pairs.counts, edge + 1) + totals(seconds, pairs.counts, edge + 1)
    ranked = np.argsort(-seen[:edge], kind="stable")[: np.count_nonzero(seen[:edge])]
    before = _neighbours(seconds, firsts, pairs.counts, edge + 1)
    after = _neighbours(firsts, seconds, pairs.counts, edge + 1)
    return WordContexts(before, after, clues, ranked.astype(np.int32), stand_ins)


def _neighbours(words: Longs, others: Longs, counts: Doubles, size: int) -> Columns:
    cells, cell_of = np.unique(words * size + others, return_inverse=True)
    bounds = np.searchsorted(cells, np.arange(size + 1) * size)
    return Columns(bounds, (cells % size).astype(np.int32), totals(cell_of, counts, 0))


def commonest_casings(words: list[str], frequency: Longs) -> Longs:
    """For each word, the commonest of those that differ from it only in case."""
    heads: dict[str, int] = {}
    for word in np.argsort(-frequency, kind="stable").tolist():
        heads.setdefault(words[word].lower(), word)
    return np.array([heads[word.lower()] for word in words], np.int64)


def spelling_clues(words: list[str]) -> Ints:
    """[word, kind]: numbers for two endings and the shape of each word, and of the edge."""
    clues = np.zeros((len(words) + 1, 3), np.int32)
    for kind, clue in enumerate([lambda w: w[-2:].lower(), lambda w: w[-3:].lower(), _shape]):
        _, clue_of, sharers = np.unique([*map(clue, words), ""], False, True, True)
        # Clues that only one word has say no more than that, so they share a number.
        numbers = np.cumsum(sharers > 1) * (sharers > 1)
        clues[:, kind] = clues.max() + 1 + numbers[clue_of]
    return clues


def _shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else "-"
        for c in word[:32]
    )
    return "".join(kind for kind, _ in groupby(kinds))


def merged_classes(contexts: WordContexts, wanted: int, rng: np.random.Generator) -> Ints:
    """Find a few classes by finding many and merging them, after Brown and others (1992).

    From a random start, the exchange algorithm spends a few classes on the commonest words, and
    cannot undo that one word at a time. There must be at least as many words as classes `wanted`.
    """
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
