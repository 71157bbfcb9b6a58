"""What all commands share: help, completion, and the answers to wrong calls."""

import os
import re
import shlex
import subprocess
import sys
from importlib import import_module

import pytest
import typer

from tagger import __version__
from tagger.cli.app import COMMANDS, build


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_s_help_has_examples_that_it_accepts(call, name):
    assert re.search(f"(?s)Examples:.*tagger {name}", call(name, "--help").out)
    commands = typer.main.get_command(build(list(COMMANDS))).commands
    examples = import_module(f"tagger.cli.{name}").EXAMPLES
    for command, arguments in re.findall(r"(?<![.\w])tagger (\w+)([^|&>\n]*)", examples):
        commands[command].make_context(command, shlex.split(arguments))


def test_the_help_loads_no_library():
    code = "import sys; from tagger.cli.app import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert {"download", "tagger.cli.eval"} <= set(loaded) and "numpy" not in loaded


def test_the_version(call):
    assert call("--version").out == f"tagger {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("tga", "Did you mean 'tag'"),
        ("tag --confidense", "--confidence"),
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
