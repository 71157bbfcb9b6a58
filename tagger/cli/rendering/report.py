"""An evaluation's report on a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from tagger.cli.rendering.screen import grid, styled, titled
from tagger.evaluation.metrics.comparison import SystemComparison
from tagger.evaluation.metrics.tags import CommonError
from tagger.reports import tables
from tagger.reports.report import Report

TAGS_SHOWN = 50
ERRORS_SHOWN = 8


def report_parts(report: Report) -> Iterator[RenderableType]:
    yield styled(f"{report.system} on {report.data}", "bold")
    yield styled(tables.extent(report))
    yield ""
    figures = [
        [styled(label), styled(value, "bold"), styled(detail, "dim")]
        for label, value, detail in tables.headline(report)
    ]
    if report.calibration:
        error = styled(f"{report.calibration.expected_error:.4f}", "bold")
        figures.append(
            [styled("Calibration error"), error, styled("confidence against accuracy", "dim")]
        )
    yield grid([], figures, "lrl")

    for other in report.comparisons:
        yield from titled(tables.comparison_table(report, other))
        if other.disagreements:
            yield from titled(_abridged(tables.difference_table(other)))
            yield from _disagreements(other)
    optional = *tables.occasional_tables(report), tables.curve_table(report)
    by_tag = _abridged(tables.tag_table(report))
    for table in filter(None, [*optional, by_tag, tables.review_table(report)]):
        yield from titled(table)

    for title, errors in tables.common_errors(report).items():
        yield from ("", styled(title, "bold"), _errors(errors))


def _errors(errors: list[CommonError]) -> RenderableType:
    rows = []
    for common in errors[:ERRORS_SHOWN]:
        example = common.examples[0]
        before, after = example.before.split(" ")[-4:], example.after.split(" ")[:4]
        line = styled(" ".join([*before, ""]).lstrip())
        line += styled(f"»{example.word}«", "bold red") + styled(" ".join(["", *after]))
        rows.append((common.gold, common.predicted or tables.NOTHING, f"{common.count:,}", line))
    return grid(["Gold", "Given", "Tokens", "Example"], rows, "llrl")


def _abridged(table: tables.TitledTable) -> tables.TitledTable:
    if len(table.rows) <= TAGS_SHOWN:
        return table
    caption = f"The first {TAGS_SHOWN} of {len(table.rows):,}; --json and --html have all."
    return table._replace(
        caption=f"{table.caption} {caption}".lstrip(), rows=table.rows[:TAGS_SHOWN]
    )


def _disagreements(other: SystemComparison) -> Iterator[RenderableType]:
    shown = other.disagreements[:ERRORS_SHOWN]
    yield from ("", styled("Disagreements", "bold"))
    yield styled(tables.disagreement_caption(other, len(shown)))
    for sentence in shown:
        words = [styled(word) for word in sentence.words]
        for token in sentence.tokens:
            words[token.position] = styled(f"»{sentence.words[token.position]}«", "bold red")
        yield from ("", styled(sentence.place, "dim"), styled(" ").join(words))
        for token in sentence.tokens:
            yield styled(f"  {sentence.words[token.position]}: {tables.dispute(token)}")
