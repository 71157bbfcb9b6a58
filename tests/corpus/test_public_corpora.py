"""Our readers against other people's, on other people's files."""

import gzip
import re
from operator import attrgetter

import conllu
import pytest

from tagger.corpus.sentences import batches_of, sentences_of
from tagger.errors import CorpusError
from tagger.formats.reader import read_corpus

TREEBANKS = ["en_ewt", "fr_sequoia", "hu_szeged", "pt_bosque", "tr_imst", "vi_vtb"]


@pytest.fixture
def nltk_corpora(data, monkeypatch):
    import nltk.data

    monkeypatch.setattr(nltk.data, "path", [str(data / "nltk_data")])
    return data / "nltk_data" / "corpora"


def oracle_words(text, column="upos"):
    return [
        [
            (t["form"], None if t[column] == "_" else t[column])
            for t in tokens
            if type(t["id"]) is int
        ]
        for tokens in conllu.parse(text)
    ]


@pytest.mark.parametrize("name", TREEBANKS)
def test_treebanks_agree_with_the_conllu_package(treebank, convert, name):
    path = treebank(name, "test")
    text = gzip.decompress(path.read_bytes()).decode()
    assert list(read_corpus(path)) == oracle_words(text)
    token_lists = conllu.parse(text)
    for column in ("xpos", "upos+feats"):
        ours = list(read_corpus(path, column=column))
        theirs = [s for batch in batches_of(token_lists, column) for s in sentences_of(batch)]
        facts = attrgetter("joined", "multiwords", "column")
        assert [(s, facts(s)) for s in ours] == [(s, facts(s)) for s in theirs]
    ours = list(read_corpus(path))
    for name in "lemma", "feats":
        # `_` is the lemma of some words, and is no value on others.
        assert [value or "_" for s in ours for value in s.layers.get(name, "_" * len(s))] == [
            line.split("\t")[2 if name == "lemma" else 5]
            for line in text.split("\n")
            if line.partition("\t")[0].isdigit()
        ]
    texts = [tokens.metadata["text"].split() for tokens in token_lists]
    assert [line.split() for line in convert(path, to="text").split("\n")[:-1]] == texts
    upos = re.compile(r"^(\d+\t[^\t]*\t[^\t]*\t)[^\t]*", re.MULTILINE)
    assert upos.sub(r"\1", convert(path)) == upos.sub(r"\1", text)


def test_the_validators_valid_cases(data):
    paths = sorted((data / "conllu-cases" / "valid").iterdir())
    assert paths
    for path in paths:
        assert list(read_corpus(path)) == oracle_words(path.read_text(encoding="utf-8"))


def test_the_validators_invalid_cases(data):
    outcomes = set()
    for path in (data / "conllu-cases" / "invalid-level1").iterdir():
        try:
            words = [word for sentence in read_corpus(path) for word, _ in sentence]
        except CorpusError as error:
            assert re.match(rf"{re.escape(str(path))}:\d+: ", str(error))
            outcomes.add("refused")
        else:
            assert words == re.findall(r"(?m)^\d+\t([^\t]+)", path.read_text(encoding="utf-8"))
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_brown_agrees_with_nltk(nltk_corpora):
    from nltk.corpus import brown

    sentences = list(read_corpus(nltk_corpora / "brown.zip"))
    assert (len(sentences), sum(map(len, sentences))) == (57_340, 1_161_192)
    assert len({tag for sentence in sentences for _, tag in sentence}) == 472
    assert sentences == list(brown.tagged_sents())


def test_universal_tags_agree_with_nltk(nltk_corpora):
    from nltk.tag import map_tag

    for source, table in [(nltk_corpora / "brown.zip", "en-brown"), ("nltk:treebank", "en-ptb")]:
        mapped = read_corpus(source, tagset="universal")
        pairs = [
            pair
            for old, new in zip(read_corpus(source).batches(), mapped.batches(), strict=True)
            for pair in zip(old.tags.strings(), new.tags.strings(), strict=True)
        ]
        differing = {old for old, new in set(pairs) if map_tag(table, "universal", old) != new}
        assert differing <= {"DO+PPSS", "JJ$-TL", "WDT+BER+PP", "WDT+DO+PPS", "WRB+IN"}
        assert not any("does not map" in note for note in mapped.notes)


def test_masc_reports_its_malformed_tokens(nltk_corpora):
    corpus = read_corpus(nltk_corpora / "masc_tagged.zip")
    untagged = sum(batch.tags.strings().count("") for batch in corpus.batches())
    skipped, _, malformed, *_ = corpus.notes
    assert skipped.endswith("categories.txt")
    assert untagged == 87 and "87, the first" in malformed


def test_conll2000(nltk_corpora):
    from nltk.corpus import conll2000

    ours = list(read_corpus(nltk_corpora / "conll2000.zip", split="test"))
    assert ours == list(conll2000.tagged_sents("test.txt"))


def test_nltk_names(nltk_corpora):
    sentences = list(read_corpus("nltk:treebank"))
    assert (len(sentences), sum(map(len, sentences))) == (3_914, 100_676 - 6_592)
    assert any(("1/2", "CD") in sentence for sentence in sentences)
    assert next(read_corpus("nltk:webtext").chunks(len)).parser.format == "text"
    with pytest.raises(CorpusError, match=r"nltk\.downloader alpino"):
        read_corpus("nltk:alpino")
    with pytest.raises(CorpusError, match="no such corpus"):
        read_corpus("nltk:nonsense")
    with pytest.raises(CorpusError, match="nltk:treebank"):
        list(read_corpus(nltk_corpora / "treebank.zip"))
