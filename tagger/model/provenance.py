"""Where a model came from, and the terms on which it may be used."""

from typing import NamedTuple


class Source(NamedTuple):
    """A corpus or other work that a model learned from."""

    name: str
    url: str | None = None
    licence: str | None = None
    # Who made it, in the words that they ask for.
    credit: str | None = None


class Provenance(NamedTuple):
    # A code such as `de`.
    language: str | None = None
    # That of the model itself.
    licence: str | None = None
    sources: tuple[Source, ...] = ()
    # The encoder whose labels it learned from.
    teacher: str | None = None
