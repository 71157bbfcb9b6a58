"""`tagger train`."""

from typing import Annotated, Literal

from typer import Argument, Option

from tagger.api import Tagger
from tagger.cli.options import (
    Column,
    Encoding,
    From,
    Jobs,
    ModelOutput,
    Scheduler,
    TagsetName,
    protect_inputs,
)
from tagger.cli.terminal import reading, tell
from tagger.corpus.reader import read_corpus
from tagger.model.summary import summarise
from tagger.parallel import connected


def train(
    output: ModelOutput,
    corpora: Annotated[
        list[str] | None,
        Argument(metavar="CORPUS...", help="Tagged files, folders, zips, nltk:NAME, or -."),
    ] = None,
    format: From = None,
    column: Column = None,
    tagset: TagsetName = None,
    preset: Annotated[
        Literal["fast", "accurate"],
        Option(help="accurate makes fewer errors, and is slower to train and to tag."),
    ] = "fast",
    order: Annotated[int, Option(min=1, max=2, help="How many tags back the model looks.")] = 2,
    encoding: Encoding = "utf-8",
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Train a model on tagged text."""
    corpus = read_corpus(
        *corpora or ["-"],
        format=format,
        column=column,
        tagset=tagset,
        encoding=encoding,
        split="train",
    )
    protect_inputs(output, [*(source.path for source in corpus.sources), *filter(None, [tagset])])
    with connected(scheduler) as client, reading(corpus, "Training"):
        tagger = Tagger.train(corpus, preset=preset, order=order, jobs=jobs, client=client)
        tagger.save(output)
    facts = summarise(tagger.model.parameters)
    hidden = f", and {facts['raw_tokens']:,} untagged tokens" if facts["raw_tokens"] else ""
    tell(
        f"Saved {output}: {len(facts['tags']):,} tags and {facts['words']:,} words, "
        f"from {facts['tokens']:,} tokens in {facts['sentences']:,} sentences{hidden}"
    )
