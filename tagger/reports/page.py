"""Reports and explanations as self-contained pages. Templates escape all that they are given."""

import math
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tagger.evaluation.evaluator import CurvePoint, Scores
from tagger.reports import tables

HEAT_MAP_TAGS = 18


class HeatMap(NamedTuple):
    tags: list[str]
    # [gold][predicted]: the count, and how dark to paint it, from 0 to 1.
    cells: list[list[tuple[int, float]]]
    share_of_errors: float


class Chart(NamedTuple):
    """Positions run from 0 to 1. A dot has its x, y, radius and tooltip."""

    dots: list[tuple[float, float, float, str]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def report_page(report: Scores) -> str:
    return render(
        "report",
        report=report,
        heat=_heat_map(report),
        reliability=_reliability(report),
        curve=report.learning_curve and _curve(report.learning_curve),
    )


def render(page: str, **contents: object) -> str:
    return _environment().get_template(f"{page}.html.jinja").render(contents)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["tables"] = tables
    environment.filters.update(
        percent=tables.percent,
        commas="{:,}".format,
        short=_short,
        without_folders=_without_folders,
    )
    return environment


def _without_folders(names: str) -> str:
    return re.sub(r"(^|, )[^,]*[/\\]", r"\1", names)


def _short(count: int) -> str:
    """A count in three or four characters."""
    return str(count) if count < 1000 else f"{count / 1000:.0f}k"


def _heat_map(report: Scores) -> HeatMap:
    """A large tagset is cut down to the tags that take part in most errors."""
    counts = {(error.gold, error.predicted): error.count for error in report.confusions}
    involved = Counter(dict.fromkeys(report.tags, 0))
    for (gold, predicted), count in counts.items():
        if predicted is not None:
            involved.update({gold: count, predicted: count})
    chosen = dict(involved.most_common(HEAT_MAP_TAGS))
    tags = [tag for tag in report.tags if tag in chosen]
    grid = [[counts.get((gold, predicted), 0) for predicted in tags] for gold in tags]
    most = max(map(max, grid)) or 1
    cells = [[(count, math.sqrt(count / most)) for count in row] for row in grid]
    return HeatMap(tags, cells, sum(map(sum, grid)) / (sum(counts.values()) or 1))


def _reliability(report: Scores) -> Chart | None:
    if report.calibration is None:
        return None
    dots = [
        (
            bin.confidence,
            bin.accuracy,
            2.5 + 7 * (bin.tokens / report.tokens) ** 0.3,
            f"{bin.tokens:,} tokens: {bin.confidence:.1%} confident, {bin.accuracy:.1%} right",
        )
        for bin in report.calibration.bins
    ]
    ticks = [(step / 4, f"{step / 4:.0%}") for step in range(5)]
    return Chart(dots, ticks, ticks)


def _curve(points: list[CurvePoint]) -> Chart:
    """Each point has twice the sentences of the one before, so the scale is logarithmic."""
    worst = min(point.accuracy for point in points)
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.15, 0.25) if 4 * step >= 1 - worst)
    places = [i / max(len(points) - 1, 1) for i in range(len(points))]
    pairs = list(zip(places, points, strict=True))
    return Chart(
        [(x, 1 - (1 - p.accuracy) / (4 * step), 4, f"{p.accuracy:.2%}") for x, p in pairs],
        [(x, f"{p.sentences:,}") for x, p in pairs],
        [(1 - i / 4, f"{1 - i * step:.0%}") for i in range(5)],
    )
