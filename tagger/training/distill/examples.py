"""Batches for the student: labelled sentences, varied so that it cannot lean on any one clue."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.corpus.batch import Spans
from tagger.model.rescorers.student.word_features import OWN_KEYS, STAND_IN_KEYS, key_table, keys_of
from tagger.training.distill.labelling import Labelled

ROWS, ROW_LENGTH = 24, 128
# The last bag.
EDGE = -1
# How sentences are shown, with their labels unchanged, and how often.
CASINGS: dict[Callable[[str], str], float] = {
    str: 0.88,
    str.lower: 0.07,
    (lambda word: word[:1].upper() + word[1:]): 0.035,
    str.upper: 0.015,
}
# Of the sentences that end in a mark, the share that are shown without it, as headlines are.
UNPUNCTUATED = 0.05
# In this share of the sentences, half the content words give way to others with the same labels.
# Rare ones are favoured, so the student meets `plants` as a verb more often than a text would.
SUBSTITUTED, RARITY = 0.1, 0.3
FUNCTION_WORDS = 250
# For each kind of feature: how often it must occur, and how many of the commonest get a row.
# Words count by their tokens, and affixes and shapes by the different words that have them.
WORDS, CASED_WORDS, SPELLINGS = (2, 50_000), (20, 5_000), (6, 16_000)


class Grid(NamedTuple):
    """Sentences laid end to end in rows, with an edge around each."""

    # [position, row]: the number of each word's bag.
    bags: Ints
    # For each position but the first and the last, flattened: the token that is there, or -1.
    tokens: Longs


class Examples:
    def __init__(self, text: Labelled, public_words: int) -> None:
        """Words must be numbered commonest first. Those from `public_words` on get no row."""
        corpus = self.corpus = text.corpus
        numbers = {word: number for number, word in enumerate(corpus.words)}
        self.recased = np.array(
            [[numbers.setdefault(case(w), len(numbers)) for w in corpus.words] for case in CASINGS],
            np.int32,
        )
        counts = np.bincount(corpus.word_ids, minlength=len(corpus.words))[:public_words]
        self.keys = choose_features(corpus.words[:public_words], counts.astype(np.float64))
        self.bags = bags_of([*numbers], self.keys)
        # For each spelling, the tokens that its first row learns from.
        own_rows = self.bags[:-1:2, 0] + 1
        self.frequency = np.bincount(own_rows[:public_words], counts, len(self.keys) + 1)[own_rows]
        self.is_mark = np.array([not any(map(str.isalnum, word)) for word in corpus.words])

        is_content = (self.recased[0] == self.recased[1]) & ~self.is_mark
        is_content[:FUNCTION_WORDS] = is_content[public_words:] = False
        self.replaceable = is_content[corpus.word_ids]
        self.kinds = np.zeros(len(corpus.word_ids), np.int64)
        for labels, probabilities in text.soft.values():
            self.kinds = self.kinds << 16 | labels[:, 0]
            self.replaceable &= probabilities[:, 0] > 0.9
        self.kinds = np.unique(self.kinds, return_inverse=True)[1]
        pairs = (self.kinds << 31 | corpus.word_ids)[self.replaceable]
        self.substitutes, seen = np.unique(pairs, return_counts=True)
        self.chances = np.append(0, np.cumsum((seen - 0.5) ** RARITY))

    def grids(self, sentences: Longs, random: np.random.Generator) -> Iterator[Grid]:
        bounds = self.corpus.bounds
        starts, lengths = bounds[sentences], np.diff(bounds)[sentences]
        marked = self.is_mark[self.corpus.word_ids[starts + lengths - 1]] & (lengths > 2)
        lengths -= marked & (random.random(len(lengths)) < UNPUNCTUATED)
        owners, within = _positions(lengths)
        tokens = starts[owners] + within
        return lay_out(self._varied(tokens, owners, random), tokens, lengths)

    def _varied(self, tokens: Longs, owners: Longs, random: np.random.Generator) -> Ints:
        words, sentences = self.corpus.word_ids[tokens], owners[-1] + 1
        swapped = (random.random(sentences) < SUBSTITUTED)[owners] & self.replaceable[tokens]
        swapped &= random.random(len(words)) < 0.5
        kinds = self.kinds[tokens[swapped]]
        low, high = (np.searchsorted(self.substitutes, kind << 31) for kind in (kinds, kinds + 1))
        drawn = np.searchsorted(self.chances, random.uniform(self.chances[low], self.chances[high]))
        words[swapped] = self.substitutes[np.maximum(drawn - 1, low)] & (2**31 - 1)
        casings = random.choice(len(CASINGS), sentences, p=[*CASINGS.values()])
        words = self.recased[casings[owners], words]
        # A rare word is often shown as a new one, since that is what new words are like.
        return 2 * words + (random.random(len(words)) * (self.frequency[words] + 1) < 1)


def lay_out(bags: Ints | Longs, tokens: Longs, lengths: Longs) -> Iterator[Grid]:
    """Sentences of these lengths. One that is longer than a row goes on in the next, afresh."""
    lengths = np.array(
        [min(ROW_LENGTH, n - at) for n in lengths.tolist() for at in range(0, n, ROW_LENGTH)]
    )
    owners, within = _positions(lengths)
    rows, columns = np.divmod(_packed(lengths)[owners] + within, ROW_LENGTH + 1)
    for first in range(0, rows[-1] + 1, ROWS):
        part = slice(*np.searchsorted(rows, [first, first + ROWS]))
        grid = np.full((ROW_LENGTH + 2, ROWS), EDGE, np.int32)
        grid[columns[part] + 1, rows[part] - first] = bags[part]
        placed = np.full(ROW_LENGTH * ROWS, -1)
        placed[columns[part] * ROWS + rows[part] - first] = tokens[part]
        yield Grid(grid, placed)


def _positions(lengths: Longs) -> tuple[Longs, Longs]:
    """Each word's sentence, and its place in that."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]


def _packed(lengths: Longs) -> Longs:
    """Where each sentence starts, in rows of ROW_LENGTH + 1 places that end with an edge."""
    starts, at = [], 0
    for length in lengths.tolist():
        if at % (ROW_LENGTH + 1) + length > ROW_LENGTH:
            at += -at % (ROW_LENGTH + 1)
        starts.append(at)
        at += length + 1
    return np.array(starts)


def choose_features(words: list[str], counts: Doubles) -> Longs:
    """The keys that get a row."""
    spans = Spans.of(words)
    own = keys_of(spans, key_table(np.zeros(0, np.int64)))[:, OWN_KEYS]
    common = _commonest(own[:, :1], counts, *WORDS)
    cased = counts * np.array([word != word.lower() for word in words])
    spellings = keys_of(spans, key_table(common))[:, STAND_IN_KEYS.stop - 1 :]
    return np.concatenate(
        [
            common,
            _commonest(own[:, 1:], cased, *CASED_WORDS),
            _commonest(spellings, np.minimum(counts, 1), *SPELLINGS),
        ]
    )


def bags_of(words: list[str], chosen: Longs) -> Ints:
    """Bag 2w lists the rows of word w, and bag 2w + 1 those that it would have if it were new.

    The last bag is the edge of a sentence. Bags are padded with -1.
    """
    keys, order = keys_of(Spans.of(words), key_table(chosen)), np.argsort(chosen)
    places = order[np.searchsorted(chosen[order], keys).clip(max=len(chosen) - 1)]
    rows = np.where(chosen[places] == keys, places, -1).astype(np.int32)
    as_new = rows[:, OWN_KEYS.stop :]
    as_known = np.where(rows[:, :1] >= 0, np.delete(rows, STAND_IN_KEYS, 1), as_new)
    edge = np.full((1, as_new.shape[1]), -1, np.int32)
    edge[0, 0] = len(chosen)
    return np.concatenate([np.stack([as_known, as_new], 1).reshape(-1, edge.size), edge])


def _commonest(keys: Longs, weights: Doubles, least: int, most: int) -> Longs:
    distinct, places = np.unique(keys.ravel(), return_inverse=True)
    sums = np.bincount(places, np.repeat(weights, keys.shape[1])) * (distinct != 0)
    order = np.argsort(-sums, kind="stable")[:most]
    # However small the text, the table needs a row.
    return distinct[order[sums[order] >= min(least, max(sums.max(), 1))]]
