"""Scripts without spaces, and clitics inside a token."""

import pickle
import random
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from tagger import Tagger
from tagger.corpus.batch import Multiword, Spans
from tagger.errors import CorpusError, ModelError
from tagger.storage import model_file
from tagger.tokenizer import Conventions, Tokenizer
from tagger.tokenizer.edits import learn_edits, respeller, written_parts

TEXT = "老师今天参观图书馆，我们也喜欢北京。他不看书。"
SENTENCES = ["老师 今天 参观 图书馆 ， 我们 也 喜欢 北京 。", "他 不 看 书 。"]


@pytest.fixture(scope="module")
def trained(chinese_lines):
    """From a corpus that does not record its spacing."""
    sentences = (line.split("~") for line in chinese_lines)
    return Tagger.train([[(word, "X" if word.isalnum() else ".") for word in s] for s in sentences])


def test_words_and_sentences_need_no_spaces(split, chinese):
    assert split(chinese, TEXT) == SENTENCES
    batch = Tokenizer(chinese).tokenize(TEXT.encode())
    assert batch.joined.all()
    assert not batch.multiwords


@pytest.mark.parametrize(
    "word",
    [
        "iPhone",
        "https://example.org/a?b=1",
        "12@example.org",
        "👨‍👩‍👧",
        "2024-01-31",
        "ไทย",
        "&amp;",
    ],
)
def test_other_text_inside_stays_whole(split, chinese, word):
    assert split(chinese, f"我们访问{word}喜欢书。") == [f"我们 访问 {word} 喜欢 书 。"]


def test_a_number_may_be_part_of_a_word(split, chinese):
    assert split(chinese, "他不看7.25米，他也看１８年。") == [
        "他 不 看 7.25米 ， 他 也 看 １８年 。"
    ]


@pytest.mark.parametrize("width", range(1, 9))
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n  "])
def test_wrapped_lines_add_no_boundary(split, chinese, width, line_end):
    text = line_end.join(textwrap.wrap(TEXT, width))
    assert split(chinese, text) == SENTENCES
    batch = Tokenizer(chinese).tokenize(text.encode())
    spans = ["".join(text[start:end].split()) for start, end in batch.offsets]
    assert spans == batch.words.strings()


def test_a_run_longer_than_the_window_is_split_alike(split, chinese):
    assert split(chinese, "老师今天参观图书馆" * 100) == [" ".join(["老师 今天 参观 图书馆"] * 100)]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("他说：“看书。”我们看书。", 2),
        ("他看书。“我们看书！”", 2),
        ("他看书?我们看书!他也看", 3),
        ("「看书。」と他说。", 1),
        ("他看３．５米。", 1),
        ("他看书 我们看书", 1),
        ("1. 他看书\n2. 我们看书", 2),
    ],
)
def test_sentences_end_at_stops(split, chinese, text, count):
    assert len(split(chinese, text)) == count


@pytest.mark.parametrize("text", ["你好。再见。", "אור׃ ויהי ערב׃", "ក ខ។ គ ឃ។", "က ခ။ ဂ ဃ။"])
def test_any_model_ends_sentences_at_any_script_s_stops(split, text):
    assert len(split(Conventions(), text)) == 2


def test_the_corpus_shows_which_spaces_end_sentences(split, learn):
    lines = ["ฉัน~กิน~ข้าว และ~ดื่ม~น้ำ~ครับ", "เขา~ดื่ม~น้ำ และ~กิน~ข้าว~ครับ"] * 40
    assert split(learn(lines), "เขากินข้าว และดื่มน้ำครับ ฉันดื่มน้ำครับ") == [
        "เขา กิน ข้าว และ ดื่ม น้ำ ครับ",
        "ฉัน ดื่ม น้ำ ครับ",
    ]


def test_a_dictionary_supplies_the_words_that_the_corpus_lacks(split, learn):
    rng = random.Random(0)
    letters = [chr(code) for code in range(0x4E00, 0x5600)]
    words = ["".join(rng.choices(letters, k=rng.randint(2, 4))) for _ in range(1206)]
    lines = ["~".join(words[at : at + 6]) for at in range(0, 1200, 6)]
    text, wanted = "".join(words[-6:]), [" ".join(words[-6:])]
    assert split(learn(lines, listed=[(word, "", 0) for word in words]), text) == wanted
    assert split(learn(lines), text) != wanted


def test_clitics_come_off_new_words_which_are_respelled(split, spanish):
    text = "Mirándoselo y MIRÁNDOME y mirando."
    assert split(spanish, text) == ["Mirando se lo y MIRANDO ME y mirando ."]
    batch = Tokenizer(spanish).tokenize("y mirándome".encode())
    assert list(batch.multiwords) == [Multiword(1, 3, "mirándome")]
    assert batch.offsets.tolist() == [[0, 1], [2, 11], [2, 11]]


def test_no_segmenter_is_kept_where_rules_do_as_well(learn, mixed):
    def unread():
        raise AssertionError("the dictionary was read")
        yield

    assert mixed.segmenter is None
    assert learn(["I do~n't know~."], listed=unread()).segmenter is None
    stems = [a + b + c for a in "bdfgk" for b in "aeiou" for c in "lmrst"]
    assert learn([f"Arma {stem}que={stem}+que cano~." for stem in stems]).segmenter is None


@pytest.mark.parametrize(
    ("form", "words", "parts"),
    [
        ("Dímelo", "Di me lo", "Dí me lo"),
        ("அவர்களே", "அவர்கள் ஏ", "அவர்கள ே"),
        ("viéndome", "viendo me", "viéndo me"),
        ("مدرستها", "مدرسة ها", "مدرست ها"),
        ("للكتاب", "ل الكتاب", "ل لكتاب"),
        ("வந்துள்ளார்", "வந்த் உள்ளார்", "வந்த ுள்ளார்"),
        ("realizar-se-á", "realizará se", "realizar -se-á"),
        ("du", "de le", None),
    ],
)
def test_a_form_is_cut_into_a_part_for_each_word(form, words, parts):
    assert written_parts(form, words.split()) == (parts and parts.split())


def test_of_several_edits_the_one_that_gives_a_known_word_is_taken():
    class Known:
        knows = {"madrasah"}.__contains__

    tokens = [([f"{stem}at", "ha"], [f"{stem}ah", "ha"]) for stem in ("kalim", "sur", "luj", "san")]
    tokens += [([f"{stem}at", "ha"], [f"{stem}at", "ha"]) for stem in "bcdfg"]
    respell = respeller(learn_edits(tokens), Known())
    assert respell("madrasat", "ha") == ["madrasah", "ha"]
    assert respell("nabat", "ha") is None


def test_a_model_refuses_only_the_scripts_that_it_cannot_split(chinese, mixed):
    thai = "ฉันกินข้าวและดื่มน้ำทุกวัน".encode()
    Tokenizer(chinese).check(TEXT.encode(), "a.txt")
    Tokenizer(mixed).check(" ".join(SENTENCES).encode(), "a.txt")
    with pytest.raises(CorpusError, match=r"a\.txt: this is Chinese.*tagger download"):
        Tokenizer(mixed).check(TEXT.encode(), "a.txt")
    with pytest.raises(CorpusError, match="this is Thai"):
        Tokenizer(chinese).check(thai, "a.txt")


def test_the_segmenter_goes_wherever_the_model_does(trained, tmp_path):
    trained.save(tmp_path / "model")
    copies = Tagger.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained))
    for tagger in (*copies, trained.refine(TEXT * 5, classes=False)):
        for sentences in (tagger.tag_text(TEXT), *tagger.tag_texts([TEXT])):
            assert [" ".join(token.text for token in each) for each in sentences] == SENTENCES


def test_learning_is_repeatable(learn, chinese_lines, chinese):
    again = learn(chinese_lines).segmenter
    assert np.array_equal(again.weights, chinese.segmenter.weights)
    assert np.array_equal(again.words, chinese.segmenter.words)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("weights", np.zeros((9, 4), np.int8)),
        ("weights", np.zeros((1000, 4), np.int8)),
        ("weights", np.zeros((264, 3), np.int8)),
        ("words", np.zeros(32, np.uint32)),
        ("scripts", [7]),
        ("inner_marks", "." * 33),
    ],
)
def test_a_damaged_segmenter_is_refused(trained, tmp_path, name, value):
    contents = model_file.contents_of(trained.model.parameters)
    store = contents.arrays if isinstance(value, np.ndarray) else contents.values
    store[f"segmenter.{name}"] = value
    model_file.write(contents, tmp_path / "model")
    with pytest.raises(ModelError, match="the segmenter"):
        Tagger.load(tmp_path / "model")


def test_a_table_with_no_empty_entry_is_harmless(split, chinese):
    full = replace(chinese.segmenter, words=np.full(33, 0xFFFFFFFF, np.uint32))
    words = split(replace(chinese, segmenter=full), TEXT * 30 + "书" * 500)
    assert "".join(words).replace(" ", "") == TEXT * 30 + "书" * 500


def test_a_term_of_the_lexicon_stays_whole_without_training(trained):
    [sentence] = trained.with_lexicon({"北京大学": ["X"]}).tag_text("我们访问北京大学。")
    assert [token.text for token in sentence] == ["我们", "访问", "北京大学", "。"]
    assert len(trained.tag_text("我们访问北京大学。")[0]) == 5


def test_a_term_does_not_split_a_token_with_spaces_around_it(spanish):
    tokenizer = Tokenizer(spanish, Spans.of(["mirándome", "pa"]))
    words = tokenizer.tokenize("mirándome papiro mirándolo".encode()).words.strings()
    assert words == ["mirándome", "papiro", "mirando", "lo"]


def test_what_a_tokenizer_has_split_before_changes_nothing(spanish):
    words = ["mirándolo", "MIRÁNDOLO", "mirandolo", "papiro", "Papiro", "pa-\npiro", "mirándome"]
    used = Tokenizer(spanish)
    for word in words * 2:
        fresh, again = (each.tokenize(word.encode()) for each in (Tokenizer(spanish), used))
        assert again.words.strings() == fresh.words.strings()
        assert again.offsets.tolist() == fresh.offsets.tolist()
