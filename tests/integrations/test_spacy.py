import pickle
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from tagger import Tagger, TaggerError

spacy = pytest.importorskip("spacy")
pytest.importorskip("tagger.integrations.spacy")

TEXT = " I book  flights.\n\nBook it! "
SENTENCES = [["I", "book", "flights", "."], ["Book", "it", "!"]]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config=config)
    return nlp


@pytest.mark.parametrize(
    ("config", "filled", "empty"),
    [
        ({"model": "en"}, "pos_", "tag_"),
        ({"model": "en-penn"}, "tag_", "pos_"),
        ({"model": "en", "attribute": "tag"}, "tag_", "pos_"),
    ],
)
def test_words_are_tagged_and_whitespace_is_skipped(config, filled, empty):
    doc = pipeline(**config)(TEXT)
    expected = [pair for s in Tagger.load(config["model"]).tag_sents(SENTENCES) for pair in s]
    assert [(token.text, getattr(token, filled)) for token in doc if not token.is_space] == expected
    assert {getattr(token, filled) for token in doc if token.is_space} == {""}
    assert {getattr(token, empty) for token in doc} == {""}


def test_sentences_are_the_pipeline_s_or_else_the_model_s(monkeypatch):
    seen, tag_sents = [], Tagger.tag_sents
    monkeypatch.setattr(Tagger, "tag_sents", lambda self, s: seen.append(s) or tag_sents(self, s))
    nlp = pipeline()
    list(nlp.pipe([TEXT] * 3, batch_size=2))
    nlp(spacy.tokens.Doc(nlp.vocab, ["I", "run", "we", "sit"], sent_starts=[1, -1, 1, -1]))
    assert seen == [SENTENCES * 2, SENTENCES, [["I", "run"], ["we", "sit"]]]


def test_features_go_to_morph(tmp_path):
    corpus = [[("dogs", "NOUN|Number=Plur"), ("!", "PUNCT")]]
    Tagger.train(corpus, column="upos+feats").save(tmp_path / "model")
    doc = pipeline(model=str(tmp_path / "model"))("dogs!")
    assert [(t.pos_, str(t.morph)) for t in doc] == [("NOUN", "Number=Plur"), ("PUNCT", "")]


def test_penn_tags_cannot_go_in_pos():
    with pytest.raises(TaggerError, match="only Universal"):
        pipeline(model="en-penn", attribute="pos")(TEXT)


def test_a_saved_pipeline_outlives_its_model_file(toy, tmp_path):
    toy.save(tmp_path / "model")
    nlp = pipeline(model=str(tmp_path / "model"))
    pickled, data = pickle.dumps(nlp), nlp.to_bytes()
    nlp.to_disk(tmp_path / "nlp")
    (tmp_path / "model").unlink()
    for copy in spacy.load(tmp_path / "nlp"), pickle.loads(pickled), pipeline().from_bytes(data):
        assert [token.tag_ for token in copy("the wug runs")] == ["D", "N", "V"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_two_processes_agree_with_one():
    nlp, texts = pipeline(), [TEXT, "", " ", "Time flies."] * 5
    apart = nlp.pipe(texts, n_process=2, batch_size=3)
    assert [[t.pos_ for t in doc] for doc in apart] == [[t.pos_ for t in nlp(x)] for x in texts]


def test_spacy_finds_the_component_without_an_import():
    if not entry_points(group="spacy_factories", name="hmm_tagger"):
        pytest.skip("the package is not installed")
    code = "import spacy; n = spacy.blank('en'); n.add_pipe('hmm_tagger'); print(n('I')[0].pos_)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "PRON\n"
