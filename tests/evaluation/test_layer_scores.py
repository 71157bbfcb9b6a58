"""Each layer's score is that of udtools, the scorer of Universal Dependencies."""

import gzip
import io
import random
import re
from itertools import islice, pairwise

import pytest
from udtools import udeval

from tagger import Tagger, TaggerError, cross_validate, evaluate, read_corpus
from tagger.evaluation.metrics.layers import UNIVERSAL_FEATURES

METRICS = {"lemma": "Lemmas", "xpos": "XPOS", "feats": "UFeats"}
FEATURES = ["Number=Sing", "Case=Nom", "Typo=Yes", "Number[psor]=Plur"]


def with_trees(path):
    """The official scorer wants a tree, so every word hangs from the first."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n")]
    for row in rows:
        if row[0].isdigit():
            row[6:9] = str(int(row[0] != "1")), "dep", "_"
    return udeval.load_conllu(io.StringIO("\n".join(map("\t".join, rows))), path.name, {})


def assert_official(report, gold, predicted, layers=METRICS):
    official = udeval.evaluate(with_trees(gold), with_trees(predicted))
    assert set(report.layers) == set(layers)
    for name, ours in report.layer_details.items():
        theirs = official[METRICS[name]]
        assert (ours.gold, ours.predicted, ours.correct) == (
            theirs.gold_total,
            theirs.system_total,
            theirs.correct,
        ), name
        assert (report.layers[name], ours.f1) == (theirs.recall, pytest.approx(theirs.f1))
        assert sum(error["layer"] == name for error in report.errors()) == ours.gold - ours.correct


def write_at_random(path, words, rng):
    """Ten words a sentence, with gaps in every column."""
    sentences = []
    for first in range(0, len(words), 10):
        lines = []
        for number, word in enumerate(words[first : first + 10], 1):
            lemma, upos = rng.choice([word, word, word.upper(), "_"]), rng.choice("XXXY_")
            features = "|".join(rng.sample(FEATURES, rng.randrange(3))) or "_"
            cells = number, word, lemma, upos, rng.choice("NV_"), features, *"____"
            lines.append("\t".join(map(str, cells)) + "\n")
        sentences.append("".join(lines) + "\n")
    path.write_text("".join(sentences), encoding="utf-8")
    return sentences


def split_at_random(text, rng):
    cuts = [0, *(at for at in range(1, len(text)) if rng.random() < 0.6), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


@pytest.fixture
def files(tmp_path):
    return tmp_path / "gold.conllu", tmp_path / "predicted.conllu"


def test_the_universal_features_are_the_scorers():
    assert UNIVERSAL_FEATURES == udeval.UNIVERSAL_FEATURES


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_file_of_predictions(files, seed, raw):
    rng, (gold, predicted) = random.Random(seed), files
    text = "".join(rng.choices("abé_", k=300))
    words = split_at_random(text, rng)
    write_at_random(gold, words, rng)
    write_at_random(predicted, split_at_random(text, rng) if raw else words, rng)
    assert_official(evaluate(read_corpus(predicted), read_corpus(gold), raw=raw), *files)


def test_cross_validation(files, tmp_path):
    rng, (gold, predicted) = random.Random(0), files
    sentences = write_at_random(gold, rng.choices(["a", "b", "ab", "ba", "c"], k=200), rng)
    halves, tagged = [tmp_path / "first.conllu", tmp_path / "second.conllu"], io.BytesIO()
    for half, part in zip(halves, (sentences[:10], sentences[10:]), strict=True):
        half.write_text("".join(part))
    for held_out, seen in halves, halves[::-1]:
        Tagger.train(read_corpus(seen)).tag_files(held_out, tagged, layers="all")
    predicted.write_bytes(tagged.getvalue())
    assert_official(cross_validate(read_corpus(gold), 2), *files)
    assert list(cross_validate(read_corpus(gold), 2, layers="lemma", curve=True).layers) == [
        "lemma"
    ]


@pytest.mark.parametrize("raw", [False, True])
def test_a_model_on_a_treebank(treebank, files, raw):
    gold, predicted = files
    model = Tagger.train(islice(read_corpus(treebank("pt_bosque", "train")), 300))
    with gzip.open(treebank("pt_bosque", "dev"), "rt", encoding="utf-8") as file:
        sentences = [re.sub(r"# new(par|doc).*\n", "", s) for s in file.read().split("\n\n")[:100]]
    gold.write_text("\n\n".join([*sentences, ""]), encoding="utf-8")
    source = gold.with_suffix(".txt") if raw else gold
    if raw:
        texts = [re.search(r"# text = (.*)", s)[1] + " " * (s[-3:] != "=No") for s in sentences]
        source.write_text("".join(texts), encoding="utf-8")
    model.tag_files(source, predicted, layers="all")
    report = evaluate(model, read_corpus(gold), raw=raw, against=read_corpus(predicted))
    assert_official(report, *files, ["lemma", "feats"])
    assert report.comparison.layers == report.layers
    assert 0.5 < report.layer_details["lemma"].unknown_accuracy < report.layers["lemma"]


def conllu(path, *rows):
    lines = ("\t".join([str(n), *row.split(), *"____"]) + "\n" for n, row in enumerate(rows, 1))
    path.write_text("".join(lines) + "\n")
    return read_corpus(path)


def test_each_layer_has_its_commonest_errors(files):
    gold = conllu(files[0], "saw see VERB _ Mood=Ind|Tense=Past", "it it PRON _ _")
    given = conllu(files[1], "saw saw VERB _ Mood=Ind|Tense=Pres", "it it PRON _ Case=Acc")
    report = evaluate(given, gold)
    errors = {
        name: {(error.gold, error.predicted) for error in score.common_errors}
        for name, score in report.layer_details.items()
    }
    assert errors == {
        "lemma": {("see", "saw")},
        "feats": {("Tense=Past", "Tense=Pres"), ("_", "Case=Acc")},
    }
    assert "Lemmas: commonest errors" in report.to_html()


def test_layers_that_were_only_passed_through_are_scored_on_request(files):
    gold = conllu(files[0], "saw see VERB _ _", "it it PRON _ _")
    given = conllu(files[1], "saw see NOUN _ _", "it it PRON _ _")
    report = evaluate(given, gold)
    assert (report.layers, "--layers all" in report.notes[0]) == ({}, True)
    assert evaluate(given, gold, layers="all").layers == evaluate(gold, gold).layers == {"lemma": 1}


def test_layers_that_one_side_lacks(files):
    gold, bare = conllu(files[0], "saw see VERB VBD _"), conllu(files[1], "saw _ VERB _ _")
    model, plain = Tagger.train(gold), Tagger.train(bare)
    assert evaluate(model, gold).layers == {"lemma": 1, "xpos": 1}
    assert evaluate(model, gold, layers="none").signature != evaluate(model, gold).signature
    for system, text in (model, bare), (plain, gold), (bare, gold):
        assert evaluate(system, text).layers == {}
        for layers in "lemma", "all":
            with pytest.raises(TaggerError, match="has no l"):
                evaluate(system, text, layers=layers)


def test_the_word_underscore_does_not_make_a_layer_of_lemmas(files):
    gold = conllu(files[0], "saw _ VERB _ _", "_ _ SYM _ _")
    assert evaluate(gold, gold).layers == {}


def test_the_columns_that_tagging_appended_are_the_ones_scored(tmp_path):
    (tmp_path / "gold.tsv").write_text("word\ttag\tlemma\nsaw\tV\tsee\nit\tP\tit\n")
    rows = "word tag lemma new_tag new_lemma", "saw V see V saw", "it P it P it"
    (tmp_path / "out.tsv").write_text("\n".join(rows).replace(" ", "\t"))
    gold, given = (read_corpus(tmp_path / name) for name in ("gold.tsv", "out.tsv"))
    assert evaluate(given, gold).layers == {}
    assert evaluate(given, gold, layers="lemma").layers == {"lemma": 0.5}
