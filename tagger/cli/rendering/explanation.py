"""A sentence's trellis on a terminal."""

from collections.abc import Iterable, Iterator

from rich.console import RenderableType
from rich.text import Text

from tagger.cli.rendering.screen import grid, styled, titled
from tagger.explain.explanation import Arc, Cell, Explanation
from tagger.hmm.display import BEST, RUNNER_UP, as_logarithm

MARKS, STYLES = {BEST: "1", RUNNER_UP: "2"}, {BEST: "bold cyan", RUNNER_UP: "yellow"}


def explanation_parts(explanation: Explanation) -> Iterator[RenderableType]:
    pairs = zip(explanation.columns, explanation.best.tags, strict=True)
    yield styled(" ".join(f"{column.word}/{tag}" for column, tag in pairs), "bold")
    yield styled(explanation.verdict())
    yield ""
    rows, histories = [], ["start"]
    for column in explanation.columns:
        lines = []
        for cell, share in zip(column.cells, column.posteriors(), strict=True):
            state, terms = cell.candidate.state, explanation.emission_terms(cell.candidate)
            for number, arc in enumerate(cell.arcs):
                lines.append(_line(arc, state, histories, terms.values(), "" if number else share))
            if not cell.arcs:
                lines.append(_dim("", state, "", "", *terms.values(), "dropped", share))
        if column.hidden:
            lines.append(_dim("", f"{column.hidden} more"))
        rows += [[styled("" if n else column.word, "bold"), *line] for n, line in enumerate(lines)]
        histories = list(map(_history, column.cells))
    for arc in explanation.endings:
        rows.append([styled(""), *_line(arc, "end", histories, [""] * len(terms), "")])
    headings = "Word", "Path", "State", "After", "Transition", *terms, "Score", "Probability"
    yield grid(headings, rows, "lrll".ljust(len(headings), "r"))
    for column in explanation.columns:
        if column.guess:
            yield from titled(column.guess.table(column.word))


def key_parts(explanation: Explanation) -> Iterator[RenderableType]:
    paths = "1 wins. 2 is the runner-up, which stays as far behind once it has joined 1 again."
    key = {"Path": paths, **explanation.key()}
    yield grid([], [_dim(*entry) for entry in key.items()], "ll")


def _history(cell: Cell) -> str:
    return f"{cell.after} {cell.candidate.state}" if cell.after else cell.candidate.state


def _line(
    arc: Arc, state: str, histories: list[str], terms: Iterable[str], share: str
) -> list[Text]:
    figures = as_logarithm(arc.transition), *terms, as_logarithm(arc.score), share
    texts = MARKS.get(arc.role, ""), state, histories[arc.source], *figures
    return [styled(text, STYLES.get(arc.role, "")) for text in texts]


def _dim(*texts: str) -> list[Text]:
    return [styled(text, "dim") for text in texts]
