"""Tags for words that training never saw."""

import random

import pytest

from tagger import Tagger, read_corpus
from tagger.model.guesser import find_clues

PRESETS = pytest.mark.parametrize("preset", ["fast", "accurate"])


def parsed(*lines):
    return [[tuple(token.rsplit("/", 1)) for token in line.split()] for line in lines]


def tags(tagger, line):
    return [tag for _, tag in tagger.tag(line.split())]


@pytest.fixture(scope="module")
def invented():
    """Words whose spelling says nothing. Only the dictionary shows that verbs have more forms."""
    chance = random.Random(0)
    stems = sorted({"".join(chance.choices("bdgklmnprtaeiou", k=7)) for _ in range(400)})
    words = [(stem, chance.choice(["N", "V"])) for stem in stems]
    chance.shuffle(words)
    endings = {"N": ["s"], "V": ["s", "ed", "ing"]}
    return words, {stem + end: stem for stem, tag in words for end in endings[tag]}


def accuracy(tagger, words):
    return sum(tags(tagger, word) == [tag] for word, tag in words) / len(words)


@PRESETS
def test_a_new_word_is_tagged_as_those_that_inflect_like_it(invented, preset, tmp_path):
    words, dictionary = invented
    corpus, new = [[pair] for pair in words[:300]], words[300:]
    assert accuracy(Tagger.train(corpus, preset=preset), new) < 0.7
    Tagger.train(corpus, preset=preset, dictionary=dictionary).save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model")
    assert accuracy(tagger, new) > 0.95
    assert "is in the dictionary" in find_clues(tagger.model, new[0][0]).weights


def test_refining_keeps_what_the_dictionary_taught(invented):
    words, dictionary = invented
    tagger = Tagger.train([[pair] for pair in words[:100]], dictionary=dictionary)
    refined = tagger.refine([[word] for word, _ in words[100:300]], classes=False)
    assert accuracy(refined, words[300:]) > 0.95


def test_a_new_form_is_tagged_as_the_known_forms_of_its_lemma(invented):
    words, _ = invented
    dictionary = {form: stem for stem, _ in words for form in (stem, stem[::-1])}
    corpus = [[pair] for pair in words] + [[(stem[::-1], tag)] for stem, tag in words[:300]]
    new = [(stem[::-1], tag) for stem, tag in words[300:]]
    assert accuracy(Tagger.train(corpus, dictionary=dictionary), new) > 0.95


@PRESETS
def test_a_new_mark_is_tagged_as_its_unicode_class(preset):
    line = '"/QUOTE a/W (/OPEN b/W )/CLOSE $/MONEY 1/NUM -/DASH c/W "/QUOTE ./STOP'
    tagger = Tagger.train(parsed(*[line] * 70, "2/NUM 34/NUM x/W"), preset=preset)
    assert tags(tagger, "« a 【 b 】 € 1 — c » 。") == [tag for _, tag in parsed(line)[0]]
    assert tags(tagger, "1 -- c ...") == ["NUM", "DASH", "W", "STOP"]
    assert tags(tagger, "1 😀") == ["NUM", "MONEY"]


def test_a_corpus_with_no_marks_leaves_them_to_the_guesser():
    assert tags(Tagger.train(parsed("a/W b/W")), "« \u200d") == ["W", "W"]


def test_a_capital_is_a_dotless_i_only_in_a_language_that_has_one():
    corpus = parsed(*["ılık/ADJ", "ilik/NOUN"] * 5)
    assert tags(Tagger.train(corpus), "Ilık İlik") == ["ADJ", "NOUN"]
    assert not Tagger.train(parsed("ilik/NOUN")).model.parameters.settings.dotless_i


@PRESETS
def test_french_that_the_news_lacks(treebank, preset):
    corpus = read_corpus(treebank("fr_sequoia", "train"))
    tagger = Tagger.train(corpus, preset=preset, layers="none")
    assert tags(tagger, "Avez -vous faim ?")[0] in ("VERB", "AUX")
    assert tags(tagger, "Il parle de « crise » et de « relance » .").count("PUNCT") == 5
