"""`tagger tag`."""

import sys
from typing import Annotated

from typer import Option

from tagger.api import Tagger
from tagger.cli.options import (
    Column,
    DecoderName,
    Encoding,
    Files,
    FormatName,
    From,
    Jobs,
    ModelName,
    Scheduler,
)
from tagger.cli.terminal import reading
from tagger.corpus.reader import read_corpus
from tagger.limits import MAX_ALTERNATIVES
from tagger.model.storage import locate
from tagger.model.tagging import Request
from tagger.parallel import connected
from tagger.pipeline import tag_files


def tag(
    files: Files = None,
    model: ModelName = None,
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="OUT", help="A file, or FOLDER/ for one result an input."),
    ] = None,
    format: From = None,
    to: Annotated[
        FormatName | None,
        Option(help="The output's format: by default conllu and vertical stay, the rest is slash."),
    ] = None,
    decoder: DecoderName = "viterbi",
    confidence: Annotated[
        bool, Option("--confidence", help="Give each tag's probability, and mark guessed words.")
    ] = False,
    alternatives: Annotated[
        int, Option(metavar="N", min=0, max=MAX_ALTERNATIVES, help="Also give the next N tags.")
    ] = 0,
    lexicon: Annotated[
        str | None, Option(metavar="FILE", help="Words, each with the tags that it may take.")
    ] = None,
    keep_tags: Annotated[
        bool, Option("--keep-tags", help="Keep the input's tags, and fill in the missing ones.")
    ] = False,
    column: Column = None,
    encoding: Encoding = "utf-8",
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Tag running text, tokens or a corpus."""
    corpus = read_corpus(*files or ["-"], format=format, column=column, encoding=encoding)
    output = None if output == "-" else output
    tagger = Tagger.load(model)
    if lexicon:
        tagger = tagger.with_lexicon(lexicon, encoding=encoding)
    # A bar would get in the way of output on the screen, or of someone typing.
    typed = any(source.path is None for source in corpus.sources) and sys.stdin.isatty()
    shown = not typed and (output is not None or not sys.stdout.isatty())
    with connected(scheduler) as client, reading(corpus, "Tagging", shown=shown):
        tag_files(
            tagger,
            corpus,
            output or sys.stdout.buffer,
            Request(decoder, confidence, alternatives, keep_tags),
            to,
            jobs=jobs,
            client=client,
            protected=[locate(model), *filter(None, [lexicon])],
        )
