"""Score lemmas, XPOS and features as the official scorer of Universal Dependencies does.

Every word counts, and `_` is a value like any other, except that a gold lemma `_` accepts any
lemma. Of the features, only the universal ones are compared, in any order.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import UNLABELLED, IndexedLayer, Spans
from tagger.corpus.splice import distinct
from tagger.evaluation.inputs import Numbering, TaggedText
from tagger.evaluation.metrics.tags import CommonError, Score, find_errors

BLANK = "_"
UNIVERSAL_FEATURES = frozenset({
    "Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender",
    "Mood", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex",
    "Tense", "VerbForm", "Voice",
})  # fmt: skip


@dataclass(frozen=True)
class LayerScore(Score):
    unknown_accuracy: float | None
    # For features, these name only the ones that differ.
    common_errors: list[CommonError]


class GoldLayer:
    """One layer of the gold text. It numbers every system's values, and UNLABELLED is no word."""

    def __init__(self, name: str, gold: TaggedText) -> None:
        self.name, self.gold, self.numbers = name, gold, Numbering()
        self.blank = self.numbers.of([BLANK])[0]
        self.truth = self.number_layer(gold.layers[name])

    def number_layer(self, layer: IndexedLayer) -> Ints:
        return self._number([*layer.values, BLANK])[:-1][layer.ids]

    def number_spans(self, values: Spans) -> Ints:
        names, ids = distinct(values)
        return self._number(names)[ids]

    def correct(self, given: Ints) -> Flags:
        free = (self.name == "lemma") & (self.truth == self.blank) & (given != UNLABELLED)
        return (given == self.truth) | free

    def accuracy(self, given: Ints) -> float:
        return float(self.correct(given).mean())

    def score(self, given: Ints, words: int, known: Flags | None) -> LayerScore:
        """The system split the text into so many `words`."""
        correct = self.correct(given)
        names, truth = self.numbers.names, np.where(correct, UNLABELLED, self.truth)
        if self.name == "feats":
            names, truth, given = _differences(names, truth, given)
        return LayerScore(
            **vars(Score.of(len(correct), words, int(correct.sum()))),
            unknown_accuracy=None
            if known is None or known.all()
            else float(correct[~known].mean()),
            common_errors=find_errors(self.gold, names, truth, given, None)[1],
        )

    def _number(self, values: Iterable[str]) -> Ints:
        compared = map(_universal, values) if self.name == "feats" else values
        return self.numbers.of(value or BLANK for value in compared)


def _universal(features: str) -> str:
    return "|".join(sorted(f for f in features.split("|") if f.split("=")[0] in UNIVERSAL_FEATURES))


def _differences(names: list[str], truth: Ints, given: Ints) -> tuple[list[str], Ints, Ints]:
    """Renumber the two sides of each error by the features that the other side lacks."""
    [wrong] = np.nonzero((truth != UNLABELLED) & (given != UNLABELLED))
    pairs, pair_of = np.unique(
        truth[wrong] * np.int64(len(names)) + given[wrong], return_inverse=True
    )
    sets, numbers = [set(name.split("|")) - {BLANK} for name in names], Numbering()
    numbers.of(names)
    sides, renumbered = np.divmod(pairs, len(names)), [truth.copy(), given.copy()]
    for values, (ours, theirs) in zip(renumbered, [sides, sides[::-1]], strict=True):
        own = (
            "|".join(sorted(sets[a] - sets[b])) or BLANK for a, b in zip(ours, theirs, strict=True)
        )
        values[wrong] = numbers.of(own)[pair_of]
    return numbers.names, renumbered[0], renumbered[1]
