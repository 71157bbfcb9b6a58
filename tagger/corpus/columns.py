"""The parts that output formats are woven from: tags, probabilities, spacing and text."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from tagger.arrays import Doubles, Flags, Ints
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.splice import (
    Column,
    Picked,
    choose,
    containing,
    emptied,
    replace,
    table_of,
    take,
    weave,
)
from tagger.errors import CorpusError

_STEPS = 10_000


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


@lru_cache(maxsize=64)
def _spellings(names: tuple[str, ...], spell: Callable[..., str], *details: object) -> Spans:
    return table_of([spell(name, *details) for name in names])


def tag_column(
    names: Sequence[str], tags: Ints, spell: Callable[..., str], *details: object
) -> Picked:
    """`spell(name, *details)` for each tag. The padding tag, -1, has the name `_`."""
    return Picked(_spellings(("_", *names), spell, *details), tags + 1)


def between(name: str, before: str, after: str = "") -> str:
    """The plainest way to spell a tag."""
    return before + name + after


@cache
def _probabilities() -> Spans:
    return table_of([f"{step / _STEPS:.4f}" for step in range(_STEPS + 1)])


def probability_column(probabilities: Doubles) -> Picked:
    """Probabilities to four decimal places."""
    steps = (probabilities * _STEPS + 0.5).astype(np.int32)
    return Picked(_probabilities(), steps.clip(0, _STEPS))


def alternatives(tagging: Tagging) -> list[tuple[Ints, Spans]]:
    """For each rank, the words' tags and their probabilities, which are empty for padding."""
    if tagging.alternatives is None or tagging.alternative_probabilities is None:
        return []
    ranks = zip(tagging.alternatives.T, tagging.alternative_probabilities.T, strict=True)
    return [(tags, emptied(take(*probability_column(row)), tags < 0)) for tags, row in ranks]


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


def refuse_words(batch: Batch, rows: Ints, to: str) -> None:
    """Raise an error for the first of these words, if there are any."""
    if len(rows):
        [word] = take(batch.words, rows[:1]).strings()
        way_out = "vertical, conllu or jsonl" if to in ("slash", "tokens") else "jsonl"
        raise CorpusError(
            f"{batch.locate(rows[0])}: the word {word[:40]!r} would not read back from {to} "
            f"format; use --to {way_out}"
        )


def check_cells(batch: Batch, to: str, forbidden: bytes) -> None:
    """Refuse words that are empty or that hold a byte which `to` gives a meaning."""
    refuse_words(batch, np.flatnonzero(batch.words.starts == batch.words.ends).astype(np.int32), to)
    refuse_words(batch, containing(batch.words, forbidden), to)


def check_row_words(batch: Batch, to: str) -> None:
    """Refuse words that cannot stand in a column, whose edges readers trim."""
    check_cells(batch, to, b"\t\n\r")
    text = np.frombuffer(batch.words.data, np.uint8)
    first, last = text.take(batch.words.starts), text.take(batch.words.ends - 1)
    suspects = np.flatnonzero((first == 0x20) | (first == 0xEF) | (last <= 0x20) | (last == 0xA0))
    words = take(batch.words, suspects).strings()
    trimmed = [word != "\xa0" and word.strip(" \v\f\xa0\ufeff") != word for word in words]
    refuse_words(batch, suspects[trimmed].astype(np.int32), to)


def check_tags(tagging: Tagging, to: str, forbidden: str) -> None:
    """Refuse tags that hold a character which `to` gives a meaning."""
    if set(forbidden).isdisjoint("".join(tagging.names)):
        return
    for tag, name in enumerate(tagging.names):
        if not set(forbidden).isdisjoint(name) and tag in tagging.tags:
            raise CorpusError(
                f"the tag {name!r} would not read back from {to} format; use --to jsonl"
            )
