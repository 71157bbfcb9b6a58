"""`tagger tag`."""

import sys
from contextlib import nullcontext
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
    ModelName,
    protect_inputs,
)
from tagger.cli.terminal import reading
from tagger.corpus.reader import read_corpus
from tagger.files import atomic_write
from tagger.limits import MAX_ALTERNATIVES
from tagger.model.storage import locate
from tagger.model.tagging import Request
from tagger.pipeline import tag_corpus


def tag(
    files: Files = None,
    model: ModelName = None,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="OUT", help="Write here, not to the screen.")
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
) -> None:
    """Tag running text, tokens or a corpus."""
    corpus = read_corpus(*files or ["-"], format=format, column=column, encoding=encoding)
    output = None if output == "-" else output
    inputs = [source.path for source in corpus.sources]
    protect_inputs(output, [*inputs, locate(model), *filter(None, [lexicon])])
    tagger = Tagger.load(model)
    if lexicon:
        tagger = tagger.with_lexicon(lexicon, encoding=encoding)
    request = Request(decoder, confidence, alternatives, keep_tags)
    # A bar would get in the way of output on the screen, or of someone typing.
    shown = (output or not sys.stdout.isatty()) and (None not in inputs or not sys.stdin.isatty())
    with (
        reading(corpus, "Tagging", shown=bool(shown)),
        atomic_write(output) if output else nullcontext(sys.stdout.buffer) as stream,
    ):
        for data in tag_corpus(tagger, corpus, request, to):
            stream.write(data)
            stream.flush()
