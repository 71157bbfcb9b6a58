"""Properties that hold on any text, however it arrives."""

import random
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tagger.tokenizer import Conventions, Tokenizer
from tagger.tokenizer.traits import learn_from_raw_text

SAMPLE = (
    "the a Dr. Prof. Kim I U.S. can't du des à lavou-se học sinh 20 000 3.5 x@y.org é 😀 🇫 :) "
    ". . . ! ? ... , \" ' » ( ) - \u0301 \u200d \ufeff The We http://a.b/c"
)
WORDS = SAMPLE.split()
PROSE = [
    '?" Kim said',
    '!" Dr. Kim Lee said.',
    ".[1]",
    ".[a 2]",
    "\n1. ",
    "\n- ",
    "can-\nnot",
    "xy. we",
]
PROSE += ["see.The", "?We", "ﬁ", "\u200e", "5kg", "cha-\n"]
GAPS = [" "] * 30 + ["", "", "", "", "\n", "\r\n", "\xa0", "\u2003", "  "]


def random_text(rng, size, breaks=True, words=WORDS):
    gaps = GAPS + ["\n\n", "\r\n\r\n"] * breaks
    return "".join(rng.choice(words) + rng.choice(gaps) for _ in range(size))


@pytest.fixture(params=["general", "learned", "random weights"])
def tokenizer(request, mixed):
    taught = b'The man came. We see chat. "No," Kim said. The end.\n\n' * 9
    mixed = replace(learn_from_raw_text(mixed, [[taught]], 1), splits_units=True)
    if request.param == "random weights":
        # These make every clue matter, so any that peeks across a cut shows.
        return Tokenizer(replace(mixed, weights=random.Random(0).randbytes(4096)))
    return Tokenizer(mixed if request.param == "learned" else Conventions())


def describe(tokenizer, parts):
    """All that the batches say, word by word."""
    rows, offset = [], 0
    for data in parts:
        batch = tokenizer.tokenize(data, offset)
        starts = set(batch.bounds.tolist())
        ranges = {m.first: (m.stop - m.first, m.form) for m in batch.multiwords}
        columns = batch.words.strings(), batch.offsets.tolist(), batch.joined.tolist()
        rows += [
            (*row, i in starts, ranges.get(i)) for i, row in enumerate(zip(*columns, strict=True))
        ]
        offset += len(data.decode())
    return rows


def stream(tokenizer, data, sizes):
    parts, pending, at = [], b"", 0
    while at < len(data):
        size = sizes()
        pending, at = pending + data[at : at + size], at + size
        end = tokenizer.cut(pending)
        parts.append(pending[:end])
        pending = pending[end:]
    return [*parts, pending]


@pytest.mark.parametrize(("words", "block"), [(300, 1), (3000, 200), (20_000, 12_000)])
def test_cutting_changes_nothing(tokenizer, words, block):
    for seed in range(4):
        rng = random.Random(seed)
        data = random_text(rng, words, breaks=seed % 2, words=WORDS + PROSE).encode()
        parts = stream(tokenizer, data, lambda rng=rng: rng.randint(1, block))
        assert sum(map(bool, parts)) > 4
        assert describe(tokenizer, parts) == describe(tokenizer, [data])


@pytest.mark.parametrize(
    "unit", ["word ", "a ", "語", "a,", "é\u2003", "A b. ", "ab-\n", "a.B", "x.[1]"]
)
def test_one_endless_line_streams(tokenizer, unit):
    rng = random.Random(0)
    data = (unit * (100_000 // len(unit))).encode()
    parts = stream(tokenizer, data, lambda: rng.randint(1, 9000))
    assert max(map(len, parts)) < 35_000
    assert describe(tokenizer, parts) == describe(tokenizer, [data])


@pytest.mark.parametrize(
    ("data", "end"),
    [(b"", 0), (b"Go. Th", 0), (b"Go.\r\n", 0), (b"Go. Stop. Then ", 10), (b"Go\n\n", 4)],
)
def test_a_cut_comes_as_soon_as_it_is_sure(data, end):
    assert Tokenizer(Conventions()).cut(data) == end


def test_every_visible_character_is_in_a_word_at_its_offsets(tokenizer):
    text = random_text(random.Random(1), 5000)
    batch = tokenizer.tokenize(text.encode())
    in_ranges = {word for m in batch.multiwords for word in range(m.first, m.stop)}
    rest = list(text)
    for number, word in enumerate(batch.words.strings()):
        start, end = batch.offsets[number]
        assert text[start:end] == word or number in in_ranges
        rest[start:end] = " " * (end - start)
    for token in batch.multiwords:
        start, end = batch.offsets[token.first, 0], batch.offsets[token.stop - 1, 1]
        assert text[start:end] == token.form
        rest[start:end] = " " * (end - start)
    assert all(c.isspace() or unicodedata.category(c) == "Cf" for c in rest)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("'", "’").replace('"', "”"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: re.sub(r"(?<!-) (?=[^\W\d]{2})", "\r\n", text),
        lambda text: "\ufeff" + text.replace(" ", "  ") + " \n",
    ],
)
def test_typing_does_not_change_the_splits(tokenizer, retype):
    tokenizer = Tokenizer(replace(tokenizer.conventions, spaced_words=False, spaced_numbers=False))
    rng = random.Random(2)
    text = "".join(rng.choice(WORDS[:-6]) + rng.choice(["", " ", " "]) for _ in range(5000))
    plain, other = (tokenizer.tokenize(t.encode()) for t in (text, retype(text)))
    assert other.bounds.tolist() == plain.bounds.tolist()
    assert other.joined.tolist() == plain.joined.tolist()


def test_bytes_that_are_not_utf8_stay_in_bounds(tokenizer):
    tokenizer = Tokenizer(replace(tokenizer.conventions, ranges=False))
    rng = random.Random(3)
    for _ in range(500):
        data = bytes(
            rng.choices(b"aA1`'\"?[]-. .\n\x80\xa9\xc0\xc3\xe2\xf0\xf7\xff", k=rng.randint(1, 30))
        )
        words = tokenizer.tokenize(data).words
        assert (words.starts < words.ends).all()
        assert (words.ends <= len(words.data)).all()
        assert 0 <= tokenizer.cut(data) <= len(data)


def test_threads_may_share_a_tokenizer(tokenizer):
    texts = [random_text(random.Random(seed), 3000).encode() for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda data: describe(tokenizer, [data]), texts))
    assert results == [describe(tokenizer, [data]) for data in texts]
