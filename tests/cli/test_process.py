"""The command as a process: its streams, its terminal and its signals."""

import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes")
TAGGER = [sys.executable, "-m", "tagger"]
# Under a limit on the size of files, Python would cache half a module.
UNBUFFERED = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
STEERING = "a \x1b]0;title\x07 b\x9b2J\n"


@pytest.fixture
def big(tmp_path):
    (tmp_path / "big.tok").write_text("The dog barks .\n" * 20_000)
    return tmp_path / "big.tok"


@pytest.mark.parametrize("arguments", [["tag"], ["score"], ["tag", "-o", "result"]], ids=" ".join)
def test_a_full_disk_is_a_failure(big, tmp_path, arguments):
    with open(tmp_path / "out", "wb") as output:
        done = subprocess.run(
            ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *TAGGER, *arguments, big],
            stdout=output,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
            env=UNBUFFERED,
        )
    assert done.returncode == 1 and done.stderr.endswith(b"File too large\n")
    assert sorted(os.listdir(tmp_path)) == ["big.tok", "out"]


def test_stopping_and_continuing_loses_nothing(big):
    command = [*TAGGER, "tag", big]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=UNBUFFERED) as process:
        first = process.stdout.read(1)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.send_signal(signal.SIGCONT)
        assert (first + process.stdout.read()).count(b"./PUNCT\n") == 20_000
    assert process.returncode == 0


def test_standard_output_by_name_is_appended_to(tmp_path):
    (tmp_path / "log").write_text("before\n")
    with open(tmp_path / "log", "ab") as log:
        subprocess.run([*TAGGER, "tag", "-o", "/dev/stdout"], input=b"the", stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "before\nthe/DET\n"


def test_messages_never_go_to_standard_output(cli):
    assert cli("tag", "missing", status=1, preexec_fn=lambda: os.close(2)).stdout == ""


def writing_a_draft(folder, *prefix):
    """A run that has begun its output, and waits for more input."""
    command = [*prefix, *TAGGER, "tag", "--from", "tokens", "-o", folder / "out"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    process.stdin.write(b"the\n")
    while not any(draft.stat().st_size for draft in folder.glob(".out.*")):
        assert process.poll() is None
        time.sleep(0.02)
    return process


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(tmp_path, name):
    number = getattr(signal, name)
    (tmp_path / "out").write_text("old")
    # A job in the background inherits a Ctrl-C that is ignored.
    inherited = signal.signal(number, signal.default_int_handler)
    with writing_a_draft(tmp_path) as process:
        signal.signal(number, inherited)
        process.send_signal(number)
        process.send_signal(number)
        assert process.stderr.read() == b""
        assert process.wait() == (130 if name == "SIGINT" else -number)
    assert os.listdir(tmp_path) == ["out"] and (tmp_path / "out").read_text() == "old"


def test_an_ignored_signal_stays_ignored(tmp_path):
    with writing_a_draft(tmp_path, "sh", "-c", 'trap "" HUP; exec "$@"', "sh") as process:
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0 and (tmp_path / "out").read_text() == "the/DET\n"


def test_text_cannot_steer_a_terminal():
    screen, terminal = os.openpty()
    command = [*TAGGER, "tag", "--from", "tokens"]
    subprocess.run(command, input=STEERING.encode(), stdout=terminal, check=True)
    shown = os.read(screen, 1000).decode()
    os.close(terminal)
    os.close(screen)
    assert r"\x1b]0;title\x07/" in shown and r"b\x9b2J/" in shown


def test_a_pipe_gets_the_words_of_tag_as_they_are_and_those_of_score_escaped(cli):
    assert "\x1b]0;title\x07/" in cli("tag", "--from", "tokens", stdin=STEERING).stdout
    scored = cli("score", "--from", "tokens", stdin=STEERING).stdout
    assert scored.endswith("\ta \\x1b]0;title\\x07 b\\x9b2J\n")
