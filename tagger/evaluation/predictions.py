"""What a system says of each gold token, whether it is a model or a file of tags."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints
from tagger.corpus.batch import Spans, Tagging
from tagger.decoding.engine import Engine
from tagger.decoding.tagging import Request
from tagger.evaluation.inputs import TaggedText
from tagger.evaluation.metrics.clusters import Clustering
from tagger.evaluation.metrics.layers import GoldLayer
from tagger.evaluation.metrics.tags import Score
from tagger.model.counts import add_columns
from tagger.model.model import Model
from tagger.model.words.canonical import canonical

# When a tagset merges tags, a confidence takes in those among this many runners-up.
MERGED_ALTERNATIVES = 12


class Familiarity(NamedTuple):
    """What the training text says of each token's word."""

    known: Flags
    ambiguous: Flags
    # Its commonest tag, or for an unknown word the commonest of all.
    baseline: Ints


@dataclass(frozen=True)
class Predictions:
    tags: Ints
    # Its values in the layers that are scored, as each `GoldLayer` numbers them.
    layers: Mapping[str, Ints]
    # NaN for a gold word that the system does not have.
    confidence: Doubles | None = None
    familiarity: Familiarity | None = None
    name: str = ""
    # Every tag that the system could have given.
    inventory: Sequence[str] = ()
    checksum: str = ""
    # Where it split the text itself: its sentences, tokens and words, and the tags of words
    # that the gold text lacks.
    splitting: tuple[Score, Score, Score] | None = None
    spurious: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    # Where its tags stand for induced classes, how well those match the gold tags.
    clusters: Clustering | None = None
    # The text that they were read from, unless a model made them.
    source: TaggedText | None = None


def run_model(
    tagger: Engine,
    text: TaggedText,
    numbers: Ints,
    decoder: str = "viterbi",
    *,
    confidence: bool = True,
    layers: Iterable[GoldLayer] = (),
) -> Predictions:
    """Tag the text, and add those of the `layers` that the model has.

    `numbers` renumbers the model's tags, and may merge some.
    """
    layers = [layer for layer in layers if layer.name in tagger.model.annotator.names]
    merging = confidence and len(set(numbers.tolist())) < len(numbers)
    values = {layer.name: [np.zeros(0, np.int32)] for layer in layers}
    request = Request(decoder, confidence, MERGED_ALTERNATIVES * merging, layers=tuple(values))
    tags, shares = [np.zeros(0, np.int32)], [np.zeros(0)]
    for batch in text.batches():
        tagging = tagger.tag_batch(batch, request)
        tags.append(numbers[tagging.tags])
        if confidence:
            shares.append(_merged_confidence(tagging, numbers))
        for layer in layers:
            values[layer.name].append(layer.number_spans(tagging.layers[layer.name]))
    joined = {name: np.concatenate(parts) for name, parts in values.items()}
    return Predictions(np.concatenate(tags), joined, np.concatenate(shares) if confidence else None)


def _merged_confidence(tagging: Tagging, numbers: Ints) -> Doubles:
    assert tagging.confidence is not None
    if tagging.alternatives is None or tagging.alternative_probabilities is None:
        return tagging.confidence
    same = numbers[tagging.alternatives] == numbers[tagging.tags, None]
    others = np.einsum("ij,ij->i", tagging.alternative_probabilities, same)
    return np.minimum(tagging.confidence + others, 1)


def familiarity(model: Model, text: TaggedText, numbers: Ints) -> Familiarity:
    word_tags = model.parameters.counts.word_tags
    merged = add_columns(word_tags._replace(labels=numbers[word_tags.labels]))
    words, tags, counts = merged.owners(), merged.labels, merged.weights
    # Both tables have one more row, which unknown words reach by their number, -1.
    variety = np.bincount(words, minlength=len(model.unlabelled) + 1)
    usual = np.full(len(variety), np.bincount(tags, counts).argmax(), np.int32)
    order = np.lexsort((-counts, words))
    firsts = order[np.diff(words[order], prepend=-1) > 0]
    usual[words[firsts]] = tags[firsts]
    rows = model.vocabulary.words.number(Spans.of([*map(canonical, text.words)]))
    by_word = variety[rows] > 0, variety[rows] > 1, usual[rows]
    return Familiarity(*(column[text.word_ids] for column in by_word))
