from collections import Counter
from itertools import product

import numpy as np
import pytest

from tagger import Tagger
from tagger.lattice.tally import Tally
from tagger.training.unsupervised.baum_welch import expect, word_emissions
from tagger.training.unsupervised.raw_text import Passage


def random_model(rng, order):
    def sentence():
        return [(f"w{rng.integers(6)}", "ABC"[rng.integers(3)]) for _ in range(rng.integers(1, 5))]

    trained = Tagger.train([sentence() for _ in range(40)], order=order)
    return trained.without_pruning().model


def enumerated(model, emissions, words, pins):
    """Each path of states through one sentence, with its probability."""
    automaton, (bounds, states, weights) = model.automaton, emissions
    choices = [
        [(pin, 1)] if pin >= 0 else [(states[i], weights[i]) for i in range(*bounds[w : w + 2])]
        for w, pin in zip(words, pins, strict=True)
    ]
    for path in product(*choices):
        history, previous, probability = automaton.start, automaton.edge, 1.0
        for state, weight in [*path, (automaton.edge, 1)]:
            probability *= automaton.probability(history, previous, state) * weight
            history, previous = automaton.successor(previous, state), state
        yield [state for state, _ in path], probability


@pytest.mark.parametrize("seed", range(8))
def test_expected_counts_equal_those_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, order=1 + seed % 2)
    automaton, frequency = model.automaton, model.counts.word_totals()
    emissions, edge = word_emissions(model, frequency), automaton.edge
    assert np.bincount(emissions.labels, emissions.weights)[emissions.labels] == pytest.approx(1)
    words, bounds = rng.integers(6, size=10).astype(np.int32), np.array([0, 1, 5, 10], np.int32)
    pins = np.where(rng.random(10) < 0.3, rng.integers(edge, size=10), -1).astype(np.int32)

    log_likelihood, word_tags, arcs = 0, Counter(), Counter()
    for part in map(slice, bounds[:-1], bounds[1:]):
        paths = list(enumerated(model, emissions, words[part], pins[part]))
        total = sum(probability for _, probability in paths)
        log_likelihood += np.log(total)
        for path, probability in paths:
            for word, pin, state in zip(words[part], pins[part], path, strict=True):
                word_tags[word, automaton.groups[state]] += (pin < 0) * probability / total
            for a, b, c in zip([edge, edge, *path], [edge, *path], [*path, edge], strict=False):
                arcs[automaton.successor(a, b), c] += probability / total

    expected = expect(model, [Passage(words, bounds, pins)], frequency)
    assert expected.log_likelihood == pytest.approx(log_likelihood)
    cells = zip(expected.word_tags.owners(), expected.word_tags.labels, strict=True)
    assert expected.word_tags.weights == pytest.approx([word_tags[cell] for cell in cells])
    found = Counter()
    for earlier, previous, state, count in zip(*expected.trigrams, strict=True):
        found[automaton.successors[earlier, previous], state] += count
    assert dict(found) == pytest.approx(dict(arcs))


def test_a_tally_adds_up_like_a_counter():
    rng, tally = np.random.default_rng(0), Tally()
    keys, weights = rng.integers(5000, size=20_000), rng.random(20_000)
    tally.update(keys << 33, weights)
    found, sums = tally.items()
    assert (found >> 33).tolist() == sorted(set(keys.tolist()))
    assert sums == pytest.approx(np.bincount(keys, weights)[found >> 33])
