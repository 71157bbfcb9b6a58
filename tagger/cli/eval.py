"""`tagger eval`."""

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tagger.api import Tagger
from tagger.cli import options
from tagger.cli.options import WrongCall, given, number, option, protect_inputs, switch
from tagger.cli.terminal import reading, show, tell
from tagger.corpus.reader import Corpus, read_corpus
from tagger.evaluation import wording
from tagger.evaluation.evaluate import evaluate, gold_column
from tagger.evaluation.folds import cross_validate
from tagger.evaluation.report import Report
from tagger.files import atomic_write
from tagger.storage import named_models

if TYPE_CHECKING:
    from rich.console import RenderableType

TAGS_SHOWN = 50
ERRORS_SHOWN = 8

OPTIONS = [
    options.inputs("GOLD", "tagged text"),
    options.MODEL,
    option("--predicted", metavar="FILE", help="score any tagger's output, instead of a model"),
    option("--against", metavar="MODEL_OR_FILE", help="compare with a second system"),
    switch("--raw", "score from running text, splitting errors included"),
    option(
        "--folds",
        type=number(2),
        metavar="K",
        help="cross-validate: train K models, with --preset and --order, and score them",
    ),
    switch("--curve", "with --folds, add a learning curve"),
    options.PRESET,
    options.ORDER,
    options.JSON,
    options.HTML,
    options.FROM,
    options.COLUMN,
    option(
        "--predicted-column", metavar="COLUMN", help="that of the predicted tags, if not --column"
    ),
    options.TAGSET,
    options.DECODER,
    options.ENCODING,
]


def eval(
    files: list[str],
    model: str | None,
    predicted: str | None,
    against: str | None,
    raw: bool,
    folds: int | None,
    curve: bool,
    preset: str | None,
    order: int | None,
    as_json: bool,
    html: str | None,
    format: str | None,
    column: str | None,
    predicted_column: str | None,
    tagset: str | None,
    decoder: str,
    encoding: str,
) -> None:
    training = given(preset=preset, order=order)
    if model and predicted:
        raise WrongCall("give either --model or --predicted; to compare them, use --against")
    if folds and (model or predicted or against or raw):
        raise WrongCall(
            "--folds trains its own models, so it takes no --model, --predicted, --against or --raw"
        )
    if not folds and (curve or training):
        raise WrongCall(f"--{next(iter(training), 'curve')} needs --folds")
    if [*files, predicted, against].count("-") > 1:
        raise WrongCall("only one of the files can be standard input")

    def open_corpus(paths: list[str], column: str | None, tagset: str | None = None) -> Corpus:
        corpus = read_corpus(
            *paths, format=format, column=column, tagset=tagset, encoding=encoding, split="test"
        )
        protect_inputs(html, [*(source.path for source in corpus.sources), *filter(None, [tagset])])
        return corpus

    def open_system(name: str | None, is_model: bool) -> Tagger | Corpus:
        if name and not is_model:
            return open_corpus([name], predicted_column)
        protect_inputs(html, [named_models.locate(name)])
        return Tagger.load(name)

    corpus = open_corpus(files, column, tagset)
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
        return name in named_models.BUNDLED or name.endswith(".tagger")
    with open(name, "rb") as file:
        # A model file opens with the length of its header, in eight bytes, and then the header.
        return file.read(9)[4:] == b"\0\0\0\0{"


def _on_screen(report: Report) -> Iterator["RenderableType"]:
    from tagger.cli.screen import grid, styled, titled

    yield styled(f"{report.system} on {report.data}", "bold")
    yield styled(wording.extent(report))
    yield ""
    figures = [
        [styled(label), styled(value, "bold"), styled(detail, "dim")]
        for label, value, detail in wording.headline(report)
    ]
    if report.calibration:
        error = styled(f"{report.calibration.expected_error:.4f}", "bold")
        figures.append(
            [styled("Calibration error"), error, styled("confidence against accuracy", "dim")]
        )
    yield grid([], figures, "lrl")

    by_tag = wording.tag_table(report)
    if len(by_tag.rows) > TAGS_SHOWN:
        caption = f"The commonest {TAGS_SHOWN} of {len(by_tag.rows):,}; --json and --html have all."
        by_tag = by_tag._replace(caption=caption, rows=by_tag.rows[:TAGS_SHOWN])
    optional = *wording.occasional_tables(report), wording.curve_table(report)
    for table in filter(None, [*optional, by_tag, wording.review_table(report)]):
        yield from titled(table)

    rows = []
    for common in report.common_errors[:ERRORS_SHOWN]:
        example = common.examples[0]
        before, after = example.before.split(" ")[-4:], example.after.split(" ")[:4]
        line = styled(" ".join([*before, ""]).lstrip())
        line += styled(f"»{example.word}«", "bold red") + styled(" ".join(["", *after]))
        rows.append((common.gold, common.predicted or wording.NOTHING, f"{common.count:,}", line))
    if rows:
        yield from ("", styled("Commonest errors", "bold"))
        yield grid(["Gold", "Given", "Tokens", "Example"], rows, "llrl")
