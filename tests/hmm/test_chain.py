from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from tagger.hmm import HMM, HMMError, MarkovChain


def random_chain(seed):
    model = HMM.random(4, 1, seed=seed)
    return MarkovChain(model.start, model.transitions)


@pytest.mark.parametrize("seed", range(5))
def test_distribution_sums_over_all_walks(seed):
    chain, expected = random_chain(seed), np.zeros(4)
    for walk in product(range(4), repeat=4):
        expected[walk[-1]] += chain.probability(walk)
    assert_allclose(chain.distribution_after(3), expected)
    assert_allclose(chain.distribution_after(0), chain.start)
    assert_allclose(chain.distribution_after(10**30), chain.stationary())


@pytest.mark.parametrize(
    ("transitions", "expected"),
    [
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [1 / 3] * 3),
        ([[0, 0, 1], [0, 0.5, 0.5], [0, 1, 0]], [0, 2 / 3, 1 / 3]),
        ([[1, 1e-20, 0], [3e-20, 1, 0], [1, 0, 0]], [0.75, 0.25, 0]),
    ],
    ids=["periodic", "transient state", "nearly split"],
)
def test_stationary(transitions, expected):
    assert_allclose(MarkovChain([1, 0, 0], transitions).stationary(), expected)


def test_two_absorbing_states_have_no_single_stationary_distribution():
    with pytest.raises(HMMError, match="many stationary"):
        MarkovChain([0, 1, 0], [[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]]).stationary()


def test_estimate():
    chain = MarkovChain.estimate(map(list, ["aab", "", "ac"]))
    assert_allclose(chain.start, [1, 0, 0])
    assert_allclose(chain.transitions, np.full((3, 3), 1 / 3))
    assert chain.log_likelihood("ba") == -np.inf
    smoothed = MarkovChain.estimate(["aaab"], smoothing=1)
    assert smoothed.probability("ba") == approx(1 / 3 * 1 / 2)
    assert smoothed.probability("aa") == approx(2 / 3 * 3 / 5)


def test_estimate_undoes_sample():
    chain = random_chain(0)
    walk = chain.sample(30_000, seed=1)
    assert walk[:50] == chain.sample(50, seed=1)
    assert_allclose(MarkovChain.estimate([walk]).transitions, chain.transitions, atol=0.03)
