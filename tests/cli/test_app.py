"""What all commands share: help, completion, and the answers to wrong calls."""

import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from itertools import count
from types import SimpleNamespace

import pytest
import typer

from tagger import __version__
from tagger.cli.app import COMMANDS, build
from tagger.cli.rendering.screen import display, styled
from tagger.cli.terminal import stages


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_s_help_has_examples_that_it_accepts(call, name):
    assert re.search(f"(?s)Examples:.*tagger {name}", call(name, "-h").out)
    commands = typer.main.get_command(build(COMMANDS)).commands
    examples = import_module(f"tagger.cli.{name}").EXAMPLES
    for command, arguments in re.findall(r"(?<![.\w])tagger (\w+)([^|&>\n]*)", examples):
        commands[command].make_context(command, shlex.split(arguments))


def test_the_help_loads_no_library():
    code = "import sys; from tagger.cli.app import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert {"download", "tagger.cli.eval"} <= set(loaded) and "numpy" not in loaded


def test_tagging_loads_only_what_it_needs():
    code = "import sys; from tagger.cli.app import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "tag", "-", "-m", "en", "-j", "1", "--decoder=viterbi"]
    loaded = set(subprocess.check_output(command, input="the", text=True).split())
    assert "the/DET" in loaded
    assert not loaded & {"rich", "platformdirs", "urllib.request", "tagger.cli.eval"}


def test_the_help_tells_of_lemmas_languages_and_the_manual(call):
    assert all(word in call("--help").out for word in ["lemmas", "languages", "manual", "docs/"])


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_no_help_shows_a_python_type(call, command):
    assert not re.search(r"<(bool|str|int|list)", call(*command, "--help").out)


def test_the_version(call):
    assert call("--version").out == f"tagger {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("tga", "Did you mean 'tag'"),
        ("tag --confidense", "--confidence"),
        ("tag --lemma", "--layers lemma"),
        ("--lemmatize", "--layers lemma"),
        ("tag --lang fr", "-m de"),
        ("explain --language=fr", "tagger download --list"),
        ("tag --from word", "conllu"),
        ("tag --jobs -1", "--jobs"),
        ("tag --alternatives 101", "100"),
        ("train --order 3 -o m", "--order"),
        ("train", "--output"),
        ("tag --\x1b[2J", r"--\x1b[2J"),
    ],
)
def test_a_wrong_call_has_status_two_and_advice(call, arguments, advice):
    written = call(*arguments.split(), status=2)
    assert advice in written.err and not written.out


def test_no_command_shows_the_help_with_status_two(call):
    written = call(status=2)
    assert all(name in written.err for name in COMMANDS) and not written.out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tr", "train"),
        ("tag --dec", "--decoder"),
        ("tag --to conl", "conllu"),
        ("download h", "hu"),
    ],
)
def test_completion(cli, typed, offered):
    request = {"COMP_WORDS": f"tagger {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | request | {"_TAGGER_COMPLETE": "complete_bash"}
    assert offered in cli(env=env).stdout.split()


@pytest.mark.parametrize(
    "text", [["The dog barks."], ["The", "dog", "barks"], ["It's his/her dog."], ["你好。"]]
)
def test_text_in_place_of_a_file_gets_a_command_that_works(call, text):
    advice = call("tag", "-m", "en-penn", *text, status=1).err.splitlines()[-1]
    assert shlex.split(advice) == ["echo", " ".join(text), "|", "tagger", "tag", "-m", "en-penn"]


def test_a_long_text_is_advised_too_and_a_missing_file_is_not(call):
    assert "| tagger score" in call("score", "The dog barks. " * 500, status=1).err
    for name in "my notes.txt", "texts/missing":
        assert "echo" not in call("tag", name, status=1).err


def test_a_log_gets_each_stage_with_the_time_that_is_left(capsys, monkeypatch):
    monkeypatch.setattr("rich.console.monotonic", count().__next__)
    with stages() as listen:
        listen(("Loading", 0, 0))
        for done in range(1001):
            listen(("Training", done, 1000))
    first, *lines = capsys.readouterr().err.splitlines()
    assert first == "Loading" and [line.split()[1].rstrip("%,") for line in lines] == [
        str(share) for share in range(0, 101, 5)
    ]
    assert all(line.endswith(" left") for line in lines[1:-1])


def test_wildcards_reach_the_files_whoever_expands_them(tmp_path):
    """A POSIX shell does, and on Windows Typer must."""
    for word in "the", "and":
        (tmp_path / f"{word}.txt").write_text(word, encoding="utf-8")
    command = f'"{sys.executable}" -m tagger tag *.txt'
    tagged = subprocess.check_output(command, shell=True, cwd=tmp_path)
    assert tagged.split() == [b"and/CCONJ", b"the/DET"]


def test_an_old_windows_console_gets_no_escape_codes(capsys, monkeypatch):
    """Rich colours it through calls to Windows, which we stand in for."""
    drawn = []
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: True)
    monkeypatch.setattr("rich.console.WINDOWS", True)
    monkeypatch.setattr("rich.console.get_fileno", lambda file: 1)
    windows = SimpleNamespace(
        LegacyWindowsTerm=id, legacy_windows_render=lambda segments, _: drawn.extend(segments)
    )
    for name in "rich._win32_console", "rich._windows_renderer":
        monkeypatch.setitem(sys.modules, name, windows)
    display([styled("NOUN", "bold cyan")])
    assert drawn[0].text == "NOUN" and capsys.readouterr().out == ""
