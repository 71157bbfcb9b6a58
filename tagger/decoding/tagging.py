"""Tag a batch: build its lattice, search it, and report what was asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.splice import is_empty, take
from tagger.decoding.decoder import Decoder
from tagger.decoding.posteriors import likeliest, probability_of, tag_posteriors
from tagger.errors import TaggerError
from tagger.limits import MAX_ALTERNATIVES
from tagger.model.layers.parameters import NONE
from tagger.model.lexicon import unknown_tag
from tagger.model.model import Model

# A huge sentence is tagged in overlapping windows, so that its lattice and trellis stay small.
# A window's tags are kept for so many words. It reads a margin more on each side, which is far
# beyond what any word has a say in.
WINDOW, MARGIN = 100_000, 1_000
PER_WORD = "tags", "guessed", "confidence", "alternatives", "alternative_probabilities"


class Request(NamedTuple):
    """How to tag. `viterbi` gives the likeliest sequence, `posterior` each word's likeliest tag."""

    decoder: str = "viterbi"
    confidence: bool = False
    alternatives: int = 0
    keep_tags: bool = False
    # As `Engine.choose_layers` gives them.
    layers: tuple[str, ...] = ()

    def check(self) -> None:
        if self.decoder not in ("viterbi", "posterior"):
            raise TaggerError(f"unknown decoder {self.decoder!r}; choose viterbi or posterior")
        if not 0 <= self.alternatives <= MAX_ALTERNATIVES:
            raise TaggerError(f"alternatives must be from 0 to {MAX_ALTERNATIVES}")


def tag_batch(model: Model, decoder: Decoder, batch: Batch, request: Request) -> Tagging:
    request.check()
    given = given_tags(model, batch) if request.keep_tags else None
    decode = partial(_decode, model, decoder, request)
    tagging = _in_windows(decode, batch.words, batch.bounds, given)
    if not request.layers:
        return tagging
    kept = batch.layers if request.keep_tags else {}
    words, analyses = (batch.words, batch.bounds, tagging.tags), None
    if decoder.chooses_analyses:
        analyses = decoder.analyses(*words)
        # A student cannot see what is kept, so those words are left to the layers' own classifier.
        for values in filter(None, (batch.tags, *kept.values())) if request.keep_tags else ():
            analyses[~is_empty(values)] = NONE
    layers = model.annotator.annotate(*words, request.layers, kept, analyses)
    return replace(tagging, layers=layers)


def _decode(
    model: Model, decoder: Decoder, request: Request, words: Spans, bounds: Ints, given: Ints | None
) -> Tagging:
    confident = request.confidence or request.alternatives > 0
    if request.decoder == "viterbi" and not confident:
        states, guessed = decoder.best_states(words, bounds, given)
        return Tagging(model.tags, model.tag_of_state.take(states), guessed)
    lattice, guessed = decoder.fill(words, bounds, given)
    posteriors = tag_posteriors(model, decoder, lattice, bounds)
    if request.decoder == "posterior":
        tags = likeliest(posteriors, 1)[0].ravel()
    else:
        tags = model.tag_of_state.take(decoder.viterbi.best_paths(lattice, bounds))
    if not confident:
        return Tagging(model.tags, tags, guessed)
    others = likeliest(posteriors, request.alternatives, tags) if request.alternatives else ()
    return Tagging(model.tags, tags, guessed, probability_of(posteriors, tags), *others)


def _in_windows(
    decode: Callable[[Spans, Ints, Ints | None], Tagging],
    words: Spans,
    bounds: Ints,
    given: Ints | None,
) -> Tagging:
    if len(words) <= WINDOW or np.diff(bounds).max() <= WINDOW:
        return decode(words, bounds, given)
    whole: dict[str, np.ndarray] = {}
    for first in range(0, len(words), WINDOW):
        start, stop = max(first - MARGIN, 0), min(first + WINDOW + MARGIN, len(words))
        part = decode(
            Spans(words.data, words.starts[start:stop], words.ends[start:stop]),
            np.unique(bounds.clip(start, stop)) - np.int32(start),
            None if given is None else given[start:stop],
        )
        for name in PER_WORD:
            if (values := getattr(part, name)) is not None:
                if name not in whole:
                    whole[name] = np.empty((len(words), *values.shape[1:]), values.dtype)
                whole[name][first : first + WINDOW] = values[first - start :][:WINDOW]
    return replace(part, **whole)  # type: ignore[arg-type]


def given_tags(model: Model, batch: Batch) -> Ints | None:
    """The model's number for each tag that the batch already has, and -1 elsewhere."""
    if batch.tags is None:
        return None
    given = model.tag_table.number(batch.tags)
    strangers = np.flatnonzero((given < 0) & (batch.tags.ends > batch.tags.starts))
    if len(strangers):
        [tag] = take(batch.tags, strangers[:1].astype(np.int32)).strings()
        raise unknown_tag(batch.locate(int(strangers[0])), tag, model.tags)
    return given
