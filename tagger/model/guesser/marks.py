"""The tags of punctuation marks and symbols that training never saw.

The guesser learns from rare words, and a corpus has few rare marks. Its common ones show more.
"""

from collections import defaultdict
from functools import cached_property
from unicodedata import category

import numpy as np

from tagger.arrays import Doubles, Floats
from tagger.model.counts import Counts

# A character has at most this many bytes.
MAX_MARK_BYTES = 4
# A tag with less than this share of a class belongs to an oddity in it, such as % among the stops.
ODD_SHARE = 0.05
# Of the guess for a run such as `?!` or `:-)`, the part that follows its known first mark.
FIRST_MARK_WEIGHT = 0.5


class Marks:
    def __init__(self, counts: Counts) -> None:
        self._counts = counts

    def correct(self, first: str, guess: Floats) -> None:
        """Change the guess for a word with no letter or digit, given its `first` character."""
        for group in _groups(first):
            if (shares := self._shares.get(group)) is not None:
                guess += (FIRST_MARK_WEIGHT if group == first else 1) * (shares - guess)
                return

    @cached_property
    def _shares(self) -> dict[str, Doubles]:
        """P(tag | group), for each group that has a known mark."""
        words, (bounds, tags, seen) = self._counts.words, self._counts.word_tags
        groups: dict[str, Doubles] = defaultdict(lambda: np.zeros(len(self._counts.tags)))
        for word in np.flatnonzero(words.ends - words.starts <= MAX_MARK_BYTES).tolist():
            text = words.data[words.starts[word] : words.ends[word]].decode(errors="replace")
            own = slice(bounds[word], bounds[word + 1])
            for group in _groups(text) if len(text) == 1 and seen[own].any() else ():
                groups[group][tags[own]] += seen[own]
        for counted in groups.values():
            counted[counted < ODD_SHARE * counted.max()] = 0
            counted /= counted.sum()
        return dict(groups)


def _groups(character: str) -> list[str]:
    """The mark itself and its ever wider Unicode classes, or nothing if it is no mark."""
    kind = category(character)
    if kind[0] not in "PS":
        return []
    # Languages differ in which quotation marks open and which close.
    kind = "Pi" if kind == "Pf" or character == '"' else kind
    return [character, kind, f"{kind[0]}*", "**"]
