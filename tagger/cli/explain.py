"""`tagger explain`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument

from tagger.cli import checks, options
from tagger.cli.options import INPUT, MODEL, WrongCall, option
from tagger.errors import TaggerError
from tagger.files import atomic_write

if TYPE_CHECKING:
    from tagger.explain.explanation import Explanation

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
    _display(explanations)


def _display(explanations: list["Explanation"]) -> None:
    from tagger.cli.rendering.screen import display, grid, styled, titled
    from tagger.hmm.display import BEST, OTHER, RULED_OUT, RUNNER_UP

    styles = {BEST: "bold cyan", RUNNER_UP: "yellow", OTHER: "", RULED_OUT: "dim"}
    for explanation in explanations:
        headings, rows = explanation.table()
        coloured = [[styled(text, styles[role]) for text in texts] for role, texts in rows]
        trellis = grid(headings, coloured, "lrll".ljust(len(headings), "r"))
        guesses = [each.guess.table(each.word) for each in explanation.columns if each.guess]
        opening = styled(explanation.tagged(), "bold"), styled(explanation.verdict()), ""
        display([*opening, trellis, *(part for guess in guesses for part in titled(guess)), ""])
    paths = "1 wins. 2 is the runner-up, which stays as far behind once it has joined 1 again."
    key = {"Path": paths, **explanations[0].key()}
    display([grid([], [[styled(text, "dim") for text in entry] for entry in key.items()], "ll")])


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TaggerError(
            f"<stdin>: byte {error.start + 1} is not UTF-8; convert the text"
        ) from error
