"""`tagger eval`."""

import json
import os
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from tagger.cli import checks, options
from tagger.cli.options import INPUT, MODEL, OUTPUT, TRAINING, WrongCall, option
from tagger.cli.terminal import reading, show, tell
from tagger.files import atomic_write, check_writable

if TYPE_CHECKING:
    from tagger.formats.reader import Corpus
    from tagger.reports.report import Report

EXAMPLES = """
tagger eval test.conllu -m my.tagger --against en --html report.html
tagger eval test.conllu --predicted output.conllu --errors errors.tsv
tagger eval corpus.conllu --folds 10
"""


class Systems(NamedTuple):
    """What is scored."""

    model: Annotated[list[str] | None, option(MODEL, "-m --model MODEL", options.MODEL_HELP)] = None
    predicted: Annotated[
        list[str] | None,
        option(MODEL, "--predicted FILE", "Score any tagger's output, not a model."),
    ] = None
    predicted_column: Annotated[
        str | None,
        option(INPUT, "--predicted-column COLUMN", "That of the predicted tags, if not --column."),
    ] = None
    against: Annotated[
        list[str] | None,
        option(
            MODEL, "--against MODEL_OR_FILE", "Compare with another system. Repeat it for more."
        ),
    ] = None
    layers: Annotated[
        str | None,
        option(
            MODEL,
            "--layers LAYERS",
            "Score all, none, or some of lemma,xpos,feats; by default, all it can.",
        ),
    ] = None
    raw: Annotated[
        bool, option(MODEL, "--raw", "Score from running text, splitting errors included.")
    ] = False


class CrossValidation(NamedTuple):
    folds: Annotated[
        int | None, option(TRAINING, "--folds K", "Train K models, and score them.", min=2)
    ] = None
    curve: Annotated[bool, option(TRAINING, "--curve", "With --folds, a learning curve.")] = False


class Outputs(NamedTuple):
    as_json: options.Json = False
    html: options.Html = None
    errors: Annotated[
        str | None,
        option(OUTPUT, "--errors FILE", "Also save every error: .tsv, .csv, .xlsx or .jsonl."),
    ] = None

    def protect(self, *inputs: "Corpus | str | None") -> None:
        for path in filter(None, [self.html, self.errors]):
            checks.protect_inputs(path, *inputs)

    def check(self) -> None:
        paths = [*filter(None, [self.html, self.errors])]
        if "-" in paths or len({*map(os.path.realpath, paths)}) < len(paths):
            raise WrongCall("--html and --errors each need a file name of their own")
        for path in paths:
            check_writable(path)


def eval(
    files: Annotated[list[str] | None, options.inputs("GOLD", "Tagged text")] = None,
    *,
    input: options.Input,
    column: options.Column = None,
    tagset: options.Tagset = None,
    systems: Systems,
    decoder: options.Decoder = "viterbi",
    validation: CrossValidation,
    training: options.Training,
    language: options.Language = None,
    dictionary: options.Dictionary = None,
    outputs: Outputs,
) -> None:
    """Score a model, or any tagger's output, against gold tags."""
    from tagger.api import Tagger
    from tagger.cross_validation import cross_validate
    from tagger.languages.named_models import locate
    from tagger.reports.report import evaluate

    models, predicted, against = systems.model or [], systems.predicted or [], systems.against or []
    raw, (folds, curve) = systems.raw, validation
    settings = options.given(**training._asdict(), language=language, dictionary=dictionary)
    scoring: dict[str, Any] = {"decoder": decoder, "layers": systems.layers}
    if len(models + predicted) > 1:
        raise WrongCall("give either --model or --predicted, once; to compare them, use --against")
    if folds and (models or predicted or against or raw):
        raise WrongCall(
            "--folds trains its own models, so it takes no --model, --predicted, --against or --raw"
        )
    if not folds and (curve or settings):
        raise WrongCall(f"--{next(iter(settings), 'curve')} needs --folds")
    if [*(files or ["-"]), *predicted, *against].count("-") > 1:
        raise WrongCall("only one of the files can be standard input")
    outputs.check()

    def open_system(name: str | None, is_model: bool) -> "Tagger | Corpus":
        if name and not is_model:
            tagged = input.open([name], column=systems.predicted_column, split="test")
            outputs.protect(tagged)
            return tagged
        outputs.protect(locate(name))
        return Tagger.load(name)

    corpus = input.open(files, column=column, tagset=tagset, split="test")
    outputs.protect(corpus, tagset, dictionary)
    with reading(corpus, "Evaluating"):
        if folds:
            settings |= {"curve": curve, "encoding": input.encoding}
            report = cross_validate(corpus, folds, **scoring, **settings)
        else:
            name = next(iter(models + predicted), None)
            first = open_system(name, not predicted)
            others = {other: open_system(other, _is_model(other)) for other in against}
            names = name or "en", ""
            report = evaluate(first, corpus, against=others, raw=raw, names=names, **scoring)
    for note in report.notes:
        if note not in corpus.notes:
            tell(note)
    _present(report, outputs)


def _present(report: "Report", outputs: Outputs) -> None:
    if outputs.html:
        with atomic_write(outputs.html) as stream:
            stream.write(report.to_html().encode(errors="backslashreplace"))
    if outputs.errors:
        report.write_errors(outputs.errors)
    if outputs.as_json:
        show(json.dumps(report.to_dict()))
    else:
        from tagger.cli.rendering.report import report_parts
        from tagger.cli.rendering.screen import display

        display(report_parts(report))
        show(f"\n{report.signature}")


def _is_model(name: str) -> bool:
    from tagger.languages.named_models import BUNDLED, code_of

    if not os.path.isfile(name):
        language = code_of(name) and not os.path.exists(name)
        return name in BUNDLED or language or name.endswith(".tagger")
    with open(name, "rb") as file:
        # A model file opens with the length of its header, in eight bytes, and then the header.
        return file.read(9)[4:] == b"\0\0\0\0{"
