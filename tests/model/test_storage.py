import json
import pickle
import random

import numpy as np
import pytest
import safetensors.numpy

from tagger import Tagger, TaggerError, read_corpus
from tagger.errors import ModelError
from tagger.model.model import Provenance, Source
from tagger.storage import model_file
from tagger.storage.parts import Contents

WORDS = ["The", "old", "wugs", "ca", "n't", "Blick", "re-run", "café", "."]
SOURCES = Source("A treebank", "https://example.org", "CC0", "Its makers"), Source("Raw text")
PROVENANCE = Provenance("en", "CC BY 4.0", SOURCES, "an encoder")


@pytest.fixture(scope="module")
def small(corpora):
    """A model with every optional part: accurate, from a corpus with a gap, and then refined."""
    sentences = [*read_corpus(corpora / "sample-train.conllu"), [("so", None), ("we", "PRON")]]
    trained = Tagger.train(sentences, preset="accurate").refine(read_corpus(corpora / "sample.txt"))
    trained = Tagger(trained.model.parameters._replace(provenance=PROVENANCE))
    return trained.with_lexicon({"Blick": ["VERB", "ADJ"]})


@pytest.fixture
def saved(small, tmp_path):
    small.save(tmp_path / "model")
    return tmp_path / "model"


def use(path):
    tagger = Tagger.load(path)
    tagger.tag(WORDS), tagger.probabilities(WORDS), tagger.score(WORDS)
    tagger.tag_text("Dr. Lee can't come. Why?", confidence=True)


def test_a_model_survives_saving_and_pickling(small, saved, tmp_path):
    for copy in Tagger.load(saved), pickle.loads(pickle.dumps(small)):
        assert copy.probabilities(WORDS) == small.probabilities(WORDS)
        copy.save(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_training_is_deterministic_however_the_corpus_arrives(corpora, tmp_path):
    corpus = read_corpus(corpora / "sample-train.conllu")
    Tagger.train(corpus).save(tmp_path / "streamed")
    Tagger.train(iter(list(corpus))).save(tmp_path / "listed")
    assert (tmp_path / "streamed").read_bytes() == (tmp_path / "listed").read_bytes()


def test_a_model_keeps_its_provenance_when_refined(small, saved, corpora):
    refined = Tagger.load(saved).refine(read_corpus(corpora / "sample.txt"), classes=False)
    assert refined.model.parameters.provenance == PROVENANCE


def test_a_newer_format_or_part_asks_for_an_upgrade(small, tmp_path):
    safetensors.numpy.save_file({}, tmp_path / "new", {"tagger": '{"format": 99}'})
    with pytest.raises(ModelError, match=r"format 99.*upgrade"):
        Tagger.load(tmp_path / "new")
    contents = model_file.contents_of(small.model.parameters)
    contents.arrays["parser.table"] = np.zeros(3)
    model_file.write(contents, tmp_path / "new")
    with pytest.raises(ModelError, match=r"parser.table.*upgrade"):
        Tagger.load(tmp_path / "new")


def test_a_file_can_share_parts_with_its_neighbour(small, saved, toy, tmp_path):
    other = small.with_lexicon({"wugs": ["NOUN"]})
    model_file.save(other.model.parameters, tmp_path / "other", sharing=saved)
    assert (tmp_path / "other").stat().st_size < saved.stat().st_size / 20
    Tagger.load(tmp_path / "other").save(tmp_path / "reloaded")
    other.save(tmp_path / "whole")
    assert (tmp_path / "reloaded").read_bytes() == (tmp_path / "whole").read_bytes()
    toy.save(saved)
    with pytest.raises(ModelError, match="model is not the file that it shares parts with"):
        Tagger.load(tmp_path / "other")
    saved.unlink()
    with pytest.raises(ModelError, match="shares parts with model, which must lie beside it"):
        Tagger.load(tmp_path / "other")


def test_damaged_bytes_are_refused(saved):
    content, rng = saved.read_bytes(), random.Random(0)
    header_end = 8 + int.from_bytes(content[:8], "little")
    for _ in range(150):
        at = rng.randrange(rng.choice([header_end - 8, len(content)]))
        flipped = content[:at] + bytes([content[at] ^ 1 << rng.randrange(5)]) + content[at + 1 :]
        saved.write_bytes(rng.choice([content[:at], flipped]))
        with pytest.raises(ModelError, match="model"):
            Tagger.load(saved)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_edited_models_work_or_are_refused(small, tmp_path):
    original, original_fields = model_file.contents_of(small.model.parameters)
    rng, refused = random.Random(0), 0
    for _ in range(400):
        arrays, fields = dict(original), json.loads(json.dumps(original_fields))
        name = rng.choice([*arrays, *fields])
        if name in fields:
            holder = fields
            if isinstance(fields[name], dict):
                holder, name = fields[name], rng.choice(list(fields[name]))
            holder[name] = rng.choice([None, -1, 0, 1, 1e9, float("nan"), "", "x", [], [1], {}])
        elif rng.random() < 0.3 or not len(arrays[name]):
            array = arrays[name]
            arrays[name] = rng.choice([array[1:], array[:0], array[None], array.astype(np.int16)])
        else:
            value = rng.choice([-3, -1, 0, 1, 17, 200, 2**31 - 1, np.nan, np.inf])
            array = arrays[name] = arrays[name].copy()
            array[rng.randrange(len(array))] = np.array(value).astype(array.dtype)
        model_file.write(Contents(arrays, fields), tmp_path / "edited")
        try:
            use(tmp_path / "edited")
        except TaggerError:
            refused += 1
    assert 100 < refused < 400


def test_an_interrupted_save_leaves_the_old_file(toy, saved, monkeypatch):
    before = saved.read_bytes()
    for fault, seen in [(KeyboardInterrupt, KeyboardInterrupt), (OSError(28, "full"), TaggerError)]:

        def fail(_, fault=fault):
            raise fault

        monkeypatch.setattr("os.fsync", fail)
        with pytest.raises(seen):
            toy.save(saved)
        assert saved.read_bytes() == before
        assert list(saved.parent.iterdir()) == [saved]
