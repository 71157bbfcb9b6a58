"""What agreement, a dictionary, typos and companions do to the layers."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from conllu import Token, TokenList

from tagger import Tagger
from tagger.corpus.batch import Spans

RANDOM = random.Random(2)
STEMS = sorted({"".join(RANDOM.choices("bdgklmnprt", k=6)) for _ in range(400)})
RANDOM.shuffle(STEMS)
KNOWN, NEW = STEMS[:300], STEMS[300:]


def corpus(sentences):
    """From sentences of (word, lemma, tag), with the features after those if there are any."""
    return [TokenList([token(*row) for row in rows]) for rows in sentences]


def token(form, lemma, upos, feats=""):
    pairs = dict(pair.split("=") for pair in feats.split("|") if pair)
    return Token(form=form, lemma=lemma, upos=upos, feats=pairs)


def lemmas(tagger, *pairs):
    return [tagger.annotate([pair], keep_tags=True)[0].lemma for pair in pairs]


def listing(tmp_path, pairs):
    path = tmp_path / "words.tsv"
    path.write_text("".join(f"{form}\t{lemma}\n" for form, lemma in pairs), encoding="utf-8")
    return path


def phrase(stem, ending, adjectives):
    case = {"os": "Case=Nom", "on": "Case=Acc"}[ending]
    words = [("to", "to", "DET", case), *[("big", "big", "ADJ", case)] * adjectives]
    return [*words, (stem + ending, stem, "NOUN", case)]


@pytest.mark.parametrize("adjectives", [0, 5, 20])
def test_an_article_learns_its_case_from_a_distant_new_noun(adjectives):
    rng = random.Random(0)
    sentences = [phrase(stem, rng.choice(["os", "on"]), rng.randrange(7)) for stem in KNOWN]
    tagger = Tagger.train(corpus(sentences))
    for stem, ending in product(NEW[:5], ["os", "on"]):
        rows = phrase(stem, ending, adjectives)
        found = tagger.annotate([(word, tag) for word, _, tag, _ in rows], keep_tags=True)
        assert [token.feats for token in found] == [feats for *_, feats in rows]


def infinitive(stem):
    """No spelling tells which ending a stem takes."""
    return stem + ("er", "ir")[STEMS.index(stem) % 2]


VERBS = [[(f"{stem}a", infinitive(stem), "VERB")] for stem in KNOWN]


@pytest.mark.filterwarnings("ignore:the dictionary lists only")
@pytest.mark.parametrize("ending", ["a", "ez"])
def test_a_dictionary_gives_new_words_their_lemmas(tmp_path, ending):
    """Where it lacks the form itself, it still tells which rule makes a real lemma."""
    path = listing(tmp_path, [(stem + ending, infinitive(stem)) for stem in STEMS])
    Tagger.train(corpus(VERBS), dictionary=path).save(tmp_path / "model")
    found = lemmas(Tagger.load(tmp_path / "model"), *((f"{stem}a", "VERB") for stem in NEW))
    assert found == [*map(infinitive, NEW)]


def test_a_dictionary_gives_irregular_lemmas(tmp_path):
    pairs = [(f"{stem}a", infinitive(stem)) for stem in KNOWN]
    tagger = Tagger.train(corpus(VERBS), dictionary=listing(tmp_path, [*pairs, ("fut", "être")]))
    assert lemmas(tagger, ("fut", "VERB"), ("Fut", "VERB")) == ["être", "être"]


@pytest.mark.parametrize("listed", [lambda stem: f"{stem}o", lambda stem: stem[::-1]])
def test_the_corpus_s_conventions_beat_the_dictionary_s(tmp_path, listed):
    path = listing(tmp_path, [(f"{stem}a", listed(stem)) for stem in STEMS])
    sentences = corpus([[(f"{stem}a", f"{stem}er", "VERB")] for stem in KNOWN])
    found = lemmas(Tagger.train(sentences, dictionary=path), *((f"{s}a", "VERB") for s in NEW))
    assert found == [f"{stem}er" for stem in NEW]


def test_a_rule_of_another_analysis_does_not_fire():
    def past(stem):
        return [("he", "he", "PRON"), (f"{stem}ook", f"{stem}ake", "VERB", "Tense=Past")]

    def plain(stem):
        return [("to", "to", "PART"), (f"{stem}ook", f"{stem}ook", "VERB", "VerbForm=Inf")]

    tagger = Tagger.train(corpus([*map(past, KNOWN[:160]), *map(plain, KNOWN[160:])]))
    for (first, *_), (word, lemma, *_) in (make(s) for make in (past, plain) for s in NEW[:9]):
        assert tagger.annotate([first, word], layers="lemma")[1].lemma == lemma


def test_the_context_tells_two_lemmas_of_one_analysis_apart():
    def sentence(lemma, word, tag):
        return [("it", "it", "PRON"), ("'s", lemma, "AUX", "Tense=Pres"), (word, word, tag)]

    usual, rare = sentence("be", "cold", "ADJ"), sentence("have", "been", "VERB")
    tagger = Tagger.train(corpus([usual] * 90 + [rare] * 30))
    annotator, analyses = tagger.model.annotator, tagger.model.parameters.layers.morphologies[0]
    for rows in usual, rare:
        words, expected = [row[0] for row in rows], [row[1] for row in rows]
        assert [token.lemma for token in tagger.annotate(words)] == expected
        # So it does where the caller has chosen the features.
        tags = np.int32([tagger.tags.index(row[2]) for row in rows])
        assert annotator.strings(words, tags, ["lemma"], analyses.tag_bounds[tags]) == [expected]


def test_typos_teach_no_rule():
    typos = [[(f"{stem}z", f"{stem}s", "NOUN", "Typo=Yes")] for stem in KNOWN[:50]]
    sound = [[(stem, stem, "NOUN", "Number=Sing")] for stem in KNOWN[50:]]
    split = [("pre", "preorder", "NOUN", "Number=Sing"), ("order", "_", "X")]
    tagger = Tagger.train(corpus([*typos, *sound, split]))
    words = f"{KNOWN[0]}z", f"{NEW[0]}z", "pre"
    assert lemmas(tagger, *((word, "NOUN") for word in words)) == [f"{KNOWN[0]}s", *words[1:]]


def test_a_corpus_of_nothing_but_typos_is_learned():
    tagger = Tagger.train(corpus([[("teh", "the", "DET", "Typo=Yes")]] * 2))
    assert lemmas(tagger, ("teh", "DET")) == ["the"]


def test_marks_numbers_and_addresses_are_their_own_lemmas():
    plurals = [[(f"{stem.title()}s", stem, "NOUN"), (f"{stem}0", stem, "NOUN")] for stem in KNOWN]
    tagger = Tagger.train(corpus(plurals))
    words = ["https://a.org/Pages", "a.org/pages", "www.A.as", "Jo@a.es", "@Fans", "1,250", "«"]
    assert lemmas(tagger, *((word, "NOUN") for word in words)) == words
    assert lemmas(tagger, ("and/ors", "NOUN")) == ["and/or"]


@pytest.mark.parametrize(("vowel", "expected"), [("ı", "ıslak"), ("o", "islak")])
def test_a_capital_i_is_lowered_as_the_language_does_it(vowel, expected):
    rows = [(f"{stem.title()}{vowel}lar", stem + vowel, "NOUN") for stem in KNOWN]
    tagger = Tagger.train(corpus([[row] for row in rows]))
    assert lemmas(tagger, ("Islaklar", "NOUN"), ("İpeklar", "NOUN")) == [expected, "ipek"]


def test_a_companion_teaches_new_lemmas_where_it_shares_the_conventions():
    def nouns(stems, ending):
        return [[(f"{stem}s", stem + ending, "NOUN", "Number=Plur")] for stem in stems]

    main = corpus([*VERBS, *nouns(KNOWN, "")])
    verbs = [*VERBS[:50], [("fut", "être", "VERB", "Tense=Past")], [(VERBS[60][0][0], "x", "VERB")]]
    tagger = Tagger.train(main, companions=[corpus([*verbs, *nouns(STEMS[250:], "-N")])])
    words = ("fut", "VERB"), (VERBS[60][0][0], "VERB"), (f"{NEW[0]}s", "NOUN")
    assert lemmas(tagger, *words) == ["être", VERBS[60][0][1], NEW[0]]
    assert tagger.annotate(words[:1], keep_tags=True)[0].feats == ""


def test_answers_depend_on_no_earlier_call_and_no_other_layer():
    rng = random.Random(0)
    sentences = [phrase(stem, rng.choice(["os", "on"]), rng.randrange(3)) for stem in KNOWN]
    tagger = Tagger.train(corpus(sentences))
    annotator = tagger.model.annotator

    def annotate(words, names):
        tags = np.arange(len(words), dtype=np.int32) % len(tagger.tags)
        bounds = np.int32([*range(0, len(words), 9), len(words)])
        found = annotator.annotate(Spans.of(words), bounds, tags, names)
        return {name: values.strings() for name, values in found.items()}

    words = [stem + ending for stem in STEMS for ending in ("os", "on", "o")]
    first = annotate(words, ["lemma", "feats"])
    # So many forms make the workspace start afresh.
    annotate([f"w{number}os" for number in range(70_000)], ["lemma"])
    assert annotate(words, ["lemma"])["lemma"] == first["lemma"]
    with ThreadPoolExecutor(3) as pool:
        assert [*pool.map(annotate, [words] * 6, [["lemma", "feats"]] * 6)] == [first] * 6
