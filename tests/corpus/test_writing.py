import json
import subprocess
import sys

import conllu
import numpy as np
import pytest

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import Picked, weave
from tagger.errors import CorpusError
from tagger.formats.reader import read_corpus
from tagger.formats.writer import render_piece

CONLLU = (
    "\ufeff# free  comment\r\n# a = 1\r\n# a = 2\r\n"
    "1-2\tdu\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\r\n"
    "1\tde\tde\t{}\t{}\t{}\t0\troot\t_\t{}\r\n"
    "2\tl\tle\t{}\t{}\t{}\t1\tdet\t_\t{}\r\n"
    "2.1\tx\t_\tX\tX\t_\t_\t_\t_\t_"
)
CELLS = ["ADP", "P", "_", "_", "_", "D", "A=B", "odd||=x"]
SAMPLES = ["sample-train.conllu", "sample.slash", "sample.vrt"]


def words(path, **options):
    return [[word for word, _ in sentence] for sentence in read_corpus(path, **options)]


@pytest.mark.parametrize(
    ("column", "names", "changes"),
    [
        ("upos", ("NOUN", "VERB"), {0: "NOUN", 4: "VERB"}),
        ("xpos", ("NOUN", "VERB"), {1: "NOUN", 5: "VERB"}),
        (None, ("NOUN", "VERB"), {0: "NOUN", 4: "VERB"}),
        (None, ("NN", "VB"), {1: "NN", 5: "VB"}),
        ("upos+feats", ("N|C=D|E=F", "V"), {0: "N", 2: "C=D|E=F", 4: "V", 6: "_"}),
    ],
)
def test_conllu_changes_only_the_tag_column(convert, save, column, names, changes):
    expected = CONLLU.format(*(changes.get(index, cell) for index, cell in enumerate(CELLS)))
    assert convert(save(CONLLU.format(*CELLS)), column=column, names=names) == expected


def test_conllu_confidences_go_in_misc_and_replace_older_ones(convert, save):
    once = convert(save(CONLLU.format(*CELLS)), confident=True)
    first = "NOUN", "P", "_", "Confidence=0.7500|Alternative1=VERB:0.2500"
    second = "VERB", "D", "A=B", "odd||=x|Confidence=0.7500|Guessed=Yes|Alternative1=NOUN:0.2500"
    assert once == CONLLU.format(*first, *second)
    assert convert(save(once), confident=True) == once


def test_vertical_appends_a_column(convert, save):
    template = '\ufeff<doc a="b">\r\n<s>\n&amp;\tx\t{}\n<g/>\n<3\ty\tz{}\r\n</s>\n\n\n<{}'
    path = save(template.format("", "", ""), "a.vrt")
    assert convert(path) == template.format("\tVERB", "\tNOUN", "\tVERB")
    assert convert(save("He PRP\nis VBZ\n")) == "He PRP NOUN\nis VBZ NOUN\n"


def test_confidences_default_to_vertical(convert, save):
    path = save("to x\n", "a.tok")
    assert convert(path, confident=True) == (
        "to\tNOUN\t0.7500\tknown\tVERB\t0.2500\t_\t_\n"
        "x\tVERB\t0.7500\tguessed\tNOUN\t0.2500\t_\t_\n\n"
    )
    with pytest.raises(CorpusError, match=r"--to .*vertical"):
        convert(path, to="slash", confident=True)


def test_jsonl(convert, save):
    assert json.loads(convert(save('"é a\\b\n', "a.tok"), to="jsonl", confident=True)) == {
        "tokens": ['"é', "a\\b"],
        "tags": ["NOUN", "VERB"],
        "confidence": [0.75, 0.75],
        "guessed": [False, True],
        "alternatives": [{"VERB": 0.25}, {"NOUN": 0.25}],
        "offsets": [[0, 2], [3, 6]],
        "text": '"é a\\b',
    }
    record = json.loads(convert(save(CONLLU.format(*CELLS)), to="jsonl"))
    assert (record["text"], record["offsets"]) == ("du", [[0, 2], [0, 2]])


def test_jsonl_keeps_other_members(convert, save):
    record = {"id": {"n": 7}, "tokens": ["a\tb"], "tags": ["NOUN"], "offsets": [[5, 8]]}
    assert json.loads(convert(save(json.dumps(record)), to="jsonl")) == record | {"tags": ["VERB"]}


@pytest.mark.parametrize("to", ["slash", "vertical", "conllu", "jsonl", "tokens"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_every_format_converts_to_every_other(convert, samples, save, sample, to):
    path = save(convert(samples / sample, to=to))
    assert words(path) == words(samples / sample)
    if to != "tokens":
        column = 4 if (sample, to) == ("sample.vrt", "vertical") else None
        pairs = [pair for sentence in read_corpus(path, column=column) for pair in sentence]
        assert all(tag == ("NOUN", "VERB")[len(word) % 2] for word, tag in pairs)


def test_text_is_rebuilt_from_ranges_and_spacing(convert, samples):
    path = samples / "sample-train.conllu"
    texts = [tokens.metadata["text"] for tokens in conllu.parse(path.read_text(encoding="utf-8"))]
    assert convert(path, to="text").splitlines() == texts


@pytest.mark.parametrize("confident", [False, True])
def test_new_conllu_passes_the_validator(convert, samples, save, confident):
    pytest.importorskip("udtools")
    inputs = samples / "sample.vrt", save("cafe\u0301 # _\n", "a.tok")
    output = convert(*inputs, to="conllu", confident=confident)
    assert "# sent_id = 2\n# text = We serve fish & chips on Fridays.\n" in output
    command = [sys.executable, "-m", "udtools.cli", "--lang", "en", "--level", "1", save(output)]
    assert "PASSED" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("to", ["slash", "vertical", "conllu", "jsonl", "tokens"])
@pytest.mark.parametrize(
    "word",
    [
        "a/b",
        "/",
        "a_b",
        "_",
        "a b",
        "a\tb",
        "a\nb",
        "a\xa0b",
        "1\xa0000",
        "&amp;",
        "<s>",
        "#",
        " a",
        "a\xa0",
        "\ufeffa",
    ],
)
def test_a_word_reads_back_or_is_refused(convert, save, word, to):
    path = save('{"tokens": ["x"]}\n' + json.dumps({"tokens": [word, "x"]}))
    try:
        output = convert(path, to=to)
    except CorpusError as error:
        assert "corpus:2: the word" in str(error) and to != "jsonl"
        assert any(character.isspace() or character == "\ufeff" for character in word)
    else:
        assert words(save(output, "output"), format=to) == [["x"], [word, "x"]]


def test_a_spaced_number_from_running_text_survives_slash(save):
    tokens = ["Il", "a", "1 200 000", "3", "20 000,5"]
    chunk = next(read_corpus(save("Il a 1 200 000 3 20 000,5"), format="text").chunks(len))
    batch = CorpusBatch(Spans.of(tokens), np.array([0, 3, 5], np.int32), chunk=chunk)
    output = render_piece(batch, Tagging(["X"], np.zeros(5, np.int32), np.zeros(5, bool))).data
    assert output == b"Il/X a/X 1 200 000/X\n3/X 20 000,5/X\n"
    assert words(save(output), format="slash") == [tokens[:3], tokens[3:]]


def test_slash_refuses_a_tag_with_a_slash(convert, save):
    path = save("to be\n", "a.tok")
    assert convert(path, names=("N", "A/B")) == "to/N be/N\n"
    with pytest.raises(CorpusError, match="'A/B'"):
        convert(path, names=("A/B", "N"))


@pytest.mark.parametrize("to", ["slash", "vertical", "conllu", "jsonl"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_output_does_not_depend_on_the_cuts(convert, samples, monkeypatch, sample, to):
    paths = [samples / sample] * 2
    whole = convert(*paths, to=to, confident=to != "slash")
    monkeypatch.setattr("tagger.corpus.sources.BLOCK_BYTES", 37)
    assert len(list(read_corpus(*paths).chunks())) > 6
    assert convert(*paths, to=to, confident=to != "slash") == whole


@pytest.mark.parametrize("content", [CONLLU.format(*CELLS), "\ufeffde\tP\nl\tD", "de\tP\nl\tD\n"])
def test_files_do_not_run_into_each_other(convert, save, content):
    output = convert(save(content), save(content))
    assert words(save(output)) == [["de", "l"]] * 2
    assert "\ufeff" not in output[1:]


@pytest.mark.parametrize("pick", [-1, 2])
def test_weave_checks_its_indices(pick):
    with pytest.raises(ValueError, match="outside"):
        weave(Picked(Spans.of(["a", "b"]), np.array([pick])))
