"""Find the sentences of a file that has one token a line, and does not mark them."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans
from tagger.corpus.word_table import WordTable
from tagger.formats.evidence import CLOSERS, STOPS


@cache
def _marks() -> WordTable:
    return WordTable([*STOPS, *CLOSERS])


def after_stops(words: Spans) -> Flags:
    """Whether each word opens a sentence, going by the punctuation before it."""
    marks = _marks().number(words)
    stop, closer = (marks >= 0) & (marks < len(STOPS)), marks >= len(STOPS)
    opens = np.zeros(len(words), np.bool_)
    opens[1:] = stop[:-1]
    opens[2:] |= stop[:-2] & closer[1:-1]
    return opens & (marks < 0)


def has_inner_stop(words: Sequence[str]) -> bool:
    return any(word in STOPS and following not in STOPS for word, following in pairwise(words))


def with_openings(bounds: Ints, opens: Flags) -> Ints:
    """Sentence bounds, with more of them before the flagged words."""
    flags = np.append(opens, True)
    flags[bounds] = True
    return np.flatnonzero(flags).astype(np.int32)


def last_opening(pending: bytearray, searched: int, openings: Callable[[bytes], Ints]) -> int:
    """The start of the last line that opens a sentence, or 0.

    `openings` gives a position in each such line, other than the first, of some whole lines.
    """
    end, size = pending.rfind(b"\n") + 1, 4096
    while True:
        start = pending.rfind(b"\n", 0, max(end - size, 0)) + 1
        if len(found := openings(bytes(pending[start:end]))):
            return pending.rfind(b"\n", 0, start + int(found[-1])) + 1
        if start <= max(searched - 4096, 0):
            return 0
        size *= 8
