import inspect
import pickle

import nltk
import pytest

from tagger import Tagger, evaluate, pos_tag, pos_tag_sents, read_corpus
from tagger.integrations.nltk import NltkTagger

WORDS = ["I", "went", "to", "the", "well", "-", "known", "shop", "(", "twice", ")", "."]


def test_the_adapter_is_a_tagger_with_accuracy(english, corpora):
    gold = list(read_corpus(corpora / "sample-test.conllu"))
    adapter = NltkTagger()
    assert isinstance(adapter, nltk.TaggerI)
    assert adapter.accuracy(gold) == pytest.approx(evaluate(english, gold).accuracy)
    assert adapter.recall(gold)["PUNCT"] == 1
    assert adapter.tag(WORDS) == english.tag(WORDS)
    assert adapter.tag([]) == []


def test_ours_backs_up_one_of_nltk_s(toy):
    chain = nltk.UnigramTagger([[("dog", "PET"), ("the", "D")]], backoff=NltkTagger(toy))
    words = ["the", "dog", "runs"]
    assert chain.tag(words) == [("the", "D"), ("dog", "PET"), ("runs", "V")]
    words[0], words[2] = "sleeps", "a"
    assert [chain.tag(words)[i] for i in (0, 2)] == [toy.tag(words)[i] for i in (0, 2)]
    assert pickle.loads(pickle.dumps(chain)).tag(words) == chain.tag(words)


def test_as_a_backoff_it_tags_each_sentence_once(toy, monkeypatch):
    sizes, tag = [], Tagger.tag

    def counted(self, words):
        sizes.append(len(words))
        return tag(self, words)

    monkeypatch.setattr(Tagger, "tag", counted)
    chain = nltk.UnigramTagger([[("dog", "PET")] * 500], backoff=NltkTagger(toy))
    chain.tag(["the", "cat", "runs"] * 1000)
    assert sizes == [500, 3000]


def test_one_of_nltk_s_backs_up_ours_on_unknown_words(toy):
    chain = NltkTagger(toy, backoff=nltk.RegexpTagger([(r".*s$", "S")]))
    assert chain.tag_sents([["the", "wugs", "runs"], ["the", "wug", "runs"]]) == [
        [("the", "D"), ("wugs", "S"), ("runs", "V")],
        [("the", "D"), ("wug", "N"), ("runs", "V")],
    ]


@pytest.mark.parametrize("ours", [pos_tag, pos_tag_sents])
def test_the_signatures_are_nltk_s(ours):
    def shape(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert shape(ours) == shape(getattr(nltk, ours.__name__))


def test_pos_tag_gives_the_classic_penn_tags():
    assert " ".join(tag for _, tag in pos_tag(WORDS)) == "PRP VBD TO DT RB : VBN NN ( RB ) ."
    universal = pos_tag(WORDS, tagset="universal", lang="eng")
    assert " ".join(tag for _, tag in universal) == "PRON VERB PRT DET ADV . VERB NOUN . ADV . ."
    assert pos_tag_sents(iter([WORDS, []]), "universal") == [universal, []]


def test_the_escapes_of_nltk_s_tokeniser():
    words = nltk.TreebankWordTokenizer().tokenize('He said "hello" (twice); I went', True)
    assert words[2:6] == ["``", "hello", "''", "-LRB-"]
    assert [word for word, _ in pos_tag(words)] == words
    assert " ".join(tag for _, tag in pos_tag(words)) == "PRP VBD `` UH '' ( RB ) : PRP VBD"


@pytest.mark.parametrize(
    ("sentence", "penn", "universal"),
    [
        ("She bought a well-known book .", "JJ", "ADJ"),
        ("It is a 45-year-old ferry .", "JJ", "ADJ"),
        ("The fund is government-owned .", "JJ", "ADJ"),
        ("We met the dealer-manager .", "NN", "NOUN"),
        ("They ordered two walkie-talkies .", "NNS", "NOUN"),
        ("She works for Hewlett-Packard .", "NNP", "PROPN"),
    ],
)
def test_unsplit_compounds(sentence, penn, universal):
    words = sentence.split()
    assert pos_tag(words)[3] == (words[3], penn)
    assert NltkTagger().tag_sents([words])[0][3] == (words[3], universal)


def test_the_adapter_reads_escapes_unless_the_model_knows_them():
    words = ["He", "said", "``", "no", "''", "-LRB-", "twice", "-RRB-"]
    assert [NltkTagger().tag(words)[i] for i in (2, 4, 5, 7)] == [
        (words[i], "PUNCT") for i in (2, 4, 5, 7)
    ]
    own = Tagger.train([[("-LRB-", "ESCAPE"), ("(", "BRACKET")]] * 3)
    assert NltkTagger(own).tag(["-LRB-", "("]) == [("-LRB-", "ESCAPE"), ("(", "BRACKET")]


def test_universal_tags_are_those_of_nltk_s_map(data, treebank, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(data / "nltk_data")])
    words = [word for sentence in read_corpus(treebank("en_ewt", "dev")) for word, _ in sentence]
    mapped = [(word, nltk.map_tag("en-ptb", "universal", tag)) for word, tag in pos_tag(words)]
    assert pos_tag(words, "universal") == mapped


def test_wrong_calls_raise_what_nltk_raises():
    with pytest.raises(TypeError, match="not one string"):
        pos_tag("a sentence")
    with pytest.raises(NotImplementedError, match="rus"):
        pos_tag_sents([WORDS], lang="rus")
