"""The figures of an evaluation. Every accuracy is a fraction, or None if it has no tokens."""

from dataclasses import dataclass, field

from tagger.evaluation.calibration import Calibration
from tagger.evaluation.clusters import Clustering
from tagger.evaluation.comparison import Comparison
from tagger.evaluation.error_analysis import CommonError, Confusion
from tagger.evaluation.layer_scores import LayerScore
from tagger.evaluation.precision_recall import Score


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
    comparison: Comparison | None = None
    comparisons: list[Comparison] = field(default_factory=list)
    fold_accuracies: list[float] | None = None
    learning_curve: list[CurvePoint] | None = None
    notes: list[str] = field(default_factory=list)
