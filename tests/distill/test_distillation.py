"""Real distillations, with a small encoder from the Hugging Face hub. They need the extra."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tagger import Tagger, TaggerError, evaluate, read_corpus
from tagger.cli.app import run
from tagger.corpus.batch import IndexedCorpus, IndexedLayer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tagger.training.distill import distillation, optimization, student_training  # noqa: E402
from tagger.training.distill.assembly import (  # noqa: E402
    TrainingText,
    common_analyses,
    estimate_hmm,
    estimate_layers,
    with_student,
)
from tagger.training.distill.labelling import TAG, Labelled, Labeller, sentences_of  # noqa: E402
from tagger.training.distill.student import Contexts  # noqa: E402
from tagger.training.distill.teacher import Teacher  # noqa: E402

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Stop(Exception):
    pass


@pytest.fixture(scope="module")
def gold(corpora):
    return list(read_corpus(corpora / "sample-train.conllu"))


@pytest.fixture(scope="module")
def raw(corpora):
    return [[word for word, _ in s] for s in read_corpus(corpora / "sample-test.conllu")]


@pytest.fixture(scope="module")
def ignorant(tmp_path_factory):
    """An untrained encoder that reads every word as the same piece."""
    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"]
    transformers.BertTokenizer({piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_attention_heads": 1, "intermediate_size": 16}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=1, max_position_embeddings=64, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def test_a_real_encoder_beats_refine(treebank, tmp_path, capfd):
    train = list(read_corpus(treebank("en_ewt", "train")))
    seed, raw = train[::125], [[word for word, _ in s] for s in train[1::12]]
    found = []
    distilled = Tagger.distill(raw, seed, teacher=SMALL_ENCODER, on_comparison=found.append)
    dev = read_corpus(treebank("en_ewt", "dev"))
    assert found[0].winner == "student" and distilled.layers == ("lemma", "xpos", "feats")
    assert (
        evaluate(distilled, dev).accuracy > evaluate(Tagger.train(seed).refine(raw), dev).accuracy
    )
    distilled.save(tmp_path / "model")
    script = (
        "import sys, tagger; sys.modules['torch'] = sys.modules['transformers'] = None; "
        "print(tagger.Tagger.load(sys.argv[1]).tag(['the'])[0][1])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"]) == b"DET\n"


def test_a_teacher_that_knows_nothing_loses(ignorant, corpora, gold, tmp_path, capfd):
    sample, model = corpora / "sample-train.conllu", tmp_path / "model"
    arguments = corpora / "sample.txt", "--gold", sample, "--teacher", ignorant, "-o", model
    assert run(["distill", *map(str, arguments)]) == 0
    said = capfd.readouterr().err
    assert all(part in said for part in ["plain HMM", "teacher", "left", "student did no better"])
    assert Tagger.load(model).model.parameters.provenance.teacher is None
    test = read_corpus(corpora / "sample-test.conllu")
    assert (
        evaluate(Tagger.load(model), test).accuracy
        > evaluate(Tagger.train(gold), test).accuracy - 0.02
    )


def test_a_stopped_run_goes_on_and_changed_inputs_are_noticed(
    ignorant, gold, raw, tmp_path, monkeypatch
):
    monkeypatch.setattr(optimization, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(distillation, "MIN_STUDENT_TOKENS", 0)
    monkeypatch.setattr(student_training, "PASSES", 4)
    gold = [[(word, tag if i % 4 else None) for i, (word, tag) in enumerate(s)] for s in gold[:30]]

    def attempt(raw, gold, work, stop_at=None):
        firsts, found = {}, []

        def listen(progress):
            firsts.setdefault(progress.stage, progress.done)
            if progress[:2] == stop_at:
                raise Stop

        options = {"teacher": ignorant, "work": work, "on_comparison": found.append}
        Tagger.distill(raw, gold, on_progress=listen, **options)
        return firsts, found

    teaching, labelling, studying = (
        "Training the teacher",
        "Labelling the raw text",
        "Training the student",
    )
    _, unbroken = attempt(raw, gold, None)
    for stop_at in (teaching, 5), (studying, 2):
        with pytest.raises(Stop):
            attempt(raw, gold, tmp_path, stop_at)
    firsts, resumed = attempt(raw, gold, tmp_path)
    assert resumed == unbroken and firsts[studying] == 2 and not {teaching, labelling} & {*firsts}
    firsts, _ = attempt(raw[1:], gold, tmp_path)
    assert firsts[teaching] > 5 and labelling in firsts and firsts[studying] == 0
    assert attempt(raw, gold[1:], tmp_path)[0][teaching] == 0


def test_each_word_of_a_long_sentence_is_read_once_from_its_own_pieces(ignorant):
    teacher = Teacher(str(ignorant), {TAG: 2})
    rng = np.random.default_rng(0)
    sentences = [[",".join("a" * rng.integers(1, 9)) for _ in range(n)] for n in (1, 500, 3)]
    sentences[1][7] = "\N{ZERO WIDTH SPACE}"
    words = [word for sentence in sentences for word in sentence]
    pieces, windows = teacher._pieces(words), list(teacher._windows(sentences))
    assert [word for window in windows for word in window.words] == list(range(len(words)))
    for window in windows:
        assert len(window.pieces) <= 64
        for word, first, stop in zip(window.words, window.bounds, window.bounds[1:], strict=False):
            assert window.pieces[first:stop] == pieces[words[word]] != []
    probabilities = teacher.label(sentences, lambda _: None)[TAG].probabilities
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=0.01)


def test_the_compiled_student_agrees_with_pytorch(ignorant, treebank, monkeypatch):
    monkeypatch.setattr(student_training, "PASSES", 8)
    monkeypatch.setattr(student_training, "LABELS_PER_STEP", 1000)
    corpus, plain = distillation.read_gold(read_corpus(treebank("en_ewt", "dev")), None)
    labeller = Labeller(str(ignorant), corpus, None, print, (TAG, "xpos", "feats"))
    labelled = labeller.label_after(corpus, [], 0)
    # Half of the gold stands in for a teacher's labels, and rare words are private.
    text = TrainingText.of(labelled, 1000, np.bincount(corpus.word_ids) > 2)
    trainer = student_training.train_student(text, None, lambda _: None)
    parameters = with_student(estimate_hmm(text, plain), trainer.quantized())
    settings = parameters.settings._replace(chain_power=0)
    tagger = Tagger(parameters._replace(settings=settings)).without_pruning()
    corpus = text.labelled.corpus
    tagged = tagger.tag_sents(sentences_of(corpus))
    compiled = np.array([tagger.tags.index(tag) for sentence in tagged for _, tag in sentence])
    floating = trainer.tags(sentences_of(corpus))
    assert np.mean(floating == corpus.tag_ids) > 0.9
    assert np.mean(compiled == floating) > 0.996
    layers = estimate_layers(text, corpus.layers)
    student = trainer.quantized(TAG, common_analyses(text, layers.morphologies[0]))
    with_heads = Tagger(parameters._replace(student=student, layers=layers))
    scores = evaluate(with_heads, read_corpus(treebank("en_ewt", "dev"))).layers
    assert scores["xpos"] > 0.88 and scores["feats"] > 0.85
    private = set(corpus.words[text.public_words :])
    assert private and private.isdisjoint(parameters.counts.words.strings())


def test_a_teacher_s_lemma_that_is_no_word_is_not_remembered():
    words = "go see run walked talked attract attracted sing sang".split()  # noqa: SIM905
    lemmas = "go see run walk talk attract attracte sing sing".split()  # noqa: SIM905
    ids = np.arange(len(words), dtype=np.int32)
    spelled, lemma_ids = np.unique(lemmas, return_inverse=True)
    layers = {"lemma": IndexedLayer(spelled.tolist(), lemma_ids.astype(np.int32))}
    corpus = IndexedCorpus(words, ["VERB"], ids, 0 * ids, np.arange(10), layers=layers)
    text = TrainingText(Labelled(corpus, {}), gold_sentences=5, public_words=9)
    plain = Tagger.train([[("walked", "VERB")]]).model.parameters
    tagger = Tagger(plain._replace(layers=estimate_layers(text, ["lemma"])))
    assert [token.lemma for token in tagger.annotate(["attracted", "sang"])] == ["attract", "sing"]


def test_the_contexts_have_the_right_gradients():
    rng = np.random.default_rng(0)
    vectors, projected = (
        torch.tensor(rng.normal(size=(8, 2, n)), requires_grad=True) for n in (2, 8)
    )
    inside = torch.tensor(rng.random((6, 2, 1)) < 0.8).double()
    assert torch.autograd.gradcheck(Contexts.apply, (vectors, projected, inside))


def test_a_repository_s_own_code_is_never_run(gold, raw, tmp_path):
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(TaggerError, match="cannot be the teacher"):
        Tagger.distill(raw, gold, teacher=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_wrong_inputs_are_named(gold, raw, ignorant, tmp_path):
    with pytest.raises(TaggerError, match="no such folder"):
        Tagger.distill(raw, gold, teacher=tmp_path / "typo")
    with pytest.raises(TaggerError, match="tags in 2 sentences"):
        Tagger.distill(raw, gold[:2], teacher=ignorant)
    with pytest.raises(TaggerError, match="no sentences"):
        Tagger.distill([], gold, teacher=ignorant)


def without_tokenizer(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()


def with_renamed_weights(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {f"other.{i}": w for i, w in enumerate(weights.values())}, folder / "model.safetensors"
    )


def with_settings(**settings):
    def change(folder):
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        (folder / "config.json").write_text(json.dumps(config | settings), encoding="utf-8")

    return change


def with_network(kind, **settings):
    def change(folder):
        config = transformers.AutoConfig.for_model(kind, **settings)
        transformers.AutoModel.from_config(config).save_pretrained(folder)

    return change


TINY = {"hidden_size": 16, "num_attention_heads": 1, "num_hidden_layers": 1, "vocab_size": 6}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (without_tokenizer, "no tokenizer files"),
        (with_renamed_weights, "weights did not load"),
        (with_settings(intermediate_size=32), "weights did not load"),
        (with_settings(max_position_embeddings=12), "no usable window"),
        (with_settings(is_decoder=True), "not an encoder"),
        (with_network("xlnet", d_model=16, n_head=1, n_layer=1, vocab_size=6), "no usable window"),
        (with_network("gpt2", **TINY), "not an encoder"),
        (with_network("t5", d_model=8, d_ff=8, num_layers=1, vocab_size=6), "not an encoder"),
        (with_network("canine", **TINY), "no table of word pieces"),
        (with_network("bert", **TINY | {"vocab_size": 4}), "tokenizer has 6 pieces"),
    ],
)
def test_a_teacher_that_cannot_work_is_refused_untrained(
    damage, cause, ignorant, gold, raw, tmp_path
):
    damage(folder := shutil.copytree(ignorant, tmp_path / "encoder"))
    stages = []
    with pytest.raises(TaggerError, match=f"cannot be the teacher.*{cause}"):
        Tagger.distill(raw, gold, teacher=folder, on_progress=lambda at: stages.append(at.stage))
    assert not [stage for stage in stages if stage.startswith("Training")]


def test_apple_s_gpu_and_arm_s_bfloat16_are_used(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"bf16": True})
    assert optimization.best_device().type == "mps"
    assert optimization.has_bfloat16(torch.device("cpu"))
    assert not optimization.has_bfloat16(torch.device("mps"))
