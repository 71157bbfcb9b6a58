"""Conventions learned from the public corpora, scored by the official UD scorer."""

import runpy
from pathlib import Path

import pytest

from tagger import read_corpus
from tagger.tokenizer import Tokenizer, learn_conventions
from tagger.training.indexing import index_batch, merge_parts


def tokenizer_for(*paths):
    corpus, _ = merge_parts(map(index_batch, read_corpus(*paths).batches()))
    return Tokenizer(learn_conventions(corpus))


@pytest.mark.parametrize(
    ("name", "words", "sentences"),
    [
        ("en_ewt", 0.992, 0.88),
        ("fr_sequoia", 0.993, 0.88),
        ("pt_bosque", 0.997, 0.88),
        ("tr_imst", 0.975, 0.93),
        ("vi_vtb", 0.85, 0.93),
    ],
)
def test_treebanks(treebank, name, words, sentences):
    pytest.importorskip("udtools")
    script = runpy.run_path(str(Path(__file__).parents[2] / "eval" / "raw_text.py"))
    gold = script["read_gold"](treebank(name, "dev").parent, "dev")
    batch = tokenizer_for(treebank(name, "train")).tokenize(script["raw_text"](gold).encode())
    scores = script["score"](gold, script["as_conllu"](batch, ["X"] * len(batch.words)))
    assert scores["Words"].f1 > words
    assert scores["Sentences"].f1 > sentences


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        ("nltk_data/corpora/brown.zip", "I can't book Dr. Lee's flight . Atlanta's well-known"),
        (
            "ud/en_ewt/en_ewt-ud-train.conllu.gz",
            "I ca n't book Dr. Lee 's flight . Atlanta 's well - known",
        ),
    ],
)
def test_each_corpus_splits_english_its_own_way(data, corpus, expected):
    text = b"I can't book Dr. Lee's flight. Atlanta's well-known"
    batch = tokenizer_for(data / corpus).tokenize(text)
    assert batch.words.strings() == expected.split()
    assert batch.bounds.tolist() == [0, expected.split().index(".") + 1, len(batch.words)]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("fr_sequoia", "Lorsqu'on dit : que veux-tu ?", "Lorsqu'|on|dit|:|que|veux|-tu|?"),
        ("fr_sequoia", "Il y a 2 300 000 habitants.", "Il|y|a|2 300 000|habitants|."),
        ("pt_bosque", "O encontro realizar-se-á.", "O|encontro|realizará|se|."),
    ],
)
def test_forms_that_a_treebank_lacks(treebank, name, text, words):
    batch = tokenizer_for(treebank(name, "train")).tokenize(text.encode())
    assert batch.words.strings() == words.split("|")


def test_brown_tells_common_words_from_its_abbreviations(data):
    tokenizer = tokenizer_for(data / "nltk_data" / "corpora" / "brown.zip")
    for word in "me", "him", "no", "am", "sat", "mine":
        words = tokenizer.tokenize(f"“It wasn’t {word}.”".encode()).words.strings()
        assert words[-3:] == [word, ".", "”"]
    words = tokenizer.tokenize(b"Portland, Me. had 3 in. of snow.").words.strings()
    assert {"Me.", "in."} < set(words)
