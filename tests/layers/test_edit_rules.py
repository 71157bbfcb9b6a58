import random

import pytest

from tagger.training.layers.edit_rules import EditRule


@pytest.mark.parametrize(
    ("word", "lemma", "other", "expected"),
    [
        ("Cities", "city", "PONIES", "pony"),
        ("Americans", "American", "McCoys", "McCoy"),
        ("PARIS", "Paris", "ROME", "Rome"),
        ("gemacht", "machen", "gelacht", "lachen"),
        ("vitabu", "kitabu", "viti", "kiti"),
        ("İller", "il", "İşler", "iş"),
        ("cities", "city", "dogs", None),
        ("dogs", "dog", "s", None),
    ],
)
def test_a_rule_carries_over(word, lemma, other, expected):
    assert EditRule.between(word, lemma).apply(other) == expected


def test_a_rule_leads_from_its_word_to_its_lemma():
    rng = random.Random(0)
    for _ in range(3000):
        word, lemma = ("".join(rng.choices("aaabAİßΣς", k=rng.randint(1, 9))) for _ in range(2))
        assert EditRule.between(word, lemma).apply(word) == lemma
