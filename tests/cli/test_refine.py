import json
import signal
import subprocess
import sys

import pytest


@pytest.fixture
def model(toy, tmp_path):
    toy.save(tmp_path / "toy")
    return tmp_path / "toy"


def test_refining_from_standard_input(cli, model, tmp_path):
    done = cli("refine", "-m", model, "-o", tmp_path / "out", "-j", 2, stdin="the wug runs\n")
    assert [line[:8] for line in done.stderr.splitlines()[:3]] == [f"round {n}:" for n in range(3)]
    facts = json.loads(cli("info", tmp_path / "out", "--json").stdout)
    assert [facts[name] for name in ("tokens", "words", "raw_tokens", "raw_words")] == [6, 6, 3, 1]


def test_it_says_so_when_nothing_helped(cli, model, tmp_path):
    (tmp_path / "dev.slash").write_text("the/D cat/N runs/V\n")
    arguments = "-m", model, "-o", tmp_path / "out", "--dev", tmp_path / "dev.slash"
    message = cli("refine", *arguments, stdin="a wug sleeps\n").stderr
    assert "dev accuracy 100.00%" in message and "no round did better" in message
    assert (tmp_path / "out").read_bytes() == model.read_bytes()


def test_the_input_model_is_never_the_output(cli, model):
    assert "also an input" in cli("refine", "-m", model, "-o", model, status=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_an_interrupted_run_changes_no_file(model, corpora, tmp_path):
    before, output = model.read_bytes(), tmp_path / "out"
    output.write_text("old")
    arguments = corpora / "sample.txt", "-m", model, "-o", output, "--iterations", "1000000"
    with subprocess.Popen(
        [sys.executable, "-m", "tagger", "refine", *arguments],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert process.stderr.readline().startswith(b"round 0")
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode and model.read_bytes() == before and output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [output, model]
