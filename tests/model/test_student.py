"""The compiled student, with random weights, against the same arithmetic in NumPy."""

import pickle
import random

import numpy as np
import pytest

from tagger import Tagger, TaggerError, read_corpus
from tagger.corpus.batch import Spans
from tagger.errors import ModelError
from tagger.model.rescorers.student.instruction_sets import available
from tagger.model.rescorers.student.weights import (
    DOUBT,
    STEPS_PER_NAT,
    AnalysisHead,
    Dense,
    StudentWeights,
)
from tagger.model.rescorers.student.word_features import key_table, keys_of
from tagger.storage import model_file
from tagger.storage.parts import Contents

WORDS = ["The", "old", "ferrying", "wugs", "ca", "n't", "Blick", "re-run", "café", "👍", "."]


@pytest.fixture(scope="module")
def sentences(corpora):
    return [[word for word, _ in s] for s in read_corpus(corpora / "sample-test.conllu")]


@pytest.fixture(scope="module")
def plain(corpora):
    return Tagger.train(read_corpus(corpora / "sample-train.conllu"))


def dense(outputs, inputs):
    rng = np.random.default_rng([outputs, inputs])
    weights = rng.integers(-128, 128, (outputs, inputs), np.int8)
    biases = rng.integers(-9000, 9000, outputs) - 80 * weights.sum(axis=1)
    return Dense(weights, biases.astype(np.int32), rng.integers(0, 45_000, outputs, np.int32))


@pytest.fixture(scope="module", params=[(64, 128), (128, 64)], ids=str)
def parameters(plain, request):
    (width, units), rng = request.param, np.random.default_rng(0)
    plain = plain.model.parameters
    keys = np.unique(keys_of(plain.counts.words, key_table(np.zeros(0, np.int64))))
    keys = keys[keys != 0]

    tags = len(plain.counts.tags)
    student = StudentWeights(
        keys,
        rng.integers(-30, 30, (len(keys) + 1, width), np.int8),
        dense(4 * width, width),
        dense(tags, 4 * width),
        dense(units, 4 * width),
        dense(tags, units),
    )
    settings = plain.settings._replace(
        chain_power=0.2, network_power=0.9, confidence_power=1, ready_words=100
    )
    return plain._replace(student=student, settings=settings)


def apply(layer, inputs):
    return (inputs @ layer.weights.T.astype(np.int64) + layer.biases) * layer.scales >> 24


def expected_contexts(student, words):
    row_of = {key: row for row, key in enumerate(student.keys.tolist())}
    table = student.table.astype(np.int64)
    sums = []
    for keys in keys_of(Spans.of(words), key_table(student.keys)).tolist():
        used = keys[:2] + keys[4:] if keys[0] in row_of else keys
        sums.append(table[[row_of[key] for key in used if key in row_of]].sum(axis=0))
    vectors = (np.array([table[-1], *sums, table[-1]]) + 128).clip(0, 255)
    before, own, after, gates = np.hsplit(apply(student.projection, vectors).clip(-128, 127), 4)
    mixed = (before[:-2] + own[1:-1] + after[2:]).clip(0, 255)
    keep = (256 / (1 + np.exp(-gates[1:-1] / 16))).round().clip(max=255).astype(np.int64)

    def averages(order):
        average, seen = np.zeros_like(mixed[0]), np.zeros_like(mixed)
        for word in order:
            seen[word] = average + 128 >> 8
            average = (average * keep[word] >> 8) + mixed[word] * (256 - keep[word])
        return seen

    order = range(len(words))
    return np.hstack([vectors[1:-1], mixed, averages(order), averages(reversed(order))])


def expected_scores(student, words, head=None, units=slice(None)):
    """[word, unit], in steps."""
    contexts, head = expected_contexts(student, words), head or student
    first = apply(head.first_scores, contexts)[:, units]
    second = apply(head.second_scores, apply(student.hidden, contexts).clip(0, 255))[:, units]
    lead = np.diff(np.sort(first)[:, -2:])
    return first + second * (lead < DOUBT * STEPS_PER_NAT), lead < DOUBT * STEPS_PER_NAT


@pytest.mark.parametrize("instruction_set", available())
def test_every_build_gives_the_exact_scores(parameters, sentences, instruction_set, monkeypatch):
    monkeypatch.setenv("TAGGER_INSTRUCTION_SET", instruction_set)
    # With no transitions and no pruning, the posteriors are the student's own softmax.
    settings = parameters.settings._replace(chain_power=0, network_power=1)
    tagger = Tagger(parameters._replace(settings=settings)).without_pruning()
    doubts = []
    for words in [WORDS, ["x"], *sentences]:
        scores, doubtful = expected_scores(parameters.student, words)
        shares = np.exp((scores - scores.max(axis=1, keepdims=True)) / STEPS_PER_NAT)
        found = [[word.get(tag, 0) for tag in tagger.tags] for word in tagger.probabilities(words)]
        assert found == pytest.approx(shares / shares.sum(axis=1, keepdims=True), abs=1e-9)
        doubts += [*doubtful]
    assert 0.02 < np.mean(doubts) < 0.98


def test_the_student_chooses_among_the_analyses_of_each_tag(parameters, sentences, tmp_path):
    student, rng, tags = parameters.student, random.Random(0), parameters.counts.tags
    # Any layers will do, if their tags are the model's. The first tag's are left to the classifier.
    rows = [f"1\tw\t_\t{tag}\t{tag}{k}\t_\t_\t_\t_\t_\n\n" for tag in tags for k in range(4)]
    (tmp_path / "fine.conllu").write_text("".join(rows), encoding="utf-8")
    layers = Tagger.train(read_corpus(tmp_path / "fine.conllu")).model.parameters.layers
    assert layers.tags == tags
    values = layers.morphologies[0].values.strings()
    analyses = np.array([row for row in range(4, len(values)) if row % 4 != 2], np.int32)
    inputs = student.first_scores.weights.shape[1], student.second_scores.weights.shape[1]
    head = AnalysisHead(analyses, *(dense(len(analyses), each) for each in inputs))
    alone = Tagger(parameters._replace(layers=layers))
    student = student._replace(analysis_head=head)
    Tagger(parameters._replace(layers=layers, student=student)).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    sample = [WORDS, *rng.sample(sentences, 8)]
    for words, tokens in zip(sample, tagger.annotate_sents(sample), strict=True):
        assert tokens == tagger.annotate(words)
        for at, token in enumerate(tokens):
            assert token.xpos.startswith(token.tag)
            if (units := analyses // 4 == tags.index(token.tag)).any():
                scores, _ = expected_scores(student, words, head, units)
                assert token.xpos == values[analyses[units][scores[at].argmax()]]
    assert tagger.annotate_sents(sample) != alone.annotate_sents(sample)
    kept = tagger.tag(WORDS)
    assert tagger.annotate(kept, keep_tags=True) == alone.annotate(kept, keep_tags=True)
    long = WORDS * 100
    assert tagger.annotate(long)[-76:] == tagger.annotate_sents([long])[0][-76:]


def test_an_unknown_instruction_set_is_refused(parameters, monkeypatch):
    monkeypatch.setenv("TAGGER_INSTRUCTION_SET", "abacus")
    with pytest.raises(TaggerError, match=r"abacus.*baseline"):
        Tagger(parameters)


def test_every_way_to_tag_agrees(parameters, sentences, tmp_path):
    tagger = Tagger(parameters)
    # One is longer than a stretch, and has more new words than the cache holds.
    sentences = [*sentences, [], [f"w{number}" for number in range(40_000)], WORDS]
    expected = [tagger.tag(words) for words in sentences]
    tagger.save(tmp_path / "model")
    for copy in Tagger.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger)):
        assert copy.tag_sents(sentences[::-1], jobs=2) == expected[::-1]
    assert [(token.text, token.tag) for token in tagger.annotate(WORDS)] == expected[-1]
    assert tagger.tag(["wasn’t"])[0][1] == tagger.tag(["wasn't"])[0][1]


def test_the_fast_preset_is_the_hmm_alone(parameters, plain, sentences, tmp_path):
    Tagger(parameters).save(tmp_path / "model")
    fast = Tagger.load(tmp_path / "model", preset="fast")
    assert fast.tag_sents(sentences) == plain.tag_sents(sentences)
    assert fast.probabilities(WORDS) == plain.probabilities(WORDS)
    assert Tagger.load(tmp_path / "model").tag_sents(sentences) != plain.tag_sents(sentences)
    plain.save(tmp_path / "model")
    with pytest.raises(TaggerError, match="only the fast preset"):
        Tagger.load(tmp_path / "model", preset="accurate")


def test_constraints_explanations_and_refinement(parameters, sentences, corpora):
    tagger = Tagger(parameters)
    assert tagger.with_lexicon({"wugs": ["INTJ"]}).probabilities(WORDS)[3] == pytest.approx(
        {"INTJ": 1}
    )
    kept = tagger.probabilities([("The", "VERB"), *WORDS[1:]], keep_tags=True)
    assert kept[0] == {"VERB": pytest.approx(1)}
    assert [*tagger.explain(WORDS).best.tags] == [tag for _, tag in tagger.tag(WORDS)]
    refined = tagger.refine(read_corpus(corpora / "sample.txt"))
    assert refined.model.parameters.student is parameters.student
    assert refined.tag_sents(sentences) != Tagger(parameters._replace(student=None)).tag_sents(
        sentences
    )
    assert tagger.score(WORDS) < 0


def test_edited_students_work_or_are_refused(parameters, tmp_path):
    original, fields = model_file.contents_of(parameters)
    names = [name for name in original if name.startswith("student.")]
    rng, refused = random.Random(0), 0
    for _ in range(60):
        arrays, name = dict(original), rng.choice(names)
        array = arrays[name]
        extreme = np.full_like(array, rng.choice([np.iinfo(array.dtype).min, 127, 0]))
        arrays[name] = np.ascontiguousarray(rng.choice([array[1:], array[..., 1:], extreme]))
        model_file.write(Contents(arrays, fields), tmp_path / "edited")
        try:
            probabilities = Tagger.load(tmp_path / "edited").probabilities(WORDS)
        except ModelError:
            refused += 1
        else:
            assert all(0 < sum(word.values()) <= 1 + 1e-9 for word in probabilities)
    assert 20 < refused < 60
