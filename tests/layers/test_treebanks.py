"""The layers of real treebanks, against the tools of Universal Dependencies."""

import io
import subprocess
import sys

import conllu
import pytest

from tagger import Tagger, evaluate, read_corpus


@pytest.fixture(scope="module", params=[("fr_sequoia", 0.985, 0.965), ("tr_imst", 0.94, 0.88)])
def case(request, data):
    name, *floors = request.param
    train, dev = (read_corpus(data / "ud" / name, split=split) for split in ("train", "dev"))
    return name[:2], train, dev, Tagger.train(train), floors


def test_accuracy(case):
    _, _, dev, tagger, (lemma, feats) = case
    scores = evaluate(tagger, dev).layers
    assert scores["lemma"] > lemma
    assert scores["feats"] > feats


def test_features_agree_with_their_tags_and_pass_the_validator(case, tmp_path):
    pytest.importorskip("udtools")
    language, train, dev, tagger, _ = case
    tagger.tag_files(dev, output := io.BytesIO(), layers="all")
    seen = {
        (tag, xpos or None, feats if feats != "_" else None)
        for sentence in train
        for (_, tag), xpos, feats in zip(
            sentence,
            sentence.layers.get("xpos", [None] * len(sentence)),
            sentence.layers.get("feats", [None] * len(sentence)),
            strict=True,
        )
    }
    lines = [line.split("\t") for line in output.getvalue().decode().splitlines()]
    words = [cells[3:6] for cells in lines if cells[0].isdigit()]
    assert {tuple(None if cell == "_" else cell for cell in word) for word in words} <= seen

    sentences = conllu.parse(output.getvalue().decode())[:150]
    path = tmp_path / "tagged.conllu"
    path.write_text("".join(sentence.serialize() for sentence in sentences), encoding="utf-8")
    command = [sys.executable, "-m", "udtools.cli", "--lang", language, "--level", "4"]
    done = subprocess.run([*command, "--max-err", "0", path], capture_output=True, text=True)
    assert "PASSED" in done.stderr or "FAILED" in done.stderr
    # The checks of `goeswith` compare the features with the tree, which is not ours.
    faults = [line for line in done.stderr.splitlines() if " MORPHO " in line.upper()]
    assert [line for line in faults if "goeswith" not in line] == []
