"""Worked examples from the literature."""

from math import exp, log, log2

import pytest
from numpy.testing import assert_allclose
from pytest import approx

from tagger.hmm import HMM, MarkovChain

DRINKS = ["lem", "ice_t", "cola"]
TOSSES = "01011101001"
SIDEWALK = ["wet", "wet", "wet", "dry", "wet", "dry", "dry", "dry"]

MACHINE = HMM(
    [1, 0],
    [[0.7, 0.3], [0.5, 0.5]],
    [[0.6, 0.1, 0.3], [0.1, 0.7, 0.2]],
    ["CP", "IP"],
    ["cola", "ice_t", "lem"],
)
CASINO = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.5, 0.5], [0.25, 0.75]], "FB", "01")
WEATHER = HMM(
    [0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], [[0.9, 0.1], [0.2, 0.8]], ["rain", "sun"], ["wet", "dry"]
)


def test_soft_drink_machine():
    assert exp(MACHINE.log_likelihood(DRINKS[:2])) == approx(0.084)
    assert exp(MACHINE.log_likelihood(DRINKS)) == approx(0.0315)
    assert MACHINE.viterbi(DRINKS) == (["CP", "IP", "CP"], approx(log(0.0189)))
    assert_allclose(MACHINE.posteriors(DRINKS)[:, 0], [1, 0.3, 0.88])


def test_soft_drink_machine_after_one_round():
    model = MACHINE.baum_welch([DRINKS], iterations=1).model
    assert_allclose(model.transitions, [[0.446154, 0.553846], [0.857143, 0.142857]], atol=1e-6)
    assert_allclose(
        model.emissions, [[0.403670, 0.137615, 0.458716], [0.146341, 0.853659, 0]], atol=1e-6
    )


def test_soft_drink_machine_with_emissions_on_arcs():
    model = MACHINE.replace(emissions=[[row, row] for row in MACHINE.emissions])
    assert exp(model.log_likelihood(DRINKS)) == approx(0.0315)
    assert model.viterbi(DRINKS) == (["CP", "IP", "CP", "CP"], approx(log(0.0189 * 0.7)))
    assert_allclose(model.posteriors(DRINKS)[:, 0], [1, 0.3, 0.88, 0.88 * 0.7 + 0.12 * 0.5])


def test_fair_bet_casino():
    assert exp(CASINO.log_joint(TOSSES, "FFFBBBBBFFF")) == approx(2.660205e-6, abs=1e-12)
    assert exp(CASINO.log_joint(TOSSES, "FFFBBBFFFFF")) == approx(3.546941e-6, abs=1e-12)
    assert CASINO.viterbi(TOSSES) == (["F"] * 11, approx(log(8.512657e-5)))
    assert exp(CASINO.log_likelihood(TOSSES)) == approx(3.457701e-4)


@pytest.mark.parametrize("tosses", [TOSSES, "1111", "0"])
def test_fair_against_biased_coin(tosses):
    fair = HMM([1], [[1]], [[0.5, 0.5]], symbols="01")
    biased = HMM([1], [[1]], [[0.25, 0.75]], symbols="01")
    bits = fair.log_odds(tosses, biased) / log(2)
    assert bits == approx(len(tosses) - tosses.count("1") * log2(3))


def test_wet_sidewalk():
    filtered = [0.818182, 0.909574, 0.929571, 0.281083, 0.724334, 0.178369, 0.052475, 0.036285]
    smoothed = [0.919187, 0.932572, 0.834108, 0.311622, 0.427274, 0.059638, 0.019741, 0.036285]
    assert_allclose(WEATHER.filter(SIDEWALK)[:, 0], filtered, atol=1e-6)
    assert_allclose(WEATHER.posteriors(SIDEWALK)[:, 0], smoothed, atol=1e-6)
    assert WEATHER.predict(SIDEWALK)[0] == approx(0.221771, abs=1e-6)
    assert exp(WEATHER.log_likelihood(SIDEWALK)) == approx(4.451814e-3)
    assert WEATHER.viterbi(SIDEWALK).states == ["rain"] * 3 + ["sun"] * 5


def test_chain_with_an_end_state():
    transitions = [
        [0, 0.5, 0.25, 0.25, 0],
        [0, 0.2, 0.3, 0.4, 0.1],
        [0, 0, 0, 0.1, 0.9],
        [0, 0, 0.1, 0.7, 0.2],
        [0, 0, 0, 0, 1],
    ]
    chain = MarkovChain([1, 0, 0, 0, 0], transitions, ["start", "A", "B", "C", "end"])
    assert_allclose(chain.distribution_after(3), [0, 0.02, 0.07, 0.3375, 0.5725])
    assert_allclose(chain.stationary(), [0, 0, 0, 0, 1])


def test_two_state_chain_settles():
    chain = MarkovChain([1, 0], [[0.9, 0.1], [0.3, 0.7]])
    expected = [[0.750042, 0.249958], [0.749873, 0.250127]]
    assert_allclose(chain.transitions_after(17), expected, atol=1e-6)
    assert_allclose(chain.stationary(), [0.75, 0.25])


def test_rabiners_weather():
    transitions = [[0.4, 0.3, 0.3], [0.2, 0.6, 0.2], [0.1, 0.1, 0.8]]
    chain = MarkovChain([1 / 3] * 3, transitions, ["rain", "cloud", "sun"])
    days = ["sun", "sun", "sun", "rain", "rain", "sun", "cloud", "sun"]
    assert chain.starting_in("sun").probability(days) == approx(1.536e-4)
