"""The bundled models are pinned. Rebuilding them takes hours, so no test does."""

import hashlib
import lzma
import re
from pathlib import Path

import pytest

from tagger import Tagger, evaluate, read_corpus
from tagger.languages.named_models import locate

CHECKSUMS = {
    "en": "92f81f3c75faa8bc2702bebd52b0b15aa09baf00e5561f7b33483228730c68e5",
    "en-penn": "ee15234d2a31922f28d0fa134f316f63ec5ee1d2209133de4b99ad5f64585689",
}


@pytest.mark.parametrize("name", CHECKSUMS)
def test_the_files_are_the_measured_ones(name):
    assert hashlib.sha256(Path(locate(name)).read_bytes()).hexdigest() == CHECKSUMS[name]


@pytest.mark.parametrize(
    ("name", "preset", "column", "accuracy", "layers"),
    [
        ("en", None, "upos", 0.97371, {"lemma": 0.98044, "xpos": 0.96703, "feats": 0.97423}),
        ("en", "fast", "upos", 0.96206, {}),
        ("en-penn", None, "xpos", 0.96902, {}),
    ],
)
def test_accuracy_on_the_dev_split(name, preset, column, accuracy, layers, treebank):
    dev = read_corpus(treebank("en_ewt", "dev"), column=column)
    report = evaluate(Tagger.load(name, preset=preset), dev, layers=list(layers))
    assert report.accuracy == pytest.approx(accuracy, abs=1e-4)
    assert report.layers == pytest.approx(layers, abs=1e-4)


def test_everyday_sentences(english):
    """The tags in the file are model-labelled, and no model has learned from it."""
    failed = []
    for line in Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8").splitlines():
        marked = [token.partition("/")[::2] for token in line.split()]
        tagged = english.tag([word for word, _ in marked])
        if any(tag and tag != found for (_, tag), (_, found) in zip(marked, tagged, strict=True)):
            failed.append(line)
    assert len(failed) <= 5, failed


@pytest.mark.parametrize("name", CHECKSUMS)
def test_every_source_has_its_credit_in_the_notice(name):
    provenance = Tagger.load(name).model.parameters.provenance
    notice = " ".join(Path(locate(name)).with_name("NOTICE.md").read_text(encoding="utf-8").split())
    assert (provenance.language, provenance.licence) == ("en", "CC BY-SA 4.0")
    assert len(provenance.sources) == 38 and provenance.teacher in notice
    assert [source.name for source in provenance.sources if source.credit not in notice] == []


def test_the_names_of_one_source_are_not_shipped(english, data):
    """Nicknames are the private words that a chat log has most of."""
    files = sorted((data / "raw-english").glob("*.xz"))
    [chat] = [path for path in files if "irc" in path.name]
    names = set(
        re.findall(r"^([a-z]+\d+[a-z]*)[:,] ", lzma.decompress(chat.read_bytes()).decode(), re.M)
    )
    shipped = names & {*english.model.counts.words.strings()}
    others = b"".join(lzma.decompress(path.read_bytes()) for path in files if path != chat)
    assert len(names) > 100 and [name for name in shipped if name.encode() not in others] == []
