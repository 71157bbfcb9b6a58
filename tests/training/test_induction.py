import math

import numpy as np
import pytest

from tagger import Tagger, TaggerError, evaluate, read_corpus
from tagger.reports.model_summary import summarise
from tagger.storage import model_file

WORDS = {
    "D": ["the", "a", "each"],
    "N": ["dog", "cat", "bird", "fish", "mouse", "horse"],
    "V": ["runs", "sleeps", "fish", "sings", "eats"],
}
LEXICON = {
    word: [tag for tag in WORDS if word in WORDS[tag]] for ws in WORDS.values() for word in ws
}


@pytest.fixture(scope="module")
def gold():
    rng = np.random.default_rng(0)
    patterns = rng.choice(["DNV", "DNVDN"], 300)
    return [[(str(rng.choice(WORDS[tag])), tag) for tag in pattern] for pattern in patterns]


def tags(tagger, text):
    return [tag for _, tag in tagger.tag(text.split())]


def checksum(tagger):
    return model_file.fingerprint(tagger.model.parameters)


@pytest.mark.parametrize("seed", range(3))
def test_two_states_tell_p_from_q(seed):
    found = tags(Tagger.induce("p q p q p q", states=2, seed=seed), "p q p q p q")
    assert found == found[:2] * 3 and sorted(found[:2]) == ["C1", "C2"]


def test_states_recover_a_grammar(gold):
    tagger = Tagger.induce(iter(gold), states=3)
    typical = tagger.typical_words()
    assert {frozenset(words) - {"fish"} for words in typical.values()} == {
        frozenset(words) - {"fish"} for words in WORDS.values()
    }
    assert tags(tagger, "the wug sings") == tags(tagger, "a dog runs")


def test_the_seed_decides_the_model(corpora):
    raw = read_corpus(corpora / "sample-train.conllu")
    models = [
        Tagger.induce(raw, states=5, seed=seed, jobs=j) for seed, j in [(1, 1), (1, 2), (2, 1)]
    ]
    assert checksum(models[0]) == checksum(models[1]) != checksum(models[2])


def test_a_lexicon_with_gaps_and_freak_tags(gold):
    lexicon = {**LEXICON, "the": ["D", "N", "V"], "some": "D"}
    del lexicon["horse"], lexicon["eats"]
    tagger = Tagger.induce(gold, lexicon=lexicon)
    assert evaluate(tagger, gold).accuracy == 1
    assert tags(tagger, "some") == ["D"] and tags(tagger, "The wug sings") == ["D", "N", "V"]


@pytest.mark.parametrize("options", [{"states": 1}, {"states": 6}, {"lexicon": LEXICON}])
def test_fifty_rounds_then_saving_and_refining(gold, tmp_path, options):
    rounds = []
    tagger = Tagger.induce(gold, iterations=50, on_round=rounds.append, **options)
    likelihoods = [each.log_likelihood for each in rounds]
    assert len(rounds) == 51 and all(map(math.isfinite, likelihoods))
    assert likelihoods[-1] >= likelihoods[0]
    tagger.refine([["the", "wug", "sings"]]).save(tmp_path / "model")
    refined = Tagger.load(tmp_path / "model")
    assert refined.tag_sents(gold[:20]) == tagger.tag_sents(gold[:20])
    assert math.isfinite(refined.score(["the", "wug", "blick"]))
    facts = summarise(refined.model.parameters)
    assert (facts["tokens"], facts["raw_tokens"]) == (0, sum(map(len, gold)) + 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either"),
        ({"states": 2, "lexicon": LEXICON}, "either"),
        ({"states": 0}, "from 1 to"),
        ({"states": 2.5}, "from 1 to"),
        ({"states": 3}, "too few"),
        ({"states": 2, "seed": -1}, "seed"),
        ({"lexicon": {}}, "must list"),
        ({"lexicon": {"p": "P", "q": []}}, "allows no tag"),
        ({"lexicon": {"P1": ["p"]}}, "swapped"),
    ],
)
def test_bad_calls_name_their_cause(options, cause):
    with pytest.raises(TaggerError, match=cause):
        Tagger.induce("p q p q", **options)


def test_a_real_dictionary(treebank):
    train, lexicon = list(read_corpus(treebank("fr_sequoia", "train"))), {}
    for word, tag in (pair for sentence in train for pair in sentence):
        lexicon.setdefault(word, set()).add(tag)
    assert evaluate(Tagger.induce(train, lexicon=lexicon), train).accuracy > 0.96
