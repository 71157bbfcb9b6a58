"""The arguments and options that several commands share."""

import os
from collections.abc import Iterable
from typing import Annotated, Literal

from typer import Argument, Option

from tagger.errors import TaggerError

FormatName = Literal["text", "tokens", "slash", "vertical", "conllu", "jsonl"]

Files = Annotated[
    list[str] | None,
    Argument(metavar="[FILE...]", help="Files, folders or zips. None, or -, is standard input."),
]
ModelName = Annotated[
    str | None,
    Option("-m", "--model", metavar="MODEL", help="A model file, or en (the default) or en-penn."),
]
ModelOutput = Annotated[
    str, Option("-o", "--output", metavar="MODEL", help="Where to save the model.")
]
From = Annotated[
    FormatName | None,
    Option("--from", help="The input's format, if its extension or first lines do not show it."),
]
Encoding = Annotated[str, Option("--encoding", metavar="NAME", help="The input's encoding.")]
Column = Annotated[
    str | None,
    Option("--column", metavar="upos|xpos|upos+feats|N", help="The column that holds the tags."),
]
TagsetName = Annotated[
    str | None,
    Option("--tagset", metavar="simple|universal|FILE", help="Simplify or map the tags."),
]
DecoderName = Annotated[
    Literal["viterbi", "posterior"],
    Option("--decoder", help="The likeliest sequence, or each word's likeliest tag."),
]


def protect_inputs(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse to write over a file that the command reads."""
    if output is None or not os.path.isfile(output):
        return
    for path in inputs:
        # No path means standard input, which may be redirected from the same file.
        if os.path.exists(path or 0) and os.path.samestat(os.stat(path or 0), os.stat(output)):
            raise TaggerError(f"{output}: is also an input, and would be lost; choose another -o")
