"""No model file that loads can crash or hang the kernels, and large inputs take little memory."""

import random
import tracemalloc
from functools import partial

import numpy as np
import pytest

from tagger import Tagger, TaggerError, read_corpus
from tagger.corpus.batch import Batch, Spans
from tagger.decoding import tagging
from tagger.decoding.tagging import Request
from tagger.errors import ModelError
from tagger.model.rescorers.network.weights import Trait
from tagger.model.settings import Settings
from tagger.storage import model_file

WORDS = ["The", "old", "wugs", "ca", "n't", "the", "the", "Blick", "of", ".", ".", "."]


@pytest.fixture(scope="module", params=["fast", "accurate"])
def small(corpora, request):
    corpus = read_corpus(corpora / "sample-train.conllu")
    return Tagger.train(corpus, preset=request.param, layers="none")


def reopened(tagger, path, changes):
    contents = model_file.contents_of(tagger.model.parameters)
    for name, value in changes.items():
        if name in contents.arrays:
            contents.arrays[name] = np.full_like(contents.arrays[name], value)
        else:
            contents.values[name] = value
    model_file.write(contents, path)
    return Tagger.load(path)


def peak_megabytes(work, *arguments):
    tracemalloc.start()
    try:
        work(*arguments)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("count", [0, 1e-300, 1e15])
@pytest.mark.parametrize("backoff", [1e-3, 7, 999_999])
def test_extreme_counts_still_give_probabilities(small, tmp_path, count, backoff):
    changes = {"counts.trigrams.counts": count, "counts.word_tags.counts": count}
    tagger = reopened(small, tmp_path / "model", changes | {"settings.backoff": backoff})
    assert [word for word, _ in tagger.tag(WORDS, decoder="posterior")] == WORDS
    assert all(0 < sum(shares.values()) < 1.001 for shares in tagger.probabilities(WORDS))
    assert -np.inf < tagger.score(WORDS) < 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("guesser_passes", value) for value in (999_999, 0.5, 0)],
        *[("order", value) for value in (True, 2.0, 3)],
        ("guesser_rate", 1e5),
        ("max_candidates", 0),
        ("beam", float("nan")),
    ],
)
def test_bad_settings_are_refused(toy, tmp_path, name, value):
    with pytest.raises(ModelError, match=name):
        reopened(toy, tmp_path / "model", {f"settings.{name}": value})


@pytest.mark.parametrize("order", [True, 2.0, "2", 3])
def test_a_bad_order_is_refused(order):
    with pytest.raises(TaggerError, match="order must be 1 or 2"):
        Tagger.train([[("a", "X")]], order=order)


def test_a_numpy_order_can_be_saved(tmp_path):
    Tagger.train([[("a", "X")]], order=np.int64(1)).save(tmp_path / "model")
    assert Tagger.load(tmp_path / "model").tag(["a"]) == [("a", "X")]


def test_scoring_a_line_of_unknown_words_keeps_no_trellis(small):
    assert peak_megabytes(small.score, [f"zq{i}" for i in range(50_000)]) < 100


def test_tags_that_are_all_alike_do_not_fill_the_lattice(tmp_path):
    tagger = Tagger.train([[(f"w{i}", f"T{i}")] for i in range(500)])
    flat = reopened(tagger, tmp_path / "model", {"guesser.table": 0, "guesser.bias": 0})
    assert 1 < len(flat.probabilities(["new", "words"])[0]) <= 96


def test_refining_with_the_most_tags(monkeypatch):
    # Further passes would add only time.
    monkeypatch.setattr("tagger.training.supervised.Settings", partial(Settings, guesser_passes=1))
    rng = random.Random(0)
    pairs = [(f"w{rng.randrange(5000)}x{i % 4000}", f"T{i % 4000}") for i in range(6000)]
    tagger = Tagger.train([pairs[at : at + 20] for at in range(0, 6000, 20)])
    raw = [[f"w{rng.randrange(9000)}" for _ in range(20)] for _ in range(300)]
    assert peak_megabytes(lambda: tagger.refine(raw, iterations=1)) < 1000


@pytest.mark.parametrize("asked", [Request(), Request(alternatives=2)])
def test_windows_give_the_answers_of_the_whole_sentence(small, corpora, monkeypatch, asked):
    words = [word for s in read_corpus(corpora / "sample-test.conllu") for word, _ in s]
    batch = Batch(Spans.of(words), np.int32([0, 5, 5, len(words) - 9, len(words)]))
    if network := (parameters := small.model.parameters).network:
        # The traits of a sentence, such as its last word, are those of the window.
        local = network.templates[network.templates[:, :, 0].max(axis=1) < Trait.CAPITALS]
        small = Tagger(parameters._replace(network=network._replace(templates=local)))
    whole = small.tag_batch(batch, asked)
    monkeypatch.setattr(tagging, "WINDOW", 50)
    monkeypatch.setattr(tagging, "MARGIN", 25)
    parts = small.tag_batch(batch, asked)
    assert len(words) > 150
    for name in tagging.PER_WORD:
        if getattr(whole, name) is not None:
            np.testing.assert_allclose(getattr(parts, name), getattr(whole, name), atol=1e-6)
