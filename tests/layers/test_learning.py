"""What the predictors learn, from corpora whose right answers are known by construction."""

import random

import numpy as np
import pytest
from conllu import TokenList

from tagger import Tagger, TaggerError, read_corpus
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, IndexedLayer, Spans
from tagger.model.layers.annotator import Annotator
from tagger.training.layers import train_layers


def trained(sentences, **options):
    """From sentences of (word, lemma, UPOS, XPOS, features)."""
    fields = "form", "lemma", "upos", "xpos", "feats"
    lists = [TokenList([token(fields, row) for row in rows]) for rows in sentences]
    return Tagger.train(lists, **options)


def token(fields, row):
    cells = dict(zip(fields, row, strict=False))
    pairs = [pair.split("=") for pair in cells.get("feats", "").split("|") if "=" in pair]
    return cells | {"feats": dict(pairs)}


def rows_of(path):
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [[line.split("\t")[1:6] for line in block.split("\n")] for block in blocks]


def layers(tagger, words):
    return [(token.lemma, token.xpos, token.feats) for token in tagger.annotate(words.split())]


def stems(letters, count=120):
    rng = random.Random(1)
    return ["".join(rng.choices(letters, k=rng.randint(3, 6))) for _ in range(count)]


@pytest.mark.parametrize(("subject", "number"), [("She", "Sing"), ("They", "Plur")])
@pytest.mark.parametrize("verb", ["walk", "zork"])
def test_a_verb_agrees_with_a_distant_subject(layered_model, subject, number, verb):
    found = layers(Tagger.load(layered_model), f"{subject} often often {verb}ed .")
    assert found[3] == (verb, "VBD", f"Number={number}|Tense=Past")
    assert found[4] == (".", ".", "")


@pytest.mark.parametrize(
    ("letters", "singular", "plural"),
    [
        ("abutlmo", "ki{}", "vi{}"),
        ("abutlmo", "{}en", "ge{}t"),
        ("абутлмо", "{}а", "{}ями"),
        ("كتبدرسع", "{}", "ال{}ون"),
        ("日本語学生人山川", "{}", "{}たち"),
        ("𐐨𐐩𐐪𐐫𐐬𐐭", "{}", "{}𐐮"),
    ],
)
def test_new_words_inflect_at_either_end_in_any_script(letters, singular, plural):
    def word(stem, form):
        number = "Sing" if form == singular else "Plur"
        return form.format(stem), singular.format(stem), "NOUN", "_", f"Number={number}"

    known, new = stems(letters)[:100], stems(letters)[100:]
    tagger = trained([[word(stem, (singular, plural)[i % 2])] for i, stem in enumerate(known)])
    for form, lemma, *_, feats in (word(stem, form) for stem in new for form in (singular, plural)):
        assert layers(tagger, form) == [(lemma, None, feats)]


def test_a_lemma_has_the_case_of_its_tag():
    names = [(f"{stem.title()}ov", f"{stem.title()}ov", "PROPN") for stem in stems("abutlm")]
    nouns = [(f"{stem.title()}ers", f"{stem}er", "NOUN") for stem in stems("ekinpr")]
    tagger = trained([[row] for row in [*names, *nouns, ("went", "go", "VERB")]])
    given = [("Zizov", "PROPN"), ("Zizers", "NOUN"), ("Went", "VERB")]
    found = tagger.annotate(given, keep_tags=True)
    assert [token.lemma for token in found] == ["Zizov", "zizer", "go"]


def test_a_lemma_may_depend_on_the_features():
    past = [("he", "he", "PRON", "_", "_"), ("saw", "see", "VERB", "_", "Tense=Past")]
    plain = [("to", "to", "PART", "_", "_"), ("saw", "saw", "VERB", "_", "VerbForm=Inf")]
    tagger = trained([past] * 20 + [plain] * 10)
    assert [layers(tagger, words)[1][0] for words in ("he saw", "to saw")] == ["see", "saw"]


def test_typographic_variants_have_the_corpus_s_lemmas():
    quotes = [(mark, mark, "PUNCT") for mark in "“”"]
    tagger = trained([[*quotes, ("l'", "le", "DET"), ("été", "être", "AUX")]])
    found = layers(tagger, "” “ l’ e\u0301te\u0301")
    assert [lemma for lemma, *_ in found] == ["”", "“", "le", "être"]


def test_a_lemma_is_never_empty(layered_model):
    words = ["s", "ed", "S", "\u00ad", "_", " ", "\ud800", "İ" * 500 + "ed", "ß", "\0"]
    tagger = Tagger.load(layered_model)
    for tag in tagger.tags:
        tokens = tagger.annotate([(word, tag) for word in words], keep_tags=True)
        assert all(token.lemma for token in tokens)
    assert tagger.annotate([]) == []


def test_the_kernel_edits_as_the_rules_do():
    rng = random.Random(0)
    strings = ["".join(rng.choices("aaabAİßΣȺ語𐐀", k=rng.randint(1, 9))) for _ in range(4000)]
    # The lemmatiser takes words that differ only in case for one.
    pairs = {
        word.replace("İ", "i").lower().replace("ς", "σ"): (word, lemma)
        for word, lemma in zip(strings[::2], strings[1::2], strict=True)
    }
    tagger = trained([[(word, lemma, "X")] for word, lemma in pairs.values()])
    words, lemmas = zip(*pairs.values(), strict=True)
    assert tuple(token.lemma for token in tagger.annotate(words)) == lemmas


@pytest.mark.parametrize("blanked", [[(1,), ()], [(4,), ()], [(3,), (4,)], [(1, 3, 4), ()]])
def test_layers_that_half_the_sentences_lack(layered_corpus, blanked):
    sentences = rows_of(layered_corpus)
    for number, rows in enumerate(sentences):
        for row in rows:
            for column in blanked[number % 3 // 2]:
                row[column] = "_"
    assert layers(trained(sentences), "They walked .") == [
        ("they", "PRP", "Number=Plur"),
        ("walk", "VBD", "Number=Plur|Tense=Past"),
        (".", ".", ""),
    ]


def test_sparse_features_are_not_taken_for_gaps():
    def sentence(first, feats):
        return [(first, first, "ADV", "_", "_"), ("go", "go", "VERB", "_", feats)]

    tagger = trained([sentence("now", "_")] * 60 + [sentence("please", "Mood=Imp")] * 20)
    assert [layers(tagger, f"{first} go")[1][2] for first in ("now", "please")] == ["", "Mood=Imp"]


def test_only_the_layers_that_are_there_and_wanted_are_learned(layered_corpus, corpora):
    corpus, sample = read_corpus(layered_corpus), read_corpus(corpora / "sample-train.conllu")
    assert Tagger.train(corpus, layers="feats, lemma").layers == ("lemma", "feats")
    assert Tagger.train(corpus, layers="none").layers == ()
    assert Tagger.train(sample).layers == ("xpos",)
    with pytest.raises(TaggerError, match="no tagged word has a value for the layer lemma"):
        Tagger.train(sample, layers="lemma")
    with pytest.raises(TaggerError, match="unknown layer 'lemmas'"):
        Tagger.train(corpus, layers="lemmas")


@pytest.mark.parametrize(("column", "layer"), [("xpos", "xpos"), ("upos+feats", "feats")])
def test_a_layer_that_is_the_tag_comes_from_the_tag(layered_corpus, column, layer):
    tagger = Tagger.train(read_corpus(layered_corpus, column=column))
    assert layer not in tagger.layers
    found = tagger.annotate(["They", "walk", "."], layers=[layer, "lemma"])
    expected = {"xpos": ["PRP", "VBP", "."], "feats": ["Number=Plur", "Number=Plur|Tense=Pres", ""]}
    assert [getattr(token, layer) for token in found] == expected[layer]


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_layers_change_no_tag(corpora, preset):
    train, test = (read_corpus(corpora / f"sample-{name}.conllu") for name in ("train", "test"))
    bare, full = (Tagger.train(train, preset=preset, layers=names) for names in ("none", "all"))
    for pairs in bare.tag_sents(test):
        assert [token[:2] for token in full.annotate([word for word, _ in pairs])] == pairs


def test_gold_lemmas_outrank_a_model_s():
    ids = np.array([0] + [1] * 50 + [UNLABELLED], np.int32)
    zeros, layer = np.zeros_like(ids), {"lemma": IndexedLayer(["datum", "data"], ids)}
    corpus = IndexedCorpus(["data"], ["N"], zeros, zeros, np.array([0, len(ids)]), layers=layer)
    for gold_tokens, expected in (None, "data"), (1, "datum"):
        annotator = Annotator(train_layers(corpus, gold_tokens))
        found = annotator.annotate(Spans.of(["data"]), np.int32([0, 1]), zeros[:1], ["lemma"])
        assert found["lemma"].strings() == [expected]


def test_a_vertical_file_s_lemmas_are_learned(tmp_path):
    (path := tmp_path / "corpus.vrt").write_text("dogs\tNNS\tdog\nran\tVBD\trun\n\n" * 5)
    tagger = Tagger.train(read_corpus(path))
    assert [token.lemma for token in tagger.annotate(["dogs", "ran"])] == ["dog", "run"]
