import itertools
import math
import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from tagger import Tagger, TaggerError
from tagger.corpus.batch import Spans
from tagger.hmm import HMM


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.fixture(scope="module", params=[{}, {"order": 1}, {"preset": "accurate"}], ids=str)
def explained(request, train, gold):
    model = Tagger.train(train, **request.param)
    sentences = [[word for word, _ in sentence] for sentence in gold]
    exact = model.without_pruning()
    return [(m, words, m.explain(words)) for m in (model, exact) for words in sentences[:8]]


def test_the_tags_and_probabilities_are_the_taggers(explained):
    for model, words, explanation in explained:
        assert list(zip(words, explanation.best.tags, strict=True)) == model.tag(words)
        for column, shares in zip(explanation.columns, model.probabilities(words), strict=True):
            shown = {c.tag: c.probability for c in column.candidates if c.probability}
            # The rest is that of pruned tags.
            assert shown.items() <= shares.items() and sum(shown.values()) > 0.95
        assert set(words) <= set(texts(explanation._repr_svg_()))


def test_every_score_shown_is_a_sum_of_logarithms_that_are_shown(explained):
    for _, _, explanation in explained:
        before = [0]
        for column in explanation.columns:
            for cell in column.cells:
                for arc in cell.arcs:
                    assert max(arc.transition, cell.candidate.emission) <= 0
                    total = before[arc.source] + arc.transition + cell.candidate.emission
                    assert arc.score == pytest.approx(total, abs=1e-5)
                    assert arc.score <= cell.arcs[0].score + 1e-5
            before = [cell.arcs[0].score for cell in column.cells if cell.arcs]
        ending = explanation.endings[0]
        assert explanation.best.score == pytest.approx(before[ending.source] + ending.transition)


def test_a_transition_has_one_value_wherever_it_is_shown(explained):
    values = {}
    for model, _, explanation in explained:
        before = ["start"]
        for column in explanation.columns:
            names = [(cell.after, cell.candidate.state) for cell in column.cells]
            assert len(set(names)) == len(names)
            for cell in column.cells:
                for arc in cell.arcs:
                    step = model, before[arc.source], cell.candidate.state
                    assert values.setdefault(step, arc.transition) == arc.transition
            before = names


def test_the_odds_agree_with_the_percentages(explained):
    for _, _, explanation in explained:
        best, second = explanation.best, explanation.runner_up
        for at, column in enumerate(explanation.columns):
            shares = {candidate.tag: candidate.posterior for candidate in column.candidates}
            assert sum(shares.values()) == pytest.approx(1)
            for route in filter(None, [best, second]):
                shares[route.tags[at]] -= route.posterior
            assert min(shares.values()) > -1e-6
        if second:
            assert second.tags != best.tags
            odds = re.search(r"([\d,.]+) times", explanation.verdict())[1].replace(",", "")
            assert float(odds) == pytest.approx(best.posterior / second.posterior, rel=0.006)


def test_a_score_is_the_probability_of_the_words_and_tags():
    corpus = [[("a", "X")]] * 3000 + [[("b", "X")]] * 1000
    model = Tagger.train(corpus)
    [column] = model.explain(["b"]).columns
    best = model.explain(["b"]).best
    assert column.candidates[0].state == "X[b]"
    assert math.exp(best.score) == pytest.approx(1 / 4, rel=0.01)


def test_a_trellis_past_the_limit_is_refused(english, monkeypatch):
    monkeypatch.setattr("tagger.explain.trellis.MAX_TRELLIS_CELLS", 500)
    with pytest.raises(TaggerError, match=r"578 cells.*shorter sentence"):
        english.without_pruning().explain(["a", "b", "c"])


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
    total = sum(map(math.exp, scores.values()))
    shares = {tags: math.exp(score) / total for tags, score in scores.items()}
    first, second = sorted(shares.values(), reverse=True)[:2]
    explanation = model.explain(words)
    for route, expected in (explanation.best, first), (explanation.runner_up, second):
        assert route.posterior == pytest.approx(expected, rel=1e-4)
        assert shares[tuple(route.tags)] == pytest.approx(expected, rel=1e-4)
    for at, column in enumerate(explanation.columns):
        for candidate in column.candidates:
            through = sum(share for tags, share in shares.items() if tags[at] == candidate.tag)
            assert candidate.posterior == pytest.approx(through, rel=1e-4)


def forced_score(model, words, tags):
    """Walk the automaton along one path."""
    with model._borrowed() as workspace:
        decoder = workspace.decoder
        lattice, _ = decoder.fill(Spans.of(words), np.array([0, len(words)], np.int32))
        bounds, states, weights = lattice.columns()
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


def test_the_tags_that_the_network_rules_out_are_shown(english):
    words = ["I", "book", "a", "flight"]
    explanation = english.explain(words)
    alone = Tagger.load(preset="fast").without_pruning().explain(words)
    book = {cell.candidate.tag: cell.candidate for cell in explanation.columns[1].cells}
    assert explanation.best.tags[1] == "VERB" and explanation.runner_up
    assert book["VERB"].network == 0 > book["NOUN"].network
    by_hmm = {candidate.tag: candidate.emission for candidate in alone.columns[1].candidates}
    hmm_part = {tag: candidate.emission - candidate.network for tag, candidate in book.items()}
    assert hmm_part["NOUN"] - hmm_part["VERB"] == pytest.approx(by_hmm["NOUN"] - by_hmm["VERB"])
    assert {"HMM", "Network"} <= set(texts(explanation.to_svg()))


def test_the_path_is_the_taggers_even_where_pruning_loses_the_best(train, gold):
    parameters = Tagger.train(train).model.parameters
    greedy = Tagger(parameters._replace(settings=parameters.settings._replace(beam=0.99)))
    exact = Tagger(parameters._replace(settings=parameters.settings._replace(beam=0)))
    sentences = [[word for word, _ in sentence] for sentence in gold]
    lost = [words for words in sentences if greedy.tag(words) != exact.tag(words)]
    assert lost
    for words in lost:
        assert greedy.explain(words).best.tags == [tag for _, tag in greedy.tag(words)]


def test_the_command_reads_standard_input(cli):
    piped = cli("explain", stdin="\ufeffI book a café\r\n").stdout
    assert piped == cli("explain", "I book a café").stdout
    assert re.search(r"HMM +Network", piped) and "NOUN[-k]" in piped
    assert "not UTF-8" in cli("explain", "-", stdin=b"caf\xe9", status=1).stderr
