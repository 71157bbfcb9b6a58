"""What a model accepts, and what it says about the rest."""

import json

import numpy as np
import pytest
import safetensors.numpy
from pytest import approx

from tagger.errors import ModelError
from tagger.hmm import HMM, HMMError, ImpossibleSequenceError

MODEL = HMM([1, 0], [[0.5, 0.5], [0, 1]], [[1, 0], [0.5, 0.5]], "XY", "ab")
NUMBERED = HMM.random(2, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [0.5, 0.4]}, "start sums to 0.9: expected 1"),
        ({"start": []}, r"start: expected shape \[states\]"),
        ({"transitions": [[0.5, 0.5], [0.5, 0.6]]}, "the row of 'Y' sums to 1.1"),
        ({"transitions": [[1, 0]]}, r"expected shape \[2, 2\], got \[1, 2\]"),
        ({"transitions": [[1, 0], [1]]}, "expected a table of numbers"),
        ({"emissions": [[1, 0], [np.nan, 1]]}, r"emissions\[1, 0\] is nan"),
        ({"emissions": [[1, 0], [-0.5, 1.5]]}, "from 0 to 1"),
        ({"emissions": np.full((2, 2, 2), 0.4)}, "the row of 'X' -> 'X' sums to 0.8"),
        ({"end": [0.1, 0]}, "transitions with end: the row of 'X' sums to 1.1"),
        ({"states": "XYZ"}, "expected 2 state names"),
        ({"states": {"X", "Y"}}, "no order"),
        ({"symbols": "aa"}, "repeat: 'a'"),
        ({"silent": ["X"]}, "expected zeros"),
        ({"silent": ["X"], "emissions": [[0, 0], [1, 0]]}, "loop 'X' -> 'X'"),
    ],
)
def test_bad_tables(change, message):
    with pytest.raises(HMMError, match=message):
        MODEL.replace(**change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.viterbi(["a", "c"]), "symbol 'c' at position 1: expected one of 'a', 'b'"),
        (lambda: MODEL.log_likelihoods(["a", "", "c"]), "position 0 of sequence 2"),
        (lambda: MODEL.posteriors([["a"]]), r"unknown symbol \['a'\]"),
        (lambda: NUMBERED.viterbi([0, -1]), "unknown symbol -1"),
        (lambda: NUMBERED.viterbi([2**80]), "unknown symbol"),
        (lambda: NUMBERED.viterbi([0.5]), "unknown symbol 0.5"),
        (lambda: NUMBERED.viterbi(np.array([2**32])), "unknown symbol 4294967296"),
        (lambda: NUMBERED.viterbi(np.zeros((3, 1), int)), "flat sequence"),
        (lambda: NUMBERED.baum_welch([0, 1]), "put it in a list"),
        (lambda: MODEL.baum_welch("ab"), "put it in a list"),
        (lambda: MODEL.baum_welch([[]]), "nothing to learn"),
        (lambda: MODEL.baum_welch(["ab"], frozen=["emission"]), "expected some of"),
        (lambda: MODEL.baum_welch(["ab", "b"]), "sequence 1 is impossible"),
        (lambda: MODEL.viterbi_paths(["ab", "b"]), "sequence 1 is impossible"),
        (lambda: MODEL.log_joint("ab", "X"), "each of 2 symbols, got 1"),
        (lambda: MODEL.log_odds("b", MODEL), "both models"),
        (lambda: MODEL.best_paths("a", 0), "k: expected"),
        (lambda: MODEL.predict("a", 1.5), "steps: expected"),
        (lambda: MODEL.sample(), "never stops"),
        (lambda: HMM([1], [[1]], [[1]], end=[0]).sample(), "cannot be reached"),
        (lambda: HMM.estimate(["a"], [["X"], ["Y"]]), "a path for each"),
        (lambda: HMM.estimate(["a"], ["X"], smoothing=-1), "smoothing"),
        (lambda: HMM.random(10**6, 2), "the limit"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(HMMError, match=message):
        call()


def test_an_impossible_sequence():
    assert MODEL.log_likelihood("ba") == MODEL.log_joint("ab", "XX") == -np.inf
    for method in (MODEL.viterbi, MODEL.posteriors, MODEL.filter, MODEL.predict):
        with pytest.raises(ImpossibleSequenceError, match="the sequence is impossible"):
            method("ba")


def test_any_kind_of_sequence():
    symbols = [0, 2, 1]
    strided = np.array([0, 9, 2, 9, 1], np.int32)[::2]
    forms = [tuple(symbols), iter(symbols), np.uint8(symbols), list(np.int64(symbols)), strided]
    assert [NUMBERED.viterbi(form) for form in forms] == [NUMBERED.viterbi(symbols)] * 5
    assert NUMBERED.viterbi_paths([]) == []
    assert NUMBERED.replace(symbols=[2, 1, 0]).viterbi([2, 0, 1]) == NUMBERED.viterbi(symbols)


def test_tables_are_copied_locked_and_freed_of_rounding():
    start = np.array([0.333333, 0.666666])
    model = MODEL.replace(start=start)
    start[0] = 0
    assert model.start == approx([1 / 3, 2 / 3], rel=1e-12)
    with pytest.raises(ValueError, match="read-only"):
        model.transitions[0, 0] = 1


def test_names_keep_their_types_in_a_file(tmp_path):
    model = MODEL.replace(states=[("é", 1), None], symbols=[np.int64(7), "7"])
    model.save(tmp_path / "model")
    loaded = HMM.load(tmp_path / "model")
    assert (loaded.states, loaded.symbols) == (model.states, model.symbols)
    with pytest.raises(HMMError, match="cannot save the name"):
        MODEL.replace(states=[object(), 1]).save(tmp_path / "model")
    assert HMM.load(tmp_path / "model").states == model.states


@pytest.mark.parametrize(
    ("tables", "header", "message"),
    [
        ({"start": np.array([0.5, 0.1])}, {}, "sums to 0.6"),
        ({"emissions": np.ones((3, 1))}, {}, "expected shape"),
        ({}, {"version": 2}, "upgrade"),
        ({}, {"silent": ["Q"]}, "unknown state"),
        ({}, {"states": 5}, "state names"),
    ],
)
def test_a_file_is_checked_like_any_tables(tmp_path, tables, header, message):
    path = tmp_path / "model"
    MODEL.save(path)
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["tagger.hmm"]) | header
    tables = safetensors.numpy.load(path.read_bytes()) | tables
    safetensors.numpy.save_file(tables, path, {"tagger.hmm": json.dumps(header)})
    with pytest.raises(ModelError, match=message):
        HMM.load(path)


def test_files_that_are_not_models(tmp_path):
    MODEL.save(tmp_path / "cut")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-8])
    safetensors.numpy.save_file({"other": np.zeros(1)}, tmp_path / "other")
    for name, message in {
        "cut": "damaged",
        "other": "damaged, or not",
        "absent": "no such",
    }.items():
        with pytest.raises(ModelError, match=f"{name}: {message}"):
            HMM.load(tmp_path / name)
