import pickle
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from tagger import Tagger, TaggerError
from tagger.corpus.sentences import sentences_of

spacy = pytest.importorskip("spacy")
pytest.importorskip("tagger.integrations.spacy")

TEXT = " I book  flights.\n\nBook it! "
SENTENCES = [["I", "book", "flights", "."], ["Book", "it", "!"]]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config=config)
    return nlp


@pytest.mark.parametrize(
    ("config", "filled", "empty", "space"),
    [
        ({"model": "en"}, "pos_", "tag_", "SPACE"),
        ({"model": "en-penn"}, "tag_", "pos_", "_SP"),
        ({"model": "en", "attribute": "tag"}, "tag_", "pos_", "_SP"),
    ],
)
def test_words_are_tagged_as_if_there_were_no_whitespace(config, filled, empty, space):
    doc = pipeline(**config, layers="none")(TEXT)
    expected = [pair for s in Tagger.load(config["model"]).tag_sents(SENTENCES) for pair in s]
    assert [(token.text, getattr(token, filled)) for token in doc if not token.is_space] == expected
    assert {getattr(token, filled) for token in doc if token.is_space} == {space}
    assert {getattr(token, empty) for token in doc} == {""}


def test_sentences_are_the_pipeline_s_or_else_the_model_s(monkeypatch):
    seen, tag_batch = [], Tagger.tag_batch

    def noting(self, batch, request):
        seen.append([[word for word, _ in sentence] for sentence in sentences_of(batch)])
        return tag_batch(self, batch, request)

    monkeypatch.setattr(Tagger, "tag_batch", noting)
    nlp = pipeline()
    list(nlp.pipe([TEXT] * 3, batch_size=2))
    nlp(spacy.tokens.Doc(nlp.vocab, ["I", "run", "we", "sit"], sent_starts=[1, -1, 1, -1]))
    assert seen == [SENTENCES * 2, SENTENCES, [["I", "run"], ["we", "sit"]]]


def cells(doc):
    return [(token.lemma_, token.pos_, token.tag_, str(token.morph)) for token in doc]


def test_the_layers_are_filled(layered_model):
    nlp = pipeline(model=str(layered_model))
    doc = nlp("They  walked .")
    assert cells(doc) == [
        ("they", "PRON", "PRP", "Number=Plur"),
        (" ", "SPACE", "_SP", ""),
        ("walk", "VERB", "VBD", "Number=Plur|Tense=Past"),
        (".", "PUNCT", ".", ""),
    ]
    for attribute in nlp.get_pipe_meta("hmm_tagger").assigns:
        assert doc.has_annotation(attribute.removeprefix("token.").upper(), require_complete=True)
    assert cells(spacy.tokens.Doc(spacy.vocab.Vocab()).from_bytes(doc.to_bytes())) == cells(doc)
    assert nlp.pipe_labels["hmm_tagger"] == list(Tagger.load(layered_model).tags)


def test_without_overwrite_earlier_values_stay_and_steer(layered_model):
    def annotated(overwrite):
        nlp = pipeline(model=str(layered_model), overwrite=overwrite)
        doc = nlp.make_doc("They walks .")
        doc[0].lemma_, doc[1].pos_, doc[2].pos_ = "-PRON-", "NOUN", "SYM"
        return [row[:3] for row in cells(nlp(doc))]

    assert annotated(False)[:2] == [("-PRON-", "PRON", "PRP"), ("walk", "NOUN", "NNS")]
    assert annotated(False)[2][1] == "SYM"
    assert annotated(True) == [
        ("they", "PRON", "PRP"),
        ("walk", "VERB", "VBZ"),
        (".", "PUNCT", "."),
    ]


def test_evaluate_scores_each_attribute(layered_model):
    nlp = pipeline(model=str(layered_model))
    gold = nlp("They walked . She walked .")
    gold[0].lemma_, gold[1].tag_, gold[4].tag_ = "he", "VBN", "VBN"
    scores = nlp.evaluate([spacy.training.Example(nlp.make_doc(gold.text), gold)])
    wanted = {"pos_acc": 1, "morph_acc": 1, "lemma_acc": 5 / 6, "tag_acc": 4 / 6}
    assert {name: scores[name] for name in wanted} == pytest.approx(wanted)
    assert scores["morph_per_feat"]["Tense"]["f"] == 1


def test_errors_go_to_the_handler():
    nlp, heard = pipeline(model="en-penn", attribute="pos"), []
    nlp.set_error_handler(lambda name, _, docs, error: heard.append((name, len(docs), type(error))))
    assert list(nlp.pipe(["a", "b", "c"], batch_size=2)) == []
    assert heard == [("hmm_tagger", 2, TaggerError), ("hmm_tagger", 1, TaggerError)]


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
