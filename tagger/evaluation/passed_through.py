"""Taggers pass other columns through, so a file may hold gold values beside the tagger's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tagger.corpus.parsing import Chunk, CorpusBatch, parse
from tagger.corpus.tagsets import Tagset
from tagger.evaluation.evaluator import Evaluator
from tagger.evaluation.predictions import Predictions
from tagger.evaluation.tagged_text import TaggedText


def own_columns(
    evaluator: Evaluator, text: TaggedText, tagset: Tagset | None, layers: Sequence[str]
) -> TaggedText:
    """If the text's tags are the gold ones, read the added columns: the tag, then the `layers`."""
    gold = evaluator.gold
    if text.tags != gold.tags or not np.array_equal(text.tag_ids, gold.tag_ids):
        return text
    if not 0 < _width(gold) < _width(text):
        evaluator.notes.append(
            f"every tag of {text.name} is the gold one; if the tagger wrote to another "
            "column, name it with --column or --predicted-column"
        )
        return text
    tags, *rest = range(_width(gold) + 1, _width(text) + 1)
    evaluator.notes.append(f"{text.name}: scoring column {tags}, which the gold text does not have")
    columns = dict(zip(layers, rest, strict=False))
    batches = (_reread(batch.chunk, tags, columns) for batch in text.originals if batch.chunk)
    return TaggedText.read(batches, text.name, keep=True).renamed(tagset)


def own_layers(evaluator: Evaluator, system: Predictions) -> Predictions:
    """A tagger that errs in its tags, and in nothing else, has only passed the layers on."""
    copied = all(evaluator.layers[name].correct(ids).all() for name, ids in system.layers.items())
    if not (system.layers and copied and evaluator.accuracy(system.tags) < 1):
        return system
    evaluator.notes.append(
        f"{system.name}: its layers ({', '.join(system.layers)}) are the gold ones, as if copied, "
        "and so were not scored; --layers all scores them"
    )
    return replace(system, layers={})


def _reread(chunk: Chunk, tags: int, layers: Mapping[str, int]) -> CorpusBatch:
    values = {name: parse(chunk, column).tags for name, column in layers.items()}
    return replace(parse(chunk, tags), layers={name: each for name, each in values.items() if each})


def _width(text: TaggedText) -> int:
    """How many columns a vertical file has. It is 0 for other formats."""
    parser = text.originals[0].parser
    return parser.width if parser else 0
