"""Models that a release has saved must open in every later one, and give the same answers."""

import gzip
import json
import runpy
from pathlib import Path

import pytest

from tagger import Tagger, read_corpus
from tagger.storage import model_file

HERE = Path(__file__).parent
WRITER = runpy.run_path(str(HERE / "write_models.py"))
answers, passage_answers = WRITER["answers"], WRITER["passage_answers"]
TAGGERS = [
    pytest.param(path, id=f"{path.parent.name}/{path.name}")
    for path in sorted(HERE.glob("format-*/*.tagger"))
]
SAVED = [
    pytest.param(record.with_name(name), rows, id=f"{record.parent.name}/{name}")
    for record in sorted(HERE.glob("format-*/answers.json"))
    for name, rows in json.loads(record.read_text()).items()
]


@pytest.mark.parametrize(("path", "rows"), SAVED)
def test_it_answers_as_it_did(path, rows):
    for (*labels, number), (*old_labels, old_number) in zip(answers(path), rows, strict=True):
        assert labels == old_labels
        assert number == pytest.approx(old_number, abs=1e-3)


@pytest.mark.parametrize("path", TAGGERS)
def test_it_splits_and_labels_many_scripts_as_it_did(path):
    pinned = json.loads(gzip.decompress(path.with_suffix(".json.gz").read_bytes()))
    found = passage_answers(path, pinned["sentences"])
    assert found["labels"] == pinned["labels"]
    assert found["confidences"] == pytest.approx(pinned["confidences"], abs=1e-3)
    assert found["sentences"] == pinned["sentences"]


@pytest.mark.parametrize("path", TAGGERS)
def test_it_can_be_saved_and_refined(path, corpora, tmp_path):
    Tagger.load(path).save(tmp_path / "saved")
    assert answers(tmp_path / "saved") == answers(path)
    refined = Tagger.load(path).refine(read_corpus(corpora / "sample.txt"), classes=False)
    refined.save(tmp_path / "refined")
    reopened = model_file.load(tmp_path / "refined")
    assert model_file.fingerprint(reopened) == model_file.fingerprint(refined.model.parameters)
    assert reopened.counts.words.strings() == refined.model.counts.words.strings()
