"""Properties that hold on any text, however it arrives."""

import random
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tagger.tokenizer import Conventions, Tokenizer
from tagger.tokenizer.conventions import SegmenterWeights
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
PROSE += [": 1. a", "2. The", "&amp;", "can&#39;t", "&", "&#", ";"]
UNSPACED = (
    "我们 学生 喜欢 图书馆 北京 看 の です カメラ ครอบครัว ั ที่ 。 。」 ！ ？ ， “ ” 「 ３．５ …"
)
SCRIPTS = [*UNSPACED.split(), "שלום", "׃", "كِتاب", "துள்ள", "한국어", "mirándoselo", "iPhone"]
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


@pytest.fixture(params=["chinese", "thai", "spanish", "random weights"])
def segmenting(request, chinese, spanish):
    rng = random.Random(0)
    if request.param == "thai":
        segmenter = replace(chinese.segmenter, scripts=["THAI"])
        noise = rng.randbytes(4096)
        return Tokenizer(replace(chinese, segmenter=segmenter, unmarked_ends=True, weights=noise))
    if request.param == "random weights":
        weights = np.frombuffer(rng.randbytes(4 * 264), np.int8).reshape(-1, 4)
        words = np.frombuffer(rng.randbytes(400), np.uint32)
        segmenter = SegmenterWeights(["CJK", "HEBREW", "LATIN", "TAMIL"], "0.，", weights, words)
        return Tokenizer(replace(spanish, segmenter=segmenter, weights=rng.randbytes(4096)))
    return Tokenizer(chinese if request.param == "chinese" else spanish)


@pytest.mark.parametrize(("size", "block"), [(300, 1), (2000, 200), (12_000, 9000)])
def test_mixed_scripts_are_covered_once_however_they_are_cut(segmenting, size, block):
    for seed in range(4):
        rng = random.Random(seed)
        gaps = [""] * (60 if seed % 2 else 6) + [" ", " ", "\n", "\r\n", "\u3000"]
        words = WORDS + PROSE + SCRIPTS * 4 + ["\n\n"] * (seed // 2)
        text = "".join(rng.choice(words) + rng.choice(gaps) for _ in range(size))
        data = text.encode()
        parts = stream(segmenting, data, lambda rng=rng: rng.randint(1, block))
        rows = describe(segmenting, parts)
        assert sum(map(bool, parts)) > 3
        assert rows == describe(segmenting, [data])

        covered, word = [0] * len(text), 0
        while word < len(rows):
            count, form = rows[word][4] or (1, rows[word][0])
            start, end = rows[word][1][0], rows[word + count - 1][1][1]
            assert form == text[start:end] or "\n" in text[start:end]
            assert "\n" not in form
            covered[start:end] = [times + 1 for times in covered[start:end]]
            word += count
        for at, (character, times) in enumerate(zip(text, covered, strict=True)):
            blank = character.isspace() or unicodedata.category(character) == "Cf"
            assert times == 1 or (blank and times == 0), text[max(0, at - 9) : at + 9]


@pytest.mark.parametrize("unit", ["我们", "我们看书。", "我们看书\n", "\u0e31"])
def test_endless_chinese_streams(chinese, unit):
    tokenizer, rng = Tokenizer(chinese), random.Random(0)
    data = (unit * (60_000 // len(unit))).encode()
    parts = stream(tokenizer, data, lambda: rng.randint(1, 9000))
    assert max(map(len, parts)) < 35_000
    assert describe(tokenizer, parts) == describe(tokenizer, [data])


def test_the_segmenter_stays_in_bounds_on_bytes_that_are_not_utf8(segmenting):
    tokenizer = Tokenizer(replace(segmenting.conventions, ranges=False))
    rng = random.Random(3)
    scraps = [*(word.encode() for word in SCRIPTS), b"\xe4", b"\xb8", b"\xff", b"&#1", b";", b"-"]
    for _ in range(500):
        data = b"".join(rng.choices(scraps, k=rng.randint(1, 200)))
        words = tokenizer.tokenize(data).words
        assert (words.starts < words.ends).all()
        assert (words.ends <= len(words.data)).all()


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
