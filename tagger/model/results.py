"""Turn a tagged batch into the Python objects that the library returns."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise, repeat
from typing import Any, NamedTuple

from tagger.corpus.batch import Batch, Tagging
from tagger.corpus.splice import distinct

Pairs = list[tuple[str, str]]


class Token(NamedTuple):
    """A tagged word of running text, which stands at `text[start:end]`.

    Words that are not written out, like the `de` and `le` of `du`, have their token's offsets.
    """

    text: str
    tag: str
    start: int
    end: int
    # Whether the model had to guess from the word's spelling.
    guessed: bool = False
    confidence: float | None = None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Making millions of tuples would start thousands of collections that can free nothing."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def pairs_of(batch: Batch, tagging: Tagging) -> list[Pairs]:
    with collector_paused():
        return _by_sentence(batch, list(zip(*_names(batch, tagging), strict=True)))


def tokens_of(batch: Batch, tagging: Tagging) -> list[list[Token]]:
    assert batch.offsets is not None
    confidence = repeat(None) if tagging.confidence is None else tagging.confidence.tolist()
    fields = *_names(batch, tagging), *batch.offsets.T.tolist(), tagging.guessed.tolist()
    with collector_paused():
        rows = zip(*fields, confidence, strict=False)
        return _by_sentence(batch, list(map(tuple.__new__, repeat(Token), rows)))


def _names(batch: Batch, tagging: Tagging) -> tuple[Iterator[str], Iterator[str]]:
    words, numbers = distinct(batch.words)
    tags = map(tagging.names.__getitem__, tagging.tags.tolist())
    return map(words.__getitem__, numbers.tolist()), tags


def _by_sentence(batch: Batch, items: list[Any]) -> list[list[Any]]:
    return [items[first:stop] for first, stop in pairwise(batch.bounds.tolist())]
