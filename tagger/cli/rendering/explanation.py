"""A sentence's trellis on a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from tagger.cli.rendering.screen import grid, styled, titled
from tagger.explain.explanation import Explanation
from tagger.hmm.drawing import BEST, RULED_OUT, RUNNER_UP


def explanation_parts(explanation: Explanation) -> Iterator[RenderableType]:
    marks, styles = {BEST: "1", RUNNER_UP: "2"}, {BEST: "bold cyan", RUNNER_UP: "yellow"}
    columns, best = explanation.columns, explanation.best
    rows, before = [], ["start"]
    for at, column in enumerate(columns):
        shown = explanation.shown(at)
        for row, (_, role, candidate) in enumerate(shown):
            tag, probability, emission, previous, transition, score = candidate
            cells = [marks.get(role, ""), tag, "" if previous is None else before[previous]]
            cells += ["" if term is None else f"{term:z.2f}" for term in (transition, emission)]
            cells += ["dropped" if role == RULED_OUT else f"{score:z.2f}", f"{probability:.1%}"]
            word = styled("" if row else column.word, "bold")
            rows.append([word, *(styled(cell, styles.get(role, "")) for cell in cells)])
        if hidden := len(column.candidates) - len(shown):
            rows.append([styled(cell, "dim") for cell in ("", "", f"{hidden} more")])
        before = [candidate.tag for candidate in column.candidates]
    ending = "", "1", "end", best.tags[-1], f"{best.transitions[-1]:z.2f}", "", f"{best.score:z.2f}"
    rows.append([styled(cell, styles[BEST]) for cell in ending])

    pairs = zip(columns, best.tags, strict=True)
    yield styled(" ".join(f"{column.word}/{tag}" for column, tag in pairs), "bold")
    yield styled(explanation.verdict())
    yield ""
    headings = "Word", "Path", "Tag", "After", "Transition", "Emission", "Score", "Probability"
    yield grid(headings, rows, "lrllrrrr")
    yield styled("Path 1 wins, and 2 is the runner-up. Terms and scores are natural logs.", "dim")
    for column in columns:
        if column.guess:
            yield from titled(column.guess.table(column.word))
