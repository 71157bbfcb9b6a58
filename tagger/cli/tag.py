"""`tagger tag`."""

import sys

from tagger.api import Tagger
from tagger.cli import options
from tagger.cli.options import number, option, switch
from tagger.cli.terminal import reading
from tagger.corpus.formats import FORMATS
from tagger.corpus.reader import read_corpus
from tagger.limits import MAX_ALTERNATIVES
from tagger.model.tagging import Request
from tagger.parallel import connected
from tagger.pipeline import tag_files
from tagger.storage.named_models import locate

OPTIONS = [
    options.inputs("FILE", "what to tag"),
    options.MODEL,
    option("-o", "--output", help="a file, or FOLDER/ for one result an input"),
    options.FROM,
    option(
        "--to",
        choices=FORMATS,
        metavar="FORMAT",
        help="the output's format; by default conllu and vertical stay, and the rest become slash",
    ),
    options.DECODER,
    switch("--confidence", "give each tag's probability, and mark guessed words"),
    option(
        "--alternatives",
        type=number(0, MAX_ALTERNATIVES),
        default=0,
        metavar="N",
        help="also give the next N tags",
    ),
    options.LEXICON,
    switch("--keep-tags", "keep the input's tags, and fill in the missing ones"),
    options.COLUMN,
    options.ENCODING,
    options.JOBS,
    options.SCHEDULER,
]


def tag(
    files: list[str],
    model: str | None,
    output: str | None,
    format: str | None,
    to: str | None,
    decoder: str,
    confidence: bool,
    alternatives: int,
    lexicon: str | None,
    keep_tags: bool,
    column: str | None,
    encoding: str,
    jobs: int,
    scheduler: str | None,
) -> None:
    corpus = read_corpus(*files, format=format, column=column, encoding=encoding)
    output = None if output == "-" else output
    if not output:
        options.refuse_feedback(corpus.sources)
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
