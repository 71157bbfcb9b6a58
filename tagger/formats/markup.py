"""Lines of XML markup, and how they are set among words and sentences so that all of it nests."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagger.arrays import Flags, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.documents import token_edges
from tagger.corpus.splice import sparse

OPENS, CLOSES, STANDS_ALONE = range(3)
_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# XML can hold no other control character, even as a reference.
_VALUE = dict.fromkeys([*range(32), 0xFFFE, 0xFFFF], " ") | _TEXT
_VALUE |= str.maketrans({'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})
SPECIAL_IN_VALUES = bytes(range(32)) + b'&<>"'


class Markup(NamedTuple):
    """A tag, a comment, or a whole element that is left untagged."""

    # In characters of the running text.
    position: int
    kind: int
    line: str
    # Whether no sentence runs across it.
    breaks: bool = False
    # 1 if it opens an <s> of the file's own, and -1 if it closes one.
    sentences: int = 0


class Placement(NamedTuple):
    """Each column has a row for each gap: before each word, and after the last."""

    # The lines that come before a </s>, between it and an <s>, and after that.
    closing: Spans
    between: Spans
    opening: Spans
    ends_sentence: Flags
    starts_sentence: Flags


def escaped(text: str) -> str:
    return text.translate(_TEXT)


def escaped_value(value: str) -> str:
    return value.translate(_VALUE)


def attribute(name: str, value: str) -> str:
    return f' {name}="{escaped_value(value)}"'


def place_markup(
    batch: Batch, positions: Longs, markup: Sequence[Markup], sentence_depth: int
) -> Placement:
    """An element that crosses a sentence's edge ends the <s> at its own edges too."""
    size, gaps = len(batch.words), _gaps(batch, positions, markup)
    edges = np.zeros(size + 1, np.bool_)
    edges[batch.bounds] = True
    inner, outer = _sort_elements(markup, gaps.tolist(), edges)
    edges[gaps[outer]] = True

    rows: defaultdict[int, list[int]] = defaultdict(list)
    for index, gap in enumerate(gaps.tolist()):
        rows[gap].append(index)
    columns: tuple[list[str], ...] = [], [], []
    for gap, indices in rows.items():
        lines = [markup[index].line + "\n" for index in indices]
        closed, opened = 0, len(lines)
        for at, index in enumerate(indices if edges[gap] else ()):
            if index in inner and markup[index].kind == CLOSES:
                closed = at + 1
            elif index in inner:
                opened = min(opened, at)
        for column, part in zip(
            columns, (lines[:closed], lines[closed:opened], lines[opened:]), strict=True
        ):
            column.append("".join(part))
    at_gaps = np.array(list(rows), np.int32)
    closing, between, opening = (sparse(Spans.of(column), at_gaps, size + 1) for column in columns)

    changes = np.bincount(gaps, [item.sentences for item in markup], size + 1)
    unmarked = sentence_depth + changes.cumsum()[:size] == 0
    return Placement(
        closing,
        between,
        opening,
        edges & np.append(False, unmarked),
        edges & np.append(unmarked, False),
    )


def _gaps(batch: Batch, positions: Longs, markup: Sequence[Markup]) -> Longs:
    """The gap that each item goes in. One inside a token moves out, so as to enclose it."""
    starts, ends = token_edges(batch, positions)
    places = np.array([item.position for item in markup], np.int64)
    opens = np.array([item.kind == OPENS for item in markup], np.bool_)
    gaps = np.where(opens, np.searchsorted(ends, places, "right"), np.searchsorted(starts, places))
    return np.maximum.accumulate(gaps)


def _sort_elements(
    markup: Sequence[Markup], gaps: list[int], edges: Flags
) -> tuple[set[int], list[int]]:
    """The tags of the elements that lie inside a sentence, and of those that hold sentences."""
    sentence_of, is_edge = edges.cumsum().tolist(), edges.tolist()
    inner: set[int] = set()
    outer, open_tags, last_break = [], [], -1
    for index, item in enumerate(markup):
        if item.kind == OPENS:
            open_tags.append(index)
        elif item.kind == CLOSES and not open_tags:
            outer.append(index)
        elif item.kind == CLOSES and (first := gaps[opener := open_tags.pop()]) < gaps[index]:
            is_whole = is_edge[first] and is_edge[gaps[index]]
            if (
                is_whole
                or last_break > opener
                or sentence_of[first] != sentence_of[gaps[index] - 1]
            ):
                outer += opener, index
            else:
                inner.update((opener, index))
        if item.breaks:
            last_break = index
    return inner, outer + open_tags
