"""Cross-validation: how well would a model trained on this corpus do?"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from tagger.arrays import Longs
from tagger.corpus.tagsets import Tagset
from tagger.decoding.engine import Engine
from tagger.errors import TaggerError
from tagger.evaluation.evaluator import CurvePoint, Evaluator
from tagger.evaluation.predictions import Familiarity, Predictions, familiarity, run_model
from tagger.evaluation.systems import Trial
from tagger.files import StrPath
from tagger.languages.dictionaries import dictionary_notes, language_of
from tagger.model.layers import LayerNames
from tagger.model.model import Parameters
from tagger.reports.report import Report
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
    language: str | None = None,
    dictionary: StrPath | Mapping[str, str | None] | None = None,
    encoding: str = "utf-8",
    **training: Any,
) -> Report:
    """Tag each of `folds` runs of sentences with a model trained on the rest, and score them all.

    Folds are not shuffled: a document's sentences share words, and mixing them flatters a tagger.
    `layers` are learned and scored; by default, all that there are. The rest is for `Tagger.train`.
    """
    trial = Trial(sentences, tagset=tagset, column=training.get("column"), layers=layers)
    evaluator, gold, mapping = trial.evaluator, trial.evaluator.gold, trial.tagset
    # A sentence with no tags would only make the folds uneven.
    [usable] = np.nonzero(gold.per_sentence(gold.labelled))
    if not 2 <= folds <= len(usable):
        raise TaggerError(
            f"{gold.name}: cannot make {folds:,} folds; it takes 2 or more, with a tagged "
            f"sentence in each (there are {len(usable):,})"
        )
    cuts = [0, *usable[np.arange(1, folds) * len(usable) // folds], len(gold.bounds) - 1]
    splits = [(usable[(usable < a) | (usable >= b)], np.arange(a, b)) for a, b in pairwise(cuts)]
    lists = language_of(language, dictionary, encoding)
    run = partial(_run, evaluator, splits, partial(train, language=lists, **training), decoder)
    found, last = run(1)
    settings = {"tagset": mapping and mapping.name, "folds": folds, **training, "decoder": decoder}
    settings |= {"language": language, "dictionary": bool(dictionary)}
    flags = evaluator.correct(found.tags), evaluator.scored
    hits, sizes = np.add.reduceat(flags, gold.bounds[cuts[:-1]], axis=1, dtype=np.int64)
    steps = [2**times for times in range(HALVINGS, 0, -1) if 2**times <= last.sentences]
    return replace(
        Report.of(evaluator, [found], settings),
        fold_accuracies=(hits / sizes).tolist(),
        learning_curve=[*(run(step)[1] for step in steps), last] if curve else None,
    )


def _run(
    evaluator: Evaluator,
    splits: list[tuple[Longs, Longs]],
    trainer: Callable[..., Parameters],
    decoder: str,
    step: int,
) -> tuple[Predictions, CurvePoint]:
    """Train on every `step`th sentence. Only with all of them are the layers learned too."""
    gold, layers = evaluator.gold, [*evaluator.layers.values()] if step == 1 else []
    rows, sizes = [], []
    for others, fold in splits:
        seen, held_out = gold.select(others[::step]), gold.select(fold)
        tagger = Engine(trainer(seen, layers="all" if layers else "none"))
        numbers = evaluator.numbers.of(tagger.tags)
        found = run_model(tagger, held_out, numbers, decoder, layers=layers)
        values = [found.layers.get(n.name, np.full_like(found.tags, n.blank)) for n in layers]
        known = familiarity(tagger.model, held_out, numbers)
        rows.append((found.tags, found.confidence, *known, *values))
        sizes.append((len(seen.bounds) - 1, len(seen)))
    evaluator.notes += dictionary_notes(tagger.model.parameters) if step == 1 else ()
    tags, confidence, *rest = map(np.concatenate, zip(*rows, strict=True))
    known, by_layer = Familiarity(*rest[:3]), dict(zip(evaluator.layers, rest[3:], strict=False))
    sentences, tokens = map(round, np.mean(sizes, axis=0).tolist())
    accuracies = evaluator.accuracy(tags), evaluator.accuracy_among(tags, ~known.known)
    name = f"{len(splits)}-fold cross-validation"
    found = Predictions(tags, by_layer, confidence, known, name, gold.tags)
    return found, CurvePoint(sentences, tokens, *accuracies)
