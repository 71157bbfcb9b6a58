import math
import pickle

import numpy as np
import pytest

from tagger import Tagger, TaggerError, evaluate, read_corpus
from tagger.reports.model_summary import summarise
from tagger.storage import model_file
from tagger.training.unsupervised import raw_text

TOY = [[("the", "D"), ("dog", "N"), ("runs", "V")], [("a", "D"), ("cat", "N"), ("sleeps", "V")]]


@pytest.fixture(scope="module")
def train(corpora):
    return list(read_corpus(corpora / "sample-train.conllu"))


@pytest.fixture(scope="module")
def test(corpora):
    return list(read_corpus(corpora / "sample-test.conllu"))


@pytest.fixture(scope="module")
def few(train):
    return Tagger.train(train[::4])


def checksum(tagger):
    return model_file.fingerprint(tagger.model.parameters)


def tags(tagger, text):
    return [tag for _, tag in tagger.tag(text.split())]


def rounds_of(tagger, raw, **options):
    rounds = []
    return tagger.refine(raw, on_round=rounds.append, **options), rounds


@pytest.mark.parametrize("plain", [False, True])
def test_new_words_are_learned_and_absent_ones_keep_their_tags(plain):
    model = Tagger.train([*TOY, [("oh", "I")]])
    before = checksum(model)
    refined = model.refine([["the", "wug", "runs"]], plain=plain)
    assert tags(refined, "oh") == ["I"] and tags(refined, "the wug runs") == ["D", "N", "V"]
    assert math.isfinite(refined.score(["oh", "wug", "blick"]))
    assert summarise(refined.model.parameters)["raw_words"] == 1
    assert checksum(model) == before


def test_every_form_of_input_gives_the_same_model(toy, tmp_path):
    tokens = [["The", "wug", "runs", "."], ["A", "café", "sleeps", "."]]
    (tmp_path / "raw.txt").write_text("The wug runs. A café sleeps.", encoding="utf-8")
    forms = [
        "The wug runs. A cafe\N{COMBINING ACUTE ACCENT} sleeps.",
        [[(word, "WRONG") for word in sentence] for sentence in tokens],
        (iter(sentence) for sentence in [[], *tokens, []]),
        read_corpus(tmp_path / "raw.txt"),
    ]
    # Only running text has anything to teach the tokeniser.
    conventions = toy.model.parameters.conventions
    models = [toy.refine(form).model.parameters for form in [tokens, *forms]]
    assert len({checksum(Tagger(model._replace(conventions=conventions))) for model in models}) == 1


@pytest.mark.parametrize(
    ("raw", "options", "cause"),
    [
        ([[]], {}, "no sentences"),
        (" ", {}, "no sentences"),
        (TOY, {"iterations": -1}, "whole number"),
        (TOY, {"dev": [[("a", "DET")]]}, "none of the model's tags"),
        (TOY, {"dev": [["a"]]}, "no word has a tag"),
    ],
)
def test_bad_calls_name_their_cause(toy, raw, options, cause):
    with pytest.raises(TaggerError, match=cause):
        toy.refine(raw, **options)


def test_a_file_name_is_not_taken_for_text(toy, corpora):
    with pytest.raises(TypeError, match="read_corpus"):
        toy.refine(str(corpora / "sample.txt"))


def test_odd_words_and_one_long_sentence(toy, tmp_path):
    odd = ["", " ", "\0", "\ud800", "İ", "x" * 200, "\N{SOFT HYPHEN}"]
    for model in toy.refine([odd * 20_000]), Tagger.induce([odd * 20_000], states=2):
        model.save(tmp_path / "model")
        assert math.isfinite(Tagger.load(tmp_path / "model").score(odd))


def test_plain_rounds_never_lower_the_likelihood(few, train):
    _, rounds = rounds_of(few.without_pruning(), train[:30], plain=True, iterations=8)
    gains = np.diff([each.log_likelihood for each in rounds])
    assert len(gains) == 8 and gains.min() > -1e-4 and gains.sum() > 0.2


def test_fifty_rounds_do_not_collapse(few, train, test):
    refined, rounds = rounds_of(few, train, iterations=50, dev=iter(test))
    assert all(math.isfinite(each.log_likelihood) for each in rounds)
    assert rounds[-1].accuracy > rounds[0].accuracy - 0.02
    assert evaluate(refined, test).accuracy == max(each.accuracy for each in rounds)


def test_the_model_itself_is_kept_when_nothing_helps(toy):
    refined, rounds = rounds_of(toy, "the wug runs", dev=TOY)
    assert refined is toy and [each.best for each in rounds] == [True, False, False]
    assert toy.refine(TOY, iterations=0) is toy


@pytest.mark.parametrize("plain", [False, True])
def test_refining_again_keeps_the_anchor_and_the_earlier_words(few, train, test, plain):
    once = few.refine(train, plain=plain)
    again = pickle.loads(pickle.dumps(once))
    for _ in range(5):
        again = again.refine(test, classes=False)
    before, after = (summarise(model.model.parameters) for model in (few, again))
    assert all(before[fact] == after[fact] for fact in ("tokens", "sentences", "words", "tags"))
    assert after["raw_tokens"] == sum(map(len, train + 5 * test))
    assert evaluate(again, train).accuracy > evaluate(once, train).accuracy - 0.02
    learned = again.model.parameters.expected_counts.word_tags
    assert np.bincount(learned.owners(), learned.weights).max() < 8.001


def test_a_bundled_model_and_its_lexicon_survive_a_tiny_text(english, test):
    refined = english.with_lexicon({"blick": ["INTJ"]}).refine("The blick wugs were gorping.")
    assert tags(refined, "the blick") == ["DET", "INTJ"]
    assert evaluate(refined, test).accuracy >= evaluate(english, test).accuracy - 0.005


def test_passages_and_threads_agree(few, train, monkeypatch):
    whole = few.refine(train).model.parameters.expected_counts
    monkeypatch.setattr(raw_text, "PASSAGE_TOKENS", 200)
    learned = few.refine(train, jobs=2).model.parameters.expected_counts
    assert learned.word_tags.weights == pytest.approx(whole.word_tags.weights)
    assert learned.trigrams.counts == pytest.approx(whole.trigrams.counts)


def test_hidden_tags_teach_words_and_transitions():
    gappy = [[("the", "D"), ("wug", "_"), ("runs", "V")], [("a", None), ("wug", None)]]
    model = Tagger.train(TOY + 3 * gappy)
    assert model.probabilities(["wug"])[0]["N"] > Tagger.train(TOY).probabilities(["wug"])[0]["N"]
    facts = summarise(model.model.parameters)
    assert (facts["tokens"], facts["sentences"], facts["raw_tokens"]) == (12, 5, 9)
    assert facts["tags"] == {"D": 5, "V": 5, "N": 2}


def test_training_needs_no_two_labels_side_by_side():
    gappy = [
        [(w, t if i == k else "_") for i, (w, t) in enumerate(s)] for s in TOY for k in (0, 1, 2)
    ]
    assert tags(Tagger.train(gappy), "the wug runs") == ["D", "N", "V"]


def test_raw_text_cuts_errors_when_labels_are_few(treebank):
    train, dev = (list(read_corpus(treebank("fr_sequoia", split))) for split in ("train", "dev"))
    model = Tagger.train(train[::22])
    errors = [1 - evaluate(each, dev).accuracy for each in (model, model.refine(train))]
    assert errors[1] < 0.85 * errors[0]


def test_the_accurate_preset_keeps_its_network(train, test):
    model = Tagger.train(train, preset="accurate")
    refined = model.refine(test)
    assert refined.model.parameters.network is model.model.parameters.network
    assert evaluate(refined, test).accuracy > evaluate(model, test).accuracy - 0.03
