"""The lattice kernels against enumeration of every path."""

import itertools
import math
import random

import numpy as np
import pytest

from tagger import Tagger
from tagger.corpus.batch import Spans
from tagger.decoding.decoder import Decoder


def random_tagger(rng, order):
    words, tags = ["a", "b", "B", "cc", "Dd", "e"], "WXYZ"[: rng.randint(1, 4)]
    sentences = [
        [(rng.choice(words), rng.choice(tags)) for _ in range(rng.randint(1, 6))]
        for _ in range(rng.choice([2, 10, 60]))
    ]
    return Tagger.train(sentences, order=order)


def path_weights(tagger, columns):
    """The weight of each sequence of tags."""
    automaton, weights = tagger.model.automaton, {}
    for path in itertools.product(*map(range, columns.bounds[:-1], columns.bounds[1:])):
        history, previous = automaton.start, automaton.edge
        weight = math.prod(columns.weights[list(path)])
        states = columns.labels[list(path)].tolist()
        for state in [*states, automaton.edge]:
            weight *= automaton.probability(history, previous, state)
            history, previous = automaton.successor(previous, state), state
        weights[tuple(tagger.tags[tagger.model.tag_of_state[state]] for state in states)] = weight
    return weights


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("seed", range(25))
def test_unpruned_search_equals_brute_force(seed, order):
    rng = random.Random(seed)
    tagger = random_tagger(rng, order).without_pruning()
    words = rng.choices(["a", "b", "B", "cc", "Dd", "new", "New"], k=rng.randint(1, 5))
    decoder = Decoder(tagger.model)
    lattice, _ = decoder.fill(Spans.of(words), np.array([0, len(words)], np.int32))
    weights = path_weights(tagger, lattice.columns())
    assert len(weights) == len(tagger.tags) ** len(words)

    best = tuple(tag for _, tag in tagger.tag(words))
    assert weights[best] == pytest.approx(max(weights.values()), rel=1e-12)
    total = sum(weights.values())
    bounds = np.array([0, len(words)], np.int32)
    assert decoder.forward_backward.log_likelihoods(lattice, bounds) == pytest.approx(
        math.log(total)
    )
    chosen = tagger.tag(words, decoder="posterior")
    for position, found in enumerate(tagger.probabilities(words)):
        expected = dict.fromkeys(tagger.tags, 0)
        for path, weight in weights.items():
            expected[path[position]] += weight / total
        assert found == pytest.approx(expected, rel=1e-9)
        assert expected[chosen[position][1]] == pytest.approx(max(expected.values()))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("seed", range(5))
def test_transitions_sum_to_one(seed, order):
    automaton = random_tagger(random.Random(seed), order).model.automaton
    states = range(len(automaton.groups))
    for earlier, previous in itertools.product(states, states):
        history = automaton.successor(earlier, previous)
        total = sum(automaton.probability(history, previous, state) for state in states)
        assert total == pytest.approx(1, abs=1e-5)


def test_emissions_of_the_language_model_sum_to_one(english):
    _, states, weights = english.language_model.emissions
    sums = np.bincount(states, weights)
    assert len(sums) == len(english.model.tag_of_state)
    np.testing.assert_allclose(sums, 1)


def test_probabilities_of_all_sentences_sum_to_one():
    tagger = Tagger.train([[("a", "X")], [("b", "Y")], [("a", "Y")], [("a", "X"), ("b", "X")]] * 30)
    totals = [
        np.exp(tagger.score_sents(itertools.product(["a", "b", "unknown"], repeat=length))).sum()
        for length in range(10)
    ]
    assert 0.999 < sum(totals) < 1 + 1e-5


def test_fluent_sentences_score_higher(english):
    words = ["I", "will", "see", "you", "in", "the", "morning", "."]
    assert english.score(words) > english.score(words[::-1]) + 10


def test_a_million_words_in_one_sentence(english):
    words = ["the", "wug", "runs", "fast", ","] * 200_000
    tagged = english.tag(words)
    assert tagged[500_000:500_005] == english.tag(words[:1000])[290:295]
    assert english.tag(words, decoder="posterior")[500_000] == ("the", "DET")
    assert -1e8 < english.score(words) < -1e6
