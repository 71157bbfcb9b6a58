"""`tagger tag`."""

import sys
from typing import Annotated, Literal, NamedTuple

from tagger.cli import checks, options
from tagger.cli.options import INPUT, OUTPUT, format_option, option
from tagger.cli.terminal import reading
from tagger.limits import MAX_ALTERNATIVES

EXAMPLES = """
echo "Time flies like an arrow." | tagger tag
tagger tag novels/ --to conllu -o tagged/
"""


class Asked(NamedTuple):
    """Each field is one of `Request`."""

    decoder: options.Decoder = "viterbi"
    confidence: Annotated[
        bool, option(OUTPUT, "--confidence", "Give each tag's probability, and mark guessed words.")
    ] = False
    alternatives: Annotated[
        int,
        option(
            OUTPUT, "--alternatives N", "Also give the next N tags.", min=0, max=MAX_ALTERNATIVES
        ),
    ] = 0
    keep_tags: Annotated[
        bool, option(INPUT, "--keep-tags", "Keep the input's tags, and fill in the missing ones.")
    ] = False
    layers: Annotated[
        str | None,
        option(OUTPUT, "--layers LAYERS", "Also give all, or some of lemma,xpos,feats."),
    ] = None


def tag(
    files: Annotated[list[str] | None, options.inputs("FILE", "What to tag")] = None,
    *,
    model: options.Model = None,
    preset: options.Preset = None,
    lexicon: options.Lexicon = None,
    input: options.Input,
    column: options.Column = None,
    id_column: Annotated[
        str | None, option(INPUT, "--id-column NAME", "The column or member that names a document.")
    ] = None,
    keep_columns: Annotated[
        str,
        option(
            OUTPUT,
            "--keep-columns NAME,...",
            "Repeat these cells beside each word.",
            show_default=False,
        ),
    ] = "",
    multiwords: Annotated[
        Literal["split", "whole"],
        option(OUTPUT, "--multiwords", "Write a contraction such as du as its words, or as one."),
    ] = "split",
    output: Annotated[
        str | None, option(OUTPUT, "-o --output OUT", "A file, or FOLDER/ for one result an input.")
    ] = None,
    to: Annotated[
        str | None,
        format_option(OUTPUT, "--to FORMAT", "The format, such as slash, vertical or conllu."),
    ] = None,
    asked: Asked,
    jobs: options.TaggingJobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Tag running text, tokens or a corpus."""
    from tagger.api import Tagger
    from tagger.decoding.files import tag_files
    from tagger.decoding.tagging import Request
    from tagger.languages.named_models import locate
    from tagger.parallel import Workers

    checks.refuse_text_for_files(files, "tag", model)
    corpus = input.open(files, column=column, id_column=id_column, keep_columns=keep_columns)
    output = None if output == "-" else output
    if not output:
        checks.refuse_feedback(corpus)
    tagger = Tagger.load(model, preset=preset)
    if lexicon:
        tagger = tagger.with_lexicon(lexicon, encoding=input.encoding)
    # A bar would get in the way of output on the screen, or of someone typing.
    typed = any(source.path is None for source in corpus.sources) and sys.stdin.isatty()
    shown = not typed and (output is not None or not sys.stdout.isatty())
    fields = asked._asdict()
    fields["layers"] = tagger.choose_layers(asked.layers)
    request = Request(**fields)
    protected = [locate(model), *filter(None, [lexicon])]
    with options.connected(scheduler) as client, reading(corpus, "Tagging", shown=shown):
        workers = Workers(jobs, client)
        tag_files(
            tagger, corpus, output or sys.stdout.buffer, request, to, workers, protected, multiwords
        )
