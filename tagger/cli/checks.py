"""Find out before the work, not after it, that a call cannot do what was meant."""

import os
import re
import shlex
import stat
import sys
from typing import TYPE_CHECKING

from tagger.cli.options import WrongCall
from tagger.errors import TaggerError
from tagger.files import check_writable, is_folder, refuse_overwrite

if TYPE_CHECKING:
    from tagger.formats.reader import Corpus


def protect_inputs(output: str | None, *inputs: "Corpus | str | None") -> None:
    """Refuse to write over a corpus or a file that the command reads."""
    paths: list[str | None] = []
    for each in inputs:
        if each is not None:
            paths += [each] if isinstance(each, str) else [source.path for source in each.sources]
    refuse_overwrite([output] if output else [], paths)


def check_model_output(output: str) -> None:
    if output in ("", "-"):
        raise WrongCall("-o needs a file name for the model")
    if is_folder(output):
        raise TaggerError(f"{output}: cannot write: it is a folder; name a file for the model")
    if not os.path.isdir(folder := os.path.dirname(output) or "."):
        raise TaggerError(f"{output}: cannot write: there is no folder {folder}; make it first")
    check_writable(output, compressible=False)


def refuse_text_for_files(files: list[str] | None, command: str, model: str | None) -> None:
    """A newcomer may give the text itself, quoted or not, where files belong."""
    if not files or any(os.path.lexists(name) or _looks_like_input(name) for name in files):
        return
    text = " ".join(files)
    text = text if len(text) <= 200 else f"{text[:60]}..."
    call = shlex.join(["tagger", command, *(["-m", model] if model else [])])
    raise TaggerError(
        f"{text}: no such file. If this is the text itself, send it to standard input:\n"
        f"echo {shlex.quote(text)} | {call}"
    )


def _looks_like_input(name: str) -> bool:
    return bool(re.search(r"^-$|^nltk:|\.\w+$|^\S*[/\\]\S*$", name))


def refuse_feedback(corpus: "Corpus") -> None:
    """Refuse to read the file that standard output goes to, which would grow without end."""
    output = os.fstat(sys.stdout.fileno())
    for source in corpus.sources if stat.S_ISREG(output.st_mode) else ():
        if os.path.samestat(output, os.stat(source.path or 0)):
            raise TaggerError(
                f"{source.name}: is both an input and standard output; send the output elsewhere"
            )
