"""`tag_texts`, and the advice of `tag_text`."""

from itertools import islice, repeat

import numpy as np
import pytest

from tagger.errors import CorpusError

TEXTS = ["No stop here", "and a café 😀. Two.", "", " \n", "govern-", "ment don't\ud83d", "1."]


def test_each_text_gets_what_tag_text_gives(english):
    found = list(english.tag_texts(TEXTS * 200, confidence=True))
    assert found == [english.tag_text(text, confidence=True) for text in TEXTS] * 200


def test_a_missing_value_is_an_empty_document(english):
    pandas = pytest.importorskip("pandas")
    column = pandas.Series(["Go", None, float("nan"), pandas.NA, np.float32("nan")], dtype=object)
    assert list(map(len, english.tag_texts(column))) == [1, 0, 0, 0, 0]
    with pytest.raises(TypeError, match="one column"):
        english.tag_texts(column.to_frame())


def test_texts_are_read_as_they_are_needed(english):
    assert len(list(islice(english.tag_texts(repeat("It works.")), 3))) == 3


@pytest.mark.parametrize(
    ("method", "argument", "advice"),
    [
        ("tag_text", ["It works.", "It does."], "tag_texts"),
        ("tag_text", float("nan"), "missing values, use `tag_texts`"),
        ("tag_text", b"It works.", "decode"),
        ("tag_texts", "It works.", "`tag_text`"),
        ("tag_texts", ["It", ["It", "works"]], "item 1 .* `tag_sents`"),
    ],
)
def test_a_wrong_argument_gets_the_right_advice(english, method, argument, advice):
    with pytest.raises(TypeError, match=advice):
        list(getattr(english, method)(argument))


def test_only_text_that_is_mostly_unspaced_is_refused(english):
    chinese = "今天天气很好，我们去公园。"
    with pytest.raises(CorpusError, match="segmenter"):
        english.tag_text(chinese)
    assert len(list(english.tag_texts([chinese, "The other rows are all in English."]))) == 2
