from collections import Counter
from math import log

import numpy as np
import pytest

from tagger.training.unsupervised import word_classes as module
from tagger.training.unsupervised.exchange import Exchange
from tagger.training.unsupervised.raw_text import Passage
from tagger.training.unsupervised.word_classes import (
    NO_CLASS,
    RECIPES,
    contexts_of,
    count_pairs,
    random_classes,
    spelling_clues,
    word_classes,
)


def objective(pairs, classes, size):
    """The class bigram likelihood, and the prior on class sizes, counted afresh."""
    both, left, right = Counter(), Counter(), Counter()
    for first, second, count in zip(*pairs, strict=True):
        both[classes[first], classes[second]] += count
        left[classes[first]] += count
        right[classes[second]] += count
    sums = [sum(n * log(n) for n in counter.values()) for counter in (both, left, right)]
    sizes = np.bincount(classes)[:size]
    return sums[0] - sums[1] - sums[2] + sum(log(k) for n in sizes for k in range(1, n + 1))


@pytest.mark.parametrize("seed", range(5))
def test_each_exchange_is_the_best_move(seed):
    rng = np.random.default_rng(seed)
    tokens = rng.integers(12, size=200).astype(np.int32)
    pairs = count_pairs([Passage(tokens, np.arange(0, 201, 8))], np.bincount(tokens))
    contexts = contexts_of(pairs, spelling_clues(list("abcdefghijkl")), np.arange(12))
    classes = random_classes(contexts, 3, rng)
    exchange = Exchange(contexts.before, contexts.after, contexts.clues, 0, classes, 3)
    for word in [*range(12)] * 2:
        alone = np.sum(classes == classes[word]) == 1
        trials = [np.where(np.arange(13) == word, home, classes) for home in range(3)]
        best = max(objective(pairs, trial, 3) for trial in ([classes] if alone else trials))
        exchange.sweep(np.array([word], np.int32))
        classes = exchange.assignment()
        assert objective(pairs, classes, 3) == pytest.approx(best)


def test_classes_follow_a_grammar_and_absent_words_have_none():
    rng = np.random.default_rng(0)
    tokens = (rng.integers(50, size=(2000, 3)) + np.array([0, 50, 100])).astype(np.int32).ravel()
    words = [f"w{number}" for number in rng.permutation(151)]
    passages = [Passage(tokens, np.arange(0, 6001, 3))]
    frequency = np.bincount(tokens, minlength=151)
    classes = word_classes(count_pairs(passages, frequency), words, frequency)
    assert classes.shape == (151, len(RECIPES)) and (classes[150] == NO_CLASS).all()
    for column in classes[:150].T:
        assert len(set(zip(column, np.arange(150) // 50, strict=True))) == len(set(column))


def test_a_long_text_is_sampled_but_rare_words_keep_their_contexts(monkeypatch):
    monkeypatch.setattr(module, "PAIR_BUDGET", 1000)
    tokens = np.random.default_rng(0).integers(100, size=50_000).astype(np.int32)
    tokens[[10, 20]] = 100
    pairs = count_pairs([Passage(tokens, np.array([0, 50_000]))], np.bincount(tokens))
    assert pairs.counts.sum() < 2000
    assert pairs.counts[pairs.firsts == 100].sum() == pairs.counts[pairs.seconds == 100].sum() == 2
