from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from tagger.errors import ModelError
from tagger.hmm import HMM, HMMError, ProfileHMM

FAMILY = ["AC--GT", "AC--GT", "A-TTGT", "ac..g-"]


def test_parameters_are_smoothed_counts():
    profile = ProfileHMM.from_alignment(FAMILY)
    at = profile.states.index
    assert (profile.columns, profile.consensus) == (4, "ACGT")
    assert_allclose(profile.start[:3], np.array([1, 5, 1]) / 7)
    assert_allclose(profile.transitions[at("M1"), at("I1") : at("I2")], np.array([1, 4, 2]) / 7)
    assert_allclose(profile.transitions[at("I2"), at("I2") : at("I3")], np.array([2, 2, 1]) / 5)
    assert profile.end[at("D4")] == approx(2 / 3)
    assert_allclose(profile.emissions[at("M2")], np.array([1, 4, 1, 1]) / 7)
    assert_allclose(profile.background, np.array([5, 4, 5, 6]) / 20)


def test_align_and_score():
    profile = ProfileHMM.from_alignment(FAMILY)
    assert profile.align("acgt").states == ["M1", "M2", "M3", "M4"]
    assert profile.align("ATTTGT").text == "A-tttGT"
    assert profile.align("").text == "----"
    assert profile.score("ac") == approx(profile.log_likelihood("AC") - log(5 / 20 * 4 / 20))
    assert profile.score("ACGT") > 0 > profile.score("TGCA")


def test_three_hundred_columns(tmp_path):
    rng, letters = np.random.default_rng(0), list("ACDEFGHIKLMNPQRSTVWY")
    ancestor = rng.choice(letters, 300)
    family = [
        "".join(np.where(rng.random(300) < 0.1, rng.choice([*letters, "-"], 300), ancestor))
        for _ in range(40)
    ]
    ProfileHMM.from_alignment(family).save(tmp_path / "profile")
    profile, text = ProfileHMM.load(tmp_path / "profile"), "".join(ancestor)
    assert profile.consensus == text
    assert profile.align(text[:100] + text[103:]).text.count("-") == 3
    assert profile.align(text[:200] + "WWWWW" + text[200:]).text == f"{text[:200]}wwwww{text[200:]}"
    assert profile.score(text) > 100 > profile.score(text[::-1])
    assert profile.log_likelihood("") == approx(profile.log_joint("", profile.silent))
    fit = profile.baum_welch([row.replace("-", "") for row in family[:3]], 2)
    assert np.diff(fit.log_likelihoods).min() > 0
    assert fit.model.columns == 300


@pytest.mark.parametrize(
    ("alignment", "message"),
    [
        ("ACGT", "list of strings"),
        ([], "list of strings"),
        (["AC", "A"], "row 1 .* expected 2"),
        (["--", "--"], "too many gaps"),
        (["AX"], "unknown symbol 'X'"),
    ],
)
def test_bad_alignments(alignment, message):
    with pytest.raises(HMMError, match=message):
        ProfileHMM.from_alignment(alignment, alphabet="ACGT")


def test_another_model_is_not_a_profile(tmp_path):
    HMM.random(4, 2).save(tmp_path / "plain")
    with pytest.raises(ModelError, match="states of a profile"):
        ProfileHMM.load(tmp_path / "plain")
