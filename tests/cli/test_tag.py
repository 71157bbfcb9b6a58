import json
import os
import subprocess
import sys

import conllu
import pytest

from tagger.hmm import HMM

SENTENCE = "I can't book Dr. Lee's flight."
TAG = [sys.executable, "-m", "tagger", "tag"]


def test_raw_english_needs_no_home_and_no_locale(cli, tmp_path):
    env = os.environ | {"HOME": str(tmp_path / "none"), "LC_ALL": "C", "PYTHONUTF8": "0"}
    assert cli("tag", stdin=f"{SENTENCE}\n\nWe love the café.", env=env).stdout == (
        "I/PRON ca/AUX n't/PART book/VERB Dr./PROPN Lee/PROPN 's/PART flight/NOUN ./PUNCT\n"
        "We/PRON love/VERB the/DET café/NOUN ./PUNCT\n"
    )


@pytest.mark.parametrize(("model", "column"), [("en", 3), ("en-penn", 4)])
def test_only_the_tag_column_of_conllu_changes(cli, corpora, model, column):
    before = (corpora / "sample-test.conllu").read_text(encoding="utf-8").split("\n")
    blank = [line.split("\t") for line in before]
    for fields in blank:
        if fields[0].isdigit():
            fields[column] = "_"
    after = cli("tag", "-m", model, stdin="\n".join(map("\t".join, blank))).stdout.split("\n")
    for old, new in zip(blank, (line.split("\t") for line in after), strict=True):
        assert old[:column] + old[column + 1 :] == new[:column] + new[column + 1 :]
    assert sum(map(str.__eq__, before, after)) > 0.9 * len(before)


def test_conllu_from_raw_text(cli):
    [sentence] = conllu.parse(cli("tag", "--to", "conllu", stdin=SENTENCE).stdout)
    assert sentence.metadata == {
        "newdoc id": "stdin",
        "newpar": None,
        "sent_id": "1",
        "text": SENTENCE,
    }
    assert (sentence[1]["id"], sentence[1]["form"]) == ((2, "-", 3), "can't")
    assert (sentence[-2]["upos"], sentence[-2]["misc"]) == ("NOUN", {"SpaceAfter": "No"})


def test_confidences_and_alternatives_are_the_library_s(cli, english):
    output = cli("tag", "--from", "tokens", "--alternatives", 1, stdin="Time flies wuggily").stdout
    rows = [line.split("\t") for line in output.splitlines() if line]
    assert [row[3] for row in rows] == ["known", "known", "guessed"]
    for row, expected in zip(rows, english.probabilities([row[0] for row in rows]), strict=True):
        assert float(row[2]) == pytest.approx(expected.pop(row[1]), abs=1e-4)
        rival, probability = next(iter(expected.items()))
        assert row[4] == rival or (row[4] == "_" and probability < 0.01)
    assert any(row[4] != "_" for row in rows)


def test_kept_tags_and_a_lexicon(cli, tmp_path):
    (tmp_path / "words").write_text("blick\tINTJ\n")
    rows = [("I", "_"), ("can", "VERB"), ("fish", "_"), ("blick", "_")]
    text = "".join(f"{i}\t{w}\t_\t{t}" + "\t_" * 6 + "\n" for i, (w, t) in enumerate(rows, 1))
    options = "--keep-tags", "--lexicon", tmp_path / "words", "--to", "jsonl"
    tagged = json.loads(cli("tag", *options, stdin=text).stdout)
    assert tagged["tags"] == ["PRON", "VERB", "NOUN", "INTJ"]


def test_a_pipe_is_answered_while_it_is_open():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*TAG, "--from", "tokens"], **pipes) as process:
        for question, answer in [(b"I run\n", b"I/PRON run/VERB\n"), (b"the\n", b"the/DET\n")]:
            process.stdin.write(question)
            assert process.stdout.readline() == answer


def test_a_reader_that_stops_early_gets_no_traceback(tmp_path):
    (tmp_path / "big.txt").write_text(f"{SENTENCE}\n" * 100_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*TAG, tmp_path / "big.txt"], **pipes) as process:
        assert process.stdout.readline().startswith(b"I/PRON")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_bad_input_leaves_the_output_as_it_was(cli, tmp_path):
    source, output = tmp_path / "in.txt", tmp_path / "out"
    source.write_bytes(b"Fine.\n\n" * 100_000 + b"caf\xe9\n")
    output.write_text("old")
    message = cli("tag", source, "-o", output, status=1).stderr
    assert "in.txt:200001" in message and "--encoding" in message
    assert "also an input" in cli("tag", output, "-o", output, status=1).stderr
    assert "not a tagger model" in cli("tag", "-m", source, "-o", output, status=1).stderr
    assert output.read_text() == "old"
    assert set(tmp_path.iterdir()) == {source, output}
    assert cli("tag", source, "--encoding", "cp1252").stdout.splitlines()[-1].startswith("café/")


def test_a_wrong_call_has_status_two(cli):
    assert "posterior" in cli("tag", "--decoder", "best", status=2).stderr


def test_score_prints_the_library_s_numbers(cli, english):
    done = cli("score", "--from", "tokens", stdin="I run .\n")
    assert done.stdout == f"{english.score(['I', 'run', '.']):.4f}\t3\tI run .\n"
    assert f"perplexity {2.718281828 ** (-english.score(['I', 'run', '.']) / 4):.2f}" in done.stderr


@pytest.mark.parametrize("command", ["tag", "score"])
def test_a_command_does_not_read_its_own_output(tmp_path, command):
    path = tmp_path / "in.txt"
    path.write_text(SENTENCE)
    with path.open("ab") as output:
        done = subprocess.run(
            [*TAG[:-1], command, tmp_path], stdout=output, stderr=subprocess.PIPE, timeout=20
        )
    assert done.returncode == 1 and b"in.txt: is both an input and standard output" in done.stderr
    assert path.read_text() == SENTENCE


def test_keeping_tags_says_when_the_input_has_none(cli):
    text = "Time/VERB flies like an arrow\n"
    assert "--from slash" in cli("tag", "--keep-tags", stdin=text).stderr
    assert cli("tag", "--keep-tags", "--from", "slash", stdin=text).stdout.startswith("Time/VERB ")


def test_corrections_to_vertical_output_are_kept(cli):
    rows = cli("tag", "--confidence", stdin="I run").stdout.replace("VERB", "NOUN")
    again = cli("tag", "--keep-tags", "--to", "slash", stdin=rows)
    assert again.stdout == "I/PRON run/NOUN\n"
    assert again.stderr == "<stdin>: read as vertical, by a guess; --from names the format\n"


def test_a_general_hmm_is_not_called_a_damaged_model(cli, tmp_path):
    HMM([1], [[1]], [[1]]).save(tmp_path / "coin")
    assert "HMM.load" in cli("tag", "-m", tmp_path / "coin", status=1).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs preexec_fn")
@pytest.mark.parametrize("descriptor", [0, 1])
def test_a_closed_stream_is_an_empty_one(cli, descriptor):
    assert cli("tag", stdin=SENTENCE, preexec_fn=lambda: os.close(descriptor)).stdout == ""
