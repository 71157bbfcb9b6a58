"""The command line. Each command is a module with `OPTIONS` and a function of its own name."""

import gc
import os
import sys
from argparse import ArgumentParser
from importlib import import_module

from tagger.errors import TaggerError
from tagger.version import __version__

COMMANDS = {
    "tag": "tag running text, tokens or a corpus",
    "train": "train a model on tagged text",
    "refine": "improve a model on untagged text",
    "induce": "learn a model from untagged text, and list each tag's typical words",
    "eval": "score a model, or any tagger's output, against gold tags",
    "score": "print each sentence's log probability, length and text, and then the perplexity",
    "explain": "show why a sentence gets its tags",
    "info": "describe a model",
}


def main() -> None:
    # A daemon may start us with a stream closed, which Python shows as None.
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    try:
        _run(_command_name(), sys.argv[2:])
        sys.stdout.flush()
    except TaggerError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        # Python would try to flush standard output again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(141)  # As a shell reports any filter whose reader has left.
        _fail(f"{error.filename or 'standard output'}: {error.strerror or error}")


def _command_name() -> str:
    parser = ArgumentParser("tagger", description="A part-of-speech tagger built on HMMs.")
    parser.add_argument("--version", action="version", version=f"tagger {__version__}")
    commands = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if len(sys.argv) < 2:
        parser.exit(2, parser.format_help())
    return parser.parse_args(sys.argv[1:2]).name


def _run(name: str, arguments: list[str]) -> None:
    # Imports make many objects and no garbage, and start-up time matters in a pipeline.
    gc.disable()
    from tagger.cli.options import WrongCall

    command = import_module(f"tagger.cli.{name}")
    gc.freeze()
    gc.enable()
    parser = ArgumentParser(f"tagger {name}", description=COMMANDS[name], allow_abbrev=False)
    for add_to in command.OPTIONS:
        add_to(parser)
    try:
        getattr(command, name)(**vars(parser.parse_intermixed_args(arguments)))
    except WrongCall as error:
        parser.error(str(error))


def _fail(message: str) -> None:
    from tagger.cli.terminal import tell

    tell(f"error: {message}")
    sys.exit(1)
