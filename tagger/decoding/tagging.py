"""Tag a batch: build its lattice, search it, and report what was asked for."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.splice import take
from tagger.decoding.decoder import Decoder
from tagger.decoding.posteriors import allow_for_pruning, likeliest, probability_of, soften
from tagger.decoding.windows import in_windows
from tagger.errors import TaggerError
from tagger.lattice.lattice import Columns, Lattice
from tagger.limits import MAX_ALTERNATIVES
from tagger.model.lexicon import unknown_tag
from tagger.model.model import Model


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
    tagging = in_windows(decode, batch.words, batch.bounds, given)
    if not request.layers:
        return tagging
    kept = batch.layers if request.keep_tags else None
    words = batch.words, batch.bounds, tagging.tags
    layers = model.annotator.annotate(*words, request.layers, kept)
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


def tag_posteriors(model: Model, decoder: Decoder, lattice: Lattice, bounds: Ints) -> Columns:
    """P(tag | sentence) for the words of a lattice. A column has each tag once."""
    columns = lattice.columns()
    probabilities = decoder.forward_backward.posteriors(lattice, bounds)
    posteriors = Columns(columns.bounds, model.tag_of_state.take(columns.labels), probabilities)
    settings, priors = model.parameters.settings, model.emission_tables.state_priors
    if settings.confidence_power != 1:
        soften(posteriors, settings.confidence_power)
    allow_for_pruning(probabilities, columns, priors, settings.beam, settings.pruned_doubt)
    return posteriors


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
