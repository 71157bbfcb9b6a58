"""The tags that a user allows for some words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import Spans
from tagger.errors import TaggerError
from tagger.model.words.canonical import canonical


class Lexicon(NamedTuple):
    """Word i may take the tags from `bounds[i]` up to `bounds[i + 1]`, in rising order."""

    words: Spans
    bounds: Longs
    tags: Ints

    @classmethod
    def of(cls, entries: Mapping[str, Iterable[str]], tags: Sequence[str]) -> "Lexicon":
        numbers = {tag: number for number, tag in enumerate(tags)}
        allowed: dict[str, set[int]] = {}
        for word, names in entries.items():
            choices = allowed.setdefault(canonical(word), set())
            for name in [names] if isinstance(names, str) else names:
                if name not in numbers:
                    raise unknown_tag(f"lexicon entry {word!r}", name, tags)
                choices.add(numbers[name])
            if not choices:
                raise TaggerError(f"lexicon entry {word!r} allows no tag; give it at least one")
        return cls(
            Spans.of(list(allowed)),
            np.cumsum([0, *map(len, allowed.values())], dtype=np.int64),
            np.array([tag for choices in allowed.values() for tag in sorted(choices)], np.int32),
        )

    def entries(self, tags: Sequence[str]) -> dict[str, list[str]]:
        names, bounds = [tags[tag] for tag in self.tags.tolist()], self.bounds.tolist()
        return {
            word: names[bounds[i] : bounds[i + 1]] for i, word in enumerate(self.words.strings())
        }


def unknown_tag(place: str, tag: str, tags: Sequence[str]) -> TaggerError:
    listed = " ".join(tags[:50]) + (" ..." if len(tags) > 50 else "")
    return TaggerError(f"{place}: the model has no tag {tag!r}; its tags are {listed}")
