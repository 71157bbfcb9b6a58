import itertools
import math
import random
from xml.etree import ElementTree

import numpy as np
import pytest

from tagger import Tagger, TaggerError
from tagger.corpus.batch import Spans
from tagger.hmm import HMM


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_the_numbers_are_the_decoders(preset, train, gold):
    model = Tagger.train(train, preset=preset)
    for sentence in gold:
        words = [word for word, _ in sentence]
        explanation = model.explain(words)
        best, second = explanation.best, explanation.runner_up
        assert list(zip(words, best.tags, strict=True)) == model.tag(words)
        for column, shares in zip(explanation.columns, model.probabilities(words), strict=True):
            assert {c.tag: c.probability for c in column.candidates if c.probability} == shares
        score = 0
        for at, column in enumerate(explanation.columns):
            chosen = column.candidates[best.choices[at]]
            score += best.transitions[at] + best.emissions[at]
            assert chosen.score == pytest.approx(score)
            assert chosen.previous == [0, *best.choices][at]
        assert best.score == pytest.approx(score + best.transitions[-1])
        assert second is None or (second.tags != best.tags and second.score <= best.score)
        assert ("context" in explanation.verdict()) == (preset == "accurate")
        assert set(words) <= set(texts(explanation._repr_svg_()))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("seed", range(8))
def test_the_two_paths_are_the_best_of_all(seed, order):
    rng = random.Random(seed)
    corpus = [[(rng.choice("abcd"), rng.choice("XYZ")) for _ in range(5)] for _ in range(12)]
    model = Tagger.train(corpus, order=order).without_pruning()
    words = rng.choices("abcde", k=rng.randint(1, 5))
    scores = {}
    for tags in itertools.product("XYZ", repeat=len(words)):
        scores[tags] = forced_score(model, words, tags)
    first, second = sorted(scores.values(), reverse=True)[:2]
    explanation = model.explain(words)
    for route, expected in (explanation.best, first), (explanation.runner_up, second):
        assert route.score == pytest.approx(expected, abs=1e-5)
        assert scores[tuple(route.tags)] == pytest.approx(expected, abs=1e-5)


def forced_score(model, words, tags):
    """Walk the automaton along one path."""
    with model._borrowed() as workspace:
        decoder = workspace.decoder
        decoder.fill(Spans.of(words), np.array([0, len(words)], np.int32))
        bounds, states, weights = decoder.lattice.columns()
    automaton = model.model.automaton
    history, previous, total = automaton.start, automaton.edge, 1
    for first, stop, tag in zip(bounds, bounds[1:], tags, strict=False):
        [at] = [i for i in range(first, stop) if model.tags[automaton.groups[states[i]]] == tag]
        total *= automaton.probability(history, previous, states[at]) * weights[at]
        history, previous = automaton.successor(previous, states[at]), states[at]
    return math.log(total * automaton.probability(history, previous, automaton.edge))


def test_only_unknown_words_have_a_guess(english):
    known, unknown = english.explain(["very", "zorbishly"]).columns
    assert known.guess is None
    assert next(iter(unknown.guess.tags)) == "ADV"
    assert unknown.guess.clues["ends in “ly”"][0] > 0


def test_a_word_from_raw_text_is_not_put_down_to_the_guesser(toy):
    columns = toy.refine([["the", "wug", "runs"]]).explain(["wug", "blick"]).columns
    assert [column.guess is None for column in columns] == [True, False]


def test_bad_sentences(english):
    with pytest.raises(TaggerError, match="no words"):
        english.explain([])
    with pytest.raises(TypeError):
        english.explain("one string")


def test_any_word_can_be_drawn(english):
    drawn = texts(english.explain(["<script>", "&amp;", "\x1b", "\ud800", "", "x" * 999]).to_svg())
    assert {"<script>", "&amp;", "\\x1b", "\\ud800", "x" * 63 + "…"} <= set(drawn)


def test_an_hmms_trellis_is_drawn():
    hmm = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[1, 0], [0.5, 0.5]], ["<a>", "b"], "xy")
    trellis = hmm.trellis("xxy")
    svg = trellis._repr_svg_()
    assert texts(svg).count("<a>") == 3
    assert f"−{-trellis.path.log_prob:.2f}" in texts(svg)
    assert "−∞" in texts(svg)
    best = ElementTree.fromstring(svg).findall("{*}g[@class='best']/{*}text[@class='name']")
    assert [node.text for node in best] == trellis.path.states
    assert hmm.trellis("x" * 5000)._repr_svg_() is None


def test_silent_states_and_impossible_sequences_are_drawn():
    transitions = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    hmm = HMM([1, 0, 0], transitions, [[1, 0], [0, 0], [0, 1]], end=[0, 0, 1], silent=[1])
    arrows = ElementTree.fromstring(hmm.trellis([0, 1]).to_svg()).findall("{*}g/{*}polygon")
    assert len(arrows) == 4
    assert "best path" not in texts(hmm.trellis([1, 1]).to_svg())
