"""The Typer app, and how each way of ending becomes a message and an exit status."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import import_module
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand

from tagger.cli.terminal import show, tell
from tagger.constants import __version__
from tagger.errors import TaggerError

# Those that use a model, those that make one, and those that examine one.
COMMANDS = (
    *("tag", "score"),
    *("download", "train", "distill", "refine", "induce", "suggest"),
    *("eval", "explain", "info"),
)
EPILOG = """\b
Examples:
echo "Time flies like an arrow." | tagger tag
tagger tag novels/ --layers lemma --to conllu -o tagged/
tagger download de && echo "Der Hund bellt." | tagger tag -m de

`tagger COMMAND --help` lists a command's options. The manual comes with the source: it starts in
README.md, and goes on in docs/.
"""
# For options that people expect and that do not exist, by how they begin.
HINTS = {
    ("--lem",): "For lemmas, use `tagger tag --layers lemma`.",
    ("--feat", "--morph"): "For morphological features, use `tagger tag --layers feats`.",
    ("--lang",): "The model sets the language, as in `tagger tag -m de`. "
    "`tagger download --list` shows the languages to be had.",
}


def _show_version(asked: bool) -> None:
    if asked:
        show(f"tagger {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


def _root(version: Version = False) -> None:
    """Give words their parts of speech, lemmas and features, with hidden Markov models.

    English is built in. Other languages are a download away, or learned from your own text.
    """


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the options under their headings, and the arguments without Python's types."""
        sections = defaultdict(list)
        parameter: Any
        for parameter in self.get_params(ctx):
            usage, meaning = parameter.get_help_record(ctx)
            if isinstance(parameter, TyperArgument):
                sections["Arguments"].append((parameter.metavar, meaning))
            else:
                sections[parameter.rich_help_panel or "Help"].append((usage, meaning))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def build(names: tuple[str, ...]) -> typer.Typer:
    app = typer.Typer(
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback(epilog=EPILOG)(_root)
    for name in names:
        module = import_module(f"tagger.cli.{name}")
        command, epilog = getattr(module, name), f"\b\nExamples:{module.EXAMPLES}"
        summary = command.__doc__
        register = app.command(name, cls=_Command, help=summary, short_help=summary, epilog=epilog)
        register(_ungrouped(command))
    return app


def _ungrouped(command: Callable[..., None]) -> Callable[..., None]:
    """A command may take related options as one `NamedTuple`. Typer is to see them one by one."""
    declared = signature(command).parameters.values()
    groups = {each.name: each.annotation for each in declared if _is_group(each)}

    def call(**values: Any) -> None:
        grouped = {name: group(*map(values.pop, group._fields)) for name, group in groups.items()}
        try:
            command(**values, **grouped)
        except BrokenPipeError:
            raise typer.Exit(141) from None  # As a shell reports any filter whose reader has left.

    flat = list(_flattened(command))
    call.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in flat}
    return call


def _is_group(parameter: Parameter) -> bool:
    return hasattr(parameter.annotation, "_fields")


def _flattened(function: Callable[..., object]) -> Iterator[Parameter]:
    for each in signature(function).parameters.values():
        if _is_group(each):
            yield from _flattened(each.annotation)
        else:
            yield each.replace(kind=Parameter.KEYWORD_ONLY)


def run(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit status.

    The arguments default to the process's. Typer then expands their wildcards on Windows.
    """
    typed = sys.argv[1:] if arguments is None else arguments
    named = tuple(name for name in typed[:1] if name in COMMANDS)
    try:
        return build(named or COMMANDS)(arguments, "tagger", standalone_mode=False) or 0
    except typer.TyperException as error:
        advice = _hint(error) or f"See `{' '.join(['tagger', *named])} --help`."
        tell(f"error: {error.format_message()}\n{advice}" if typed else error.format_message())
        return 2
    except TaggerError as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: out of memory")
    except OSError as error:
        tell(f"error: {error.filename or 'standard output'}: {error.strerror or error}")
    return 1


def _hint(error: typer.TyperException) -> str | None:
    """None if the option was only cut short, since Typer then names it in full."""
    unknown, near = getattr(error, "option_name", ""), getattr(error, "possibilities", None) or []
    if any(name.startswith(unknown) for name in near):
        return None
    return next((hint for starts, hint in HINTS.items() if unknown.startswith(starts)), None)
