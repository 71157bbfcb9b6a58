"""Set a system's answers beside the gold tags, and make the report."""

from dataclasses import replace
from typing import Any

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.sources import abridge
from tagger.errors import TaggerError
from tagger.evaluation.answers import Answers
from tagger.evaluation.calibration import calibrate
from tagger.evaluation.clusters import Clustering, looks_induced, score_clusters
from tagger.evaluation.mistakes import Score, find_errors, tag_scores
from tagger.evaluation.report import Report
from tagger.evaluation.resampling import paired_p_value, ratio_interval
from tagger.evaluation.scores import Comparison, Segmentation
from tagger.evaluation.text import NO_TAG, TagNumbers, Text
from tagger.version import __version__

# When each side has this share of its tokens under tags that the other lacks, say so, or refuse.
SUSPECT_SHARE, HOPELESS_SHARE = 0.05, 0.75


class Scorer:
    """Every system's tags are numbered by `numbers`, in which the gold tags come first."""

    def __init__(self, text: Text) -> None:
        text.require_tags()
        self.text, self.truth, self.gold_tags = text, text.tag_ids, text.tags
        self.numbers = TagNumbers()
        self.numbers.of(text.tags)
        self.scored = text.labelled
        self._sizes = text.per_sentence(self.scored)
        self.notes = list(text.notes)

    def right(self, tags: Ints) -> Flags:
        return (tags == self.truth) & self.scored

    def share(self, right: Flags, among: Flags) -> float | None:
        size = np.count_nonzero(among & self.scored)
        return float(np.count_nonzero(right & among) / size) if size else None

    def report(self, answers: Answers, rival: Answers | None, settings: dict[str, Any]) -> Report:
        """`settings` are all that the figures depend on, besides the version and the data."""
        answers, clusters = self._in_gold_terms(answers)
        right, names = self.right(answers.tags), self.numbers.names
        sizes, hits = self._sizes[self._sizes > 0], self.text.per_sentence(right)[self._sizes > 0]
        tokens, perfect = int(sizes.sum()), (hits == sizes).astype(np.int64)
        errors = find_errors(self.text, names, self.truth, answers.tags, answers.confidence)
        facts = {"tagger": __version__, "data": self.text.checksum(), "column": self.text.column}
        report = Report(
            system=answers.name,
            data=self.text.name,
            signature="|".join(f"{k}:{v}" for k, v in (facts | settings).items() if v),
            tokens=tokens,
            sentences=len(sizes),
            unlabelled_tokens=len(self.text) - tokens,
            accuracy=int(hits.sum()) / tokens,
            accuracy_interval=ratio_interval(hits, sizes),
            sentence_accuracy=float(perfect.mean()),
            sentence_accuracy_interval=ratio_interval(perfect, np.ones_like(perfect)),
            tags=tag_scores(
                names, self.truth[self.scored], answers.tags[self.scored], answers.strays
            ),
            confusions=errors[0],
            common_errors=errors[1],
            clusters=clusters,
            comparison=self._compare(right, rival) if rival else None,
            notes=self.notes,
            **self._by_familiarity(right, answers),
        )
        if answers.confidence is not None:
            rated = self.scored & ~np.isnan(answers.confidence)
            if rated.any():
                calibration = calibrate(answers.confidence[rated], right[rated])
                report = replace(report, calibration=calibration)
        if answers.splitting:
            given = answers.splitting[2].predicted
            given -= int(np.count_nonzero(answers.tags[~self.scored] != NO_TAG))
            tags = Score.of(tokens, given, int(hits.sum()))
            report = replace(report, raw=Segmentation(*answers.splitting, tags))
        return report

    def _by_familiarity(self, right: Flags, answers: Answers) -> dict[str, Any]:
        if answers.familiarity is None:
            return {}
        known, ambiguous, baseline = answers.familiarity
        facts: dict[str, Any] = {"baseline_accuracy": self.share(self.right(baseline), self.scored)}
        for name, group in ("known", known), ("unknown", ~known), ("ambiguous", ambiguous):
            facts[f"{name}_tokens"] = int(np.count_nonzero(group & self.scored))
            facts[f"{name}_accuracy"] = self.share(right, group)
        return facts

    def _compare(self, right: Flags, rival: Answers) -> Comparison:
        other = self.right(self._in_gold_terms(rival)[0].tags)
        used, tokens = self._sizes > 0, int(self._sizes.sum())
        leads = (self.text.per_sentence(right) - self.text.per_sentence(other))[used]
        return Comparison(
            rival.name,
            accuracy=int(other.sum()) / tokens,
            difference=int(leads.sum()) / tokens,
            difference_interval=ratio_interval(leads, self._sizes[used]),
            p_value=paired_p_value(leads),
            wins=int((right & ~other).sum()),
            losses=int((other & ~right).sum()),
        )

    def _in_gold_terms(self, answers: Answers) -> tuple[Answers, Clustering | None]:
        """Induced classes become the gold tags that they most often have."""
        if not looks_induced(answers.inventory, self.gold_tags):
            self._check_tagset(answers)
            return answers, None
        names, width = self.numbers.names, len(self.gold_tags)
        given = self.scored & (answers.tags != NO_TAG)
        cells = answers.tags[given].astype(np.int64) * width + self.truth[given]
        table = np.bincount(cells, minlength=len(names) * width).reshape(-1, width)
        best, used = np.append(table.argmax(axis=1), NO_TAG).astype(np.int32), table.any(axis=1)
        mapping = {names[number]: names[best[number]] for number in np.flatnonzero(used)}
        clusters = score_clusters(table[width:], int(self._sizes.sum()), mapping)
        mapped = Answers(
            answers.name,
            self.gold_tags,
            best[answers.tags],
            splitting=answers.splitting,
            strays=best[answers.strays],
        )
        return mapped, clusters

    def _check_tagset(self, answers: Answers) -> None:
        names = self.numbers.names
        gold, given = (
            np.bincount(tags[self.scored] + 1, minlength=len(names) + 1)[1:]
            for tags in (self.truth, answers.tags)
        )
        gold[self.numbers.of(answers.inventory)[:-1]] = 0
        given[: len(self.gold_tags)] = 0
        apart = min(gold.sum(), given.sum()) / self._sizes.sum()
        if apart < SUSPECT_SHARE:
            return
        only_gold, only_given = (
            abridge([names[tag] for tag in np.argsort(-counts, kind="stable") if counts[tag]], 5)
            for counts in (gold, given)
        )
        column = f" ({self.text.column})" if self.text.column else ""
        message = (
            f"the tagsets differ: only {self.text.name}{column} has {only_gold}, and only "
            f"{answers.name} has {only_given}. Choose the gold column with --column, or map both "
            "to one tagset with --tagset universal or --tagset FILE"
        )
        if apart > HOPELESS_SHARE:
            raise TaggerError(message)
        self.notes.append(message)
