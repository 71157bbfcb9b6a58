"""Supervised estimates, the options of Baum-Welch, and ties."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from tagger.hmm import HMM, HMMError

CASINO = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.1, 0.9]], "FB", "01")
TOSSES = [CASINO.sample(300, seed=seed).symbols for seed in range(10)]


def test_estimate_is_relative_frequency():
    model = HMM.estimate(["aab", "", "ba"], ["XXY", "", "XY"])
    assert (model.states, model.symbols) == (("X", "Y"), ("a", "b"))
    assert_allclose(model.start, [1, 0])
    assert_allclose(model.transitions, [[1 / 3, 2 / 3], [0.5, 0.5]])
    assert_allclose(model.emissions, [[2 / 3, 1 / 3], [0.5, 0.5]])


def test_estimate_with_smoothing_and_an_end():
    model = HMM.estimate(["aab", "ba"], ["XXY", "XY"], smoothing=1, symbols="abc", end=True)
    assert_allclose(model.start, [3 / 4, 1 / 4])
    assert_allclose(model.transitions, [[2 / 6, 3 / 6], [1 / 5, 1 / 5]])
    assert_allclose(model.end, [1 / 6, 3 / 5])
    assert_allclose(model.emissions, [[3 / 6, 2 / 6, 1 / 6], [2 / 5, 2 / 5, 1 / 5]])


def test_smoothing_leaves_a_topology_alone():
    model = HMM.left_to_right(3, "ab")
    learnt = model.reestimate(["aab"], [[0, 0, 1]], smoothing=1)
    assert_allclose(learnt.transitions, [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    with pytest.raises(HMMError, match="needs a zero"):
        model.reestimate(["ab"], [[0, 2]])


def test_left_to_right():
    model = HMM.left_to_right(4, 2, jump=2, end=True)
    assert_array_equal(model.start, [1, 0, 0, 0])
    assert_array_equal(
        model.transitions > 0, [[1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1]]
    )
    assert_array_equal(model.end > 0, [0, 0, 1, 1])


def test_baum_welch_recovers_a_model_from_a_seeded_start():
    fit, again = (HMM.random(2, "01", seed=4).baum_welch(TOSSES, 500, restarts=2) for _ in "12")
    assert fit.log_likelihoods == again.log_likelihoods
    assert fit.converged
    assert fit.log_likelihoods[-1] >= CASINO.log_likelihoods(TOSSES).sum()
    assert_allclose(np.sort(fit.model.emissions[:, 1]), [0.2, 0.9], atol=0.04)


def test_converged_tells_the_truth():
    start = HMM.random(2, "01")
    full = start.baum_welch(TOSSES, 1000, tolerance=1e-3)
    rounds = len(full.log_likelihoods) - 1
    assert start.baum_welch(TOSSES, rounds, tolerance=1e-3).converged
    for fewer in (0, rounds - 1):
        fit = start.baum_welch(TOSSES, fewer, tolerance=1e-3)
        assert not fit.converged
        assert fit.log_likelihoods == approx(full.log_likelihoods[: fewer + 1])


def test_restarts_escape_a_symmetric_start():
    flat = HMM([0.5, 0.5], np.full((2, 2), 0.5), np.full((2, 2), 0.5), symbols="01")
    stuck, freed = (flat.baum_welch(TOSSES, restarts=n).log_likelihoods[-1] for n in (0, 3))
    assert freed > stuck + 100


@pytest.mark.parametrize(
    "tables",
    [
        ([0.5, 0.5], [[0.5, 0.5]] * 2, [[0.5, 0.5]] * 2),
        ([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.3, 0.7]] * 2),
        ([0.75, 0.25], [[0.9, 0.1], [0.3, 0.7]], [[0.5, 0.5]] * 2),
        ([0.5, 0.5], [[0.5, 0.5]] * 2, [[0.500001, 0.499999], [0.5, 0.5]]),
        (
            [0.25, 0.25, 0.5],
            [[0.4, 0.4, 0.2]] * 2 + [[0.1, 0.1, 0.8]],
            [[0.8, 0.2]] * 2 + [[0.1, 0.9]],
        ),
    ],
)
def test_a_run_that_is_stuck_in_symmetry_has_not_converged(tables):
    fit = HMM(*tables, symbols="01").baum_welch(TOSSES, 1000)
    assert len(fit.log_likelihoods) < 1000
    assert (fit.converged, fit.symmetric_states) == (False, [[0, 1]])


def test_states_that_emit_alike_but_go_elsewhere_are_not_symmetric():
    fit = HMM.random(3, "ab").baum_welch(["aab" * 20], 1000, restarts=5)
    assert fit.log_likelihoods[-1] == approx(0, abs=1e-4)
    assert (fit.converged, fit.symmetric_states) == (True, [])


def test_pseudocounts_are_added_to_expected_counts():
    seen = HMM([0.5, 0.5], [[0.5, 0.5]] * 2, [[0.5, 0.5, 0], [0, 0, 1]], "XY", "abc")
    learnt = seen.baum_welch(["aaac"], 1, smoothing=1).model
    assert_allclose(learnt.start, [2 / 3, 1 / 3])
    assert_allclose(learnt.transitions, [[3 / 5, 2 / 5], [1 / 2, 1 / 2]])
    assert_allclose(learnt.emissions, [[4 / 5, 1 / 5, 0], [0, 0, 1]])


def test_a_prior_may_lower_the_likelihood_without_ending_the_run():
    best = CASINO.baum_welch(TOSSES, 1000).model
    fit = best.baum_welch(TOSSES, 1000, smoothing=20)
    assert fit.converged
    assert fit.log_likelihoods[-1] < fit.log_likelihoods[1] < fit.log_likelihoods[0]
    again = fit.model.baum_welch(TOSSES, 1, smoothing=20).model
    assert_allclose(again.transitions, fit.model.transitions, atol=1e-4)


def test_each_round_is_reported():
    rounds = []
    fit = CASINO.baum_welch(TOSSES, 3, on_round=rounds.append)
    assert [len(each.log_likelihoods) for each in rounds] == [2, 3, 4]
    assert rounds[-1] == fit
    for each in rounds:
        assert each.model.log_likelihoods(TOSSES).sum() == approx(each.log_likelihoods[-1])


@pytest.mark.parametrize("frozen", ["start", "transitions", "emissions"])
def test_frozen_tables(frozen):
    model = HMM.random(2, "01", end=True)
    learnt = model.baum_welch(TOSSES, 3, frozen=frozen, restarts=2).model
    for table in ("start", "transitions", "emissions", "end"):
        is_frozen = frozen == ("transitions" if table == "end" else table)
        assert np.array_equal(getattr(learnt, table), getattr(model, table)) == is_frozen


def test_a_state_that_is_never_visited_keeps_its_rows():
    model = HMM([1, 0], [[1, 0], [0.3, 0.7]], [[0.5, 0.5], [0.2, 0.8]])
    learnt = model.baum_welch([[0, 0, 1]]).model
    assert_allclose(learnt.transitions, model.transitions)
    assert_allclose(learnt.emissions, [[2 / 3, 1 / 3], [0.2, 0.8]])


def tied_model():
    return HMM(
        [0.2, 0.3, 0.5],
        [[0.5, 0.3, 0.2], [0.1, 0.5, 0.4], [0.3, 0.3, 0.4]],
        [[0.6, 0.4], [0.1, 0.9], [0.6, 0.4]],
        "XYZ",
        "01",
        tied_emissions=[["X", "Z"]],
        tied_transitions=[[("X", "X"), ("Y", "Y")], [("Z", "X"), ("Z", "Y")]],
    )


def test_ties_pool_their_counts():
    learnt = tied_model().reestimate(["001011010"], ["XXXYZXZZY"])
    assert_allclose(learnt.emissions, np.array([[3, 4], [7, 0], [3, 4]]) / 7)
    assert_allclose(learnt.transitions, [[0.4, 0.3, 0.3], [0, 0.4, 0.6], [1 / 3, 1 / 3, 1 / 3]])


def test_ties_survive_learning_and_saving(tmp_path):
    tied_model().save(tmp_path / "tied")
    fit = HMM.load(tmp_path / "tied").baum_welch(TOSSES, 30, restarts=2)
    moves, emissions = fit.model.transitions, fit.model.emissions
    assert np.diff(fit.log_likelihoods).min() > -1e-9
    assert (moves[0, 0], moves[2, 0]) == (moves[1, 1], moves[2, 1])
    assert_array_equal(emissions[0], emissions[2])


def test_tied_arcs_share_an_emission_row():
    model = CASINO.replace(
        emissions=np.full((2, 2, 2), 0.5), tied_emissions=[[("F", "B"), ("B", "F")]]
    )
    learnt = model.reestimate(["0110"], ["FBFBB"])
    assert_allclose(learnt.emissions[:, :, 1], [[0.5, 2 / 3], [2 / 3, 0]])


@pytest.mark.parametrize(
    ("ties", "message"),
    [
        ({"tied_emissions": [["X", "Y"]]}, "equal probabilities"),
        ({"tied_emissions": [["X", "Z"], ["Z"]]}, "each member once"),
        ({"tied_emissions": [["X", "Q"]]}, "unknown state 'Q'"),
        ({"tied_transitions": [["X", "Y"]]}, "pairs"),
        ({"tied_transitions": [[("X", "X"), ("Y", "Y")], [("Y", "Z"), ("Z", "Z")]]}, "cannot tie"),
        ({"tied_transitions": [[("X", "Y"), ("Z", "X"), ("Z", "Y")]]}, "cannot tie"),
    ],
)
def test_bad_ties(ties, message):
    with pytest.raises(HMMError, match=message):
        tied_model().replace(**ties)
