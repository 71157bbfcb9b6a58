"""Asking for layers, and steering them."""

import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagger import Tagger, TaggerError, read_corpus


@pytest.fixture(scope="module")
def tagger(layered_model):
    return Tagger.load(layered_model)


def tagged(tagger, path, **options):
    tagger.tag_files(path, output := io.BytesIO(), **options)
    return output.getvalue().decode()


def test_tokens_have_the_layers_that_were_asked_for(tagger):
    [[_, bare, _]], [[_, token, _]] = (
        tagger.tag_text("They walked .", layers=names) for names in (None, ["lemma"])
    )
    assert (bare.lemma, bare.xpos, bare.feats) == (None, None, None)
    assert token == bare._replace(lemma="walk")
    assert tagger.annotate(["Thé", "walked"])[1][2:4] == (4, 10)


def test_the_commands(cli, layered_corpus, tmp_path):
    model = tmp_path / "model"
    done = cli("train", layered_corpus, "--layers", "lemma,xpos", "-o", model)
    assert "layers lemma, xpos" in done.stderr
    assert json.loads(cli("info", model, "--json").stdout)["layers"] == ["lemma", "xpos"]
    options = "tag", "-m", model, "--from", "tokens", "--layers"
    rows = cli(*options, "xpos,lemma", stdin="They walked .").stdout.splitlines()
    assert rows[1] == "walked\tVERB\tVBD\twalk"
    refusal = " ".join(cli(*options, "feats", stdin="a", status=1).stderr.split())
    assert "no feats layer, only lemma and xpos" in refusal


@pytest.mark.parametrize("layers", ["all", ["lemma"]])
def test_a_model_without_layers_says_how_to_get_them(toy, layers):
    with pytest.raises(TaggerError, match="tagger train"):
        toy.tag_text("the dog", layers=layers)


def test_kept_values_stay_and_steer_the_others(tagger, tmp_path):
    rows = [
        ["They", "_", "_", "_", "Number=Sing"],
        ["walk", "stroll", "VERB", "VBD", "_"],
        [".", "_", "_", "STOP", "_"],
    ]
    path = tmp_path / "some.conllu"

    def filled(**options):
        lines = ["\t".join([str(i), *row, *"____"]) + "\n" for i, row in enumerate(rows, 1)]
        path.write_text("".join(lines) + "\n", encoding="utf-8")
        lines = tagged(tagger, path, layers="all", **options).strip().splitlines()
        return [line.split("\t")[2:6] for line in lines]

    assert filled()[1] == ["walk", "VERB", "VBP", "Number=Plur|Tense=Pres"]
    # Beside a lemma, and in a sentence that has features, `_` says that there are none.
    assert filled(keep_tags=True) == [
        ["they", "PRON", "PRP", "Number=Sing"],
        ["stroll", "VERB", "VBD", "_"],
        [".", "PUNCT", "STOP", "_"],
    ]
    rows[0][4] = "_"
    assert filled(keep_tags=True)[1] == ["stroll", "VERB", "VBD", "Number=Plur|Tense=Past"]


def test_a_lexicon_fixes_lemmas(tagger, tmp_path):
    (first := tmp_path / "first").write_text("walked\tVERB stroll\nwent\tVERB go\n")
    (second := tmp_path / "second").write_text("went\tVERB wend\nwalks\tNOUN path\tVERB hike\n")
    tagger.with_lexicon(first).with_lexicon(second).save(tmp_path / "model")
    listed = Tagger.load(tmp_path / "model")
    found = listed.annotate(["The", "walks", "walked", ".", "She", "went", "She", "walks"])
    lemmas = [token.lemma for token in found]
    assert lemmas == ["the", "path", "stroll", ".", "she", "wend", "she", "hike"]


def test_a_lexicon_teaches_a_model_that_has_no_lemmas(layered_corpus, tmp_path):
    stems = ["walk", "talk", "jump", "call", "help", "look", "open", "pull"]
    lexicon = tmp_path / "lexicon"
    lexicon.write_text("".join(f"{stem}ed\tVERB {stem}\n" for stem in stems) + "they\tPRON they\n")
    plain = Tagger.train(read_corpus(layered_corpus), layers="feats")
    before, after = (
        t.annotate(["She", "zorked", "."]) for t in (plain, plain.with_lexicon(lexicon))
    )
    assert after[1] == before[1]._replace(lemma="zork")
    induced = Tagger.induce([["they", "walked"]] * 5, lexicon=lexicon)
    assert induced.annotate(["they", "talked"])[1].lemma == "talk"


def test_layers_survive(tagger, layered_corpus):
    expected = tagged(tagger, layered_corpus, layers="all")
    assert tagged(tagger, layered_corpus, layers="all", jobs=2) == expected
    raw = [[word for word, _ in sentence] for sentence in read_corpus(layered_corpus)][:30]
    copies = [pickle.loads(pickle.dumps(tagger)), tagger.refine(raw), tagger.without_pruning()]
    for copy in *copies, tagger.with_lexicon({"zork": ["NOUN"]}):
        assert copy.annotate(["They", "walked", "."]) == tagger.annotate(["They", "walked", "."])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copies[0].annotate, raw * 5)) == [*map(tagger.annotate, raw)] * 5


def test_a_sentence_has_the_same_layers_in_any_batch(tagger, layered_corpus):
    lines = tagged(tagger, layered_corpus, layers="all", to="jsonl").splitlines()
    for sentence in map(json.loads, lines[:50]):
        tokens = tagger.annotate(sentence["tokens"])
        assert [token.xpos for token in tokens] == sentence["xpos"]
        assert [token.lemma for token in tokens] == sentence["lemma"]
