"""Turn a tagged batch into the Python objects that the library returns.

Tuples of strings and numbers cannot form a cycle, so they are hidden from the garbage collector.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.tagger.native import PyObject_GC_UnTrack

from tagger.collector import Uncollected
from tagger.corpus.batch import Batch, Spans, Tagging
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
    """If the batch has no offsets, each sentence's words are placed as if spaces joined them."""
    layers = {name: _strings(values) for name, values in tagging.layers.items()}
    tokens = make_tokens(
        _strings(batch.words),
        batch.bounds.tolist(),
        list(tagging.names),
        tagging.tags,
        tagging.guessed.view(np.uint8),
        layers,
        batch.offsets,
        tagging.confidence,
    )
    return _by_sentence(batch, tokens)


def make_tokens(
    words: list,
    bounds: list,
    names: list,
    tags: cython.const_int[::1],
    guessed: cython.const_uchar[::1],
    layers: dict,
    offsets: cython.const_longlong[:, :] = None,
    confidence: cython.const_double[::1] = None,
) -> list[Token]:
    """`tokens_of` as one flat list, from the parts of a batch and its tagging."""
    lemmas: list | None = layers.get("lemma")
    xpos: list | None = layers.get("xpos")
    feats: list | None = layers.get("feats")
    new, tokens = tuple.__new__, []
    start: cython.longlong
    end: cython.longlong
    k: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for k in range(len(bounds) - 1):
        end = -1
        for i in range(bounds[k], bounds[k + 1]):
            if offsets is None:
                start, end = end + 1, end + 1 + len(words[i])
            else:
                start, end = offsets[i, 0], offsets[i, 1]
            fields = (
                words[i],
                names[tags[i]],
                start,
                end,
                guessed[i] != 0,
                None if confidence is None else confidence[i],
                None if lemmas is None else lemmas[i],
                None if xpos is None else xpos[i],
                None if feats is None else feats[i],
            )
            token = new(Token, fields)
            PyObject_GC_UnTrack(token)
            tokens.append(token)
    return tokens


def _strings(spans: Spans) -> list[str]:
    """Equal ones are one object."""
    values: list
    numbers: cython.const_int[::1]
    values, numbers = distinct(spans)
    return [values[numbers[i]] for i in range(numbers.shape[0])]


def _by_sentence(batch: Batch, items: list[Any]) -> list[list[Any]]:
    with Uncollected() as uncollected:
        return [uncollected.hide(items[a:b]) for a, b in pairwise(batch.bounds.tolist())]
