import itertools
import math
import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tagger import Tagger, TaggerError, evaluate, read_corpus
from tagger.corpus.batch import Spans
from tagger.decoding.decoder import Decoder
from tagger.model.rescorers.network.context import WIDTH, Context
from tagger.model.rescorers.network.weights import NEVER_SURE
from tagger.training import network as training
from tagger.training.backpropagation import NetworkTrainer, TokenExamples


@pytest.fixture(scope="module")
def train(corpora):
    return list(read_corpus(corpora / "sample-train.conllu"))


@pytest.fixture(scope="module")
def sentences(corpora):
    return [[word for word, _ in s] for s in read_corpus(corpora / "sample-test.conllu")]


@pytest.fixture(scope="module")
def accurate(train):
    return Tagger.train(train, preset="accurate")


def lattice_of(tagger, words):
    lattice, _ = Decoder(tagger.model).fill(Spans.of(words), np.array([0, len(words)], np.int32))
    return lattice.columns()


def test_it_reads_a_clue_that_no_hmm_can():
    """The word two places on decides the tag, and every word in between has one tag."""
    rng = random.Random(0)

    def sentence():
        clue = rng.randrange(2)
        filler = f"w{rng.randrange(300)}"
        return [("bank", "AB"[clue]), (filler, "X"), (["river", "money"][clue], "X")]

    train, test = [sentence() for _ in range(1500)], [sentence() for _ in range(100)]
    assert evaluate(Tagger.train(train), test).accuracy < 0.9
    assert evaluate(Tagger.train(train, preset="accurate"), test).accuracy == 1


def never_sure(tagger):
    parameters = tagger.model.parameters
    return Tagger(parameters._replace(network=parameters.network._replace(sure_lead=NEVER_SURE)))


def test_dropped_candidates_leave_the_tags_and_come_off_the_confidence(accurate, sentences):
    thorough, words = never_sure(accurate), [*itertools.chain(*sentences)]
    assert len(lattice_of(accurate, words).labels) < len(lattice_of(thorough, words).labels)
    ours, theirs = (each.annotate(words, confidence=True) for each in (accurate, thorough))
    assert sum(a.tag != b.tag for a, b in zip(ours, theirs, strict=True)) < 0.01 * len(words)
    widths = [np.diff(lattice_of(each, words).bounds) for each in (accurate, thorough)]
    assert all(ours[at].confidence < 1 for at in np.flatnonzero(widths[0] < widths[1]))
    assert {*np.diff(lattice_of(accurate.without_pruning(), words).bounds)} == {len(accurate.tags)}


def test_emissions_follow_the_formula(accurate, sentences):
    accurate = never_sure(accurate)
    model = accurate.model
    templates, table, vectors, least_doubt, _ = model.parameters.network
    table = table.astype(float)
    settings, priors = model.parameters.settings, model.emission_tables.state_priors
    words = [word for word in itertools.chain(*sentences) if word in model.counts.words.strings()]
    sizes, rows = Context(model.context_tables, templates, len(table)).of_corpus(
        model.vocabulary.words.number(Spans.of(words)),
        np.array([0, len(words)]),
        np.ones(len(words), np.uint8),
        model.known_columns,
    )
    bounds, states, plain = lattice_of(Tagger(model.parameters._replace(network=None)), words)
    rescored = lattice_of(accurate, words).weights
    assert len(words) > 64 and len(states) > len(words)
    for a, b, features in zip(bounds, bounds[1:], np.split(rows, np.cumsum(sizes)), strict=False):
        scores = vectors[model.tag_of_state[states[a:b]]] @ table[features].sum(axis=0).clip(0)
        prior = priors[states[a:b]]
        shares = plain[a:b] * prior
        if 1 - shares.max() / shares.sum() < least_doubt:
            scores = np.log(shares)
        weights = shares**settings.word_power / prior**settings.chain_power
        weights *= np.exp(settings.network_power * scores)
        weights *= shares.sum() / (weights @ prior)
        assert rescored[a:b] == pytest.approx(weights, rel=1e-4)


@pytest.mark.parametrize("order", [1, 2])
def test_viterbi_finds_the_best_rescored_path(order):
    rng = random.Random(order)
    corpus = [[(rng.choice("abcd"), rng.choice("XYZ")) for _ in range(5)] for _ in range(40)]
    tagger = Tagger.train(corpus, preset="accurate", order=order).without_pruning()
    automaton, power = tagger.model.automaton, tagger.model.parameters.settings.chain_power
    for _ in range(20):
        words = rng.choices("abcde", k=rng.randint(1, 5))
        bounds, states, weights = lattice_of(tagger, words)
        scores = {}
        for path in itertools.product(*map(range, bounds, bounds[1:])):
            history, previous, score = automaton.start, automaton.edge, weights[[*path]].prod()
            for state in [*states[[*path]], automaton.edge]:
                score *= automaton.probability(history, previous, state) ** power
                history, previous = automaton.successor(previous, state), state
            scores[tuple(tagger.tags[automaton.groups[states[at]]] for at in path)] = score
        found = tuple(tag for _, tag in tagger.tag(words))
        assert scores[found] == pytest.approx(max(scores.values()), rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_backpropagation_learns_what_no_linear_model_can(seed):
    """The tag is the exclusive or of two features, each given six times to outlast dropout."""
    pairs = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 50)
    features = pairs.repeat(6, axis=1) + np.arange(1, 25, 2)
    rows = np.c_[np.zeros(200), features].astype(np.int32)
    tags, both = (pairs[:, 0] ^ pairs[:, 1]).astype(np.int32), np.tile(np.int32([0, 1]), 200)
    examples = TokenExamples(tags, 13 * np.arange(201), rows.ravel(), 2 * np.arange(201), both)
    table = np.zeros((25, WIDTH // 2), np.float32)
    table[0] = 0.1
    rng = np.random.default_rng(seed)
    vectors = rng.uniform(-0.3, 0.3, (2, WIDTH // 2)).astype(np.float32)
    trainer = NetworkTrainer(examples, np.zeros(0, bool), table, vectors)
    trainer.learn(rng.integers(200, size=20_000), np.linspace(1, 0, 20_000))
    assert ((table[rows].sum(axis=1).clip(0) @ vectors.T).argmax(axis=1) == tags).all()


def test_a_sentence_gets_the_same_tags_however_it_arrives(accurate, sentences):
    sentences = [*sentences, [], ["x"], [*itertools.chain(*sentences)], [""]]
    alone = [Tagger(accurate.model.parameters).tag(words) for words in sentences]
    assert accurate.tag_sents(sentences) == alone
    assert accurate.tag_sents(map(tuple, sentences)) == alone
    # The decoder gives up on these halfway, at the first item that is not a string.
    assert [accurate.tag([*w[:-1], *[(x, None) for x in w[-1:]]]) for w in sentences] == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(accurate.tag, sentences * 5)) == alone * 5


def test_equivalent_spellings_are_one_word(accurate):
    words = ["The", "café", "runs", "naïve", "tests"]
    decomposed = [unicodedata.normalize("NFD", word) for word in words]
    assert accurate.probabilities(decomposed) == accurate.probabilities(words)


def test_training_repeats_and_the_model_survives_storage(accurate, train, sentences, tmp_path):
    accurate.save(tmp_path / "first")
    Tagger.train(train, preset="accurate").save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    for copy in Tagger.load(tmp_path / "first"), pickle.loads(pickle.dumps(accurate)):
        assert [*map(copy.probabilities, sentences)] == [*map(accurate.probabilities, sentences)]


def test_lexicons_and_kept_tags_bind_the_network(accurate):
    words = ["The", "dog", "saw", "a", "wug"]
    listed = accurate.with_lexicon({"The": ["VERB"], "wug": ["ADV", "PRON"]})
    shares = listed.probabilities(words)
    assert set(shares[0]) == {"VERB"} and set(shares[4]) <= {"ADV", "PRON"}
    assert accurate.tag([*words[:3], ("a", "NOUN"), "wug"], keep_tags=True)[3] == ("a", "NOUN")


def test_refinement_keeps_the_network(accurate, sentences):
    refined = accurate.refine(sentences).model.parameters
    assert refined.expected_counts is not None
    assert np.array_equal(refined.network.table, accurate.model.parameters.network.table)


def test_sentence_probabilities_are_the_hmms(accurate, sentences):
    plain = Tagger(accurate.model.parameters._replace(network=None))
    assert accurate.score_sents(sentences) == plain.score_sents(sentences)


@pytest.mark.parametrize(
    "corpus",
    [
        [[("a", "X")]],
        [[("a", "X"), ("b", "Y")]],
        [[("c", None)], [("a", "X"), ("c", None)], [("c", None)], [("b", "Y")], [("c", None)]],
    ],
)
def test_the_smallest_corpora_train(corpus):
    tagger = Tagger.train(corpus, preset="accurate")
    assert tagger.tag(["a"]) == [("a", "X")]
    assert math.fsum(tagger.probabilities(["new", "a"])[0].values()) == pytest.approx(1)


def test_a_large_corpus_is_sampled(train, monkeypatch):
    monkeypatch.setattr(training, "MAX_EXAMPLES", 100)
    tagger = Tagger.train(train, preset="accurate")
    assert len(tagger.model.parameters.network.table) < 1024 + 6 * 150
    assert evaluate(tagger, train).accuracy > 0.95


def test_an_unknown_preset_names_the_choices(train):
    with pytest.raises(TaggerError, match="'best'; choose fast or accurate"):
        Tagger.train(train, preset="best")


def test_the_model_file_remembers_the_preset(cli, corpora, accurate, sentences, tmp_path):
    cli("train", corpora / "sample-train.conllu", "--preset", "accurate", "-o", tmp_path / "model")
    assert '"preset": "accurate"' in cli("info", tmp_path / "model", "--json").stdout
    text = "".join(" ".join(words) + "\n" for words in sentences)
    tagged = cli("tag", "-m", tmp_path / "model", "--from", "tokens", stdin=text).stdout
    assert tagged.split() == [f"{w}/{t}" for s in accurate.tag_sents(sentences) for w, t in s]


@pytest.mark.parametrize(("column", "size"), [("upos", 30), ("upos", None), ("upos+feats", None)])
def test_it_beats_the_default_on_a_treebank(treebank, column, size):
    train, dev = (
        list(read_corpus(treebank("hu_szeged", s), column=column)) for s in ("train", "dev")
    )
    fast, accurate = (
        evaluate(Tagger.train(train[:size], preset=p), dev) for p in ("fast", "accurate")
    )
    assert accurate.accuracy > fast.accuracy
