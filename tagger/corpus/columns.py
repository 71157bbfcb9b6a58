"""Columns to weave, with a row for each word or sentence: spacing, and running text."""

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.splice import (
    Column,
    Picked,
    choose,
    emptied,
    replace,
    weave,
)


def constant(string: str, rows: int) -> Picked:
    """The same string in every row."""
    return choose(np.zeros(rows, np.int32), string)


def sparse(strings: Spans, at: Ints, rows: int) -> Spans:
    """A column that has `strings` in the rows `at`, and is empty elsewhere."""
    starts, ends = np.zeros((2, rows), np.int32)
    starts[at], ends[at] = strings.starts, strings.ends
    return Spans(strings.data, starts, ends)


def by_sentence(batch: Batch, *columns: Column) -> Spans:
    """Weave columns that have a row for each word into one row for each sentence."""
    rows = weave(*columns)
    edges = np.append(rows.starts, np.int32(len(rows.data)))[batch.bounds]
    return Spans(rows.data, edges[:-1], edges[1:])


def is_last(batch: Batch) -> Flags:
    """Whether each word ends its sentence."""
    flags = np.zeros(len(batch.words) + 1, np.bool_)
    flags[batch.bounds] = True
    return flags[1:]


def multiword_ranges(batch: Batch) -> tuple[Ints, Ints, Flags]:
    """The multiword tokens' first and stop words, and whether each word is part of one."""
    firsts = np.array([token.first for token in batch.multiwords], np.int32)
    stops = np.array([token.stop for token in batch.multiwords], np.int32)
    depth = np.zeros(len(batch.words) + 1, np.int8)
    depth[firsts] += 1
    depth[stops] -= 1
    return firsts, stops, depth[:-1].cumsum(dtype=np.int8) > 0


def written_tokens(batch: Batch) -> tuple[Spans, Flags]:
    """What is written at each word, and whether a space follows within the sentence.

    A multiword token stands whole at its last word, and nothing stands at its others.
    """
    _, stops, inside = multiword_ranges(batch)
    forms = [token.form for token in batch.multiwords]
    tokens = replace(emptied(batch.words, inside), stops - 1, forms)
    inside[stops - 1] = False
    unspaced = inside | is_last(batch)
    return tokens, ~(unspaced if batch.joined is None else unspaced | batch.joined)


def sentence_texts(batch: Batch) -> Spans:
    """Each sentence as running text, on one line."""
    tokens, spaced = written_tokens(batch)
    return by_sentence(batch, tokens, choose(spaced, "", " "))
