"""The evaluator: compare a system's tags with the gold ones, token by token.

accuracy = tokens tagged right / tokens, over all of them, or over the known, unknown or ambiguous
words. The baseline gives each word its most frequent tag. Tokens with no gold tag are not scored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.constants import __version__
from tagger.corpus.batch import UNLABELLED
from tagger.evaluation.inputs import Numbering, TaggedText
from tagger.evaluation.metrics.calibration import Calibration, calibrate
from tagger.evaluation.metrics.clusters import Clustering, looks_induced, map_classes
from tagger.evaluation.metrics.comparison import (
    SystemComparison,
    find_disagreements,
    paired_p_value,
    ratio_interval,
    tag_differences,
)
from tagger.evaluation.metrics.layers import GoldLayer, LayerScore
from tagger.evaluation.metrics.tags import CommonError, Confusion, Score, find_errors, tag_scores
from tagger.evaluation.mismatches import check_tagsets
from tagger.evaluation.predictions import Predictions


@dataclass(frozen=True)
class Segmentation:
    """How a system's own splitting of the text agrees with the gold one, as UD scores it."""

    sentences: Score
    tokens: Score
    words: Score
    # Words that are both split and tagged right.
    tags: Score


@dataclass(frozen=True)
class CurvePoint:
    """The accuracy over all folds, and the mean size of the training text that gave it."""

    sentences: int
    tokens: int
    accuracy: float
    unknown_accuracy: float | None


@dataclass(frozen=True, repr=False)
class Scores:
    """Every accuracy is a fraction, or None if it has no tokens."""

    system: str
    data: str
    signature: str
    tokens: int
    sentences: int
    unlabelled_tokens: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    sentence_accuracy: float
    sentence_accuracy_interval: tuple[float, float]
    tags: dict[str, Score]
    confusions: list[Confusion]
    common_errors: list[CommonError]
    # These need a model: another tagger's output does not say what it was trained on.
    known_tokens: int | None = None
    known_accuracy: float | None = None
    unknown_tokens: int | None = None
    unknown_accuracy: float | None = None
    ambiguous_tokens: int | None = None
    ambiguous_accuracy: float | None = None
    baseline_accuracy: float | None = None
    calibration: Calibration | None = None

    # Each layer's accuracy, and its other figures.
    layers: dict[str, float] = field(default_factory=dict)
    layer_details: dict[str, LayerScore] = field(default_factory=dict)
    clusters: Clustering | None = None
    raw: Segmentation | None = None
    # The first of `comparisons`.
    comparison: SystemComparison | None = None
    comparisons: list[SystemComparison] = field(default_factory=list)
    fold_accuracies: list[float] | None = None
    learning_curve: list[CurvePoint] | None = None
    notes: list[str] = field(default_factory=list)


class Evaluator:
    """Every system's tags are numbered by `numbers`, in which the gold tags come first."""

    def __init__(self, gold: TaggedText) -> None:
        gold.require_tags()
        self.gold, self.scored, self.notes = gold, gold.labelled, list(gold.notes)
        self.numbers = Numbering()
        self.numbers.of(gold.tags)
        self.layers = {name: GoldLayer(name, gold) for name in gold.layers}
        self._used = gold.per_sentence(self.scored) > 0
        self._sizes = self._by_sentence(self.scored)
        self.tokens = int(self._sizes.sum())

    def correct(self, tags: Ints) -> Flags:
        return (tags == self.gold.tag_ids) & self.scored

    def accuracy(self, tags: Ints) -> float:
        return int(np.count_nonzero(self.correct(tags))) / self.tokens

    def accuracy_among(self, tags: Ints, group: Flags) -> float | None:
        size = np.count_nonzero(group & self.scored)
        return float(np.count_nonzero(self.correct(tags) & group) / size) if size else None

    def by_tag(self, system: Predictions) -> dict[str, Score]:
        truth, given = self.gold.tag_ids[self.scored], system.tags[self.scored]
        return tag_scores(self.numbers.names, truth, given, system.spurious)

    def score(
        self, system: Predictions, others: Sequence[Predictions], settings: dict[str, Any]
    ) -> Scores:
        """`settings` are all that the figures depend on, besides the version and the data."""
        gold, hits = self.gold, self._by_sentence(self.correct(system.tags))
        perfect = (hits == self._sizes).astype(np.int64)
        confusions, common_errors = find_errors(
            gold, self.numbers.names, gold.tag_ids, system.tags, system.confidence
        )
        comparisons = [self._compare(system, other) for other in others]
        facts = {"tagger": __version__, "data": gold.checksum(system.layers), "column": gold.column}
        facts["layers"], by_layer = ",".join(system.layers), self._by_layer(system)
        return Scores(
            system=system.name,
            data=gold.name,
            signature="|".join(f"{k}:{v}" for k, v in (facts | settings).items() if v),
            tokens=self.tokens,
            sentences=len(hits),
            unlabelled_tokens=len(gold) - self.tokens,
            accuracy=self.accuracy(system.tags),
            accuracy_interval=ratio_interval(hits, self._sizes),
            sentence_accuracy=float(perfect.mean()),
            sentence_accuracy_interval=ratio_interval(perfect, np.ones_like(perfect)),
            tags=self.by_tag(system),
            confusions=confusions,
            common_errors=common_errors,
            calibration=self._calibration(system),
            layers={name: score.recall for name, score in by_layer.items()},
            layer_details=by_layer,
            clusters=system.clusters,
            raw=self._segmentation(system),
            comparison=next(iter(comparisons), None),
            comparisons=comparisons,
            notes=list(dict.fromkeys(self.notes)),
            **self._by_familiarity(system),
        )

    def _by_sentence(self, flags: Flags) -> Longs:
        return self.gold.per_sentence(flags)[self._used]

    def _by_familiarity(self, system: Predictions) -> dict[str, Any]:
        if system.familiarity is None:
            return {}
        known, ambiguous, baseline = system.familiarity
        facts: dict[str, Any] = {"baseline_accuracy": self.accuracy(baseline)}
        for name, group in ("known", known), ("unknown", ~known), ("ambiguous", ambiguous):
            facts[f"{name}_tokens"] = int(np.count_nonzero(group & self.scored))
            facts[f"{name}_accuracy"] = self.accuracy_among(system.tags, group)
        return facts

    def _by_layer(self, system: Predictions) -> dict[str, LayerScore]:
        words = system.splitting[2].predicted if system.splitting else len(self.gold)
        known = system.familiarity.known if system.familiarity else None
        return {n: self.layers[n].score(given, words, known) for n, given in system.layers.items()}

    def _calibration(self, system: Predictions) -> Calibration | None:
        if system.confidence is None:
            return None
        rated, correct = self.scored & ~np.isnan(system.confidence), self.correct(system.tags)
        return calibrate(system.confidence[rated], correct[rated]) if rated.any() else None

    def _segmentation(self, system: Predictions) -> Segmentation | None:
        if system.splitting is None:
            return None
        unscored = int(np.count_nonzero(system.tags[~self.scored] != UNLABELLED))
        given, hits = system.splitting[2].predicted - unscored, int(self.correct(system.tags).sum())
        return Segmentation(*system.splitting, tags=Score.of(self.tokens, given, hits))

    def _compare(self, system: Predictions, other: Predictions) -> SystemComparison:
        ours, theirs = self.correct(system.tags), self.correct(other.tags)
        gold, names = self.gold, self.numbers.names
        leads = gold.per_sentence(ours) - gold.per_sentence(theirs)
        sentences, disagreements = find_disagreements(gold, names, system.tags, other.tags, leads)
        leads = leads[self._used]
        return SystemComparison(
            other.name,
            accuracy=self.accuracy(other.tags),
            difference=int(leads.sum()) / self.tokens,
            difference_interval=ratio_interval(leads, self._sizes),
            p_value=paired_p_value(leads),
            wins=int((ours & ~theirs).sum()),
            losses=int((theirs & ~ours).sum()),
            layers={
                name: self.layers[name].accuracy(given) for name, given in other.layers.items()
            },
            tags=tag_differences(gold, self.by_tag(system), self.by_tag(other), ours & ~theirs),
            differing_sentences=sentences,
            disagreements=disagreements,
        )

    def in_gold_terms(self, system: Predictions) -> Predictions:
        """Induced classes become the gold tags that they most often have."""
        if not looks_induced(system.inventory, self.gold.tags):
            self.notes += check_tagsets(self.gold, system, self.by_tag(system))
            return system
        truth, classes = self.gold.tag_ids[self.scored], system.tags[self.scored]
        best, clusters = map_classes(self.numbers.names, truth, classes, len(self.gold.tags))
        mapped = replace(system, tags=best[system.tags], spurious=best[system.spurious])
        return replace(mapped, confidence=None, familiarity=None, clusters=clusters)
