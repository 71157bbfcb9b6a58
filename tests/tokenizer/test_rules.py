"""The general rules, which hold before anything is learned."""

import pytest

from tagger.tokenizer import Conventions, Tokenizer

GENERAL = Tokenizer(Conventions())


def split(text):
    batch = GENERAL.tokenize(text.encode(errors="surrogatepass"))
    words = batch.words.strings()
    assert [text[start:end] for start, end in batch.offsets] == words
    return [" ".join(words[a:b]) for a, b in zip(batch.bounds, batch.bounds[1:], strict=False)]


@pytest.mark.parametrize(
    "token",
    [
        "https://example.org/a_(b)?c=1&d=%20#e",
        "http://example.org/",
        "www.example.co.uk",
        "example.com/a-b",
        "first.last+tag@mail.example.org",
        "o'neil-2@example.org",
        "3.14",
        "1,000,000.50",
        "10:30",
        "2024-01-31",
        "6.02e-23",
        "٣٫١٤",
        "3rd",
        "o’clock",
        "well-known",
        "snake_case",
        "AT&T",
        "@name",
        "#topic",
        "👨‍👩‍👧‍👦",
        "👍🏽",
        "🇫🇷",
        "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
        "❤️",
        "1️⃣",
        "re\u0301sume\u0301",
        "hyphen\xadation",
        "हिन्दी",
        "می\u200cخواهم",
        "\ud83d",
    ],
)
def test_a_token_stays_whole_and_sheds_the_punctuation_around_it(token):
    assert split(f"See {token} now") == [f"See {token} now"]
    assert split(f"See {token}, then ( {token}).") == [f"See {token} , then ( {token} ) ."]
    assert split(f"See {token}. Next") == [f"See {token} .", "Next"]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("", []),
        (" \n\ufeff\t", []),
        ("I can't book Dr. Lee's flight.", ["I can't book Dr. Lee's flight ."]),
        ("J. Doe left the U.S. on Jan. 3.", ["J. Doe left the U.S. on Jan. 3 ."]),
        ("''Hi,'' he said  \"ok\" 😀.", ["'' Hi , '' he said \" ok \" 😀 ."]),
        ('"Why?" he asked. "So." Fine', ['" Why ? " he asked .', '" So . "', "Fine"]),
        ("« Non. » Il part.", ["« Non . »", "Il part ."]),
        ("¿Qué? ¡Ya!", ["¿ Qué ?", "¡ Ya !"]),
        ("यह घर है। वह आया।", ["यह घर है ।", "वह आया ।"]),
        ("the dog runs. a cat sleeps.", ["the dog runs .", "a cat sleeps ."]),
        ("Wait... what?! Fine :-)", ["Wait ... what ?!", "Fine :-)"]),
        ("1. Mix well. 2. Bake.", ["1 . Mix well .", "2 . Bake ."]),
        ("I❤️NY🇫🇷🇩🇪😀😀", ["I ❤️ NY 🇫🇷 🇩🇪 😀 😀"]),
        ("<http://a.org/b>", ["< http://a.org/b >"]),
        ("\ufeffa\xa0b\u202fc\x00d", ["a b c d"]),
        ("We saw\nMary and Dr.\r\nLee", ["We saw Mary and Dr. Lee"]),
        ("Title\n\nbody\r\n \r\nmore\u2029end\r\rlast", ["Title", "body", "more", "end", "last"]),
    ],
)
def test_sentences(text, sentences):
    assert split(text) == sentences


def test_spacing_and_offsets_count_characters_from_the_given_offset():
    batch = GENERAL.tokenize("é (😀), b".encode(), offset=2**40)
    assert batch.joined.tolist() == [False, True, True, True, False, False]
    assert (batch.offsets[:, 0] - 2**40).tolist() == [0, 2, 3, 4, 5, 7]


@pytest.mark.parametrize("unit", ["a", "a ", "a.", "a@", "www.", "(", "\u0301", "🇫", "a://", "1e"])
def test_an_endless_run_loses_nothing_and_has_bounded_sentences(unit):
    text = unit * 100_000
    batch = GENERAL.tokenize(text.encode())
    assert "".join(batch.words.strings()) == text.replace(" ", "")
    assert max(batch.bounds[1:] - batch.bounds[:-1]) <= 11_000
    assert max(batch.words.ends - batch.words.starts) <= 10_003


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Fish &amp; chips &#x3C; &nope;", ["Fish &amp; chips &#x3C; & nope ;"]),
        ("&#34;Go.&#34; AT&amp;T left", ["&#34; Go . &#34;", "AT&amp;T left"]),
        ("A caf&eacute;, a&nbsp;bar", ["A caf&eacute; , a &nbsp; bar"]),
        ("Kardeşim 5. sınıfta okuyor.", ["Kardeşim 5 . sınıfta okuyor ."]),
        ("Bring: 1. a pen and 2. some ink.", ["Bring : 1 . a pen and 2 . some ink ."]),
        ("Then do: 1. Open it, 2. Shut it.", ["Then do : 1 . Open it , 2 . Shut it ."]),
        ("He was 12. Then he left.", ["He was 12 .", "Then he left ."]),
    ],
)
def test_entities_and_ordinals(split, text, sentences):
    assert split(Conventions(), text) == sentences


def test_an_entity_is_tagged_and_lemmatised_as_its_character(english):
    plain = 'Tom & Ann don\'t say "café".'
    escaped = "Tom &amp; Ann don&#39;t say &#34;caf&eacute;&quot;."
    [wanted], [found] = (english.tag_text(text, layers="lemma") for text in (plain, escaped))
    assert [(t.tag, t.lemma) for t in found] == [(t.tag, t.lemma) for t in wanted]
    assert [t.text for t in found] == [escaped[t.start : t.end] for t in found]
