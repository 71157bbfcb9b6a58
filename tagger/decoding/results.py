"""Turn a tagged batch into the Python objects that the library returns.

Tuples of strings and numbers cannot form a cycle, so they are hidden from the garbage collector.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.tagger.native import PyObject_GC_UnTrack

from tagger.collector import Uncollected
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
    # None unless the layer was asked for. A word with no features has the empty string.
    lemma: str | None = None
    xpos: str | None = None
    feats: str | None = None


def pairs_of(batch: Batch, tagging: Tagging) -> list[Pairs]:
    """A word shares one tuple for as long as its tag stays the same."""
    words, numbers = distinct(batch.words)
    latest: list = [None] * len(words)
    names: list = list(tagging.names)
    word_of: cython.const_int[::1] = numbers
    tags: cython.const_int[::1] = tagging.tags
    pairs: list = [None] * len(tags)
    i: cython.Py_ssize_t
    for i in range(tags.shape[0]):
        pair = latest[word_of[i]]
        if pair is None or pair[1] is not names[tags[i]]:
            pair = latest[word_of[i]] = (words[word_of[i]], names[tags[i]])
            PyObject_GC_UnTrack(pair)
        pairs[i] = pair
    return _by_sentence(batch, pairs)


def tokens_of(batch: Batch, tagging: Tagging) -> list[list[Token]]:
    words, numbers = distinct(batch.words)
    names: list = list(tagging.names)
    word_of: cython.const_int[::1] = numbers
    tags: cython.const_int[::1] = tagging.tags
    offsets: cython.const_longlong[:, :] = batch.offsets
    guessed: list = tagging.guessed.tolist()
    confidence: list = (
        [None] * len(tags) if tagging.confidence is None else tagging.confidence.tolist()
    )
    lemmas: list = _layer(tagging, "lemma")
    xpos: list = _layer(tagging, "xpos")
    feats: list = _layer(tagging, "feats")
    new, tokens = tuple.__new__, []
    i: cython.Py_ssize_t
    for i in range(tags.shape[0]):
        text, tag = words[word_of[i]], names[tags[i]]
        token = new(
            Token,
            (
                text,
                tag,
                offsets[i, 0],
                offsets[i, 1],
                guessed[i],
                confidence[i],
                lemmas[i],
                xpos[i],
                feats[i],
            ),
        )
        PyObject_GC_UnTrack(token)
        tokens.append(token)
    return _by_sentence(batch, tokens)


def with_spaced_offsets(batch: Batch) -> Batch:
    """Words that come already split are placed as if single spaces joined them."""
    lengths = np.array([len(word) for word in batch.words.strings()], np.int64)
    ends = (lengths + 1).cumsum() - 1
    return replace(batch, offsets=np.column_stack((ends - lengths, ends)))


def _layer(tagging: Tagging, name: str) -> list[str | None]:
    if name not in tagging.layers:
        return [None] * len(tagging.tags)
    values, numbers = distinct(tagging.layers[name])
    return np.array(values, object).take(numbers).tolist()


def _by_sentence(batch: Batch, items: list[Any]) -> list[list[Any]]:
    with Uncollected() as uncollected:
        return [uncollected.hide(items[a:b]) for a, b in pairwise(batch.bounds.tolist())]
