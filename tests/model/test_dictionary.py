"""The compiled dictionary, against plain Python."""

import pickle
import random

import pytest

from tagger import Tagger
from tagger.model.words.dictionary import Dictionary
from tagger.training.dictionary import compile_dictionary


def compiled(*entries, **options):
    return Dictionary(compile_dictionary(entries, **options))


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_what_was_listed_and_nothing_else(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr("tagger.model.words.dictionary.MANY_ENTRIES", 0)
        monkeypatch.setattr("tagger.model.words.dictionary.NARROW_BITS", 36)
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices("abéжд語😀-", k=chance.randint(1, 6)))

    entries = [(word(), word(), 0) for _ in range(300)] + [(word(), "", 3) for _ in range(50)]
    expected = {}
    for form, lemma, kind in [*entries, *((lemma, lemma, 0) for _, lemma, _ in entries if lemma)]:
        expected.setdefault(form, {})[lemma, kind] = None
    dictionary = compiled(*entries)
    for form in [*expected, *(word() for _ in range(2000))]:
        assert dictionary.lookup(form) == list(expected.get(form, ()))[:16]


def test_case_and_typography_make_no_difference():
    dictionary = compiled(("Paris", "Paris", 0), ("paris", "pari", 0), ("l’", "le", 0))
    assert dictionary.lookup("PARIS") == [("Paris", 0), ("pari", 0)]
    assert dictionary.lookup("L'") == [("le", 0)]


def test_the_small_letter_of_i_depends_on_the_language():
    entries = ("ışık", "", 0), ("iş", "", 0)
    assert "Işık" not in compiled(*entries)
    turkish = compiled(*entries, dotless_i=True)
    assert [word in turkish for word in ("Işık", "İş", "Iş")] == [True, True, False]


def test_lemmas_that_inflect_alike_share_a_paradigm():
    verbs = [(verb + end, verb, 0) for verb in ("walk", "jump") for end in ("s", "ed")]
    tables = compile_dictionary([*verbs, ("dogs", "dog", 0), ("cats", "cat", 7)])
    assert tables.lemmas.strings() == ["walk", "jump", "dog", "cat", ""]
    walk, jump, dog, cat, _ = tables.paradigms[tables.paradigm_of].tolist()
    assert walk == jump == [0, 3, 1, 2, 0, 0]
    assert (dog, cat) == ([0, 2, 1, 0, 0, 0], [7, 2, 1, 0, 0, 0])


def test_an_empty_dictionary_and_an_overlong_lemma():
    assert "a" not in compiled()
    dictionary = compiled(("a", "a" * 128, 0), ("b", "b" * 129, 0))
    assert dictionary.lookup("a") + dictionary.lookup("b") == [("a" * 128, 0), ("", 0)]


def test_it_is_saved_with_a_model(tmp_path):
    tables = compile_dictionary([("geese", "goose", 2)])
    Tagger(Tagger.train([[("a", "X")]]).model.parameters._replace(dictionary=tables)).save(
        tmp_path / "model"
    )
    copy = pickle.loads(pickle.dumps(Tagger.load(tmp_path / "model")))
    assert copy.model.dictionary.lookup("geese") == [("goose", 2)]
