"""Lend each caller a `Decoder` of its own, so that threads can share a model."""

from collections.abc import Iterator
from contextlib import contextmanager

from tagger.model.decoder import Decoder
from tagger.model.model import Model


class Workspaces:
    """There are only ever as many decoders as there have been callers at once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._idle = [Decoder(model)]

    def take(self) -> Decoder:
        try:
            return self._idle.pop()
        except IndexError:
            return Decoder(self._model)

    def give_back(self, decoder: Decoder) -> None:
        self._idle.append(decoder)

    @contextmanager
    def borrow(self) -> Iterator[Decoder]:
        decoder = self.take()
        yield decoder
        self.give_back(decoder)
