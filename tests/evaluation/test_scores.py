import random
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn import metrics

from tagger import Tagger, TaggerError, cross_validate, evaluate, read_corpus
from tagger.evaluation.metrics.calibration import calibrate
from tagger.evaluation.metrics.clusters import best_assignment
from tagger.evaluation.metrics.comparison import paired_p_value, ratio_interval


def words_of(sentences):
    return [[word for word, _ in sentence] for sentence in sentences]


def tags_of(sentences):
    return [tag for sentence in sentences for _, tag in sentence]


@pytest.mark.parametrize("decoder", ["viterbi", "posterior"])
def test_accuracies_equal_a_plain_count(model, train, gold, decoder):
    seen = defaultdict(Counter)
    for sentence in train:
        for word, tag in sentence:
            seen[word][tag] += 1
    tagged = model.tag_sents(words_of(gold), decoder=decoder)
    pairs = [pair for sentence in gold for pair in sentence]
    marks = [(w, t == given) for (w, t), given in zip(pairs, tags_of(tagged), strict=True)]
    report = evaluate(model, iter(gold), decoder=decoder)
    assert (report.tokens, report.sentences) == (len(pairs), len(gold))
    assert report.accuracy == np.mean([right for _, right in marks])
    assert report.known_accuracy == np.mean([right for w, right in marks if seen[w]])
    assert report.unknown_accuracy == np.mean([right for w, right in marks if not seen[w]])
    assert report.ambiguous_accuracy == np.mean([right for w, right in marks if len(seen[w]) > 1])
    assert report.sentence_accuracy == np.mean([a == b for a, b in zip(gold, tagged, strict=True)])


def test_a_model_scored_on_its_training_text_is_told_so(model, toy, train, gold):
    for text in train, train[:30]:
        [note] = evaluate(model, text).notes
        assert note.startswith("the gold text: looks like the training text of the model")
    [note] = evaluate(model, train + gold, raw=True).notes
    assert "about 8" in note
    [note] = evaluate(model, gold, against={"cheat": Tagger.train(gold)}).notes
    assert "training text of cheat" in note
    assert not evaluate(model, gold).notes
    assert not evaluate(toy, [[("a", "D"), ("dog", "N")]]).notes


def test_the_english_model_tells_its_training_text_from_other_text(english, treebank):
    assert "training text" in evaluate(english, read_corpus(treebank("en_ewt", "train"))).notes[0]
    assert not evaluate(english, read_corpus(treebank("en_ewt", "dev"))).notes


def test_the_accuracy_from_raw_text_says_that_splitting_counts(toy):
    page = evaluate(toy, [[("a", "D"), ("d", "N"), ("og", "N")]], raw=True).to_html()
    assert "Recall from raw text" in page
    assert "words split wrongly count as errors" in page


def test_baseline_gives_each_word_its_commonest_tag():
    model = Tagger.train([[("a", "X"), ("a", "X"), ("a", "Y"), *[("b", "Z")] * 3, ("c", None)]])
    report = evaluate(model, [[("a", "X"), ("a", "Y"), ("new", "Z"), ("c", "X")]])
    assert report.baseline_accuracy == 2 / 4
    assert (report.known_tokens, report.unknown_tokens, report.ambiguous_tokens) == (2, 2, 2)


def test_tag_scores_agree_with_scikit_learn(model, gold):
    truth, given = tags_of(gold), tags_of(model.tag_sents(words_of(gold)))
    report = evaluate(model, gold)
    names = list(report.tags)
    assert set(names) == {*truth, *given}
    expected = metrics.precision_recall_fscore_support(
        truth, given, labels=names, average=None, zero_division=0
    )
    ours = [(s.precision, s.recall, s.f1, s.gold) for s in report.tags.values()]
    np.testing.assert_allclose(np.transpose(ours), expected)
    wrong = Counter((a, b) for a, b in zip(truth, given, strict=True) if a != b)
    assert {(c.gold, c.predicted): c.count for c in report.confusions} == wrong
    for error in report.common_errors:
        for example in error.examples:
            assert (example.word, error.gold) in gold[example.sentence - 1]


def test_unlabelled_tokens_and_empty_sentences_are_not_scored(toy):
    gold = [[], [("the", "D"), ("dog", None), ("runs", "N")], [("a", "_")], [("a", "D")], []]
    report = evaluate(toy, gold)
    assert (report.tokens, report.sentences, report.unlabelled_tokens) == (3, 2, 2)
    assert (report.accuracy, report.sentence_accuracy) == (2 / 3, 1 / 2)
    assert report.unknown_accuracy is None
    assert report.tags["N"].predicted == 0


@pytest.mark.parametrize("gold", [[], [[]], [[("the", None)]]])
def test_nothing_to_score_is_an_error(toy, gold):
    with pytest.raises(TaggerError, match=r"no sentences|no word has a tag"):
        evaluate(toy, gold)


def test_figures_and_signature_do_not_depend_on_batches(model, gold, corpora, monkeypatch):
    whole = evaluate(model, read_corpus(corpora / "sample-test.conllu"))
    monkeypatch.setattr("tagger.evaluation.inputs.BATCH_WORDS", 7)
    parts = evaluate(model, gold)
    assert parts.to_dict() | {"data": whole.data} == whole.to_dict()
    assert evaluate(model, gold[1:]).signature != whole.signature
    assert evaluate(Tagger.train(gold), gold).signature != whole.signature


def test_interval_agrees_with_scipy():
    rng = np.random.default_rng(1)
    sizes = rng.integers(1, 40, 400)
    hits = rng.binomial(sizes, rng.beta(9, 1, 400))
    expected = stats.bootstrap(
        (hits, sizes),
        lambda hits, sizes, axis: hits.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=4000,
        rng=rng,
    )
    assert ratio_interval(hits, sizes) == pytest.approx(expected.confidence_interval, abs=0.002)


@pytest.mark.parametrize("seed", range(4))
def test_p_value_agrees_with_an_exact_permutation_test(seed):
    differences = np.random.default_rng(seed).integers(-2, 4, 12)
    exact = stats.permutation_test((differences,), np.sum, permutation_type="samples")
    assert paired_p_value(differences) == pytest.approx(exact.pvalue, abs=0.015)


def test_comparisons(model, english, train, gold):
    same = evaluate(model, gold, against=model.tag_sents(words_of(gold))).comparison
    assert (same.p_value, same.difference, same.difference_interval) == (1, 0, (0, 0))
    report = evaluate(Tagger.train(train[:5]), gold, against=english)
    other = report.comparison
    assert other.accuracy == evaluate(english, gold).accuracy
    assert other.difference == pytest.approx(report.accuracy - other.accuracy)
    assert other.difference == (other.wins - other.losses) / report.tokens
    assert other.difference_interval[0] < other.difference < other.difference_interval[1] < 0
    assert other.p_value < 0.01


def test_several_systems_are_compared(model, english, gold):
    for against in [model, english], {"same": model, "en": english.tag_sents(words_of(gold))}:
        same, other = evaluate(model, gold, against=against).comparisons
        assert (same.differing_sentences, same.disagreements) == ([], [])
        ours, theirs = (each.tag_sents(words_of(gold)) for each in (model, english))
        differing = [n for n in range(1, len(gold) + 1) if ours[n - 1] != theirs[n - 1]]
        assert other.differing_sentences == differing
        assert sum(tag.losses for tag in other.tags.values()) == other.losses
    assert other.system == "en"


def test_a_long_sentence_in_dispute_is_cut():
    gold = [[(str(n), "X") for n in range(500)]]
    other = [[(word, "Y" if word == "300" else tag) for word, tag in gold[0]]]
    [sentence] = evaluate(gold, gold, against=other).comparison.disagreements
    assert (len(sentence.words), sentence.words[sentence.tokens[0].position]) == (82, "300")


def test_calibration_by_hand():
    confidence = np.array([0.25] * 4 + [0.55] * 16 + [1.0] * 80)
    correct = np.array([False] * 4 + [True, False] * 8 + [True] * 80)
    result = calibrate(confidence, correct)
    assert result.expected_error == pytest.approx(0.04 * 0.25 + 0.16 * 0.05)
    assert [(bin.tokens, bin.accuracy) for bin in result.bins] == [(4, 0), (16, 0.5), (80, 1)]
    assert [step.gain for step in result.review] == pytest.approx([0.01, 0.045, 0.07])
    assert result.review[2].accuracy == pytest.approx(0.95)
    assert result.review[2].errors_found == pytest.approx(7 / 12)


def test_a_tagset_maps_both_sides_and_adds_up_confidences(tmp_path):
    model = Tagger.train([[("fish", "NN")], [("fish", "NNS")]])
    report = evaluate(model, [[("fish", "PROPN")]], tagset="universal")
    assert (report.accuracy, report.ambiguous_tokens, list(report.tags)) == (1, 0, ["NOUN"])
    assert report.calibration.bins[0].confidence == pytest.approx(1)

    (tmp_path / "map").write_text("A\tB\nB\tC\n")
    (tmp_path / "gold.slash").write_text("x/A y/B\n")
    gold = read_corpus(tmp_path / "gold.slash", tagset=tmp_path / "map")
    report = evaluate(Tagger.train([[("x", "A"), ("y", "B")]]), gold)
    assert (report.accuracy, list(report.tags)) == (1, ["B", "C"])


def test_different_tagsets_are_refused_or_pointed_out(english, gold):
    with pytest.raises(TaggerError, match=r"tagsets differ.*--column.*--tagset"):
        evaluate(Tagger.load("en-penn"), gold)
    renamed = [[(word, tag.replace("NOUN", "N")) for word, tag in sentence] for sentence in gold]
    assert "tagsets differ" in evaluate(english, renamed).notes[0]
    assert not evaluate(english, gold).notes


@pytest.mark.parametrize("classes", [1, 4, 30])
def test_induced_classes_agree_with_scipy_and_scikit_learn(gold, classes):
    rng = random.Random(classes)
    induced = [
        [(word, f"C{(len(tag) * ord(tag[0]) + rng.randrange(2)) % classes + 1}") for word, tag in s]
        for s in gold
    ]
    model = Tagger.train(induced)
    truth, given = tags_of(gold), tags_of(model.tag_sents(words_of(gold)))
    table = metrics.cluster.contingency_matrix(truth, given)
    report = evaluate(model, gold)
    scores = report.clusters
    assert report.accuracy == scores.many_to_one == table.max(axis=0).sum() / len(truth)
    assert scores.one_to_one == table[optimize.linear_sum_assignment(-table)].sum() / len(truth)
    assert (scores.homogeneity, scores.completeness, scores.v_measure) == pytest.approx(
        metrics.homogeneity_completeness_v_measure(truth, given)
    )
    assert evaluate(model, induced).clusters is None


def test_best_assignment_agrees_with_scipy():
    rng = np.random.default_rng(0)
    for _ in range(200):
        table = rng.integers(0, rng.choice([2, 5, 1000]), rng.integers(1, 14, 2))
        assert best_assignment(table) == table[optimize.linear_sum_assignment(-table)].sum()


def test_each_fold_is_tagged_by_a_model_that_never_saw_it(train):
    sentences = [[("untagged", None)], *train[:60]]
    report = cross_validate(sentences, 3, curve=True, order=1)
    parts = []
    for first in 0, 20, 40:
        model = Tagger.train(train[:first] + train[first + 20 : 60], order=1)
        parts.append(evaluate(model, train[first : first + 20]))
    assert report.fold_accuracies == [part.accuracy for part in parts]
    assert report.accuracy == pytest.approx(
        np.average(report.fold_accuracies, weights=[part.tokens for part in parts])
    )
    assert report.unknown_tokens == sum(part.unknown_tokens for part in parts)
    assert [point.sentences for point in report.learning_curve] == [2, 3, 5, 10, 20, 40]
    assert report.learning_curve[0].accuracy < report.learning_curve[-1].accuracy == report.accuracy


@pytest.mark.parametrize("folds", [0, 1, 4])
def test_impossible_folds_are_refused(train, folds):
    with pytest.raises(TaggerError, match="cannot make"):
        cross_validate(train[:3], folds)


def test_confidences_stay_near_accuracy(english, treebank):
    report = evaluate(english, read_corpus(treebank("en_ewt", "dev")))
    assert report.calibration.expected_error < 0.015


def test_a_brown_model_is_scored_on_a_treebank_in_universal_tags(data, treebank):
    brown = read_corpus(data / "nltk_data" / "corpora" / "brown.zip")
    brown = replace(brown, sources=brown.sources[::10])
    model, gold = Tagger.train(brown), read_corpus(treebank("en_ewt", "dev"))
    report = evaluate(model, gold, tagset="universal")
    assert len(report.tags) == 12
    assert report.accuracy > 0.75


def test_the_folds_learn_with_a_dictionary(layered_corpus):
    sentences = list(read_corpus(layered_corpus))[:60]
    lemmas = {
        word: lemma
        for s in sentences
        for (word, _), lemma in zip(s, s.layers["lemma"], strict=True)
    }
    listed = cross_validate(sentences, 2, dictionary=lemmas, language="xx")
    parts = [(sentences[30:], sentences[:30]), (sentences[:30], sentences[30:])]
    apart = [evaluate(Tagger.train(seen, dictionary=lemmas), rest) for seen, rest in parts]
    assert listed.fold_accuracies == [report.accuracy for report in apart]
    assert "no dictionary" in cross_validate(sentences, 2, language="xx").notes[0]
