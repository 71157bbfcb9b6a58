"""Tag a huge sentence in overlapping windows, so that its lattice and trellis stay small."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, Tagging

# A window's tags are kept for so many words. It reads a margin more on each side, which is far
# beyond what any word has a say in.
WINDOW, MARGIN = 100_000, 1_000
PER_WORD = "tags", "guessed", "confidence", "alternatives", "alternative_probabilities"


def in_windows(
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
