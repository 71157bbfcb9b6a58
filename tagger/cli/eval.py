"""`tagger eval`."""

import json
from typing import Annotated

from typer import Argument, Option

from tagger.api import Tagger
from tagger.cli.options import Column, DecoderName, Encoding, From, ModelName, TagsetName
from tagger.cli.terminal import reading, show, tell
from tagger.corpus.reader import read_corpus
from tagger.evaluation.evaluate import evaluate, gold_column


def eval(
    gold: Annotated[
        list[str] | None,
        Argument(metavar="GOLD...", help="Tagged files, folders, zips, nltk:NAME, or -."),
    ] = None,
    model: ModelName = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    format: From = None,
    column: Column = None,
    tagset: TagsetName = None,
    decoder: DecoderName = "viterbi",
    encoding: Encoding = "utf-8",
) -> None:
    """Score a model against gold tags."""
    corpus = read_corpus(
        *gold or ["-"], format=format, column=column, tagset=tagset, encoding=encoding, split="test"
    )
    tagger = Tagger.load(model)
    corpus.column = corpus.column or gold_column([tagger], corpus.tagset)
    with reading(corpus, "Evaluating"):
        report = evaluate(tagger, corpus, decoder=decoder, names=(model or "en", ""))
    for note in report.notes:
        tell(note)
    if as_json:
        print(json.dumps(report.to_dict()))
    else:
        show(f"accuracy {report.accuracy:.2%} over {report.tokens:,} tokens")
