"""A confidence allows for the tags that pruning dropped."""

import pytest

from tagger import Tagger

SENTENCES = [[("the", "D"), ("books", "N"), ("fall", "V")]] * 400 + [
    [("she", "P"), (verb, "V"), ("the", "D"), (noun, "N")]
    for verb, noun in [("cooks", "meal"), ("hooks", "fish"), ("takes", "train")]
]


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_a_lone_candidate_is_not_certain(preset):
    tagger = Tagger.train(SENTENCES * 3, preset=preset)
    words = ["she", "books", "the", "train"]
    [(tag, probability), (rival, _), *_] = (found := tagger.probabilities(words)[1]).items()
    assert rival == "V" and sum(found.values()) == pytest.approx(1)
    assert tag == "N" and 0.99 < probability < 0.9999
    assert tagger.tag_text(" ".join(words), confidence=True)[0][1].confidence == probability


def test_what_the_user_fixes_is_certain():
    tagger = Tagger.train(SENTENCES)
    assert tagger.probabilities([("books", "V")], keep_tags=True) == [{"V": pytest.approx(1)}]
    assert tagger.with_lexicon({"books": ["V"]}).probabilities(["books"]) == [
        {"V": pytest.approx(1)}
    ]
