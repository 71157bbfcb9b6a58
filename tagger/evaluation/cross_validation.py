"""Cross-validation: how well would a model trained on this corpus do?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.tagsets import Tagset
from tagger.decoding.engine import Engine
from tagger.errors import TaggerError
from tagger.evaluation.evaluator import Evaluator
from tagger.evaluation.inputs import choose_tagset, read_text
from tagger.evaluation.layer_choice import layers_to_read, require_layers
from tagger.evaluation.layer_scores import GoldLayer
from tagger.evaluation.predictions import Familiarity, Predictions, familiarity, run_model
from tagger.evaluation.report import Report
from tagger.evaluation.scores import CurvePoint
from tagger.evaluation.tagged_text import TaggedText
from tagger.files import StrPath
from tagger.model.layers.names import LayerNames
from tagger.training.supervised import train

# The learning curve halves the training text this many times.
HALVINGS = 6


def cross_validate(
    sentences: Iterable[Any],
    folds: int = 10,
    *,
    curve: bool = False,
    tagset: StrPath | Tagset | None = None,
    decoder: str = "viterbi",
    layers: LayerNames = None,
    **training: Any,
) -> Report:
    """Tag each of `folds` runs of sentences with a model trained on the rest, and score them all.

    Folds are not shuffled: a document's sentences share words, and mixing them flatters a tagger.
    `layers` are learned and scored; by default, all that there are.
    `training` goes to `Tagger.train`.
    """
    mapping = choose_tagset(tagset, sentences)
    column = getattr(sentences, "column", None) or training.get("column")
    text = read_text(
        sentences, column, mapping, "the gold text", layers=layers_to_read(layers, column)
    )
    evaluator = Evaluator(text)
    require_layers(layers, text)
    # A sentence with no tags would only make the folds uneven.
    [usable] = np.nonzero(text.per_sentence(text.labelled))
    if not 2 <= folds <= len(usable):
        raise TaggerError(
            f"{text.name}: cannot make {folds:,} folds; it takes 2 or more, with a tagged "
            f"sentence in each (there are {len(usable):,})"
        )
    cuts = [0, *usable[np.arange(1, folds) * len(usable) // folds].tolist(), len(text.bounds) - 1]

    def splits(step: int) -> Iterator[tuple[TaggedText, TaggedText]]:
        for first, stop in pairwise(cuts):
            rest = usable[(usable < first) | (usable >= stop)]
            yield text.select(rest[::step]), text.select(np.arange(first, stop))

    predictions, point = _run_folds(
        evaluator, splits(1), decoder, training, [*evaluator.layers.values()]
    )
    settings = {"tagset": mapping and mapping.name, "folds": folds, **training, "decoder": decoder}
    report = evaluator.report(
        replace(predictions, name=f"{folds}-fold cross-validation"), [], settings
    )
    right = evaluator.correct(predictions.tags)
    hits, sizes = (
        np.add.reduceat(flags, text.bounds[cuts[:-1]], dtype=np.int64)
        for flags in (right, evaluator.scored)
    )
    report = replace(report, fold_accuracies=(hits / sizes).tolist())
    if not curve:
        return report
    steps = [2**times for times in range(HALVINGS, 0, -1) if 2**times <= point.sentences]
    points = [_run_folds(evaluator, splits(step), decoder, training)[1] for step in steps]
    return replace(report, learning_curve=[*points, point])


def _run_folds(
    evaluator: Evaluator,
    splits: Iterable[tuple[TaggedText, TaggedText]],
    decoder: str,
    training: dict[str, Any],
    layers: Sequence[GoldLayer] = (),
) -> tuple[Predictions, CurvePoint]:
    gold, results, sizes = evaluator.gold, [], []
    values: dict[str, list[Ints]] = {layer.name: [] for layer in layers}
    for seen, held_out in splits:
        tagger = Engine(
            train(cast(Iterable[Any], seen), layers="all" if layers else "none", **training)
        )
        numbers = evaluator.numbers.of(tagger.tags)
        tags, confidence, given = run_model(tagger, held_out, numbers, decoder, layers=layers)
        for layer in layers:
            values[layer.name].append(given.get(layer.name, np.full_like(tags, layer.blank)))
        results.append((tags, confidence, *familiarity(tagger.model, held_out, numbers)))
        sizes.append((len(seen.bounds) - 1, len(seen)))
    tags, confidence, known, *rest = map(np.concatenate, zip(*results, strict=True))
    sentences, tokens = np.mean(sizes, axis=0).tolist()
    accuracies = evaluator.accuracy(tags), evaluator.accuracy_among(tags, ~known)
    point = CurvePoint(round(sentences), round(tokens), *accuracies)
    joined = {name: np.concatenate(parts) for name, parts in values.items()}
    return Predictions(
        "", gold.tags, tags, confidence, Familiarity(known, *rest), layers=joined
    ), point
