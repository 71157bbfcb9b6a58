"""Tables and numbers as plain text."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from unicodedata import east_asian_width

from tagger.arrays import Doubles
from tagger.hmm.names import Name

# A table is cut after this many rows and columns, and continues below itself past this width.
MAX_SHOWN, PAGE_WIDTH = 60, 100
MAX_LABEL = 64


def legible(name: Name) -> str:
    """Neither XML nor a terminal can hold control characters, nor a cell a whole web address."""
    label = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name)[: MAX_LABEL + 1])
    return label if len(label) <= MAX_LABEL else label[: MAX_LABEL - 1] + "…"


def width_of(label: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in label)


def as_logarithm(log_prob: float) -> str:
    return f"{log_prob:z.2f}"


def as_probability(log_prob: float) -> str:
    """Even one that is too small for a float."""
    tiny = -math.inf < log_prob < -700
    return f"{Decimal(log_prob).exp() if tiny else math.exp(log_prob):.4g}"


def text_table(
    title: str, rows: Sequence[Name], columns: Sequence[Name], cell: Callable[[int, int], str]
) -> str:
    """`cell` words the entry of a row and a column, given by their numbers."""
    labels = _padded([title, *map(legible, rows[:MAX_SHOWN])], "{0}{1}")
    blocks: list[list[str]] = []
    for column, name in enumerate(columns[:MAX_SHOWN]):
        entries = (cell(row, column) for row in range(len(labels) - 1))
        texts = _padded([legible(name), *entries], "  {1}{0}")
        if not blocks or width_of(blocks[-1][0] + texts[0]) > PAGE_WIDTH:
            blocks.append(labels)
        blocks[-1] = [line + text for line, text in zip(blocks[-1], texts, strict=True)]
    table = "\n\n".join("\n".join(map(str.rstrip, block)) for block in blocks)
    for kind, names in ("rows", rows), ("columns", columns):
        if len(names) > MAX_SHOWN:
            table += f"\n… and {len(names) - MAX_SHOWN:,} more {kind}"
    return table


def transition_table(states: Sequence[Name], start: Doubles, moves: Doubles) -> str:
    """An extra last column of `moves` is the end."""

    def cell(row: int, to: int) -> str:
        return f"{moves[row - 1, to] if row else start[to] if to < len(start) else 0:.4g}"

    columns = [*states, "(end)"][: moves.shape[1]]
    return text_table("transitions", ["(start)", *states], columns, cell)


def _padded(texts: list[str], layout: str) -> list[str]:
    width = max(map(width_of, texts))
    return [layout.format(text, " " * (width - width_of(text))) for text in texts]
