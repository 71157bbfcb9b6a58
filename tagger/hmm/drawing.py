"""Draw a trellis as SVG: boxes in columns, and arrows between them."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

# What a box or an arrow is part of, in the order of painting.
RULED_OUT, OTHER, RUNNER_UP, BEST = range(4)
_CLASSES = ("out", "other", "second", "best")

MARGIN, HEADING, GAP, ROW_GAP, BOX_HEIGHT, TERMINAL_WIDTH = 12, 46, 50, 14, 60, 44
LONGEST_LABEL = 64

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
"""

# A column and a row.
Place = tuple[int, int]


class Box(NamedTuple):
    """A box with no `terms` is a small one, for the start or the end."""

    name: str
    role: int
    badge: str = ""
    terms: Sequence[tuple[str, float]] = ()


class Arrow(NamedTuple):
    role: int
    source: Place
    target: Place
    log_weight: float


def draw(
    headings: Sequence[tuple[str, str]], boxes: dict[Place, Box], arrows: Sequence[Arrow]
) -> str:
    """Each column has a heading and a remark. Only the arrows of the two paths show their weight.

    The others give it in a tooltip.
    """
    widths = [10 * _cells(heading) for heading, _ in headings]
    for (column, _), box in boxes.items():
        needed = max(104, 9 * _cells(box.name + box.badge) + 24) if box.terms else TERMINAL_WIDTH
        widths[column] = max(widths[column], needed)
    lefts = (MARGIN + np.cumsum([0, *widths]) + GAP * np.arange(len(widths) + 1)).tolist()
    width = max(lefts[-1] - GAP + MARGIN, 240)
    height = _top(max(row for _, row in boxes) + 1) + 28

    parts = []
    for column, (heading, remark) in enumerate(headings):
        middle = lefts[column] + widths[column] / 2
        parts += [_text(middle, 24, heading, "heading"), _text(middle, 39, remark)]
    for arrow in sorted(arrows):
        (source, _), (target, _) = arrow.source, arrow.target
        parts.append(_arrow(arrow, lefts[source] + widths[source], lefts[target]))
    for (column, row), box in boxes.items():
        parts.append(_box(box, lefts[column], _top(row), widths[column]))
    parts += _legend({arrow.role for arrow in arrows}, height - 16)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="trellis" role="img" aria-label="Trellis" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}">'
        f"<style>{_STYLE}</style>{''.join(parts)}</svg>"
    )


def _top(row: int) -> int:
    return HEADING + row * (BOX_HEIGHT + ROW_GAP)


def _legible(label: str) -> str:
    """XML cannot hold control characters, and a box cannot hold a whole web address."""
    label = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in label[: LONGEST_LABEL + 1])
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def _cells(label: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in _legible(label))


def _number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−").replace("inf", "∞")


def _text(x: float, y: float, label: str, kind: str = "", anchor: str = "middle") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text class="{kind}" {place}>{escape(_legible(label))}</text>' if label else ""


def _group(role: int, *parts: str) -> str:
    return f'<g class="{_CLASSES[role]}">{"".join(parts)}</g>'


def _box(box: Box, left: float, top: float, width: float) -> str:
    if not box.terms:
        middle = top + BOX_HEIGHT / 2
        pill = f'<rect x="{left}" y="{middle - 13}" width="{width}" height="26" rx="13"/>'
        return _group(box.role, pill, _text(left + width / 2, middle + 4, box.name))
    start, end = left + 9, left + width - 9
    parts = [
        f'<rect x="{left}" y="{top}" width="{width}" height="{BOX_HEIGHT}" rx="8"/>',
        _text(start, top + 19, box.name, "name", "start"),
        _text(end, top + 19, box.badge, anchor="end"),
    ]
    for line, (label, value) in enumerate(box.terms):
        y = top + 36 + 14 * line
        parts += [_text(start, y, label, anchor="start"), _text(end, y, _number(value), "", "end")]
    return _group(box.role, *parts)


def _arrow(arrow: Arrow, x0: float, x1: float) -> str:
    # Where the two paths run side by side, the runner-up keeps below.
    drop = BOX_HEIGHT / 2 + 9 * (arrow.role == RUNNER_UP)
    y0, y1 = _top(arrow.source[1]) + drop, _top(arrow.target[1]) + drop
    if arrow.source[0] == arrow.target[0]:
        # A silent state is reached within its column, by a loop on the right.
        y0, y1, x1, tail, bend = y0 + 14, y1 - 14, x0, x0 + 7, x0 + 26
    else:
        tail, bend = x1 - 7, (x0 + x1) / 2
    weight = _number(arrow.log_weight)
    parts = [
        f"<title>transition {weight}</title>",
        f'<path d="M{x0} {y0}C{bend} {y0} {bend} {y1} {tail} {y1}"/>',
        f'<polygon points="{x1},{y1} {tail},{y1 - 4} {tail},{y1 + 4}"/>',
    ]
    if arrow.role > OTHER:
        shift = 15 if arrow.role == RUNNER_UP else -7
        parts.append(_text(bend - 2, y1 + shift if y0 == y1 else (y0 + 3 * y1) / 4, weight, "term"))
    return _group(arrow.role, *parts)


def _legend(roles: set[int], y: float) -> Iterator[str]:
    for x, role, label in (MARGIN, BEST, "best path"), (MARGIN + 104, RUNNER_UP, "runner-up"):
        if role in roles:
            line = f'<path d="M{x} {y}h24"/>'
            yield _group(role, line, _text(x + 30, y + 4, label, anchor="start"))
