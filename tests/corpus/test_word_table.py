import random

from tagger.corpus.batch import Spans
from tagger.corpus.word_table import WordTable


def test_numbers_strings_as_a_dict_does():
    rng = random.Random(0)
    words = ["".join(rng.choices("ab\0é", k=rng.randrange(14))) for _ in range(20_000)]
    expected = {word: number for number, word in enumerate(dict.fromkeys(words[:10_000]))}
    table = WordTable()
    table.number(Spans.of(words[:10_000]), add=True)
    assert table.spans().strings() == list(expected)
    assert table.number(Spans.of(words)).tolist() == [expected.get(word, -1) for word in words]
