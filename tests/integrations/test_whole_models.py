"""Whatever takes a model keeps its dictionary and its segmenter, and uses both.

The language has no spaces. A word's tag shows only in the dictionary, by how its lemma differs.
"""

import io
import random

import pytest

from tagger import Tagger, TaggerError, cross_validate, evaluate, read_corpus

rng = random.Random(0)
CHARACTERS = [chr(0x4E00 + number) for number in range(60)]
WORDS = [*dict.fromkeys("".join(rng.choices(CHARACTERS, k=2)) + "了" for _ in range(900))]
TAGS = {word: rng.choice(["NOUN", "VERB"]) for word in WORDS}
LEMMAS = {word: word if tag == "NOUN" else word[:2] for word, tag in TAGS.items()}
SENTENCES = [
    [*((word, TAGS[word]) for word in WORDS[first : first + 3]), ("。", "PUNCT")]
    for first in range(0, len(WORDS), 3)
]
SEEN, NEW = SENTENCES[:-20], SENTENCES[-20:]
TEXT = "".join(word for sentence in NEW for word, _ in sentence)


def tagged(tagger):
    return [[token[:2] for token in sentence] for sentence in tagger.tag_text(TEXT)]


@pytest.fixture(scope="module")
def model():
    return Tagger.train(SEEN, dictionary=LEMMAS)


def test_the_text_needs_both(model, english):
    assert tagged(model) == NEW
    assert evaluate(Tagger.train(SEEN), NEW).accuracy < 0.8
    with pytest.raises(TaggerError, match="cannot split it"):
        english.tag_text(TEXT)


@pytest.mark.parametrize("plain", [False, True])
def test_refine(model, tmp_path, plain):
    other = "".join(word for sentence in SEEN[:30] for word, _ in sentence)
    model.refine(other, plain=plain, iterations=1).save(tmp_path / "model")
    refined = Tagger.load(tmp_path / "model")
    assert [[t.text for t in s] for s in refined.tag_text(TEXT)] == [[w for w, _ in s] for s in NEW]
    assert refined.model.parameters.dictionary is not None


def test_refining_guesses_new_words_by_the_dictionary():
    assert tagged(Tagger.train(SEEN[:150], dictionary=LEMMAS).refine(TEXT * 3)) == NEW


@pytest.mark.parametrize("name", ["round.csv", "round.conllu"])
def test_a_round_of_checking(model, tmp_path, name):
    chosen = model.suggest(TEXT, 8, tmp_path / name)
    assert all(NEW[each.sentence][each.position] == (each.word, each.tag) for each in chosen)
    assert tagged(Tagger.train([*SEEN, *read_corpus(tmp_path / name)], dictionary=LEMMAS)) == NEW


def test_evaluation(model, tmp_path):
    (tmp_path / "text.txt").write_text(TEXT, encoding="utf-8")
    model.tag_files(tmp_path / "text.txt", gold := tmp_path / "gold.conllu")
    assert evaluate(model, NEW).accuracy == 1
    assert evaluate(model, read_corpus(gold), raw=True).raw.tags.f1 == 1


def test_cross_validation():
    assert cross_validate(SENTENCES, 2, dictionary=LEMMAS).accuracy > 0.99


def test_nltk(model):
    adapter = pytest.importorskip("tagger.integrations.nltk").NltkTagger(model)
    assert adapter.accuracy(NEW) == 1


def test_spacy(model, tmp_path):
    pytest.importorskip("tagger.integrations.spacy")
    spacy = pytest.importorskip("spacy")
    model.save(tmp_path / "model")
    nlp = spacy.blank("xx")
    nlp.add_pipe("hmm_tagger", config={"model": str(tmp_path / "model")})
    nlp.to_disk(tmp_path / "saved")
    words = [word for sentence in NEW for word, _ in sentence]
    doc = spacy.tokens.Doc(nlp.vocab, words, [False] * len(words))
    assert [(t.text, t.pos_) for t in spacy.load(tmp_path / "saved")(doc)] == [
        pair for s in NEW for pair in s
    ]


def test_dask(model, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "text.txt").write_text(TEXT, encoding="utf-8")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=1, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        model.tag_files(tmp_path / "text.txt", output := io.BytesIO(), client=client)
    assert output.getvalue().decode().split() == [f"{w}/{t}" for s in NEW for w, t in s]
