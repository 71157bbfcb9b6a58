"""`tagger explain`."""

import sys
from typing import Annotated, Literal

from typer import Argument

from tagger.cli import checks, options
from tagger.cli.options import INPUT, MODEL, WrongCall, option
from tagger.errors import TaggerError
from tagger.files import atomic_write

EXAMPLES = """
tagger explain "Time flies like an arrow." --html trellis.html
echo "The old man the boats." | tagger explain --no-pruning
"""


def explain(
    sentence: Annotated[
        list[str] | None,
        Argument(metavar="SENTENCE", help="The text to explain. None, or -, is standard input."),
    ] = None,
    model: options.Model = None,
    html: options.Html = None,
    format: Annotated[
        Literal["text", "tokens"], option(INPUT, "--from", "With tokens, split only at spaces.")
    ] = "text",
    no_pruning: Annotated[
        bool, option(MODEL, "--no-pruning", "Weigh every tag of every word.")
    ] = False,
) -> None:
    """Show why a sentence gets its tags."""
    from tagger.api import Tagger
    from tagger.cli.rendering.explanation import explanation_parts, key_parts
    from tagger.cli.rendering.screen import display
    from tagger.languages.named_models import locate

    checks.protect_inputs(html, locate(model))
    tagger = Tagger.load(model)
    text = " ".join(sentence) if sentence and sentence != ["-"] else _standard_input()
    if format == "text":
        sentences = [[token.text for token in tokens] for tokens in tagger.tag_text(text)]
    else:
        sentences = [line.split() for line in text.split("\n")]
    if no_pruning:
        tagger = tagger.without_pruning()
    explanations = [tagger.explain(words) for words in sentences if words]
    if not explanations:
        raise WrongCall("there are no words to explain")
    if html:
        from tagger.reports.page import render

        page = render("explanation", explanations=explanations)
        with atomic_write(html) as stream:
            stream.write(page.encode(errors="backslashreplace"))
    parts = [part for each in explanations for part in (*explanation_parts(each), "")]
    display([*parts, *key_parts(explanations[0])])


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TaggerError(
            f"<stdin>: byte {error.start + 1} is not UTF-8; convert the text"
        ) from error
