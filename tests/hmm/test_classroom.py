"""Tables typed in as dicts, and printed or drawn as a book has them."""

import itertools
import math
import pickle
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


JANET_TAGS = ["NNP", "MD", "VB", "JJ", "NN", "RB", "DT"]
JANET = ["Janet", "will", "back", "the", "bill"]


@pytest.fixture
def excerpt():
    """From Jurafsky and Martin, who print seven tags and five words."""
    return HMM(
        [0.2767, 0.0006, 0.0031, 0.0453, 0.0449, 0.051, 0.2026],
        [
            [0.3777, 0.011, 0.0009, 0.0084, 0.0584, 0.009, 0.0025],
            [0.0008, 0.0002, 0.7968, 0.0005, 0.0008, 0.1698, 0.0041],
            [0.0322, 0.0005, 0.005, 0.0837, 0.0615, 0.0514, 0.2231],
            [0.0366, 0.0004, 0.0001, 0.0733, 0.4509, 0.0036, 0.0036],
            [0.0096, 0.0176, 0.0014, 0.0086, 0.1216, 0.0177, 0.0068],
            [0.0068, 0.0102, 0.1011, 0.1012, 0.012, 0.0728, 0.0479],
            [0.1147, 0.0021, 0.0002, 0.2157, 0.4744, 0.0102, 0.0017],
        ],
        {
            "NNP": {"Janet": 0.000032, "the": 0.000048},
            "MD": {"will": 0.308431},
            "VB": {"will": 0.000028, "back": 0.000672, "bill": 0.000028},
            "JJ": {"back": 0.00034},
            "NN": {"will": 0.0002, "back": 0.000223, "bill": 0.002337},
            "RB": {"back": 0.010446},
            "DT": {"the": 0.506099},
        },
        JANET_TAGS,
        excerpt=True,
    )


def test_janet_will_back_the_bill(excerpt):
    states, log_prob = excerpt.viterbi(JANET)
    assert states == ["NNP", "MD", "VB", "DT", "NN"]
    assert math.exp(log_prob) == pytest.approx(2.013571e-15, rel=1e-6, abs=0)
    words = [excerpt.symbols.index(word) for word in JANET]
    total = sum(
        excerpt.start[path[0]]
        * excerpt.transitions[path[:-1], path[1:]].prod()
        * excerpt.emissions[path, words].prod()
        for path in itertools.product(range(7), repeat=5)
    )
    assert excerpt.probability(JANET) == pytest.approx(total, rel=1e-9, abs=0)


def test_an_excerpt_keeps_its_figures_when_saved_or_copied(excerpt, tmp_path):
    excerpt.save(tmp_path / "janet")
    for same in HMM.load(tmp_path / "janet"), pickle.loads(pickle.dumps(excerpt)):
        assert same.excerpt and same.start[0] == 0.2767
        assert same.viterbi(JANET) == excerpt.viterbi(JANET)


def test_what_an_excerpt_does_not_allow(excerpt):
    with pytest.raises(HMMError, match=r"sums to 0.6242: expected 1.*excerpt=True"):
        excerpt.replace(excerpt=False)
    with pytest.raises(HMMError, match="expected at most 1"):
        excerpt.replace(start=[0.2] * 7)
    with pytest.raises(HMMError, match="cannot be sampled"):
        excerpt.sample(3)


LETTERS = HMM([1, 0], [[0.7, 0.3], [0.5, 0.5]], [[0.6, 0.1, 0.3], [0.1, 0.7, 0.2]], "CI", "cil")


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("forward", ["C 0.3 0.021 0.02772", "I 0 0.063 0.00378"]),
        ("backward", ["C 0.105 0.45 1", "I 0.145 0.35 1"]),
    ],
)
def test_the_forward_and_backward_trellises_print(kind, rows):
    lines = LETTERS.trellis("lic", kind=kind).to_text(probabilities=True).splitlines()
    expected = ["probability l i c", *rows, f"{kind}, over all paths: 0.0315"]
    assert [" ".join(line.split()) for line in lines] == expected


@pytest.mark.parametrize(
    ("model", "symbols", "arrows"),
    [
        (LETTERS, "lic", 1 + 2 + 4),
        (LETTERS.replace(emissions=[[row, row] for row in LETTERS.emissions]), "li", 1 + 2 + 4),
        (HMM([1, 0], [[0, 1], [1, 0]], [[1], [0]], silent=[1]), [0, 0], 4),
    ],
)
def test_a_forward_trellis_draws_every_arc_that_it_sums(model, symbols, arrows):
    trellis = model.trellis(symbols, "forward")
    assert np.array_equal(trellis.scores, model.forward(symbols))
    assert trellis.to_svg().count("<polygon") == arrows
    assert np.array_equal(model.trellis(symbols, "backward").scores, model.backward(symbols))


def test_an_unknown_kind_of_trellis():
    with pytest.raises(HMMError, match="'forward' or 'backward'"):
        LETTERS.trellis("l", kind="forwards")


COINS = HMM.random("FB", "01")
PAIRS = HMM.random(2, [("a", "b"), ("b", "a"), "a", "b"])


@pytest.mark.parametrize(
    "call",
    [
        lambda: MarkovChain.estimate(["sun", "sun", "rain"]),
        lambda: MarkovChain.estimate(iter("HHT")),
        lambda: MarkovChain.estimate(np.array(["10", "11", "10"])),
        lambda: MarkovChain.estimate(list("HHT"), states="HT"),
        lambda: MarkovChain.estimate(["sun"], states=["sun", "rain"]),
        lambda: HMM.estimate(["wet", "wet", "dry"], ["icy", "icy", "hot"]),
        lambda: HMM.estimate(list("0101"), list("FFFF")),
        lambda: COINS.baum_welch(list("0101")),
        lambda: COINS.log_likelihoods(tuple("0101")),
        lambda: COINS.viterbi_paths(list("01")),
        lambda: COINS.reestimate(list("01"), list("FB")),
        lambda: PAIRS.baum_welch([("a", "b"), ("b", "a")]),
        lambda: HMM.random(2, 2).baum_welch(np.array([[0], [1], [0]])),
    ],
)
def test_a_flat_list_is_not_taken_for_a_list_of_sequences(call):
    with pytest.raises(HMMError, match="expected a list of sequences"):
        call()


def test_strings_are_still_sequences_where_that_is_clear():
    assert MarkovChain.estimate(["HHT", "TH"], states="HT").start.tolist() == [0.5, 0.5]
    assert MarkovChain.estimate(["HHT"]).states == ("H", "T")
    assert HMM.estimate(["0111", "00"], ["FFBB", "FF"]).states == ("B", "F")
    assert COINS.log_likelihoods(["0", "01"])[0] == COINS.log_likelihoods(["0"])[0]
