"""Tables typed in as dicts, and printed or drawn as a book has them."""

from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tagger.hmm import HMM, HMMError, MarkovChain

MACHINE = HMM(
    [1, 0],
    [[0.7, 0.3], [0.5, 0.5]],
    [[0.6, 0.1, 0.3], [0.1, 0.7, 0.2]],
    ["CP", "IP"],
    ["cola", "ice_t", "lem"],
)
DICTS = {
    "start": {"CP": 1},
    "transitions": {"CP": {"CP": 0.7, "IP": 0.3}, "IP": {"IP": 0.5, "CP": 0.5}},
    "emissions": {
        "CP": {"cola": 0.6, "ice_t": 0.1, "lem": 0.3},
        "IP": {"lem": 0.2, "cola": 0.1, "ice_t": 0.7},
    },
}
DRINKS = ["lem", "ice_t", "cola"]


def flat(table):
    return {(row, column): p for row, cells in table.items() for column, p in cells.items()}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"start": [1, 0]},
        {"transitions": flat(DICTS["transitions"]), "emissions": flat(DICTS["emissions"])},
        {"transitions": {"CP": [0.7, 0.3], "IP": {"CP": 0.5, "IP": 0.5}}},
        {
            "emissions": dict(zip(["CP", "IP"], MACHINE.emissions, strict=True)),
            "symbols": MACHINE.symbols,
        },
        {"emissions": MACHINE.emissions, "symbols": MACHINE.symbols},
    ],
)
def test_dicts_give_the_same_model_as_arrays(changes):
    model = HMM(**DICTS | changes)
    assert (model.states, model.symbols) == (MACHINE.states, MACHINE.symbols)
    for table in "start", "transitions", "emissions":
        assert_array_equal(getattr(model, table), getattr(MACHINE, table))


def test_named_states_give_the_order_and_gaps_are_zeros():
    assert_array_equal(HMM(**DICTS, states=["IP", "CP"]).transitions, [[0.5, 0.5], [0.3, 0.7]])
    assert_array_equal(MACHINE.replace(start={"IP": 1}).start, [0, 1])
    chain = MarkovChain({"a": 1}, {"a": {"b": 1}, "b": {"a": 0.5, "b": 0.5}})
    assert chain.probability("abb") == 0.5


def test_the_variants_as_dicts():
    moves = {"A": {"D": 1}, "D": {"B": 1}}
    model = HMM({"A": 1}, moves, {"A": {"x": 1}, "B": {"y": 1}}, end={"B": 1}, silent=["D"])
    assert model.viterbi("xy") == (["A", "D", "B"], 0)
    on_arcs = HMM({"A": 1}, {"A": {"A": 1}}, {"A": {"A": {"x": 0.25, "y": 0.75}}})
    assert on_arcs.log_likelihood("xy") == pytest.approx(np.log(3 / 16))
    assert "A → A" in str(on_arcs)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": {"Cp": 1}}, "the row of 'Cp' sums to 0"),
        ({"start": {"Cp": 1}, "states": ["CP", "IP"]}, "start: unknown state 'Cp'"),
        ({"symbols": ["cola", "lem"]}, "emissions: unknown symbol 'ice_t'"),
        ({"start": {"CP": "all"}}, "start: expected a table of numbers"),
        ({"start": {"CP": {"CP": 1}}}, "start: expected a table of numbers"),
        ({"transitions": {"CP": 1, "IP": 1}}, "transitions: expected shape"),
        ({"emissions": {"CP": 1, "IP": 1}}, "emissions: expected shape"),
        ({"emissions": {}}, "emissions: expected shape"),
        ({"emissions": {"CP": [1, 0, 0]}}, "the dicts name no symbol"),
    ],
)
def test_bad_dicts(changes, message):
    with pytest.raises(HMMError, match=message):
        HMM(**DICTS | changes)


def test_a_model_prints_as_its_tables():
    assert [line.split() for line in str(MACHINE).splitlines()] == [
        ["transitions", "CP", "IP"],
        ["(start)", "1", "0"],
        ["CP", "0.7", "0.3"],
        ["IP", "0.5", "0.5"],
        [],
        ["emissions", "cola", "ice_t", "lem"],
        ["CP", "0.6", "0.1", "0.3"],
        ["IP", "0.1", "0.7", "0.2"],
    ]
    assert str(MarkovChain(MACHINE.start, MACHINE.transitions, MACHINE.states)) in str(MACHINE)


def test_large_or_odd_tables_stay_readable():
    text = str(HMM.random(["\x1b[2J", "b"], 5000, end=True))
    assert max(map(len, text.splitlines())) <= 100
    assert all(part in text for part in ["(end)", "4,940 more columns", "\\x1b[2J"])


def test_a_trellis_in_probabilities():
    trellis = MACHINE.trellis(DRINKS)
    assert [" ".join(line.split()) for line in trellis.to_text(probabilities=True).split("\n")] == [
        "probability lem ice_t cola",
        "CP *0.3 0.021 ← CP *0.0189 ← IP",
        "IP 0 *0.063 ← CP 0.00315 ← IP",
        "* the best path: 0.0189",
    ]
    assert "*-3.97 ← IP" in str(trellis)
    drawn = ElementTree.fromstring(trellis.to_svg(probabilities=True)).findall(".//{*}text")
    assert {"0.0189", "0.063", "0.7", "0.5"} <= {node.text for node in drawn}


def test_a_probability_too_small_for_a_float_is_still_printed():
    trellis = HMM([1], [[1]], [[0.1, 0.9]]).trellis([0] * 500)
    assert trellis.to_text(probabilities=True).endswith("1.000e-500")
