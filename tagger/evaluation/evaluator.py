"""The evaluator: compare a system's tags with the gold ones, token by token.

accuracy = tokens tagged right / tokens, over all of them, or over the known, unknown or ambiguous
words. The baseline gives each word its most frequent tag. Tokens with no gold tag are not scored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.constants import __version__
from tagger.corpus.indexed import UNLABELLED
from tagger.evaluation.calibration import Calibration, calibrate
from tagger.evaluation.clusters import Clustering, looks_induced, map_classes
from tagger.evaluation.comparison import Comparison, find_disagreements, tag_differences
from tagger.evaluation.error_analysis import find_errors
from tagger.evaluation.error_list import ErrorList, Labelling
from tagger.evaluation.layer_scores import GoldLayer, LayerScore
from tagger.evaluation.mismatches import check_tagsets
from tagger.evaluation.precision_recall import Score, tag_scores
from tagger.evaluation.predictions import Predictions
from tagger.evaluation.report import Report
from tagger.evaluation.resampling import paired_p_value, ratio_interval
from tagger.evaluation.scores import Segmentation
from tagger.evaluation.tagged_text import Numbering, TaggedText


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

    def report(
        self, system: Predictions, others: Sequence[Predictions], settings: dict[str, Any]
    ) -> Report:
        """`settings` are all that the figures depend on, besides the version and the data."""
        gold, (system, clusters) = self.gold, self._in_gold_terms(system)
        hits = self._by_sentence(self.correct(system.tags))
        perfect = (hits == self._sizes).astype(np.int64)
        confusions, common_errors = find_errors(
            gold, self.numbers.names, gold.tag_ids, system.tags, system.confidence
        )
        others = [self._in_gold_terms(other)[0] for other in others]
        comparisons = [self._compare(system, other) for other in others]
        facts = {"tagger": __version__, "data": gold.checksum(system.layers), "column": gold.column}
        facts["layers"], by_layer = ",".join(system.layers), self._by_layer(system)
        return Report(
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
            clusters=clusters,
            raw=self._segmentation(system),
            comparison=next(iter(comparisons), None),
            comparisons=comparisons,
            notes=list(dict.fromkeys(self.notes)),
            _errors=ErrorList(replace(gold, originals=()), dict(self._labellings(system, *others))),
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

    def _compare(self, system: Predictions, other: Predictions) -> Comparison:
        ours, theirs = self.correct(system.tags), self.correct(other.tags)
        gold, names = self.gold, self.numbers.names
        leads = gold.per_sentence(ours) - gold.per_sentence(theirs)
        sentences, disagreements = find_disagreements(gold, names, system.tags, other.tags, leads)
        leads = leads[self._used]
        return Comparison(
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

    def _labellings(self, *systems: Predictions) -> Iterator[tuple[str, Labelling]]:
        tags = [system.tags for system in systems]
        wrong = self.scored & ~np.all([self.correct(each) for each in tags], axis=0)
        names, confidence = self.numbers.names, systems[0].confidence
        yield "tag", Labelling(names, self.gold.tag_ids, tags, wrong, confidence)
        for name in systems[0].layers:
            layer, values = self.layers[name], [system.layers.get(name) for system in systems]
            right = np.all([layer.correct(each) for each in values if each is not None], axis=0)
            yield name, Labelling(layer.numbers.names, layer.truth, values, ~right)

    def _in_gold_terms(self, system: Predictions) -> tuple[Predictions, Clustering | None]:
        """Induced classes become the gold tags that they most often have."""
        if not looks_induced(system.inventory, self.gold.tags):
            self.notes += check_tagsets(self.gold, system, self.by_tag(system))
            return system, None
        truth, classes = self.gold.tag_ids[self.scored], system.tags[self.scored]
        best, clusters = map_classes(self.numbers.names, truth, classes, len(self.gold.tags))
        mapped = replace(system, tags=best[system.tags], spurious=best[system.spurious])
        return replace(mapped, confidence=None, familiarity=None), clusters
