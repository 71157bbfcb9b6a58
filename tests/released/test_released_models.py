"""Models that a release has saved must open in every later one, and give the same answers."""

import json
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
answers = runpy.run_path(str(HERE / "write_models.py"))["answers"]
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
