"""The arguments and options that several commands share."""

from collections.abc import Iterable
from typing import Annotated, Literal

from typer import Argument, Option

from tagger.files import refuse_overwrite

FormatName = Literal["text", "tokens", "slash", "vertical", "conllu", "jsonl"]

Files = Annotated[
    list[str] | None,
    Argument(metavar="[FILE...]", help="Files, folders or zips. None, or -, is standard input."),
]
RawFiles = Annotated[
    list[str] | None,
    Argument(metavar="RAW...", help="Running text or tokens; any tags are ignored. - is stdin."),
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
Jobs = Annotated[
    int, Option("-j", "--jobs", metavar="N", min=0, help="Use N cores; 0 is all of them.")
]
Scheduler = Annotated[
    str | None,
    Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
]
Html = Annotated[
    str | None, Option("--html", metavar="FILE", help="Also save a self-contained web page.")
]
DecoderName = Annotated[
    Literal["viterbi", "posterior"],
    Option("--decoder", help="The likeliest sequence, or each word's likeliest tag."),
]


def protect_inputs(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse to write over a file that the command reads."""
    refuse_overwrite([output] if output else [], inputs)
