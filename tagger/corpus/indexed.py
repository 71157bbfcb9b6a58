"""A corpus held in memory as numbers, which is what training reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import Multiword

UNLABELLED = -1


class IndexedLayer(NamedTuple):
    """Token i has the value `values[ids[i]]`, unless that number is UNLABELLED."""

    values: list[str]
    ids: Ints


@dataclass(frozen=True)
class IndexedCorpus:
    """Token i is `words[word_ids[i]]`. The other fields are as in `Batch`."""

    words: list[str]
    tags: list[str]
    word_ids: Ints
    tag_ids: Ints
    bounds: Longs
    # None when the corpus does not record its spacing, as in Brown.
    joined: Flags | None = None
    multiwords: Sequence[Multiword] = ()
    layers: Mapping[str, IndexedLayer] = field(default_factory=dict)
    # Where files were joined and only some record their spacing: the tokens of the others.
    spacing_unknown: Flags | None = None
