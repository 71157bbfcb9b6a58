"""How a command declares its options, and the ones that several commands share."""

import os
import stat
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable
from typing import Any

from tagger.corpus.formats import FORMATS
from tagger.corpus.sources import Source
from tagger.errors import TaggerError
from tagger.files import is_folder, refuse_overwrite


class WrongCall(Exception):
    """Options that make no sense together."""


def option(*flags: str, **details: Any) -> Callable[[ArgumentParser], object]:
    """An argument for `add_argument`, whose value reaches the command as a keyword."""
    return lambda parser: parser.add_argument(*flags, **details)


def switch(flag: str, help: str, **details: Any) -> Callable[[ArgumentParser], object]:
    return option(flag, action="store_true", help=help, **details)


def number(least: int, most: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if text.isdecimal() and least <= int(text) and (most is None or int(text) <= most):
            return int(text)
        limit = "up" if most is None else f"to {most:,}"
        raise ArgumentTypeError(f"expected a whole number from {least} {limit}, not {text!r}")

    return parse


def inputs(metavar: str, what: str) -> Callable[[ArgumentParser], object]:
    help = f"{what}: files, folders, zips or nltk:NAME; none, or -, is standard input"
    return option("files", nargs="*", default=["-"], metavar=metavar, help=help)


def rounds(default: int) -> Callable[[ArgumentParser], object]:
    help = f"rounds of Baum-Welch (default: {default})"
    return option("--iterations", type=number(0), default=default, metavar="N", help=help)


MODEL_HELP = "a model file, or en (the default) or en-penn"
MODEL = option("-m", "--model", help=MODEL_HELP)
MODEL_OUTPUT = option("-o", "--output", required=True, help="where to save the model")
FROM = option(
    "--from",
    dest="format",
    choices=FORMATS,
    metavar="FORMAT",
    help=f"the input's format, if its name or first lines do not show it: {', '.join(FORMATS)}",
)
ENCODING = option(
    "--encoding", default="utf-8", metavar="NAME", help="the input's encoding (default: utf-8)"
)
COLUMN = option("--column", metavar="upos|xpos|upos+feats|N", help="the column that holds the tags")
TAGSET = option("--tagset", metavar="simple|universal|FILE", help="simplify or map the tags")
LEXICON = option("--lexicon", metavar="FILE", help="words, each with the tags that it may take")
PRESET = option(
    "--preset",
    choices=["fast", "accurate"],
    help="accurate makes fewer errors than fast (the default), and is slower to train and to tag",
)
ORDER = option(
    "--order", type=int, choices=[1, 2], help="how many tags back the model looks (default: 2)"
)
DECODER = option(
    "--decoder",
    choices=["viterbi", "posterior"],
    default="viterbi",
    help="the likeliest sequence (the default), or each word's likeliest tag",
)
JOBS = option("-j", "--jobs", type=number(0), default=1, metavar="N", help="use N cores; 0 is all")
SCHEDULER = option("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
JSON = switch("--json", "print one JSON object", dest="as_json")
HTML = option("--html", metavar="FILE", help="also save a self-contained web page")


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set. The library has the defaults of the others."""
    return {name: value for name, value in values.items() if value is not None}


def protect_inputs(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse to write over a file that the command reads."""
    refuse_overwrite([output] if output else [], inputs)


def check_model_output(output: str) -> None:
    """Find out before the work, not after it, that the model has nowhere to go."""
    if output in ("", "-"):
        raise WrongCall("-o needs a file name for the model")
    if is_folder(output):
        raise TaggerError(f"{output}: cannot write: it is a folder; name a file for the model")
    if not os.path.isdir(folder := os.path.dirname(output) or "."):
        raise TaggerError(f"{output}: cannot write: there is no folder {folder}; make it first")


def refuse_feedback(sources: Iterable[Source]) -> None:
    """Refuse to read the file that standard output goes to, which would grow without end."""
    output = os.fstat(sys.stdout.fileno())
    for source in sources if stat.S_ISREG(output.st_mode) else ():
        if os.path.samestat(output, os.stat(source.path or 0)):
            raise TaggerError(
                f"{source.name}: is both an input and standard output; send the output elsewhere"
            )
