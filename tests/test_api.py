import math
import multiprocessing
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagger import Tagger, TaggerError, read_corpus


def tags(pairs):
    return " ".join(pair[1] for pair in pairs)


def test_an_unknown_word_takes_its_tag_from_context(toy):
    assert tags(toy.tag(["the", "wug", "runs"])) == "D N V"
    assert math.isfinite(toy.score(["the", "wug", "runs"]))


def test_the_end_of_the_sentence_counts():
    tagger = Tagger.train([[("a", "X"), ("b", "Y")], [("a", "X"), ("b", "Z"), ("c", "W")], []])
    assert tags(tagger.tag(["a", "b"])) == "X Y"


def test_equal_evidence_gives_equal_probabilities():
    [found] = Tagger.train([[("fish", "N")], [("fish", "V")]]).probabilities(["fish"])
    assert found == pytest.approx({"N": 0.5, "V": 0.5})


def test_odd_sentences(toy):
    for call in toy.tag, toy.tag_sents, toy.probabilities, toy.score:
        with pytest.raises(TypeError, match="tag_text"):
            call("as")
    for wrong in [["the", 3]], ["the", "dog"], [[None]], [[b"the"]]:
        with pytest.raises(TypeError, match="sentence 1"):
            toy.tag_sents(wrong)
    assert toy.tag([]) == toy.probabilities([]) == toy.tag_sents([]) == toy.tag_text(" ") == []
    assert toy.tag_sents([[], ["dog"], []], decoder="posterior") == [[], [("dog", "N")], []]
    odd = ["", "dog", "\ud800", "\0", "x" * 100_000, "😀" * 100]
    assert [word for word, _ in toy.tag(odd)] == odd
    assert toy.tag(iter(odd)) == toy.tag(tuple(odd)) == toy.tag(odd)


def test_the_ways_of_typing_a_word_get_the_same_probabilities(english):
    plain = ['"', "The", "café", "was", "n't", "10 000", "naïve", '"']
    fancy = ["“", "The", "café", "was", "n’t", "10\N{NO-BREAK SPACE}000", "naïve", "”"]
    fancy = [unicodedata.normalize("NFD", word) for word in fancy]
    assert english.probabilities(fancy) == english.probabilities(plain)
    assert english.score(fancy) == english.score(plain)
    assert [word for word, _ in english.tag(fancy)] == fancy


def test_plain_quotes_work_where_the_corpus_pairs_them():
    sentence = [("he", "P"), ("said", "V"), ("``", "``"), ("no", "U"), ("''", "''"), (".", ".")]
    tagger = Tagger.train([sentence] * 20)
    assert tags(tagger.tag(["he", "said", "“", "no", '"', "."])) == tags(sentence)


def test_text_has_exact_offsets(english):
    text = "''Hi,'' he said  \"ok\" 🪿. It wasn’t\nDr. Lee's wugging."
    tokens = [token for sentence in english.tag_text(text, confidence=True) for token in sentence]
    assert [text[token.start : token.end] for token in tokens] == [token.text for token in tokens]
    assert "".join(token.text for token in tokens) == "".join(text.split())
    assert {token.text for token in tokens if token.guessed} == {"🪿", "wugging"}
    assert all(0 < token.confidence <= 1 for token in tokens)


def test_a_lexicon_constrains_without_retraining(toy, tmp_path):
    listed = toy.with_lexicon({"blick": ["V"], "dog": ["D", "V"], "it’s": "N"})
    assert tags(listed.tag(["the", "blick"])) == "D V"
    assert tags(toy.tag(["the", "blick", "runs"])) == "D N V"
    assert listed.probabilities(["the", "dog"])[1].keys() == {"D", "V"}
    assert tags(listed.tag(["it's", "it’s"])) == "N N"
    (tmp_path / "words.tsv").write_text("blick\tV\nwug\tQ\n")
    with pytest.raises(TaggerError, match=r"words.tsv:2: the model has no tag 'Q'"):
        toy.with_lexicon(tmp_path / "words.tsv")


def test_kept_tags_stay_and_steer_their_neighbours(english):
    assert (
        tags(english.tag(["I", "go", ("to", "PART"), "work"], keep_tags=True))
        == "PRON VERB PART VERB"
    )
    assert (
        tags(english.tag(["I", "go", ("to", "ADP"), "work"], keep_tags=True))
        == "PRON VERB ADP NOUN"
    )
    assert english.tag([("the", "X")]) == [("the", "DET")]
    with pytest.raises(TaggerError, match="sentence 1: the model has no tag 'NN'"):
        english.tag([("fish", "NN")], keep_tags=True)


def test_every_way_of_tagging_agrees(english, corpora):
    corpus = read_corpus(corpora / "sample-test.conllu")
    sentences = [[word for word, _ in sentence] for sentence in corpus]
    assert english.tag_sents(corpus) == english.tag_sents(sentences)
    assert english.tag_sents(iter(sentences)) == [english.tag(words) for words in sentences]


def nonsense(seed, count):
    rng = random.Random(seed)
    return [["the", *(f"{rng.getrandbits(30):x}ing" for _ in range(9))] for _ in range(count)]


def test_the_cache_of_unknown_words_changes_no_answer():
    tagger, sentences = Tagger.load(), nonsense(0, 9_000)
    first = [tagger.probabilities(words) for words in sentences[:20]]
    assert tagger.tag_sents(sentences) == tagger.tag_sents(sentences[::-1])[::-1]
    assert [tagger.probabilities(words) for words in sentences[:20]] == first


def test_eight_threads_get_the_single_threaded_answers():
    def work(tagger, seed):
        sentences = [[*words, "café", f"é{seed}"] for words in nonsense(seed % 3, 500)]
        return tagger.tag_sents(sentences), tagger.tag_sents(sentences, decoder="posterior")

    shared, alone = Tagger.load(), Tagger.load()
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, [shared] * 24, range(24)))
    assert results == [work(alone, seed) for seed in range(24)]


def test_spawned_workers_need_no_model_file(toy, tmp_path):
    toy.save(tmp_path / "model")
    loaded, sentences = Tagger.load(tmp_path / "model"), nonsense(0, 4)
    (tmp_path / "model").unlink()
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert pool.map(loaded.tag, sentences) == toy.tag_sents(sentences)


def test_swapped_columns_are_suggested():
    with pytest.raises(TaggerError, match="swapped"):
        Tagger.train([("NOUN", word) for word in words] for words in nonsense(0, 1000))


def test_over_a_thousand_tags():
    rng = random.Random(0)
    sentences = [
        [(f"w{n}{rng.choice('ab')}", f"T{n}") for n in rng.choices(range(1500), k=12)]
        for _ in range(1500)
    ]
    tagger = Tagger.train(sentences)
    assert len(tagger.tags) == 1500
    assert tagger.tag_sents(sentences[:100]) == sentences[:100]


def test_a_long_run_of_nonsense_under_a_brown_model(data):
    brown = Tagger.train(read_corpus(data / "nltk_data" / "corpora" / "brown.zip"))
    words = [word for sentence in nonsense(0, 2_000) for word in sentence[1:]]
    assert len(brown.tag(words)) == len(words)
    assert all(sum(found.values()) == pytest.approx(1) for found in brown.probabilities(words))
    # Each unknown word costs the cube of this many states.
    bounds = brown.language_model.emissions.bounds
    assert bounds[-1] - bounds[-2] <= 64
    assert brown.score(words[:2_000]) == pytest.approx(2 * brown.score(words[:1_000]), rel=0.01)


@pytest.mark.parametrize("preset", [None, "fast"])
def test_one_call_a_sentence_gives_what_a_batch_gives(preset, corpora):
    tagger = Tagger.load(preset=preset).with_lexicon({"wugs": ["NOUN", "VERB"]})
    sentences = [[word for word, _ in s] for s in read_corpus(corpora / "sample-test.conllu")]
    sentences += [
        [],
        ["It", "wasn’t", "Two", "wugs", "caf\u0065\u0301", "\ud83d", ""],
        ["x"] * 1500,
    ]
    assert [tagger.annotate(words) for words in sentences] == tagger.annotate_sents(sentences)
    assert tagger.annotate_sents(sentences[:2])[1][0].start == 0
    texts = [" ".join(words) for words in sentences] + ["One ends. Another can't."]
    batched = list(tagger.tag_texts(texts, layers="all"))
    assert [tagger.tag_text(text, layers="all") for text in texts] == batched
    for words in sentences:
        assert tagger.probabilities(words) == tagger.probabilities(tuple(words))
        assert all(sum(word.values()) == pytest.approx(1) for word in tagger.probabilities(words))
