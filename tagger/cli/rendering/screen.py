"""Tables for a terminal. All text goes in as `Text`, so none of it is ever read as markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from tagger.files import printable
from tagger.reports.tables import TitledTable

# Output that goes to a file or a pipe is wrapped at this width.
PAPER_WIDTH = 100


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def grid(headings: Sequence[str], rows: Iterable[Sequence[str | Text]], sides: str) -> Grid:
    """`sides` has an l or an r for each column. With no `headings` there is no rule either."""
    rule = box.SIMPLE_HEAD if headings else None
    table = Grid(box=rule, show_header=bool(headings), show_edge=False, pad_edge=False)
    for heading, side in zip(headings or [""] * len(sides), sides, strict=True):
        table.add_column(
            styled(heading), justify="left" if side == "l" else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(styled(cell) if isinstance(cell, str) else cell for cell in row))
    return table


def titled(table: TitledTable) -> list[RenderableType]:
    sides = "l".ljust(len(table.headings), "r")
    caption = [styled(table.caption)] if table.caption else []
    return ["", styled(table.title, "bold"), *caption, grid(table.headings, table.rows, sides)]


def display(parts: Iterable[RenderableType]) -> None:
    """Rich writes to a terminal itself, since an old Windows console takes no escape codes."""
    if sys.stdout.isatty():
        Console(markup=False).print(Group(*parts))
        return
    paper = Console(width=PAPER_WIDTH, markup=False, legacy_windows=False)
    with paper.capture() as captured:
        paper.print(Group(*parts))
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")
