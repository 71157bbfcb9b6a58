"""Edited prose, through the bundled English model. A bar stands between sentences."""

import re

import pytest


def split(tagger, text):
    sentences = tagger.tag_text(text)
    for token in (token for sentence in sentences for token in sentence):
        assert re.sub(r"[-\xad]\s+", "", text[token.start : token.end]) == token.text
    return " | ".join(" ".join(token.text for token in sentence) for sentence in sentences)


def sentences(tagger, text):
    return "|".join(text[tokens[0].start : tokens[-1].end] for tokens in tagger.tag_text(text))


def tags(tagger, text):
    return [token.tag for sentence in tagger.tag_text(text) for token in sentence]


@pytest.mark.parametrize(
    "text",
    [
        "Okafor et al. found the same effect in mice",
        "See Fig. 3 and cf. Smith for approx. ten cases",
        "The dept. hired Sen. Warren and Capt. Hook",
        "Add 2 tbsp. sugar and 8 oz. flour",
        "It is in vol. 2 and ch. 4 of the book",
        "The U.S. Army came",
    ],
)
def test_an_abbreviation_keeps_its_stop_and_its_sentence(english, text):
    assert split(english, text + ".") == text + " ."


@pytest.mark.parametrize(
    "marked",
    [
        "They moved to the U.S.|The children stayed behind.",
        "We met at 5 p.m.|Then we left.|She works at Acme Inc.|He does not.",
        "Ask J. A. Smith.|We chose plan B.|It failed.",
        "Some papers, e.g. The Times, said so.",
        '"Are you cold?" Tom asked.|I nodded.',
        '"Why?" Mr. Darcy asked quietly.|“Who is it?” I whispered.',
        '"Go!"|Tom left the room.|"Run!"|He ran.|"Really?" she said.',
        "The mine closed in 1984.[12]|The town grew quiet.",
        'It closed.[1][2]|It opened.[citation needed]|"It ended."[4, 5]|Nobody came.¹²|They left.',
        "I like it.|it is good.",
        "The boy who lived down the road was only\n12.|Then he left.",
    ],
)
def test_where_sentences_end(english, marked):
    assert sentences(english, marked.replace("|", " ")) == marked


@pytest.mark.parametrize(
    "text",
    [
        "Bring these:\n1. two towels\n2. some soap\n3. a comb",
        "Steps\n1. Heat the oven and line a large tray with some baking paper\n2. Mix the flour.",
        "We need:\n- eggs\n- some milk\n• bread\na) this one\n(2) That one",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_item_of_a_list_is_a_sentence_with_its_number(english, text, newline):
    assert sentences(english, text.replace("\n", newline)) == text.replace("\n", "|")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("We sold the boat.Nobody misses it.", "We sold the boat . | Nobody misses it ."),
        ("Really?Yes it does!We won.I know.", "Really ? | Yes it does ! | We won . | I know ."),
        ("Get scan.PDF or main.py at www.Shop.Org", "Get scan.PDF or main.py at www.Shop.Org"),
        ("Ask J.R.R. Tolkien or jo.Smith@a.org", "Ask J.R.R. Tolkien or jo.Smith@a.org"),
        ("The govern-\nment quickly ap-\nproved it", "The government quickly approved it"),
        ("The Govern-\r\n  ment's ex\xad\nit", "The Government 's exit"),
        ("We can-\nnot go", "We can not go"),
        ("A well-\nknown London-\nbased man", "A well - known London - based man"),
        ("Add 250ml of milk", "Add 250 ml of milk"),
        ("Take 2.5kg, 250g or 16GB", "Take 2.5 kg , 250 g or 16 GB"),
        ("The 21st mp3 of the 1990s", "The 21st mp3 of the 1990s"),
        ("I don`t know", "I do n`t know"),
    ],
)
def test_words(english, text, words):
    assert split(english, text) == words


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("I don´t think it´s ready.", "I don't think it's ready."),
        ("We ﬁnd the ﬁrst ﬂoor diﬃcult to ﬁll.", "We find the first floor difficult to fill."),
        ("It is\u2060 a \u200egood da\u200ey.", "It is a good day."),
        ("\u202aShe\u202c works \u2066here\u2069.", "She works here."),
    ],
)
def test_typography_changes_no_tag_and_is_kept(english, typed, plain):
    assert tags(english, typed) == tags(english, plain)
    assert split(english, typed).replace(" ", "") == typed.replace(" ", "")


def test_no_space_is_recorded_between_sentences_that_touch(english):
    batch = english.tokenizer.tokenize(b"We sold the boat.Nobody came. Good.")
    assert batch.joined[batch.bounds[1:] - 1].tolist() == [True, False, False]
