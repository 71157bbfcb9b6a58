"""The result of an evaluation."""

from dataclasses import asdict
from typing import Any

from tagger.evaluation.scores import Scores


class Report(Scores):
    def to_dict(self) -> dict[str, Any]:
        """What `tagger eval --json` prints."""
        return asdict(self)

    def to_html(self) -> str:
        """One page that needs no other file, no script and no network."""
        from tagger.evaluation.page import report_page

        return report_page(self)

    def __repr__(self) -> str:
        return f"<Report: {self.accuracy:.2%} of {self.tokens:,} tokens>"
