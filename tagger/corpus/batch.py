"""Sentences as flat arrays: the form in which they travel from file to lattice to file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs

# The number of a tag, or of a layer's value, that a token lacks.
UNLABELLED = -1


@dataclass(frozen=True)
class Spans:
    """Strings that stay in their UTF-8 buffer: string i is `data[starts[i]:ends[i]]`."""

    data: bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Spans":
        data = "".join(strings).encode(errors="surrogatepass")
        if len(data) >= 2**31:
            raise OverflowError("more than 2 GB of words at once")
        offsets = np.zeros(len(strings) + 1, np.int32)
        np.cumsum(np.fromiter(map(len, strings), np.int32, len(strings)), out=offsets[1:])
        offsets = in_bytes(data, offsets).astype(np.int32, copy=False)
        return cls(data, offsets[:-1], offsets[1:])

    def strings(self) -> list[str]:
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.data[start:end].decode(errors="surrogatepass") for start, end in spans]

    def __len__(self) -> int:
        return len(self.starts)


class Multiword(NamedTuple):
    """One written token that stands for the words `first` up to, but not including, `stop`."""

    first: int
    stop: int
    form: str


@dataclass(frozen=True)
class Batch:
    """Whole sentences. Sentence k is the words from `bounds[k]` up to `bounds[k + 1]`."""

    words: Spans
    bounds: Ints
    # The given tag of each word; an empty string where it has none.
    tags: Spans | None = None
    # Whether no space follows each word. For a multiword token, its last word's flag counts.
    joined: Flags | None = None
    multiwords: Sequence[Multiword] = ()
    # [word, 2]: where each word starts and ends in running text, in characters.
    offsets: Longs | None = None
    # The given values of the layers beside the tag, by name; an empty string where there is none.
    layers: Mapping[str, Spans] = field(default_factory=dict)

    def locate(self, word: int) -> str:
        """Say where a word came from, for an error message."""
        return f"sentence {np.searchsorted(self.bounds, word, side='right')}"


@dataclass(frozen=True)
class Tagging:
    """What a tagger says of each word of a batch. Tags are indices into `names`."""

    names: Sequence[str]
    tags: Ints
    # Whether the model had never seen the word.
    guessed: Flags
    # The probability of the chosen tag.
    confidence: Doubles | None = None
    # [word, n]: the likeliest tags after the chosen one, best first, padded with -1.
    alternatives: Ints | None = None
    alternative_probabilities: Doubles | None = None
    # Each word's value in the layers that were asked for, in that order.
    layers: Mapping[str, Spans] = field(default_factory=dict)


def in_characters(data: bytes, positions: Any) -> Longs:
    """Positions in UTF-8, which count bytes, as counts of characters."""
    if data.isascii():
        return positions
    continuations = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 == 0x80)
    return positions - np.searchsorted(continuations, positions)


def in_bytes(data: bytes, positions: Any) -> Longs:
    """The reverse of `in_characters`."""
    if data.isascii():
        return positions
    return np.flatnonzero(np.frombuffer(data + b" ", np.uint8) & 0xC0 != 0x80)[positions]


def line_indices(data: bytes, positions: Any) -> Longs:
    """How many line feeds come before each position."""
    return np.searchsorted(np.flatnonzero(np.frombuffer(data, np.uint8) == 10), positions)


def count_lines(data: bytes) -> int:
    """The number of line feeds; many times quicker than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))


class IndexedLayer(NamedTuple):
    """Token i has the value `values[ids[i]]`, unless that number is UNLABELLED."""

    values: list[str]
    ids: Ints


@dataclass(frozen=True)
class IndexedCorpus:
    """A whole corpus as numbers, for training: token i is `words[word_ids[i]]`. See `Batch`."""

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
