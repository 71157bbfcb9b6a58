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
from tagger.cli.plain_values import accept_plain_values


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_s_help_has_examples_that_it_accepts(call, name):
    assert re.search(f"(?s)Examples:.*tagger {name}", call(name, "-h").out)
    commands = typer.main.get_command(build(list(COMMANDS))).commands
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
    assert not loaded & {"pydantic", "rich", "platformdirs", "urllib.request", "tagger.cli.eval"}


@pytest.mark.parametrize("name", COMMANDS)
def test_plain_values_are_taken_as_typer_takes_them(name):
    def parsed(command, option, value):
        context = typer.Context(command)
        given = {} if value is None else {option: value}
        try:
            [parameter] = [each for each in command.params if each.name == option]
            return repr(parameter.handle_parse_result(context, given, [])[0])
        except typer.TyperException as error:
            return error.format_message()

    usual, quick = (typer.main.get_command(build([name])).commands[name] for _ in range(2))
    accept_plain_values(quick)
    texts = ["", " a ", "0", "1", "02", "101", "-1", "1.5", "٢", "9" * 30, "fast", "Fast", "text"]
    for parameter in usual.params:
        many = parameter.multiple or parameter.nargs == -1
        values = [True] if getattr(parameter, "is_flag", False) else texts
        for value in [None, *([(each, "b") for each in values] if many else values)]:
            assert parsed(quick, parameter.name, value) == parsed(usual, parameter.name, value)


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
