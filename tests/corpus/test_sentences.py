import pickle

import conllu
import numpy as np
import pytest

from tagger.corpus.sentences import batches_of, sentences_of
from tagger.formats.reader import read_corpus


def content(batch):
    arrays = batch.bounds.tolist(), batch.joined.tolist()
    return batch.words.strings(), batch.tags.strings(), arrays, batch.multiwords, batch.column


@pytest.mark.parametrize("column", ["upos", "xpos", "upos+feats"])
def test_lists_and_token_lists_hold_all_that_the_file_does(samples, column):
    path = samples / "sample-train.conllu"
    corpus = read_corpus(path, column=column)
    [direct] = batches_of(corpus)
    [listed] = batches_of(pickle.loads(pickle.dumps(list(corpus))))
    [parsed] = batches_of(conllu.parse(path.read_text(encoding="utf-8")), column)
    assert direct.multiwords and direct.joined.any()
    assert content(direct) == content(listed) == content(parsed)


def test_pairs_and_plain_words():
    [batch] = batches_of([[("é😀", "X"), ["", None]], [], iter([(np.str_("b\ud800"), "_")])])
    assert sentences_of(batch) == [[("é😀", "X"), ("", None)], [], [("b\ud800", None)]]
    [batch] = batches_of([["to", "be"], ("or",)])
    assert (batch.words.strings(), batch.tags) == (["to", "be", "or"], None)


def test_sentences_are_counted_across_batches():
    *_, last = batches_of([["a"] * 10] * 12_000)
    assert last.skipped and last.locate(len(last.words) - 1) == "sentence 12000"


def test_an_edited_sentence_loses_its_spacing(samples):
    sentence = list(read_corpus(samples / "sample-train.conllu"))[1]
    del sentence[1:]
    [batch] = batches_of([sentence])
    assert batch.joined is None and not batch.multiwords


@pytest.mark.parametrize(
    "sentences",
    ["a.conllu", None, ["a", "b"], [3], [[3]], [[("a", 1)]], [[("a", "b", "c")]], [[b"a"]], [{}]],
)
def test_wrong_shapes(sentences):
    with pytest.raises(TypeError, match="expected"):
        list(batches_of(sentences))


def test_sentences_of_two_words_are_not_taken_for_pairs(english):
    for method in english.tag, english.probabilities, english.score:
        with pytest.raises(TypeError, match="tag_sents"):
            method([["the", "dog"], ["it", "runs"]])
    expected = [("the", "DET"), ("dog", "NOUN")]
    assert english.tag([["the", "DT"], ["dog", None]]) == expected
    assert english.tag([("the", "at"), ("dog", "nn")]) == expected
