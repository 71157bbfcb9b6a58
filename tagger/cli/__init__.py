"""The command line. Each command is a module with a function of the same name."""

import gc
import os
import sys
from importlib import import_module

from tagger.errors import TaggerError
from tagger.version import __version__

COMMANDS = ("tag", "train", "refine", "induce", "eval", "score", "explain", "info")


def main() -> None:
    # Imports make many objects and no garbage, and start-up time matters in a pipeline.
    gc.disable()
    import typer

    def show_version(wanted: bool) -> None:
        if wanted:
            print(f"tagger {__version__}")
            raise typer.Exit

    def options(
        version: bool = typer.Option(
            False, "--version", callback=show_version, is_eager=True, help="Show the version."
        ),
    ) -> None:
        """A part-of-speech tagger built on hidden Markov models."""

    app = typer.Typer(
        callback=options,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        app.command(name)(getattr(import_module(f"tagger.cli.{name}"), name))
    gc.freeze()
    gc.enable()
    try:
        app(prog_name="tagger")
    except TaggerError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory")
    except OSError as error:
        # Python would try to flush standard output again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(f"{error.filename or 'standard output'}: {error.strerror or error}")


def _fail(message: str) -> None:
    from tagger.cli.terminal import tell

    tell(f"error: {message}")
    sys.exit(1)
