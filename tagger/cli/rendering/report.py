"""An evaluation's report on a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from tagger.cli.rendering.screen import grid, styled, titled
from tagger.evaluation import wording
from tagger.evaluation.report import Report

TAGS_SHOWN = 50
ERRORS_SHOWN = 8


def report_parts(report: Report) -> Iterator[RenderableType]:
    yield styled(f"{report.system} on {report.data}", "bold")
    yield styled(wording.extent(report))
    yield ""
    figures = [
        [styled(label), styled(value, "bold"), styled(detail, "dim")]
        for label, value, detail in wording.headline(report)
    ]
    if report.calibration:
        error = styled(f"{report.calibration.expected_error:.4f}", "bold")
        figures.append(
            [styled("Calibration error"), error, styled("confidence against accuracy", "dim")]
        )
    yield grid([], figures, "lrl")

    by_tag = wording.tag_table(report)
    if len(by_tag.rows) > TAGS_SHOWN:
        caption = f"The commonest {TAGS_SHOWN} of {len(by_tag.rows):,}; --json and --html have all."
        by_tag = by_tag._replace(caption=caption, rows=by_tag.rows[:TAGS_SHOWN])
    optional = *wording.occasional_tables(report), wording.curve_table(report)
    for table in filter(None, [*optional, by_tag, wording.review_table(report)]):
        yield from titled(table)

    rows = []
    for common in report.common_errors[:ERRORS_SHOWN]:
        example = common.examples[0]
        before, after = example.before.split(" ")[-4:], example.after.split(" ")[:4]
        line = styled(" ".join([*before, ""]).lstrip())
        line += styled(f"»{example.word}«", "bold red") + styled(" ".join(["", *after]))
        rows.append((common.gold, common.predicted or wording.NOTHING, f"{common.count:,}", line))
    if rows:
        yield from ("", styled("Commonest errors", "bold"))
        yield grid(["Gold", "Given", "Tokens", "Example"], rows, "llrl")
