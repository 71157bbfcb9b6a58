"""The result of an evaluation."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from tagger.evaluation.error_list import ErrorList
from tagger.evaluation.scores import Scores
from tagger.files import StrPath


@dataclass(frozen=True, repr=False, kw_only=True)
class Report(Scores):
    _errors: ErrorList = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `tagger eval --json` prints."""
        return asdict(Scores(**{each.name: getattr(self, each.name) for each in fields(Scores)}))

    def to_html(self) -> str:
        """One page that needs no other file, no script and no network."""
        from tagger.evaluation.page import report_page

        return report_page(self)

    def errors(self) -> Iterator[dict[str, Any]]:
        """Each token that any of the systems gets wrong, once for its tag and for each layer."""
        return self._errors.records()

    def write_errors(self, path: StrPath) -> None:
        """Save `errors` as .csv, .jsonl or .json, or else with tabs."""
        self._errors.write(path)

    def __repr__(self) -> str:
        return f"<Report: {self.accuracy:.2%} of {self.tokens:,} tokens>"
