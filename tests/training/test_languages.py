"""`--language`, `--dictionary` and `--companion`."""

import subprocess
import sys

import pytest

from tagger import Tagger, TaggerError, read_corpus
from tagger.errors import CorpusError, DictionaryWarning
from tagger.languages.dictionaries import language_of, public_dictionary, read_dictionary
from tagger.languages.treebanks import treebanks

CORPUS = [[("the", "DET"), ("dogs", "NOUN"), ("bark", "VERB")]]
FORMS = [("the", "", 0), ("dogs", "dog", 0), ("café crème", "", 0), ("bark", "", 0)]
TEXT = "the\ndogs\tdog\ncafé crème\nbark\t_\n"


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8", name="words.tsv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize(
    ("name", "code", "source"),
    [
        ("French", "fr", "simplemma, fr"),
        ("pt-BR", "pt-BR", "simplemma, pt"),
        ("English", "en", "simplemma, en"),
        ("no", "no", "simplemma, nb"),
        ("nn", "nn", "simplemma, nn"),
        ("sr", "sr", "simplemma, hbs"),
        ("HR", "hr", "simplemma, hbs"),
        ("sme", "sme", "simplemma, se"),
        ("zh", "zh", "wordfreq, zh"),
        *[(code, code, None) for code in ("hyw", "hbo", "fro", "lzh", "tlh")],
    ],
)
def test_a_language_brings_its_own_dictionary_or_none(name, code, source):
    provenance = language_of(name).provenance
    assert provenance.language == code
    assert [each.name for each in provenance.sources] == [source] * bool(source)
    assert all(each.licence and each.credit for each in provenance.sources)


def test_how_many_treebanks_have_a_dictionary():
    assert sum(bool(public_dictionary(each.code)) for each in treebanks()) == 44


def test_a_word_list_starts_with_its_commonest_words():
    assert next(language_of("zh").forms()) == ("的", "", 8)


@pytest.mark.parametrize("name", ["", "../fr", "f r", 3])
def test_what_is_no_code_is_refused(name):
    with pytest.raises(TaggerError, match="must be a code"):
        Tagger.train(CORPUS, language=name)


def test_a_language_with_no_dictionary_is_recorded_with_a_note():
    with pytest.warns(DictionaryWarning, match="no dictionary for the language tlh"):
        model = Tagger.train(CORPUS, language="tlh").model
    assert (model.parameters.provenance.language, model.dictionary) == ("tlh", None)


def test_the_user_s_entries_come_first_and_tagging_needs_no_simplemma(tmp_path):
    corpus = [[("rumah", "NOUN"), ("membaca", "VERB")]]
    Tagger.train(corpus, language="id", dictionary={"membaca": "x"}).save(tmp_path / "model")
    assert Tagger.load(tmp_path / "model").model.dictionary.lookup("membaca")[:2] == [
        ("x", 0),
        ("baca", 0),
    ]
    script = "import sys, tagger; tagger.Tagger.load(sys.argv[1]).tag(['a']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True)
    assert "simplemma" not in loaded.split()


def test_a_dictionary_as_people_save_it(save):
    assert read_dictionary(save(TEXT)) == FORMS
    assert read_dictionary(save(TEXT.replace("\n", " \r\n\r\n"), "utf-8-sig")) == FORMS
    assert read_dictionary(save(TEXT, "cp1252"), "cp1252") == FORMS
    with pytest.raises(CorpusError, match=r"words.tsv:3.*--encoding"):
        read_dictionary(save(TEXT, "cp1252"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "empty"),
        ("a\ndogs\tNNS\tdog\n", r"words.tsv:2: .*--lexicon"),
        ("a\n\tdog\n", "words.tsv:2"),
        ("dogs\tNOUN\nbark\tVERB\n", "tags, which go in --lexicon"),
        ("the\t1204\ndog\t33\n", "numbers"),
        ("dogs,dog\nwent,go\n", "commas"),
        ("".join(f"w{i}\tw{i}{end}\n" for i in range(9) for end in "abcd"), "lemmas seem to come"),
    ],
)
def test_another_kind_of_list_is_refused(save, text, cause):
    with pytest.raises(CorpusError, match=cause):
        Tagger.train(CORPUS, dictionary=save(text))


def test_a_companion_teaches_tags_and_the_main_corpus_sets_the_layers(save):
    row = "1\t{}\t{}\t{}\t_\t{}\t_\t_\t_\t_\n\n".format
    main = save(row("dogs", "dog", "NOUN", "Number=Plur") * 3, name="main.conllu")
    spoken = row("dogs", "dogs", "NOUN", "Other=Yes") * 30 + row("oh", "oh", "INTJ", "_")
    companion = read_corpus(save(spoken, name="spoken.conllu"))
    tagger = Tagger.train(read_corpus(main), companions=[companion])
    [dogs], [oh] = tagger.annotate(["dogs"]), tagger.annotate(["oh"])
    assert (dogs.lemma, dogs.feats, oh.tag, oh.lemma) == ("dog", "Number=Plur", "INTJ", "oh")


def test_a_companion_that_cannot_help_is_refused(corpora):
    with pytest.raises(CorpusError, match=r"companion 2: most .* 'NNS'"):
        Tagger.train(CORPUS, companions=[CORPUS, [[("cats", "NNS")]]])
    with pytest.raises(CorpusError, match="companion 1: there are no sentences"):
        Tagger.train(CORPUS, companions=[[]])
    with pytest.raises(CorpusError, match="the corpus: no word has a tag"):
        Tagger.train([[("a", None)]], companions=[CORPUS])
    for wrong in read_corpus(corpora / "sample-test.conllu"), ["spoken.conllu"]:
        with pytest.raises(TypeError, match="list of corpora"):
            Tagger.train(CORPUS, companions=wrong)
