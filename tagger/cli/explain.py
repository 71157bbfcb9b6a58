"""`tagger explain`."""

from typing import Annotated, Literal

from typer import Argument

from tagger.cli import checks, options
from tagger.cli.options import INPUT, MODEL, WrongCall, option
from tagger.files import atomic_write

EXAMPLES = """
tagger explain "Time flies like an arrow." --html trellis.html
tagger explain "The old man the boats." --no-pruning
"""


def explain(
    sentence: Annotated[list[str], Argument(metavar="SENTENCE", help="The text to explain.")],
    model: options.Model = None,
    html: options.Html = None,
    format: Annotated[
        Literal["text", "tokens"], option(INPUT, "--from", "With tokens, split only at spaces.")
    ] = "text",
    no_pruning: Annotated[
        bool, option(MODEL, "--no-pruning", "Weigh every tag of every word, and drop no path.")
    ] = False,
) -> None:
    """Show why a sentence gets its tags."""
    from tagger.api import Tagger
    from tagger.cli.rendering.explanation import explanation_parts, key_parts
    from tagger.cli.rendering.screen import display
    from tagger.languages.named_models import locate

    checks.protect_inputs(html, locate(model))
    tagger, text = Tagger.load(model), " ".join(sentence)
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
