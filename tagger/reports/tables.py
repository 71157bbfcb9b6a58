"""A report's figures as text, worded once for both the terminal and the page."""

from collections.abc import Iterator, Sequence
from statistics import stdev
from typing import NamedTuple

from tagger.evaluation.evaluator import Scores
from tagger.evaluation.metrics.comparison import SHUFFLES, DisputedToken, SystemComparison
from tagger.evaluation.metrics.tags import CommonError, Score

NOTHING = "(none)"
SIGNIFICANT = 0.05
LAYER_TITLES = {"lemma": "Lemmas", "xpos": "XPOS", "feats": "Features"}


class Figure(NamedTuple):
    label: str
    value: str
    detail: str


class TitledTable(NamedTuple):
    """The first column names each row, and the others hold numbers."""

    title: str
    caption: str
    headings: Sequence[str]
    rows: list[list[str]]


def percent(share: float | None, places: int = 2) -> str:
    return "–" if share is None else f"{share:.{places}%}"


def headline(report: Scores) -> Iterator[Figure]:
    interval = _interval(report.accuracy_interval)
    if raw := report.raw:
        yield Figure("F1 from raw text", percent(raw.tags.f1), "words split and tagged right")
        detail = f"words split wrongly count as errors; {interval}"
        yield Figure("Recall from raw text", percent(report.accuracy), detail)
    else:
        label = "Many-to-one" if report.clusters else "Accuracy"
        yield Figure(label, percent(report.accuracy), interval)
    if clusters := report.clusters:
        yield Figure("One-to-one", percent(clusters.one_to_one), "each tag has one class at most")
        parts = f"homogeneity {clusters.homogeneity:.1%}, completeness {clusters.completeness:.1%}"
        yield Figure("V-measure", percent(clusters.v_measure), parts)
    interval = _interval(report.sentence_accuracy_interval)
    yield Figure("Whole sentences", percent(report.sentence_accuracy), interval)
    groups = (
        ("Known words", report.known_accuracy, report.known_tokens),
        ("Unknown words", report.unknown_accuracy, report.unknown_tokens),
        ("Ambiguous words", report.ambiguous_accuracy, report.ambiguous_tokens),
    )
    for label, accuracy, tokens in groups:
        if tokens is not None:
            size = f"{counted(tokens, 'token')} ({tokens / report.tokens:.1%})"
            yield Figure(label, percent(accuracy), size)
    if report.baseline_accuracy is not None:
        yield Figure("Baseline", percent(report.baseline_accuracy), "most frequent tag")


def extent(report: Scores) -> str:
    size = f"{counted(report.tokens, 'token')} in {counted(report.sentences, 'sentence')}"
    skipped = report.unlabelled_tokens
    return f"{size}; {skipped:,} more had no gold tag" if skipped else size


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _interval(interval: tuple[float, float]) -> str:
    return "95% interval {:.2f} to {:.2f}".format(*(100 * end for end in interval))


def _shares(score: Score) -> list[str]:
    return [percent(share, 1) for share in (score.precision, score.recall, score.f1)]


def tag_table(report: Scores) -> TitledTable:
    rows = [[tag, f"{score.gold:,}", *_shares(score)] for tag, score in report.tags.items()]
    return TitledTable(
        "Tags", "Commonest first.", ["Tag", "Tokens", "Precision", "Recall", "F1"], rows
    )


def review_table(report: Scores) -> TitledTable | None:
    if report.calibration is None:
        return None
    rows = [
        [
            f"{step.share:.0%}",
            f"{step.threshold:.3f}",
            percent(step.errors_found, 0),
            f"{100 * step.gain:+.2f}",
            percent(step.accuracy),
        ]
        for step in report.calibration.review
    ]
    caption = "What correcting only the least confident tokens would gain."
    if report.raw:
        caption += " Only words that were split right count here."
    headings = ["Tokens checked", "Confidence up to", "Errors found", "Points gained", "Accuracy"]
    return TitledTable("Review", caption, headings, rows)


def curve_table(report: Scores) -> TitledTable | None:
    if report.learning_curve is None:
        return None
    rows = [
        [f"{p.sentences:,}", f"{p.tokens:,}", percent(p.accuracy), percent(p.unknown_accuracy)]
        for p in report.learning_curve
    ]
    caption = "Accuracy over all folds, by how much each model was trained on."
    return TitledTable(
        "Learning curve", caption, ["Sentences", "Tokens", "Accuracy", "Unknown"], rows
    )


def occasional_tables(report: Scores) -> Iterator[TitledTable]:
    """Those that only some kinds of evaluation have."""
    if report.layers:
        yield _layer_table(report)
    if report.raw:
        rows = [
            [level.capitalize(), f"{score.gold:,}", f"{score.predicted:,}"]
            + [percent(share) for share in (score.precision, score.recall, score.f1)]
            for level, score in vars(report.raw).items()
        ]
        caption = "A unit is right if it covers the same characters as a gold one."
        headings = ["Unit", "Gold", "Found", "Precision", "Recall", "F1"]
        yield TitledTable("From raw text", caption, headings, rows)
    if folds := report.fold_accuracies:
        rows = [[str(number), percent(share)] for number, share in enumerate(folds, 1)]
        caption = f"The standard deviation is {100 * stdev(folds):.2f} points."
        yield TitledTable("Folds", caption, ["Fold", "Accuracy"], rows)


def _layer_table(report: Scores) -> TitledTable:
    scores = report.layer_details.values()
    columns = {
        "Layer": [LAYER_TITLES[name] for name in report.layer_details],
        "Recall from raw text" if report.raw else "Accuracy": [percent(s.recall) for s in scores],
    }
    if report.raw:
        columns["F1 from raw text"] = [percent(s.f1) for s in scores]
    if report.unknown_tokens:
        columns["Unknown words"] = [percent(s.unknown_accuracy) for s in scores]
    rows = [*map(list, zip(*columns.values(), strict=True))]
    return TitledTable("Layers", "As the official UD scorer counts them.", [*columns], rows)


def common_errors(report: Scores) -> dict[str, list[CommonError]]:
    """Those of the tags and of each layer, by their titles."""
    titled = {"Commonest errors": report.common_errors}
    for name, score in report.layer_details.items():
        titled[f"{LAYER_TITLES[name]}: commonest errors"] = score.common_errors
    return {title: errors for title, errors in titled.items() if errors}


def comparison_table(report: Scores, other: SystemComparison) -> TitledTable:
    p = other.p_value
    chance = f"p ≤ {p:.4f}" if p <= 1 / (SHUFFLES + 1) else f"p = {p:.3g}"
    verdict = "significant" if p < SIGNIFICANT else "not significant"
    low, high = (100 * end for end in other.difference_interval)
    caption = (
        f"The difference of {100 * other.difference:+.2f} points is {verdict} "
        f"({chance}; 95% interval {low:+.2f} to {high:+.2f})."
    )
    rows = [
        [f"A: {report.system}", percent(report.accuracy), f"{other.wins:,}"],
        [f"B: {other.system}", percent(other.accuracy), f"{other.losses:,}"],
    ]
    shared = [name for name in report.layers if name in other.layers]
    for row, layers in zip(rows, (report.layers, other.layers), strict=True):
        row += [percent(layers[name]) for name in shared]
    headings = ["System", "Accuracy", "Alone right", *(LAYER_TITLES[name] for name in shared)]
    return TitledTable(f"Comparison with {other.system}", caption, headings, rows)


def difference_table(other: SystemComparison) -> TitledTable:
    rows = [
        [
            tag,
            f"{d.gold:,}",
            percent(d.f1, 1),
            percent(d.other_f1, 1),
            f"{100 * d.difference:+z.1f}",
        ]
        + [f"{count:,}" for count in (d.wins, d.losses)]
        for tag, d in other.tags.items()
    ]
    caption = "The gold tags that make most of the difference come first."
    headings = ["Tag", "Tokens", "F1 of A", "F1 of B", "Difference", "Only A right", "Only B right"]
    return TitledTable("Difference by tag", caption, headings, rows)


def disagreement_caption(other: SystemComparison, shown: int) -> str:
    count = len(other.differing_sentences)
    rest = f" These are the {shown} most one-sided; --errors lists every token." * (shown < count)
    return f"A and B tag {counted(count, 'sentence')} differently.{rest}"


def dispute(token: DisputedToken) -> str:
    return f"gold {token.gold}, A {token.predicted or NOTHING}, B {token.other or NOTHING}"
