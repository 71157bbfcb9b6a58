"""Agreement with hmmlearn, and right answers where floating point runs out."""

from math import log

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from numpy.testing import assert_allclose
from pytest import approx

from tagger.hmm import HMM, HMMError, expected_counts


def peer_of(model):
    peer = CategoricalHMM(
        len(model.states), n_features=len(model.symbols), init_params="", n_iter=3, tol=-np.inf
    )
    peer.startprob_, peer.transmat_ = model.start.copy(), model.transitions.copy()
    peer.emissionprob_ = model.emissions.copy()
    return peer


@pytest.mark.parametrize("states", [*range(1, 14), 17, 49])
def test_agrees_with_hmmlearn(states):
    model, lengths = HMM.random(states, 7, seed=states), [1, 300, 2, 40]
    sequences = [model.sample(length, seed=length).symbols for length in lengths]
    peer, column = peer_of(model), np.concatenate(sequences)[:, None]
    assert model.log_likelihoods(sequences).sum() == approx(peer.score(column, lengths), rel=1e-12)
    posteriors = np.vstack([model.posteriors(sequence) for sequence in sequences])
    assert_allclose(posteriors, peer.predict_proba(column, lengths), rtol=1e-9)
    for sequence, path in zip(sequences, model.viterbi_paths(sequences), strict=True):
        assert path.log_prob == approx(peer.decode(np.array(sequence)[:, None])[0], rel=1e-12)
        assert path.log_prob == approx(model.log_joint(sequence, path.states), rel=1e-12)

    fit = model.baum_welch(sequences, 3, tolerance=-np.inf)
    peer.fit(column, lengths)
    assert_allclose(fit.log_likelihoods[:-1], peer.monitor_.history, rtol=1e-11)
    assert_allclose(fit.model.start, peer.startprob_, rtol=1e-8)
    assert_allclose(fit.model.transitions, peer.transmat_, rtol=1e-8)
    assert_allclose(fit.model.emissions, peer.emissionprob_, rtol=1e-8)


def test_counts_are_whole_across_many_matrix_products():
    model = HMM.random(6, 7)
    symbols = np.random.default_rng(0).integers(7, size=10_000)
    counts = expected_counts(
        model.start, model.transitions, model.emissions.T, symbols, [0, 10_000]
    )
    posteriors = peer_of(model).predict_proba(symbols[:, None])
    assert_allclose(counts.transitions.sum(axis=1), posteriors[:-1].sum(axis=0))
    assert_allclose(counts.transitions.sum(axis=0), posteriors[1:].sum(axis=0))


def test_a_million_symbols():
    model = HMM.random(3, 5)
    sequence = np.random.default_rng(0).integers(5, size=1_000_000)
    peer = peer_of(model)
    assert model.log_likelihood(sequence) == approx(peer.score(sequence[:, None]), rel=1e-10)
    assert model.viterbi(sequence).log_prob == approx(peer.decode(sequence[:, None])[0], rel=1e-10)
    assert_allclose(model.posteriors(sequence).sum(axis=1), 1, rtol=1e-9)


@pytest.mark.parametrize("length", [10, 200, 400, 1000, 20_000])
def test_a_state_left_far_behind_turns_out_to_be_the_only_one(length):
    model = HMM([1, 0], [[0.5, 0.5], [0, 1]], [[0.5, 0.5], [1, 0]])
    sequence = [0] * length + [1]
    assert model.log_likelihood(sequence) == approx((2 * length + 1) * log(0.5), rel=1e-11)
    assert model.viterbi(sequence).states == [0] * (length + 1)
    assert_allclose(model.posteriors(sequence)[:, 0], 1)
    learnt = model.baum_welch([[0, 1], sequence], 1).model
    assert_allclose(learnt.emissions[0], np.array([length + 1, 2]) / (length + 3), rtol=1e-6)


def test_a_state_left_far_behind_catches_up():
    model = HMM([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
    sequence = [0] * 1000 + [1] * 1000
    assert model.log_likelihood(sequence) == approx(1000 * log(0.09), rel=1e-12)
    assert_allclose(model.posteriors(sequence), 0.5)


def test_an_unreachable_state_that_would_fit_far_better():
    model = HMM([1, 0], np.eye(2), [[0.001, 0.999], [1, 0]])
    assert_allclose(model.posteriors([0] * 500), [[1, 0]] * 500)


@pytest.mark.parametrize("seed", range(150))
def test_tables_that_span_the_whole_range_of_floats(seed):
    rng = np.random.default_rng(seed)
    n, depth = rng.integers(2, 7), rng.choice([30, 80, 150, 320])

    def rows(*shape):
        weights = 10.0 ** -(depth * rng.random(shape) ** 2) * (rng.random(shape) < 0.7)
        np.put_along_axis(weights, rng.integers(shape[-1], size=(*shape[:-1], 1)), 1, axis=-1)
        return weights / weights.sum(axis=-1, keepdims=True)

    model, sequence = HMM(rows(n), rows(n, n), rows(n, 3)), rng.integers(3, size=12)
    with np.errstate(divide="ignore"):
        moves, emissions = np.log(model.transitions), np.log(model.emissions.T[sequence])
        alpha, beta = [np.log(model.start) + emissions[0]], [np.zeros(n)]
    for forwards, backwards in zip(emissions[1:], emissions[:0:-1], strict=True):
        alpha.append(np.logaddexp.reduce(alpha[-1] + moves.T, axis=1) + forwards)
        beta.insert(0, np.logaddexp.reduce(moves + backwards + beta[0], axis=1))
    expected = np.logaddexp.reduce(alpha[-1])
    assert model.log_likelihood(sequence) == approx(expected, rel=1e-12)
    if expected > -np.inf:
        posteriors = np.exp(np.add(alpha, beta) - expected)
        assert_allclose(model.posteriors(sequence), posteriors, atol=1e-10)


def test_the_e_step_on_plain_arrays():
    model = HMM.random(5, 4, end=True)
    emissions = model.emissions.T.copy()
    emissions[3] = 0
    symbols, bounds = np.array([0, 1, 2, 1, 3, 2, 2], np.int32), np.array([0, 3, 5, 7])
    plain, scaled = (
        expected_counts(model.start, model.transitions, table, symbols, bounds, end=model.end)
        for table in (emissions, emissions * 1e9)
    )
    first, last = model.posteriors([0, 1, 2]), model.posteriors([2, 2])
    expected = [model.log_likelihood([0, 1, 2]), -np.inf, model.log_likelihood([2, 2])]
    assert_allclose(plain.log_likelihoods, expected)
    assert_allclose(scaled.log_likelihoods, expected + np.diff(bounds) * log(1e9))
    for counts in (plain, scaled):
        assert_allclose(counts.start, first[0] + last[0])
        assert_allclose(counts.end, first[-1] + last[-1])
        assert_allclose(counts.transitions.sum(axis=1), first[0] + first[1] + last[0])
        assert_allclose(counts.emissions, [*first[:2], first[2] + last.sum(axis=0), np.zeros(5)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"symbols": [0, 2]}, "symbols: .* from 0 to 1"),
        ({"symbols": [0.0, 1.0]}, "symbols: .* integers"),
        ({"bounds": [0, 3]}, "bounds: .* from 0 to 2"),
        ({"bounds": [2, 0]}, "rising"),
        ({"emissions": np.ones((1, 2))}, "shape"),
        ({"start": [np.nan]}, "weights"),
    ],
)
def test_the_e_step_checks_its_arrays(change, message):
    arrays = {"start": [1], "transitions": [[1]], "emissions": [[1], [1]]}
    with pytest.raises(HMMError, match=message):
        expected_counts(**arrays | {"symbols": [0, 1], "bounds": [0, 2]} | change)
