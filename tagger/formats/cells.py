"""What writers make of a tagging, and their checks that it will read back."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache

import numpy as np

from tagger.arrays import Doubles, Ints
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.splice import (
    Picked,
    choose,
    containing,
    emptied,
    is_empty,
    respell,
    table_of,
    take,
    weave,
)
from tagger.errors import CorpusError

_STEPS = 10_000


@lru_cache(maxsize=64)
def _spellings(names: tuple[str, ...], spell: Callable[..., str], *details: object) -> Spans:
    return table_of([spell(name, *details) for name in names])


def tag_cells(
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


def probability_cells(probabilities: Doubles) -> Picked:
    """Probabilities to four decimal places."""
    steps = (probabilities * _STEPS + 0.5).astype(np.int32)
    return Picked(_probabilities(), steps.clip(0, _STEPS))


def alternatives(tagging: Tagging) -> list[tuple[Ints, Spans]]:
    """For each rank, the words' tags and their probabilities, which are empty for padding."""
    if tagging.alternatives is None or tagging.alternative_probabilities is None:
        return []
    ranks = zip(tagging.alternatives.T, tagging.alternative_probabilities.T, strict=True)
    return [(tags, emptied(take(*probability_cells(row)), tags < 0)) for tags, row in ranks]


def layer_cells(tagging: Tagging, forbidden: str) -> dict[str, Spans]:
    """Each layer, with `_` for no value and in place of any `forbidden` character."""
    underscores = str.maketrans(dict.fromkeys(forbidden, "_"))
    cells = {}
    for name, values in tagging.layers.items():
        if (empty := is_empty(values)).any():
            values = weave(values, choose(empty, "", "_"))
        cells[name] = respell(values, forbidden.encode(), lambda v: v.translate(underscores))
    return cells


def added_names(tagging: Tagging, taken: tuple[str, ...] = ()) -> list[str]:
    """What a header calls the columns that tagging adds, given the names that it already has."""
    names = ["tag", *tagging.layers]
    if tagging.confidence is not None:
        names += ["confidence", "guessed"]
    for rank in range(1, len(alternatives(tagging)) + 1):
        names += [f"alternative{rank}", f"probability{rank}"]
    while not {name.lower() for name in taken}.isdisjoint(names):
        names = [f"new_{name}" for name in names]
    return names


def free_names(names: Sequence[str], written: Collection[str]) -> list[str]:
    """The user's own columns, with `input_` before any name that is `written` by tagging."""
    taken, free = {*names, *written}, []
    for name in names:
        if name in written:
            while (name := f"input_{name}") in taken:
                pass
            taken.add(name)
        free.append(name)
    return free


def escaped(text: str) -> str:
    """Text as it stands in XML."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def matching(strings: Spans, rows: Ints, pattern: str) -> Ints:
    """Those of a few `rows` in whose strings the pattern is found."""
    return rows[[bool(re.search(pattern, string)) for string in take(strings, rows).strings()]]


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
    refuse_words(batch, np.flatnonzero(is_empty(batch.words)).astype(np.int32), to)
    refuse_words(batch, containing(batch.words, forbidden), to)


def check_tags(tagging: Tagging, to: str, forbidden: str) -> None:
    """Refuse tags that hold a character which `to` gives a meaning."""
    if set(forbidden).isdisjoint("".join(tagging.names)):
        return
    for tag, name in enumerate(tagging.names):
        if not set(forbidden).isdisjoint(name) and tag in tagging.tags:
            raise CorpusError(
                f"the tag {name!r} would not read back from {to} format; use --to jsonl"
            )
