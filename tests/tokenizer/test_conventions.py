"""What is learned from a corpus, and how it is stored."""

import json
import pickle
import random
import unicodedata
from contextlib import suppress

import pytest

from tagger.corpus.batch import Multiword
from tagger.tokenizer import Conventions, Tokenizer


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I can't book Dr. Lee's flight.", "I ca n't book Dr. Lee 's flight ."),
        ("He wasn’t there and CANNOT be.", "He was n’t there and CAN NOT be ."),
        ("Ask Gen. Roe and Prof. Poe.", "Ask Gen. Roe and Prof. Poe ."),
        ("A short-lived e-mail.", "A short - lived e-mail ."),
        ("Du chat, du chat, DU CHAT.", "De le chat , de le chat , DE LE CHAT ."),
        ("Il mange des pommes.", "Il mange des pommes ."),
        ("Il parle des chats.", "Il parle de les chats ."),
        ("Ele sentou-se com l’ami.", "Ele sentou se com l’ ami ."),
        ("They pay 35 000 com học sinh.", "They pay 35_000 com học_sinh ."),
    ],
)
def test_conventions_carry_over_to_new_text(split, mixed, text, words):
    assert split(mixed, text) == [words]
    assert split(mixed, unicodedata.normalize("NFD", text)) == [unicodedata.normalize("NFD", words)]


def test_written_words_have_their_own_offsets_and_others_their_tokens(mixed):
    data = "É du, can’t".encode()
    batch = Tokenizer(mixed).tokenize(data, 10)
    assert batch.words.data.startswith(data)
    assert batch.words.strings() == ["É", "de", "le", ",", "ca", "n’t"]
    assert batch.offsets.tolist() == [[10, 11], [12, 14], [12, 14], [14, 15], [16, 18], [18, 21]]
    assert list(batch.multiwords) == [Multiword(1, 3, "du"), Multiword(4, 6, "can’t")]
    assert batch.joined.tolist() == [False, False, True, False, False, False]


def test_a_decomposed_contraction_is_recognised(split, mixed):
    assert split(mixed, "chat a\u0300 noite") == ["chat a a noite"]


def test_the_vocabulary_decides_where_spacing_is_not_recorded(split, learn):
    whole = learn(["The city's mayor can't go .", "`` It's Jo's , '' he said ."], spacing=False)
    apart = learn(["The city 's mayor does n't go .", "It 's Jo 's , he said ."], spacing=False)
    text = "Atlanta's mayor can't."
    assert split(whole, text) == ["Atlanta's mayor can't ."]
    assert split(apart, text) == ["Atlanta 's mayor ca n't ."]
    batch = Tokenizer(apart).tokenize(b"isn't it")
    assert not batch.multiwords
    assert batch.joined.tolist() == [True, False, False]


@pytest.mark.parametrize("lines", [[], [""], ["a"], ["", "the dog runs", "", "a cat sleeps", ""]])
@pytest.mark.parametrize("spacing", [True, False])
def test_a_tiny_corpus_leaves_the_general_rules_alone(split, learn, lines, spacing):
    text = "Dr. Lee's dog (3.5 kg) runs. A well-fed cat doesn't!"
    assert split(learn(lines, spacing), text) == split(Conventions(), text)


def test_learning_is_repeatable(learn):
    lines = ["a~-~b don't=do+n't go~.", "Mr. X du=de+le y~!"] * 3
    assert learn(lines) == learn(lines) != Conventions()


def test_conventions_and_tokenizers_survive_storage(mixed):
    assert Conventions.from_json(json.loads(json.dumps(mixed.to_json()))) == mixed
    assert pickle.loads(pickle.dumps(Tokenizer(mixed))).conventions == mixed


@pytest.mark.parametrize(
    "change",
    [
        {"extra": 1},
        {"weights": ""},
        {"weights": "AAAA"},
        {"weights": "é"},
        {"classes": 7},
        {"traits": "AAAA"},
        {"ranges": 1},
        {"edition": 3},
        {"clitic_class": -1},
        {"final_marks": ";" * 33},
        {"edits": []},
        {"edits": {"start True": "a b"}},
        {"edits": {"start True": []}},
        {"edits": {"start True": [" "] * 4}},
        {"edits": {"start True": ["ab"]}},
        {"edits": {"start True": ["a b\n"]}},
        {"edits": {"start True": [7]}},
        {"multiwords": []},
        {"multiwords": {"du": "de"}},
        {"multiwords": {"du": []}},
        {"multiwords": {"du": ["de", ""]}},
        {"multiwords": {"du": ["de", None]}},
        {"multiwords": {"du": ["d\te"]}},
        {"multiwords": {"du": ["de"] * 9}},
        {"multiwords": {"": ["de"]}},
        {"endings": {"n't": ["not"]}},
    ],
)
def test_malformed_conventions_are_refused(mixed, change):
    with pytest.raises(ValueError, match="tokenizer"):
        Conventions.from_json(mixed.to_json() | change)


def test_any_rules_that_are_accepted_give_words_inside_the_buffer(mixed):
    rng = random.Random(0)

    def scrap(most):
        return "".join(rng.choices("aé'-\u0301\u200dß\ud800", k=rng.randint(1, most)))

    accepted = 0
    for _ in range(500):
        words = [scrap(2) for _ in range(rng.randint(1, 9))]
        form = rng.choice(["".join(words), "-".join(words), scrap(3)])
        stored = mixed.to_json() | {rng.choice(["multiwords", "endings"]): {form: words}}
        with suppress(ValueError):
            tokenizer = Tokenizer(Conventions.from_json(stored))
            accepted += 1
            text = " ".join(rng.choice([form, scrap(2) + form, scrap(4)]) for _ in range(50))
            spans = tokenizer.tokenize(text.encode(errors="surrogatepass")).words
            assert spans.starts.min() >= 0
            assert spans.ends.max() <= len(spans.data)
            assert (spans.starts < spans.ends).all()
    assert accepted > 200


def test_a_corpus_with_stops_outside_its_quotes_still_splits_those_inside(split, learn):
    lines = ["He said `` it was me '' .", "`` Go to Bath , Me. '' , she said .", "Ask me ."]
    conventions = learn(lines * 30, spacing=False)
    assert split(conventions, "He said “it was me.”") == ["He said “ it was me . ”"]
    assert split(conventions, "“Go to Bath, Me.”, she said.") == [
        "“ Go to Bath , Me. ” , she said ."
    ]


def test_long_numbers_stay_whole(split, mixed):
    assert split(mixed, "They pay 2 300 000 000 now.") == ["They pay 2_300_000_000 now ."]


def test_a_known_elision_comes_off_any_word(split, learn):
    conventions = learn(["Lorsqu'~il dort~, l'on rit~.", "Si l'on dort~, il rit~."] * 20)
    assert split(conventions, "Lorsqu'on dort, l'on rit.") == ["Lorsqu' on dort , l'on rit ."]


def test_a_speaker_s_broken_off_elisions_are_no_letters(learn):
    conventions = learn(["Lorsqu'~il dort~, j'~y vais~."] * 20 + ["Et j' je dors~."] * 3)
    assert not conventions.closing_apostrophes


def test_short_pronouns_come_off_where_the_corpus_splits_some(split, learn, mixed):
    conventions = learn(["Que dit~-il du rendez-vous de celui-ci~?", "Que dites~-vous~?"] * 10)
    text = "Que veux-tu, celui-ci, un porte-monnaie, un arc-en-ciel, un chef-d'œuvre?"
    words = "Que veux -tu , celui-ci , un porte-monnaie , un arc-en-ciel , un chef-d'œuvre ?"
    assert split(conventions, text) == [words]
    assert "-tu" not in split(mixed, text)[0].split()


def test_a_clitic_may_come_inside_its_word(split, learn):
    stems = "lava", "senta", "chama", "mostra"
    lines = [f"Ele {stem}-{one}={stem}+{one}~." for stem in stems for one in ("se", "lhe")]
    conventions = learn([*lines, "Ele tratar-se-á=tratará+se~.", "Ele ficar-se-á=ficará+se~."])
    text = "Realizar-se-á, falar-lhe-á e deita-se."
    assert split(conventions, text) == ["Realizará se , falará lhe e deita se ."]


@pytest.mark.parametrize("spacing", [True, False])
def test_apostrophes_are_letters_where_the_corpus_has_them_so(split, learn, spacing):
    conventions = learn(["'a tz'i' xb'e ri na' .", "ri tz'i' xutij"], spacing)
    assert split(conventions, "ri che' k'o 'ak") == ["ri che' k'o 'ak"]
    assert split(Conventions(), "ri che' k'o 'ak") == ["ri che ' k'o ' ak"]


def test_a_mark_that_ends_the_sentences_of_the_corpus_ends_others(split, learn):
    text = "Πού είσαι; Έλα εδώ."
    assert len(split(learn(["Τι λες~;", "Τίποτα δεν λέω~."] * 5), text)) == 2
    assert len(split(Conventions(), text)) == 1


def test_a_large_corpus_is_learned_to_its_end(split, learn):
    conventions = learn(["a,b,c,d,e,f,g,h,i,j,k,l"] * 200 + ["Ask for and/or get it~."] * 9)
    assert split(conventions, "Ask for and/or get it.") == ["Ask for and/or get it ."]
