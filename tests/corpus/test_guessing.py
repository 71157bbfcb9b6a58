"""With no format named, running text loses no word, and a pipe is read as a file is."""

import io
import json
import random
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tagger import TaggerError, read_corpus

CASES = Path(__file__).parent / "cases"
TEXTS = sorted((CASES / "guessing").iterdir())
CORPORA = sorted(path for path in (CASES / "corpora").iterdir() if path.stem != "ttlexicon")
WORDS = """the dog runs home We it New York I A in to IN TO OK NO Tom 1 2 3 10 1. 2020 word tag id
    text he/she and/or N/A TCP/IP src/main.py ./run 24/7 user_id MAX_SIZE log_IN _ / [ ] [x] (a)
    <unk> <b> </b> <3 # - * . , ! ? : " done. well, why? Note: a=b café""".split()  # noqa: SIM905


def letters(text):
    return "".join(text.split())


def tagged_words(tagger, source):
    notes = tagger.tag_files(source, output := io.BytesIO(), to="jsonl")
    return [json.loads(line)["tokens"] for line in output.getvalue().splitlines()], notes


@pytest.fixture
def pipe(monkeypatch):
    """Make standard input deliver these pieces one at a time. Return those not yet read."""

    def pipe(pieces):
        waiting = list(pieces)
        buffer = SimpleNamespace(read1=lambda _: waiting.pop(0) if waiting else b"", seekable=bool)
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=buffer))
        return waiting

    return pipe


@pytest.mark.parametrize("path", TEXTS, ids=lambda path: path.name)
def test_ordinary_text_is_running_text(english, path):
    sentences, notes = tagged_words(english, path)
    assert (sentences, notes) == tagged_words(english, read_corpus(path, format="text"))
    assert "".join(map("".join, sentences)) == letters(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", TEXTS + CORPORA, ids=lambda path: path.name)
def test_a_slow_pipe_is_read_as_the_file_is(english, pipe, path):
    expected, _ = tagged_words(english, path)
    data = path.read_bytes()
    for pieces in (
        data.splitlines(keepends=True),
        [data[at : at + 3] for at in range(0, len(data), 3)],
    ):
        pipe(pieces)
        assert tagged_words(english, "-")[0] == expected


@pytest.mark.parametrize("path", CORPORA, ids=lambda path: path.name)
def test_a_corpus_on_a_slow_pipe(pipe, path):
    pipe(path.read_bytes().splitlines(keepends=True))
    assert list(read_corpus("-")) == list(read_corpus(path))


@pytest.mark.parametrize(
    ("format", "first"),
    [
        (None, "The dog barks.\n\n"),
        (None, "the dog barks\n\n"),
        ("tokens", "The dog barks .\n"),
        ("vertical", "The\tthe\tx\ndog\tdog\ty\n\n"),
        ("slash", "The/DET dog/NOUN\n"),
    ],
)
def test_tagging_a_pipe_does_not_wait_for_a_sample(english, pipe, format, first):
    waiting = pipe([first.encode()] * 1_000)
    next(read_corpus("-", format=format).chunks(english.tokenizer.cut))
    assert len(waiting) >= 998


def random_text(rng):
    words = rng.sample(WORDS, rng.choice([2, 4, 10, len(WORDS)]))
    longest, gaps = rng.choice([1, 1, 2, 3, 8]), rng.choice([" ", "\t", "  \t", ", ", ","])
    lines = []
    for _ in range(rng.choice([1, 2, 3, 6, 30, 120])):
        size = rng.choice([longest, longest, rng.randint(0, longest)])
        lines.append("".join(rng.choice(words) + rng.choice(gaps) for _ in range(size)).rstrip())
    return "\n".join(lines) + "\n"


def test_random_text_keeps_every_character_or_is_refused(english, save):
    rng, refused = random.Random(0), 0
    for _ in range(600):
        text = random_text(rng)
        try:
            sentences, _ = tagged_words(english, save(text))
        except TaggerError as error:
            assert "--from" in str(error), text
            refused += 1
        else:
            assert letters("".join(map("".join, sentences))) == letters(text), text
    assert refused < 30


def test_a_last_line_does_not_change_how_the_others_are_read(english, save):
    text = "the dog runs\nthe cat sleeps\nthe bird sings"
    plain, exclaimed = (tagged_words(english, save(text + end))[0] for end in ("", "!"))
    assert [len(sentence) for sentence in plain[:-1]] == [len(s) for s in exclaimed[:-1]]


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("The/DET dog/NOUN barks/VERB ./PUNCT\n", "slash"),
        ("O_ART cão_N ladra_V muito_ADV ._PU\n" * 5, "slash"),
        ("<s>\nThe/DET\ndog/NOUN\nbarks/VERB\n./PUNCT\n</s>\n", "slash"),
        ("The\ndog\nbarks\n.\n", "vertical"),
        ("1\tThe\n2\tdog\n3\tbarks\n4\t.\n\n" * 6, "vertical"),
        ("The dog barks .\nIt runs , too .\n", "tokens"),
    ],
)
def test_a_guess_is_said(english, save, content, format):
    sentences, notes = tagged_words(english, save(content))
    assert sentences[0][1] in ("dog", "cão")
    assert f"read as {format}, by a guess" in notes[0]


def test_doubt_is_an_error_whose_ways_out_work(english, save):
    path = save("Ann/Paris Bob/Rome Eve/Oslo Joe/Rome\n" * 6)
    with pytest.raises(TaggerError, match="--from text or --from slash"):
        tagged_words(english, path)
    assert tagged_words(english, read_corpus(path, format="slash"))[0][0][:2] == ["Ann", "Bob"]
    assert "Paris" in "".join(tagged_words(english, read_corpus(path, format="text"))[0][0])


@pytest.mark.parametrize(
    "content", ["Ann\tParis\nBob\tRome\nEve\tOslo\n" * 8, "We\n<unk>\nleft\n.\n</s>\n" * 2]
)
def test_doubt_about_a_vertical_file_is_an_error(english, save, content):
    with pytest.raises(TaggerError, match="--from vertical"):
        tagged_words(english, save(content))


@pytest.mark.parametrize(
    ("start", "later"),
    [
        ("The/DET dog/NOUN barks/VERB ./PUNCT\n", "he/she and/or they\n"),
        ("The\ndog\nbarks\n.\n", "Then the text turns to prose.\n"),
    ],
)
def test_prose_far_past_the_sample_disproves_a_guess(english, save, start, later):
    line = 1_000 * start.count("\n") + 1
    with pytest.raises(TaggerError, match=f"corpus:{line}: .*--from text"):
        tagged_words(english, save(start * 1_000 + later))


def test_a_bracketed_word_far_past_the_sample_is_a_word(english, save):
    sentences, _ = tagged_words(english, save("The\ndog\nbarks\n.\n" * 1_000 + "<unk>\n"))
    assert sentences[-1] == ["<unk>"]
