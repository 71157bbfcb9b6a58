"""`tagger eval`."""

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from tagger.api import Tagger
from tagger.cli.options import (
    Column,
    DecoderName,
    Encoding,
    From,
    Html,
    ModelName,
    TagsetName,
    protect_inputs,
)
from tagger.cli.terminal import reading, show, tell
from tagger.corpus.reader import Corpus, read_corpus
from tagger.evaluation import tables
from tagger.evaluation.evaluate import evaluate, gold_column
from tagger.evaluation.folds import cross_validate
from tagger.evaluation.report import Report
from tagger.files import atomic_write
from tagger.model import storage

if TYPE_CHECKING:
    from rich.console import RenderableType

TAGS_SHOWN = 50
ERRORS_SHOWN = 8


def eval(
    gold: Annotated[
        list[str] | None,
        Argument(metavar="GOLD...", help="Tagged files, folders, zips, nltk:NAME, or -."),
    ] = None,
    model: ModelName = None,
    predicted: Annotated[
        str | None, Option(metavar="FILE", help="Score any tagger's output, instead of a model.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="MODEL_OR_FILE", help="Compare with a second system.")
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Score from running text, splitting errors included.")
    ] = False,
    folds: Annotated[
        int | None, Option(metavar="K", min=2, help="Cross-validate: train and score K models.")
    ] = None,
    curve: Annotated[bool, Option("--curve", help="With --folds, add a learning curve.")] = False,
    preset: Annotated[
        Literal["fast", "accurate"] | None, Option(help="With --folds, as for `tagger train`.")
    ] = None,
    order: Annotated[
        int | None, Option(min=1, max=2, help="With --folds, as for `tagger train`.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    html: Html = None,
    format: From = None,
    column: Column = None,
    predicted_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The predicted tags' column, if not --column.")
    ] = None,
    tagset: TagsetName = None,
    decoder: DecoderName = "viterbi",
    encoding: Encoding = "utf-8",
) -> None:
    """Score a model, or any tagger's output, against gold tags."""
    given = {"preset": preset, "order": order}
    training: dict[str, Any] = {name: value for name, value in given.items() if value}
    if model and predicted:
        raise BadParameter("give either --model or --predicted; to compare them, use --against")
    if folds and (model or predicted or against or raw):
        raise BadParameter(
            "--folds trains its own models, so it takes no --model, --predicted, --against or --raw"
        )
    if not folds and (curve or training):
        raise BadParameter(f"--{next(iter(training), 'curve')} needs --folds")
    if [*(gold or ["-"]), predicted, against].count("-") > 1:
        raise BadParameter("only one of the files can be standard input")

    def open_corpus(paths: list[str], column: str | None, tagset: str | None = None) -> Corpus:
        corpus = read_corpus(
            *paths, format=format, column=column, tagset=tagset, encoding=encoding, split="test"
        )
        protect_inputs(html, [*(source.path for source in corpus.sources), *filter(None, [tagset])])
        return corpus

    def open_system(name: str | None, is_model: bool) -> Tagger | Corpus:
        if name and not is_model:
            return open_corpus([name], predicted_column)
        protect_inputs(html, [storage.locate(name)])
        return Tagger.load(name)

    corpus = open_corpus(gold or ["-"], column, tagset)
    with reading(corpus, "Evaluating"):
        if folds:
            report = cross_validate(corpus, folds, curve=curve, decoder=decoder, **training)
        else:
            first = open_system(predicted or model, not predicted)
            second = open_system(against, _is_model(against)) if against else None
            corpus.column = corpus.column or gold_column([first, second], corpus.tagset)
            names = model or "en", against or ""
            report = evaluate(first, corpus, against=second, raw=raw, decoder=decoder, names=names)
    for note in report.notes:
        if note not in corpus.notes:
            tell(note)
    if html:
        with atomic_write(html) as stream:
            stream.write(report.to_html().encode(errors="backslashreplace"))
    if as_json:
        print(json.dumps(report.to_dict()), flush=True)
    else:
        from tagger.cli.screen import display

        display(_on_screen(report))
        show(f"\n{report.signature}")


def _is_model(name: str) -> bool:
    if not os.path.isfile(name):
        return name in storage.BUNDLED or name.endswith(".tagger")
    with open(name, "rb") as file:
        # A model file opens with the length of its header, in eight bytes, and then the header.
        return file.read(9)[4:] == b"\0\0\0\0{"


def _on_screen(report: Report) -> Iterator["RenderableType"]:
    from tagger.cli.screen import grid, styled, titled

    yield styled(f"{report.system} on {report.data}", "bold")
    yield styled(tables.extent(report))
    yield ""
    figures = [
        [styled(label), styled(value, "bold"), styled(detail, "dim")]
        for label, value, detail in tables.headline(report)
    ]
    if report.calibration:
        error = styled(f"{report.calibration.expected_error:.4f}", "bold")
        figures.append(
            [styled("Calibration error"), error, styled("confidence against accuracy", "dim")]
        )
    yield grid([], figures, "lrl")

    by_tag = tables.tag_table(report)
    if len(by_tag.rows) > TAGS_SHOWN:
        caption = f"The commonest {TAGS_SHOWN} of {len(by_tag.rows):,}; --json and --html have all."
        by_tag = by_tag._replace(caption=caption, rows=by_tag.rows[:TAGS_SHOWN])
    optional = *tables.occasional_tables(report), tables.curve_table(report)
    for table in filter(None, [*optional, by_tag, tables.review_table(report)]):
        yield from titled(table)

    rows = []
    for common in report.common_errors[:ERRORS_SHOWN]:
        example = common.examples[0]
        before, after = example.before.split(" ")[-4:], example.after.split(" ")[:4]
        line = styled(" ".join([*before, ""]).lstrip())
        line += styled(f"»{example.word}«", "bold red") + styled(" ".join(["", *after]))
        rows.append((common.gold, common.predicted or tables.NOTHING, f"{common.count:,}", line))
    if rows:
        yield from ("", styled("Commonest errors", "bold"))
        yield grid(["Gold", "Given", "Tokens", "Example"], rows, "llrl")
