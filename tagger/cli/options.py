"""The options, and the groups of options, that several commands share."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from typer import Argument, Option, TyperException

if TYPE_CHECKING:
    from tagger.formats.reader import Corpus

# The headings of a command's help.
INPUT, OUTPUT, MODEL, TRAINING, PARALLEL = "Input", "Output", "Model", "Training", "Parallel work"


class WrongCall(TyperException):
    """Options that make no sense together."""


def option(panel: str, flags: str, help: str, **details: Any) -> Any:
    """`flags` is as in a manual: `-m --model MODEL`, or `--raw` for a switch."""
    names = flags.split()
    metavar = None if names[-1].startswith("-") else names.pop()
    return Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **details)


def inputs(metavar: str, what: str) -> Any:
    help = f"{what}: files, folders, zips or nltk:NAME. None, or -, is standard input."
    return Argument(metavar=metavar, help=help, show_default=False)


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set. The library has the defaults of the others."""
    return {name: value for name, value in values.items() if value is not None}


def _format_names() -> list[str]:
    from tagger.formats.registry import FORMATS

    return list(FORMATS)


def format_option(panel: str, flags: str, help: str) -> Any:
    def check(name: str | None) -> str | None:
        if name is not None and name not in _format_names():
            raise WrongCall(f"{name!r} is not a format; choose from {', '.join(_format_names())}")
        return name

    return option(panel, flags, help, callback=check, autocompletion=_format_names)


MODEL_HELP = "A model file, en (the default), en-penn, or a downloaded language such as de."
Model = Annotated[str | None, option(MODEL, "-m --model MODEL", MODEL_HELP)]
ModelOutput = Annotated[str, option(OUTPUT, "-o --output MODEL", "Where to save the model.")]
Preset = Annotated[
    Literal["fast", "accurate"] | None,
    option(MODEL, "--preset", "fast uses the model's HMM alone. The default is all that it has."),
]
Lexicon = Annotated[
    str | None, option(MODEL, "--lexicon FILE", "Words, each with the tags that it may take.")
]
Language = Annotated[
    str | None,
    option(TRAINING, "--language CODE", "The language, such as fr. It brings its dictionary."),
]
Dictionary = Annotated[
    str | None,
    option(TRAINING, "--dictionary FILE", "Your own words, each perhaps with a tab and its lemma."),
]
Decoder = Annotated[
    Literal["viterbi", "posterior"],
    option(MODEL, "--decoder", "The likeliest sequence, or each word's likeliest tag."),
]
Iterations = Annotated[int, option(TRAINING, "--iterations N", "Rounds of Baum-Welch.", min=0)]
Jobs = Annotated[int, option(PARALLEL, "-j --jobs N", "Use N cores; 0 is all.", min=0)]
TaggingJobs = Annotated[
    int | None,
    option(PARALLEL, "-j --jobs N", "Use N cores; 0 is all. Default: up to 8, as needed.", min=0),
]
Scheduler = Annotated[
    str | None, option(PARALLEL, "--scheduler ADDRESS", "Run on this Dask cluster.")
]
Json = Annotated[bool, option(OUTPUT, "--json", "Print one JSON object.")]
Html = Annotated[str | None, option(OUTPUT, "--html FILE", "Also save a self-contained web page.")]
Column = Annotated[
    str | None,
    option(
        INPUT, "--column COLUMN", "The tags' column: upos, xpos, upos+feats, a name or a number."
    ),
]
Tagset = Annotated[
    str | None,
    option(INPUT, "--tagset TAGSET", "Simplify or map the tags: simple, universal or a file."),
]


class Input(NamedTuple):
    """How to read the input. Each field is a keyword of `read_corpus`."""

    format: Annotated[
        str | None,
        format_option(INPUT, "--from FORMAT", "The format, such as text, tokens or conllu."),
    ] = None
    encoding: Annotated[str, option(INPUT, "--encoding NAME", "The input's encoding.")] = "utf-8"
    word_column: Annotated[
        str | None,
        option(INPUT, "--word-column N|NAME", "The words' column, in a file with one token a row."),
    ] = None
    text_column: Annotated[
        str | None,
        option(
            INPUT, "--text-column NAME", "The column or JSON member of running text, if not text."
        ),
    ] = None

    def open(self, files: list[str] | None, **details: Any) -> "Corpus":
        from tagger.formats.reader import read_corpus

        return read_corpus(*files or ["-"], **self._asdict() | details)


class Training(NamedTuple):
    """What to train. Each field is a keyword of `Tagger.train`."""

    preset: Annotated[
        Literal["fast", "accurate"] | None,
        option(TRAINING, "--preset", "accurate is slower than fast, the default, and errs less."),
    ] = None
    order: Annotated[
        Literal[1, 2] | None,
        option(TRAINING, "--order", "How many tags back the model looks; 2 by default."),
    ] = None


def connected(scheduler: str | None) -> AbstractContextManager[Any]:
    """A Dask client for --scheduler, or None."""
    if scheduler is None:
        return nullcontext()
    from tagger.parallel.cluster import connect

    return connect(scheduler)
