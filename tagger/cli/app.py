"""The Typer app, and how each way of ending becomes a message and an exit status."""

import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from typing import Annotated

import typer

from tagger.cli.groups import ungrouped
from tagger.cli.plain_values import accept_plain_values
from tagger.cli.terminal import show, tell
from tagger.constants import __version__
from tagger.errors import TaggerError

# Each command's heading in the help.
COMMANDS = {
    "tag": "Use a model",
    "score": "Use a model",
    "download": "Make a model",
    "train": "Make a model",
    "distill": "Make a model",
    "refine": "Make a model",
    "induce": "Make a model",
    "suggest": "Make a model",
    "eval": "Examine a model",
    "explain": "Examine a model",
    "info": "Examine a model",
}


def _show_version(asked: bool) -> None:
    if asked:
        show(f"tagger {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


def _root(version: Version = False) -> None:
    """A part-of-speech tagger built on hidden Markov models."""


def build(names: list[str]) -> typer.Typer:
    app = typer.Typer(context_settings={"help_option_names": ["-h", "--help"]})
    app.callback(epilog='Example:\n\necho "Time flies like an arrow." | tagger tag')(_root)
    for name in names:
        module = import_module(f"tagger.cli.{name}")
        register = app.command(
            name, rich_help_panel=COMMANDS[name], epilog=f"Examples:\n{module.EXAMPLES}".rstrip()
        )
        register(ungrouped(getattr(module, name)))
    return app


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        return _invoke(arguments)
    except typer.TyperException as error:
        command = " ".join(["tagger", *_named(arguments)])
        tell(f"error: {error.format_message()}\nSee `{command} --help`.")
        return 2
    except TaggerError as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: out of memory")
    except BrokenPipeError:
        return 141  # As a shell reports any filter whose reader has left.
    except OSError as error:
        tell(f"error: {error.filename or 'standard output'}: {error.strerror or error}")
    return 1


def _named(arguments: list[str]) -> list[str]:
    return [name for name in arguments[:1] if name in COMMANDS]


def _invoke(arguments: list[str]) -> int:
    """Typer's own `main` would end a closed pipe with status 1, and draw a box round errors."""
    command = typer.main.get_command(build(_named(arguments) or list(COMMANDS)))
    if "_TAGGER_COMPLETE" in os.environ:
        command.main(arguments, "tagger")
    elif not arguments:
        with redirect_stdout(sys.stderr):
            _invoke(["--help"])
        return 2
    accept_plain_values(command)
    try:
        with command.make_context("tagger", [*arguments]) as context:
            command.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    return 0
