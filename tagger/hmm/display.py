"""Show tables as plain text, and a trellis as SVG: boxes in columns, and arrows between them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from html import escape
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

from tagger.arrays import Doubles
from tagger.files import printable
from tagger.hmm.names import Name

# A table is cut after this many rows and columns, and continues below itself past this width.
MAX_SHOWN, PAGE_WIDTH = 60, 100
MAX_LABEL = 64

# What a box or an arrow is part of, in the order of painting.
RULED_OUT, OTHER, RUNNER_UP, BEST = range(4)
_CLASSES = ("out", "other", "second", "best")

MARGIN, HEADING, GAP, ROW_GAP, LINE, TERMINAL_WIDTH = 12, 46, 60, 14, 14, 44

_STYLE = """
.trellis{--paper:#fff;--ink:#1b2026;--soft:#5f6872;--rule:#c3c7c9;--best:#0b6e75;--second:#b93c12;
background:var(--paper);font:11px system-ui,sans-serif}
@media(prefers-color-scheme:dark){.trellis{--paper:#1a1e23;--ink:#e7eaed;--soft:#9ba4ae;
--rule:#4a525b;--best:#56c2c6;--second:#ff9466}}
.trellis g{--edge:var(--rule)}
.trellis .best{--edge:var(--best);stroke-width:2.2}
.trellis .second{--edge:var(--second);stroke-width:1.6;stroke-dasharray:5 3}
.trellis .out{opacity:.55}
.trellis rect{fill:color-mix(in srgb,var(--edge) 9%,var(--paper));stroke:var(--edge)}
.trellis path{fill:none;stroke:var(--edge)}
.trellis polygon{fill:var(--edge)}
.trellis text{fill:var(--soft);stroke-dasharray:none}
.trellis .name{fill:var(--ink);font-size:13px;font-weight:600}
.trellis .heading{fill:var(--ink);font-size:16px;font-weight:600}
.trellis .term{fill:var(--edge);font-weight:600;paint-order:stroke;stroke:var(--paper);
stroke-width:4px;stroke-linejoin:round}
.trellis .other .term{fill:var(--soft);font-weight:400}
"""

# A column and a row.
Place = tuple[int, int]


def legible(name: Name) -> str:
    """Neither XML nor a terminal can hold control characters, nor a cell a whole web address."""
    label = printable(str(name)[: MAX_LABEL + 1]).replace("\n", r"\n")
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


class Box(NamedTuple):
    """A box with no `terms` is a small one, for the start or the end."""

    name: str
    role: int
    badge: str = ""
    terms: Sequence[tuple[str, str]] = ()


class Arrow(NamedTuple):
    role: int
    source: Place
    target: Place
    weight: str


def draw(
    headings: Sequence[tuple[str, str]], boxes: dict[Place, Box], arrows: Sequence[Arrow]
) -> str:
    """Each column has a heading and a remark. An arrow's weight stands by its head."""
    widths = [10 * _cells(heading) for heading, _ in headings]
    for (column, _), box in boxes.items():
        lines = [9 * _cells(box.name + box.badge), *(7 * _cells(a + b) for a, b in box.terms)]
        needed = max(104, max(lines) + 24) if box.terms else TERMINAL_WIDTH
        widths[column] = max(widths[column], needed)
    lefts = (MARGIN + np.cumsum([0, *widths]) + GAP * np.arange(len(widths) + 1)).tolist()
    width = max(lefts[-1] - GAP + MARGIN, 240)
    box_height = 32 + LINE * max(len(box.terms) for box in boxes.values())
    tops = [HEADING + row * (box_height + ROW_GAP) for row in range(max(r for _, r in boxes) + 2)]
    height = tops[-1] + 28

    parts = []
    for column, (heading, remark) in enumerate(headings):
        middle = lefts[column] + widths[column] / 2
        parts += [_text(middle, 24, heading, "heading"), _text(middle, 39, remark)]
    joined = {arrow.target for arrow in arrows if arrow.role == RUNNER_UP}
    for arrow in sorted(arrows):
        (source, _), (target, _) = arrow.source, arrow.target
        y0, y1 = (tops[row] + box_height / 2 for _, row in (arrow.source, arrow.target))
        ends = lefts[source] + widths[source], y0, lefts[target], y1
        parts.append(_arrow(arrow, *ends, crowded=arrow.target in joined))
    for (column, row), box in boxes.items():
        parts.append(_box(box, lefts[column], tops[row], widths[column], box_height))
    parts += _legend({arrow.role for arrow in arrows}, height - 16)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="trellis" role="img" aria-label="Trellis" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'style="--width:{width}px">'
        f"<style>{_STYLE}</style>{''.join(parts)}</svg>"
    )


def _cells(label: str) -> int:
    return width_of(legible(label))


def _typeset(number: str) -> str:
    """With a real minus sign. Anything but a number is left alone."""
    is_number = re.fullmatch(r"-?(inf|\d[\d.e-]*)", number)
    return number.replace("-", "−").replace("inf", "∞") if is_number else number


def _text(x: float, y: float, label: str, kind: str = "", anchor: str = "middle") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text class="{kind}" {place}>{escape(legible(label))}</text>' if label else ""


def _group(role: int, *parts: str) -> str:
    return f'<g class="{_CLASSES[role]}">{"".join(parts)}</g>'


def _box(box: Box, left: float, top: float, width: float, height: float) -> str:
    if not box.terms:
        middle = top + height / 2
        pill = f'<rect x="{left}" y="{middle - 13}" width="{width}" height="26" rx="13"/>'
        return _group(box.role, pill, _text(left + width / 2, middle + 4, box.name))
    start, end = left + 9, left + width - 9
    parts = [
        f'<rect x="{left}" y="{top}" width="{width}" height="{height}" rx="8"/>',
        _text(start, top + 19, box.name, "name", "start"),
        _text(end, top + 19, box.badge, anchor="end"),
    ]
    for line, (label, value) in enumerate(box.terms):
        y = top + 36 + LINE * line
        parts += [_text(start, y, label, anchor="start"), _text(end, y, _typeset(value), "", "end")]
    return _group(box.role, *parts)


def _arrow(arrow: Arrow, x0: float, y0: float, x1: float, y1: float, crowded: bool) -> str:
    # Where the two paths run side by side, the runner-up keeps below.
    if arrow.role == RUNNER_UP:
        y0, y1 = y0 + 9, y1 + 9
    if arrow.source[0] == arrow.target[0]:
        # A silent state is reached within its column, by a loop on the right.
        y0, y1, x1, tail, bend = y0 + 14, y1 - 14, x0, x0 + 7, x0 + 26
    else:
        tail, bend = x1 - 7, (x0 + x1) / 2
    weight = _typeset(arrow.weight)
    parts = [
        f'<path d="M{x0} {y0}C{bend} {y0} {bend} {y1} {tail} {y1}"/>',
        f'<polygon points="{x1},{y1} {tail},{y1 - 4} {tail},{y1 + 4}"/>',
    ]
    # It goes on the side that the arrow does not come from, and the runner-up's goes below.
    below = arrow.role == RUNNER_UP or (y0 < y1 and not crowded)
    x, anchor = (x1 - 4, "end") if tail < x1 else (x1 + 4, "start")
    parts.append(_text(x, y1 + (16 if below else -8), weight, "term", anchor))
    return _group(arrow.role, *parts)


def _legend(roles: set[int], y: float) -> Iterator[str]:
    for x, role, label in (MARGIN, BEST, "best path"), (MARGIN + 104, RUNNER_UP, "runner-up"):
        if role in roles:
            line = f'<path d="M{x} {y}h24"/>'
            yield _group(role, line, _text(x + 30, y + 4, label, anchor="start"))
